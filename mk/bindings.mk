# The Python and Node packages. Their tests use them as they are installed, outside the checkout.

# Releases of redis-py to test beside Debian's, from conda-forge, and one that must be refused.
REDIS_PY := 5.3.0 6.4.0 7.4.0
REDIS_PY_TOO_OLD := 3.5.3
OLDEST_SERVER := redis-server-6.2.6
NODE_MODULES := bindings/node/node_modules/.package-lock.json
REFERENCE := $(BUILD)/tests/bindings/reference
WHEEL := $(BUILD)/packages/hllguard-$(VERSION)-py3-none-any.whl
TARBALL := $(BUILD)/packages/hllguard-$(VERSION).tgz

# The clients need Node 20. Where the system's is older, as Debian 12's is, conda-forge's stands in.
HAS_NODE = $(shell node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null && \
	command -v npm)
WITH_NODE = PATH="$(abspath $(BUILD))/conda/nodejs/bin:$$PATH"

PACKAGES_python += python3-nacl python3-redis
PACKAGES_packages += python3-pip python3-setuptools python3-wheel
PACKAGES_bindings += $(PACKAGES_python) $(PACKAGES_packages) $(PACKAGES_examples) \
	python3-cffi python3-venv git
PACKAGES_bench += $(PACKAGES_python)
CONDA_bindings += $(OLDEST_SERVER)
FETCH_packages += node
FETCH_bindings += $(NODE_MODULES) $(addprefix $(BUILD)/conda/redis-py-,$(REDIS_PY) $(REDIS_PY_TOO_OLD))
FETCH_bench += $(NODE_MODULES)

.PHONY: packages bindings node

packages: $(WHEEL) $(TARBALL) ## build the Python and Node packages in build/packages/

bindings: ## test those packages with the real clients, and the Go example
	@$(MAKE) -s $(JOBS) packages module $(BUILD)/hllguard $(REFERENCE)
	@$(WITH_NODE) BUILD=$(abspath $(BUILD)) REDIS_PY='$(REDIS_PY)' REDIS_PY_TOO_OLD=$(REDIS_PY_TOO_OLD) \
		OLDEST_SERVER=$(OLDEST_SERVER) \
		tests/run $(if $(filter command line,$(origin TESTS)),$(TESTS),$(wildcard tests/bindings/*.sh))

# setuptools writes beside its sources, so it is given a copy.
$(WHEEL): $(wildcard bindings/python/*.* bindings/python/hllguard/*.*)
	@rm -rf $(@D)/python && mkdir -p $(@D) && cp -r bindings/python $(@D)
	@/usr/bin/python3 -m pip wheel --quiet --no-index --no-deps --no-build-isolation -w $(@D) $(@D)/python
	@rm -rf $(@D)/python && test -e $@

$(TARBALL): $(wildcard bindings/node/*.* bindings/node/lib/*)
	@mkdir -p $(@D)
	@cd bindings/node && $(WITH_NODE) npm pack --silent --pack-destination $(abspath $(@D)) >/dev/null
	@test -e $@

$(REFERENCE): $(call objects,tests/bindings/reference.c $(call sources_of,hardened/policy)) $(BUILD)/libhllguard.a
	@mkdir -p $(@D)
	@$(LINK) $^ -ljansson $(LIBRARY_LIBS) -o $@

node:
	@$(if $(HAS_NODE)$(wildcard $(BUILD)/conda/nodejs),:,$(call conda_install,$(BUILD)/conda/nodejs,nodejs=22))

$(NODE_MODULES): bindings/node/package-lock.json | node
	cd bindings/node && $(WITH_NODE) npm ci --silent --ignore-scripts --no-audit --no-fund

$(BUILD)/conda/redis-py-%:
	@$(call conda_install,$@,--no-deps redis-py=$*)
