# The library's tests on a big-endian CPU and on Arm, under qemu.

CROSS_MACHINES := s390x aarch64
debian_name = $(subst aarch64,arm64,$(1))

.PHONY: cross cross-libraries

cross: ## the library's tests on s390x and aarch64, under qemu
	@set -e; $(foreach machine,$(CROSS_MACHINES), \
		echo "== $(machine)"; $(MAKE) --no-print-directory cross-one MACHINE=$(machine) \
			BUILD=$(BUILD)/cross/$(machine) CC=$(machine)-linux-gnu-gcc AR=$(machine)-linux-gnu-ar;)

ifdef MACHINE
SYSROOT := $(abspath $(BUILD))/root/usr
SYSTEM_LIBRARIES := $(SYSROOT)/lib/$(MACHINE)-linux-gnu
CPPFLAGS += -isystem $(SYSROOT)/include
LDFLAGS += -L$(SYSTEM_LIBRARIES)

.PHONY: cross-one
cross-one:
	@test -d $(SYSROOT) || { echo "Run: make setup cross"; false; }
	@$(MAKE) -s $(JOBS) SAY=: $(LIBRARY_TESTS)
	@TEST_WRAPPER='qemu-$(MACHINE) -L /usr/$(MACHINE)-linux-gnu -E LD_LIBRARY_PATH=$(SYSTEM_LIBRARIES)' \
		tests/run $(LIBRARY_TESTS)
endif

# For `make setup`. A state folder of its own leaves the system's list of architectures alone.
cross-libraries: $(foreach machine,$(CROSS_MACHINES),$(BUILD)/cross/$(machine)/root)

$(BUILD)/cross/%/root: APT = apt-get -qq -o APT::Architecture=$(call debian_name,$*) \
	-o APT::Architectures=$(call debian_name,$*) -o Dir::State=$(abspath $@).apt \
	-o Dir::State::status=/dev/null -o Dir::Cache=$(abspath $@).apt -o APT::Sandbox::User=root
$(BUILD)/cross/%/root:
	@echo "Unpacking libsodium and cmocka for $* in $@"
	@rm -rf $@.apt && mkdir -p $@.apt/lists/partial
	@cd $@.apt && $(APT) update && $(APT) download libsodium23 libsodium-dev libcmocka0 libcmocka-dev
	@set -e; for package in $@.apt/*.deb; do dpkg -x $$package $@.apt/root; done
	@mv $@.apt/root $@ && rm -rf $@.apt
