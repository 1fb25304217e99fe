# tests/ is laid out like the code. `make test` runs each *.sh file there, and each C file that has a
# TEST_MAIN. Another file of mk/ takes its tests out by adding them to OTHER_TESTS.

C_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort \
	$(shell find tests -name '*.c' -exec grep -l '^TEST_MAIN' {} +)))
LIBRARY_TESTS := $(filter $(BUILD)/tests/core/% $(BUILD)/tests/hardened/keyed/%,$(C_TESTS))
TOOL_TESTS := $(filter-out $(LIBRARY_TESTS),$(C_TESTS))
TEST_HELPERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/support/programs/*.c))
PEER_TESTS += tests/fuzz/peers.sh tests/packaging/linters.sh
OTHER_TESTS += $(PEER_TESTS) tests/bindings/%

# Sanitizers would show nothing new in these: they install the program, or test the tests' own tools.
UNSANITIZED_TESTS += tests/packaging/% tests/support/% tests/attack/default_run.sh tests/attack/studies.sh \
	tests/audit/monitoring.sh
# Long runs of code that the other tests also reach. Only sanitize-all repeats them.
LONG_TESTS += tests/attack/reproduce.sh tests/attack/verdicts.sh $(BUILD)/tests/attack/models \
	tests/cli/threads.sh tests/fuzz/conform_crashes.sh tests/hardened/recipes.sh

TESTS = $(filter-out $(OTHER_TESTS) $(if $(SANITIZE),$(UNSANITIZED_TESTS) $(LONG_TESTS)), \
	$(sort $(shell find tests -name '*.sh')) $(C_TESTS))

.PHONY: test test-programs sanitize sanitize-all races peers servers

test: ## build and run the tests; TESTS=... picks some
	@$(MAKE) --no-print-directory $(JOBS) test-programs $(filter $(C_TESTS),$(TESTS))
	@BUILD=$(abspath $(BUILD)) SANITIZE=$(SANITIZE) tests/run $(TESTS)

sanitize: ## the tests under ASan and UBSan
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS='-O2 -g'

sanitize-all: ## the same, with the long ones
	@$(MAKE) --no-print-directory sanitize LONG_TESTS=

races: ## the threaded commands under TSan
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/tsan/hllguard BUILD=$(BUILD)/tsan SANITIZE=thread \
		CFLAGS='-O2 -g'
	@BUILD=$(abspath $(BUILD))/tsan SANITIZE=thread tests/run tests/cli/threads.sh

peers: ## the tests that need other servers and linters
	@$(MAKE) --no-print-directory $(JOBS) $(BUILD)/tests/attack/real_redis
	@PATH="$(abspath $(BUILD))/conda/bin:$$PATH" $(MAKE) --no-print-directory test \
		TESTS='$(PEER_TESTS)'

# SERVERS=... picks some of them, and TESTS=... some of the tests.
SERVERS = $(filter redis-% valkey-%,$(CONDA_peers))

servers: ## the tests again on each of those servers; too slow for CI
	@test -n '$(SERVERS)' || { echo 'SERVERS names no server'; false; }
	@failed=; for server in $(SERVERS); do \
		echo "== $$server"; \
		PATH="$(abspath $(BUILD))/conda/bin:$$PATH" $(MAKE) --no-print-directory test \
			REDIS_SERVER=$$server || failed="$$failed $$server"; \
	done; \
	test -z "$$failed" || { echo "The tests failed on:$$failed"; false; }

test-programs: all $(TEST_HELPERS)
	@:

$(BUILD)/tests/core/allocation: WRAP := $(foreach function, \
	malloc calloc aligned_alloc free sodium_malloc sodium_free,-Xlinker --wrap=$(function))

$(BUILD)/tests/core/kernels: $(call objects,fuzz/kit/kernel_pairs.c)

$(LIBRARY_TESTS): $(BUILD)/%: $(call objects,%.c tests/support/check.c) $(BUILD)/libhllguard.a
	@mkdir -p $(@D)
	@$(LINK) $(WRAP) $(filter %.o,$^) $(filter %.a,$^) -lcmocka $(LIBRARY_LIBS) -o $@

$(TOOL_TESTS): $(BUILD)/%: $(call objects,%.c $(wildcard tests/support/*.c)) $(ARCHIVES)
	@mkdir -p $(@D)
	@$(LINK) $(WRAP) $^ -lcmocka $(TOOL_LIBS) -o $@

$(TEST_HELPERS): $(BUILD)/%: $(call objects,%.c) $(ARCHIVES)
	@mkdir -p $(@D)
	@$(LINK) $^ $(TOOL_LIBS) -o $@
