# The fuzzing kit, which other projects link with, and the fuzzing of our own code.

FUZZ_KIT := $(BUILD)/libhllguard-fuzz.a $(BUILD)/hllguard-afl-mutator.so
KIT_SOURCES := $(addprefix fuzz/kit/,target.c judge.c findings.c supervisor.c mutator.c reference.c) \
	fuzz/conform/crash.c fuzz/conform/describe.c common/util/array.c common/util/clock.c \
	common/util/number.c $(call sources_of,core)
KIT_EXPORTS := 'LLVMFuzzer*' __ubsan_default_options
AFL_MUTATOR = $(MODULEDIR)/hllguard-afl-mutator.so
OBJCOPY ?= objcopy

.PHONY: install-fuzz uninstall-fuzz

all: $(FUZZ_KIT)
install: install-fuzz
uninstall: uninstall-fuzz

# It is one object, so that the linker cannot leave out the mutator, which the engine only looks for.
# Its other names are local, so that none clashes with the decoder's.
$(BUILD)/libhllguard-fuzz.a: $(call objects,$(KIT_SOURCES))
	@$(SAY) "  AR    $@"
	@$(LD) -r --force-group-allocation $^ -o $(BUILD)/objects/kit.o
	@$(OBJCOPY) --wildcard $(KIT_EXPORTS:%=--keep-global-symbol=%) $(BUILD)/objects/kit.o
	@rm -f $@ && $(AR) qcs $@ $(BUILD)/objects/kit.o

# The decoder's compiler could not read another compiler's intermediate code.
$(call objects,$(KIT_SOURCES)): override CFLAGS += -fno-lto

# afl-fuzz loads this into itself, so it has no sanitizer, whatever CFLAGS say.
$(BUILD)/hllguard-afl-mutator.so: fuzz/kit/mutator.c fuzz/kit/mutator.h fuzz/conform/opcodes.h fuzz/fuzz.h
	@mkdir -p $(@D)
	@$(filter-out -fsanitize% -fvisibility=%,$(COMPILE)) -shared -Wl,-z,relro,-z,now $(LDFLAGS) $< -o $@

install-fuzz: $(FUZZ_KIT) ## install only the fuzzing kit, which needs no library but libc
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/hllguard" include/hllguard/fuzz.h
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libhllguard-fuzz.a
	install -D -m 644 $(BUILD)/hllguard-afl-mutator.so "$(DESTDIR)$(AFL_MUTATOR)"
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@AFL_MUTATOR@|$(AFL_MUTATOR)|; s|@VERSION@|$(VERSION)|' packaging/hllguard-fuzz.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/hllguard-fuzz.pc"

uninstall-fuzz:
	rm -f "$(DESTDIR)$(INCLUDEDIR)/hllguard/fuzz.h" "$(DESTDIR)$(LIBDIR)/libhllguard-fuzz.a" \
		"$(DESTDIR)$(AFL_MUTATOR)" "$(DESTDIR)$(LIBDIR)/pkgconfig/hllguard-fuzz.pc"

