BENCH_SERVER = $(or $(wildcard $(BUILD)/conda/bin/redis-server-8.8.0),redis-server)

.PHONY: bench

bench: ## measure us and our peers in one run; ONLY=library, search, count, logs, evaluate, add, audit, module or packages
	@$(MAKE) -s $(JOBS) SAY=: $(BUILD)/hllguard $(MODULE) $(BUILD)/bench \
		$(if $(findstring $(ONLY),evaluate)$(if $(ONLY),,all),$(BUILD)/hllguard-released)
	@sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo | tr '\n' ','; echo " $$(nproc) cores"
	@$(if $(filter packages,$(ONLY)),:,$(BUILD)/bench $(BUILD)/hllguard $(BENCH_SERVER) $(ONLY))
	@$(if $(filter-out packages,$(ONLY)),:,$(WITH_NODE) tests/bench/bindings)

$(BUILD)/bench: $(call objects,$(wildcard tests/bench/*.c)) $(ARCHIVES)
	@$(LINK) $^ $(TOOL_LIBS) -o $@

# The first release, from the repository's history, built with the same compiler and flags.
$(BUILD)/hllguard-released:
	@rm -rf $@.source && mkdir -p $@.source
	@git archive -o $@.source/files.tar 8e6f115 && tar -xf $@.source/files.tar -C $@.source
	@$(MAKE) -C $@.source BUILD=build build/hllguard >/dev/null
	@mv $@.source/build/hllguard $@ && rm -rf $@.source

PACKAGES_bench += git
