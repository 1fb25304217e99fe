.PHONY: explain-rates

explain-rates: ## measure the false alarms and detections of explain; too slow for CI
	@$(MAKE) -s $(JOBS) SAY=: $(BUILD)/explain-rates
	@$(BUILD)/explain-rates

# The tests build it, so that it keeps compiling.
test-programs: $(BUILD)/explain-rates

$(BUILD)/explain-rates: $(call objects,tests/bench/rates/explain.c $(wildcard tests/support/*.c)) $(ARCHIVES)
	@$(LINK) $^ -lcmocka $(TOOL_LIBS) -o $@
