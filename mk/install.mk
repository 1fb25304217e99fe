PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MODULEDIR ?= $(LIBDIR)/hllguard
DATADIR ?= $(PREFIX)/share

ABI_BASELINE := packaging/libhllguard.abi
ABI_WRITE := abidw --headers-dir include --drop-private-types --exported-interfaces-only \
	--no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --no-architecture \
	--type-id-style hash

HEADERS := include/hllguard/hllguard.h \
	$(filter-out %/hllguard.h,$(sort $(wildcard include/hllguard/*.h)))
# Each has a link to hllguard.3. Braces, because the pattern has an unmatched parenthesis.
FUNCTIONS = ${shell sed -nE 's/^(HLG_API|static inline) .*(hlg_[a-z0-9_]+)\(.*/\2/p' ${HEADERS}}

.PHONY: install uninstall deb module-deb abi abi-baseline

install: all $(BUILD)/hllguard.1 $(BUILD)/hllguard.3 ## install under PREFIX (/usr/local), staged in DESTDIR
	install -D -m 755 $(BUILD)/hllguard "$(DESTDIR)$(BINDIR)/hllguard"
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/hllguard" $(HEADERS)
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/libhllguard.a
	install -m 644 $(BUILD)/libhllguard.so "$(DESTDIR)$(LIBDIR)/libhllguard.so.$(VERSION)"
	ln -sf libhllguard.so.$(VERSION) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libhllguard.so"
	install -D -m 755 -t "$(DESTDIR)$(MODULEDIR)" $(MODULE)
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' packaging/hllguard.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/hllguard.pc"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" $(BUILD)/hllguard.1
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man3" $(BUILD)/hllguard.3
	@for name in $(FUNCTIONS); do ln -sf hllguard.3 "$(DESTDIR)$(DATADIR)/man/man3/$$name.3" || exit; done
	install -D -m 644 packaging/completion.bash "$(DESTDIR)$(DATADIR)/bash-completion/completions/hllguard"
	install -D -m 644 LICENSE "$(DESTDIR)$(DATADIR)/doc/hllguard/copyright"
	install -m 644 CHANGELOG.md "$(DESTDIR)$(DATADIR)/doc/hllguard"

uninstall: ## remove what install wrote
	rm -rf "$(DESTDIR)$(INCLUDEDIR)/hllguard" "$(DESTDIR)$(DATADIR)/doc/hllguard"
	rm -f "$(DESTDIR)$(BINDIR)/hllguard" "$(DESTDIR)$(LIBDIR)"/libhllguard.* \
		"$(DESTDIR)$(LIBDIR)/pkgconfig/hllguard.pc" "$(DESTDIR)$(DATADIR)/man/man1/hllguard.1" \
		"$(DESTDIR)$(DATADIR)/bash-completion/completions/hllguard"
	rm -f "$(DESTDIR)$(MODULEDIR)/$(notdir $(MODULE))"
	@rmdir "$(DESTDIR)$(MODULEDIR)" 2>/dev/null || true
	@for name in hllguard $(FUNCTIONS); do rm -f "$(DESTDIR)$(DATADIR)/man/man3/$$name.3" || exit; done

$(BUILD)/hllguard.1: packaging/manual packaging/hllguard.1.scd $(BUILD)/hllguard
	packaging/manual $(BUILD)/hllguard >$@

$(BUILD)/hllguard.3: packaging/api-manual $(HEADERS)
	@mkdir -p $(@D)
	packaging/api-manual $(HEADERS) >$@

deb: module-deb ## build the Debian packages in build/: one of everything, and one of the module alone
	rm -rf $(BUILD)/deb/hllguard
	$(MAKE) $(JOBS) install DESTDIR=$(abspath $(BUILD))/deb/hllguard PREFIX=/usr MODULEDIR=/usr/lib/hllguard \
		LIBDIR=/usr/lib/$$(dpkg-architecture -q DEB_HOST_MULTIARCH)
	packaging/deb hllguard $(VERSION) $(abspath $(BUILD))

module-deb: ## build only the module's Debian package
	rm -rf $(BUILD)/deb/hllguard-module
	$(MAKE) $(JOBS) module
	install -D -m 755 -t $(BUILD)/deb/hllguard-module/usr/lib/hllguard $(MODULE)
	packaging/deb hllguard-module $(VERSION) $(abspath $(BUILD))

abi: $(BUILD)/libhllguard.so ## fail if the library would break a program built on the baseline
	$(ABI_WRITE) $< >$(BUILD)/libhllguard.abi
	abidiff --no-added-syms $(ABI_BASELINE) $(BUILD)/libhllguard.abi

abi-baseline: $(BUILD)/libhllguard.so ## record additions to the API, at a release
	$(ABI_WRITE) $< >$(ABI_BASELINE)