# Each engine, MSan and coverage get a build of their own under build/fuzz/.
FUZZ := $(BUILD)/fuzz
VALUE_TARGETS := sparse dense ascii round_trip
OUR_TARGETS := $(basename $(notdir $(wildcard fuzz/targets/*.c)))
FUZZ_TARGETS := $(if $(ONLY),$(shell printf '%s\n' $(OUR_TARGETS) | grep -E '$(ONLY)'),$(OUR_TARGETS))
# What a target may call. Each build compiles only the files that $(FUZZ)/needed lists.
FUZZED := $(sort $(LIBRARY_SOURCES) $(TOOL_SOURCES) fuzz/kit/reference.c fuzz/kit/oracle.c \
	fuzz/kit/kernel_pairs.c)
ENGINES := libfuzzer afl msan
FUZZ_LINK = $(LINK)
CHECKERS := address,undefined
UNPOISONED = $(shell awk -F', ' '/^WRAP/ {print "-Wl,--wrap=" $$2}' fuzz/kit/unpoison.c)
FLAGS_libfuzzer := SANITIZE=fuzzer-no-link,$(CHECKERS) ENGINE=-fsanitize=fuzzer
FLAGS_afl := CC=afl-clang-fast SANITIZE=$(CHECKERS) ENGINE=-fsanitize=fuzzer
FLAGS_msan = SANITIZE=memory DRIVER='fuzz/kit/replay.c fuzz/kit/unpoison.c' ENGINE='$(UNPOISONED)'
fuzz_build = $(MAKE) -s $(JOBS) fuzz-programs BUILD=$(FUZZ)/$(1) CC=clang CFLAGS='-O2 -g' \
	SAY=: FUZZED="$$(cat $(FUZZ)/needed)" $(2)
IN_FUZZ = FUZZ=$(abspath $(FUZZ)) VALUE_TARGETS='$(VALUE_TARGETS) outside' ENGINES='$(ENGINES)' \
	AFL_MUTATOR=$(abspath $(BUILD))/hllguard-afl-mutator.so

PACKAGES_fuzz += pkg-config g++
PACKAGES_fuzz-selftest += jq
OTHER_TESTS += tests/fuzz/kit.sh

.PHONY: fuzz fuzz-long fuzz-selftest fuzz-engines fuzz-outside fuzz-programs coverage prove

fuzz fuzz-long: $(if $(TARGET),fuzz-outside,fuzz-engines)

fuzz: ## both engines, briefly, on every target; TARGET=decoder.c fuzzes yours
	@$(IN_FUZZ) fuzz/run brief $(or $(FUZZ_SECONDS),$(if $(TARGET),30,3)) $(if $(TARGET),outside,$(FUZZ_TARGETS))

fuzz-long: ## AFL++ on every core, FUZZ_SECONDS for each target; it resumes
	@$(IN_FUZZ) fuzz/run long $(or $(FUZZ_SECONDS),600) $(if $(TARGET),outside,$(FUZZ_TARGETS))

fuzz-selftest: ## test the kit, and time both engines to each planted fault
	@$(MAKE) --no-print-directory fuzz-outside TARGET=fuzz/planted.c TARGET_FLAGS='-idirafter include'
	@$(if $(ONLY),:,BUILD=$(abspath $(BUILD)) tests/run tests/fuzz/kit.sh)
	@$(IN_FUZZ) fuzz/selftest

# Someone else's decoder is built as its own project would build it: against an installed kit.
KIT_FLAGS = $$(PKG_CONFIG_PATH=$(FUZZ)/kit/lib/pkgconfig pkg-config --cflags --libs hllguard-fuzz)
OUTSIDE_FLAGS = -O2 -fsanitize=fuzzer,$(CHECKERS) -fno-sanitize-recover=all -I. -Ifuzz $(TARGET) \
	$(KIT_FLAGS) $(TARGET_FLAGS) -pthread
PLUS = $(if $(filter %.cc %.cpp %.cxx,$(TARGET) $(TARGET_FLAGS)),++)

fuzz-outside: override PREFIX := $(abspath $(FUZZ))/kit
fuzz-outside:
	@echo "Building the fuzzers in $(FUZZ)"
	@$(MAKE) -s $(JOBS) $(BUILD)/hllguard install-fuzz SAY=: DESTDIR= PREFIX=$(PREFIX) \
		LIBDIR=$(PREFIX)/lib INCLUDEDIR=$(PREFIX)/include MODULEDIR=$(PREFIX)/lib
	@rm -rf $(FUZZ)/seeds-outside && $(BUILD)/hllguard conform --export $(FUZZ)/seeds-outside
	@mkdir -p $(FUZZ)/libfuzzer $(FUZZ)/afl
	@clang$(PLUS) $(OUTSIDE_FLAGS) -o $(FUZZ)/libfuzzer/outside
	@AFL_QUIET=1 afl-clang-fast$(PLUS) $(OUTSIDE_FLAGS) -o $(FUZZ)/afl/outside

fuzz-engines:
	@echo "Building the fuzzers in $(FUZZ)"
	@$(MAKE) -s $(JOBS) $(FUZZ)/seeds $(BUILD)/hllguard-afl-mutator.so $(FUZZ)/needed SAY=:
	@$(foreach engine,$(ENGINES),AFL_QUIET=1 $(call fuzz_build,$(engine),$(FLAGS_$(engine))) &&) true

# The linker says which sources the chosen targets reach. A thin archive keeps their paths.
.PHONY: $(FUZZ)/needed
$(FUZZ)/needed: $(call objects,$(FUZZED) $(FUZZ_TARGETS:%=fuzz/targets/%.c))
	@test -n '$(FUZZ_TARGETS)' || { echo 'ONLY matches no file of fuzz/targets/'; false; }
	@mkdir -p $(@D) && rm -f $@.a && $(AR) qcsT $@.a $(abspath $(call objects,$(FUZZED)))
	@for target in $(call objects,$(FUZZ_TARGETS:%=fuzz/targets/%.c)); do $(LD) -r -t -t -o $@.o $$target $@.a; done | \
		sed -n 's|.*$(abspath $(BUILD))/objects/\(.*\)\.o.*|\1.c|p' | grep -v ^fuzz/targets/ | sort -u | xargs >$@

coverage: $(FUZZ)/seeds ## fail unless the seeds and tests reach every branch of the decoders
	@echo $(LIBRARY_SOURCES) $(filter fuzz/kit/%,$(FUZZED)) >$(FUZZ)/needed
	@$(call fuzz_build,coverage,DRIVER=fuzz/kit/replay.c $(FUZZ)/coverage/tests/core/values \
		CFLAGS='-g -fprofile-instr-generate -fcoverage-mapping' FUZZ_TARGETS='$(VALUE_TARGETS)')
	@FUZZ=$(FUZZ) fuzz/coverage

prove: ## Frama-C: the sparse and ASCII decoders have no run-time error for any input
	@fuzz/prove $(abspath $(BUILD))/prove

# A Frama-C from elsewhere, such as opam, is used as it is.
HAS_FRAMA_C = $(shell command -v frama-c)
OS_RELEASE := /etc/os-release
PACKAGES_prove += $(if $(HAS_FRAMA_C),,frama-c-base why3) z3 cvc4

.PHONY: frama-c-is-available
setup-packages: $(if $(filter prove,$(MAKECMDGOALS)),frama-c-is-available)
frama-c-is-available:
	@. $(OS_RELEASE) && if [ "$$ID $$VERSION_ID" = 'debian 13' ] && [ -z '$(HAS_FRAMA_C)' ]; then \
		echo 'Debian 13 has no package of Frama-C, which `make prove` needs. Run the proof on'; \
		echo 'Debian 12, or install Frama-C with opam and put frama-c and why3 on PATH.'; false; \
	fi

$(FUZZ)/seeds: $(call objects,fuzz/seeds.c) $(ARCHIVES) $(wildcard fuzz/corpus/*/*)
	@rm -rf $@ && mkdir -p $@
	@$(LINK) $(filter %.o %.a,$^) $(TOOL_LIBS) -o $@.program
	@cd $@ && ../seeds.program
	@cp -r fuzz/corpus/. $@

# The rest runs inside one of those builds. ENGINE has its linker flags. DRIVER has the sources that
# take an engine's place.
fuzz-programs: $(addprefix $(BUILD)/,$(FUZZ_TARGETS))

# Loops over the registers are slow under an engine. The reference is not what is being fuzzed, and
# in the others the comparisons teach libFuzzer nothing.
ifneq ($(and $(ENGINE),$(findstring $(CHECKERS),$(SANITIZE))),)
$(call objects,fuzz/kit/reference.c): override CC := clang
$(call objects,fuzz/kit/reference.c): SANITIZERS :=
$(call objects,$(wildcard core/kernels/*.c) core/sketch.c core/dense.c fuzz/kit/kernel_pairs.c \
	fuzz/targets/operations.c): \
	SANITIZERS += $(if $(findstring fuzzer,$(SANITIZE)),-fno-sanitize-coverage=trace-cmp)
endif

.PHONY: $(BUILD)/objects/fuzzed.a
$(BUILD)/objects/fuzzed.a: $(call objects,$(FUZZED))
	@rm -f $@ && $(AR) qcs $@ $^

$(addprefix $(BUILD)/,$(VALUE_TARGETS)): $(call objects,$(if $(DRIVER),,fuzz/kit/mutator.c))

$(addprefix $(BUILD)/,$(OUR_TARGETS)): $(BUILD)/%: $(call objects,fuzz/targets/%.c $(DRIVER)) \
		$(BUILD)/objects/fuzzed.a
	@$(FUZZ_LINK) $(filter %.o,$^) $(filter %.a,$^) $(ENGINE) $(TOOL_LIBS) -o $@
