# The tests of the keyed sketch, and those that span its writers.

$(BUILD)/tests/hardened/keyed/wipes: WRAP := \
	-Xlinker --wrap=crypto_auth_hmacsha256_final -Xlinker --wrap=sodium_memzero

# `make test` has the module's cases. These are slower.
WRITER_TESTS := $(addprefix tests/hardened/writers/,python.sh node.sh applications.sh add.sh together.sh \
	twins.sh random.sh cluster.sh) tests/hardened/survey/applications.sh
OTHER_TESTS += $(WRITER_TESTS)
LONG_TESTS += tests/hardened/writers/module.sh
PACKAGES_writers += $(PACKAGES_python)
FETCH_writers += $(NODE_MODULES)

.PHONY: writers

writers: ## switch on, rotate and roll back with every writer, and replay six applications
	@$(WITH_NODE) $(MAKE) --no-print-directory test TESTS='$(WRITER_TESTS)'
