# The tests of the keyed sketch, and those that span its writers.

$(BUILD)/tests/hardened/keyed/wipes: WRAP := \
	-Xlinker --wrap=crypto_auth_hmacsha256_final -Xlinker --wrap=sodium_memzero
