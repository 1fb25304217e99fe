BENCH_SERVER = $(or $(wildcard $(BUILD)/conda/bin/redis-server-8.8.0),redis-server)

.PHONY: bench

bench: ## measure us and our peers in one run; ONLY=library, search, count, logs, evaluate, add, audit, module or packages
	@$(MAKE) -s $(JOBS) SAY=: $(BUILD)/hllguard $(MODULE) $(BUILD)/bench
	@sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo | tr '\n' ','; echo " $$(nproc) cores"
	@$(if $(filter packages,$(ONLY)),:,$(BUILD)/bench $(BUILD)/hllguard $(BENCH_SERVER) $(ONLY))
	@$(if $(filter-out packages,$(ONLY)),:,$(WITH_NODE) tests/bench/bindings)

$(BUILD)/bench: $(call objects,$(wildcard tests/bench/*.c)) $(ARCHIVES)
	@$(LINK) $^ $(TOOL_LIBS) -o $@
