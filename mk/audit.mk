# The tests of audit and conform.

$(BUILD)/tests/audit/companions: WRAP := -Xlinker --wrap=sleep_until

# For promtool.
PACKAGES_test += prometheus
