# The Lua scripts by which any writer adds and unites as the marks say.

LUA_SCRIPTS := $(wildcard hardened/scripts/*.lua)
SCRIPTDIR ?= $(DATADIR)/hllguard

PACKAGES_lint += lua-check

$(BUILD)/objects/hardened/scripts/text.o: hardened/scripts/add.lua

.PHONY: scripts install-scripts uninstall-scripts lint-lua

install: install-scripts
uninstall: uninstall-scripts
lint: lint-lua

install-scripts:
	install -D -m 644 -t "$(DESTDIR)$(SCRIPTDIR)" $(LUA_SCRIPTS)

uninstall-scripts:
	rm -f $(foreach script,$(notdir $(LUA_SCRIPTS)),"$(DESTDIR)$(SCRIPTDIR)/$(script)")
	@rmdir "$(DESTDIR)$(SCRIPTDIR)" 2>/dev/null || true

lint-lua:
	@luacheck --quiet --std lua51 --max-line-length 104 --read-globals redis struct bit KEYS ARGV -- \
		$(LUA_SCRIPTS)

# Users install the packages straight from their folders, so each has a copy. A test compares them.
scripts: ## copy the Lua scripts into the packages, after a change
	cp $(LUA_SCRIPTS) bindings/python/hllguard
	cp $(LUA_SCRIPTS) bindings/node/lib
