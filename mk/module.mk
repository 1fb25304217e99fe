# The server module, its tests and the demo.

MODULE := $(BUILD)/hllguard-module.so
SANITIZED_MODULE := $(BUILD)/asan/hllguard-module.so
MODULE_SERVERS := redis-server-8.8.0 valkey-server-9.1.0
SERVER_TOO_OLD := redis-server-6.2.6

PACKAGES_module-check += $(PACKAGES_sanitize) musl-tools
PACKAGES_module-check-all += $(PACKAGES_module-check)
PACKAGES_module-fuzz += $(PACKAGES_sanitize)
CONDA_module-check += $(MODULE_SERVERS) $(SERVER_TOO_OLD)
CONDA_module-check-all += $(MODULE_SERVERS) $(SERVER_TOO_OLD)

.PHONY: module demo module-check module-check-all module-fuzz module-programs

all: $(MODULE)

module: $(MODULE) ## build the server module

$(MODULE): $(call objects,$(MODULE_SOURCES)) $(BUILD)/libhllguard.a
	@$(SAY) "  LINK  $@"
	@$(LINK) -shared -Wl,--exclude-libs,ALL $^ -ljansson $(LIBRARY_LIBS) -o $@

demo: ## attack a small application, and then stop the attack with one line
	@$(MAKE) -s $(JOBS) SAY=: $(BUILD)/hllguard $(MODULE)
	@docs/demo/run $(BUILD)/hllguard $(MODULE) $(REDIS_SERVER)

# `make test` has the basic tests. These, and every test on other servers, are module-check's.
OTHER_TESTS += $(patsubst %,tests/hardened/module/%.sh,cluster demo memory musl paths)
UNSANITIZED_TESTS += tests/hardened/module/%
test-programs: $(BUILD)/tests/hardened/module/sequences

# A run is SETTING/FILE: a file of tests/hardened/module/ on the installed server, on that server with the
# module under ASan and UBSan, or on another server. The slowest come first.
MODULE_RUNS := installed/memory installed/demo installed/musl sanitized/adds sanitized/unions \
	$(foreach file,paths operations sequences companions cluster users, \
		sanitized/$(file) $(MODULE_SERVERS:%=%/$(file))) $(SERVER_TOO_OLD)/operations
# These test the module's own decisions, which sequences.sh also checks on every server.
MODULE_REPEATS := $(MODULE_SERVERS:%=%/adds) $(MODULE_SERVERS:%=%/unions)
module_runs = $(1:%=$(BUILD)/module-check/%)

module-check: ## the module's tests: on four servers, and under ASan; MODULE_RUNS=... picks some
	@$(MAKE) --no-print-directory $(JOBS) module-programs
	@BUILD=$(abspath $(BUILD)) tests/run $(call module_runs,$(MODULE_RUNS))

module-check-all: ## those, and the tests of adds and unions again on each server
	@$(MAKE) --no-print-directory module-check MODULE_RUNS='$(MODULE_RUNS) $(MODULE_REPEATS)'

module-fuzz: ## random commands to the module under ASan, for longer; SEED=... repeats a run
	@seed=$${SEED:-$$(date +%s)}; echo "SEED=$$seed"; \
	SEED=$$seed STEPS=$${STEPS:-200000} $(MAKE) --no-print-directory module-check MODULE_RUNS=sanitized/sequences

module-programs: $(BUILD)/hllguard $(MODULE) $(BUILD)/tests/hardened/module/neighbour.so \
		$(BUILD)/tests/hardened/module/sequences $(call module_runs,$(MODULE_RUNS))
	@$(MAKE) -s $(SANITIZED_MODULE) BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS='-O2 -g'

# tests/run takes programs, so each run is a script of one line.
$(BUILD)/module-check/%: SETTING = $(if $(filter sanitized,$(*D)),MODULE=$$BUILD/asan/$(notdir $(MODULE)), \
	$(if $(filter-out installed,$(*D)),REDIS_SERVER=$$BUILD/conda/bin/$(*D)))
$(BUILD)/module-check/%: mk/module.mk
	@mkdir -p $(@D)
	@printf '#!/bin/sh\n%s exec tests/hardened/module/%s.sh\n' '$(strip $(SETTING))' $(*F) >$@ && chmod +x $@

$(BUILD)/tests/hardened/module/neighbour.so: $(call objects,tests/hardened/module/neighbour.c hardened/module/server.c)
	@mkdir -p $(@D)
	@$(LINK) -shared $^ -o $@

$(BUILD)/tests/hardened/module/sequences: $(call objects,tests/hardened/module/sequences.c \
		tests/hardened/module/model.c) $(BUILD)/libhllguard.a
	@mkdir -p $(@D)
	@$(LINK) $^ -lhiredis $(LIBRARY_LIBS) -o $@
