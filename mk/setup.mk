# The only place that installs packages. `make setup GOAL...` installs what those goals need;
# `make setup` alone, what `make test` needs.

PACKAGES_build := gcc libc6-dev libsodium-dev libhiredis-dev libjansson-dev libcsv-dev libssl-dev \
	redis-server
PACKAGES_install := scdoc
PACKAGES_deb := $(PACKAGES_install) dpkg-dev
PACKAGES_abi := abigail-tools
PACKAGES_sanitize := libcmocka-dev jq openssl libxml2-utils procps time
PACKAGES_examples := python3-nacl python3-redis nodejs node-redis golang-go golang-siphash-dev \
	golang-github-gomodule-redigo-dev
PACKAGES_test := $(PACKAGES_sanitize) $(PACKAGES_deb) $(PACKAGES_abi) $(PACKAGES_examples) \
	g++ git pkg-config valgrind
PACKAGES_lint := $(PACKAGES_examples) libcmocka-dev valgrind clang-format clang-tidy shellcheck \
	mypy flake8 eslint

SETUP_GOALS = $(or $(filter-out setup,$(MAKECMDGOALS)),test)
PACKAGES = $(sort $(PACKAGES_build) $(foreach goal,$(SETUP_GOALS),$(PACKAGES_$(goal))))
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

ifneq ($(filter setup,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

.PHONY: setup
setup: ## install the Debian or Ubuntu packages for the goals that follow it
	@set -e; missing=; \
	for package in $(PACKAGES); do \
		dpkg-query -W -f '$${db:Status-Status}\n' $$package 2>/dev/null | grep -qx installed || \
			missing="$$missing $$package"; \
	done; \
	if [ -z "$$missing" ]; then echo "Already installed: $(PACKAGES)"; exit; fi; \
	echo "Installing:$$missing"; \
	case $$missing in *redis-server*) \
		echo "Note: the redis-server package may start a service of its own. hllguard never uses it.";; \
	esac; \
	$(SUDO) apt-get update -qq; \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing
