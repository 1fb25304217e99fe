# The tests of audit and explain.

$(BUILD)/tests/audit/companions: WRAP := -Xlinker --wrap=sleep_until

.PHONY: alert-test explain-rates

# Prometheus is needed only for promtool, and only here.
PACKAGES_alert-test += $(PACKAGES_sanitize) prometheus
OTHER_TESTS += tests/audit/monitoring.sh tests/audit/histories.sh

alert-test: ## check the alert rules with promtool, and that six honest applications are not accused
	@$(MAKE) --no-print-directory test TESTS='tests/audit/monitoring.sh tests/audit/histories.sh'

explain-rates: ## measure the false alarms and detections of explain; too slow for CI
	@$(MAKE) -s $(JOBS) SAY=: $(BUILD)/explain-rates
	@$(BUILD)/explain-rates

# The tests build it, so that it keeps compiling.
test-programs: $(BUILD)/explain-rates

$(BUILD)/explain-rates: $(call objects,tests/bench/rates/explain.c $(wildcard tests/support/*.c)) $(ARCHIVES)
	@$(LINK) $^ -lcmocka $(TOOL_LIBS) -o $@
