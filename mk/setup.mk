# The only place that installs packages. `make setup GOAL...` installs what those goals need;
# `make setup` alone, what `make test` needs. It starts and enables no service.

PACKAGES_module += gcc libc6-dev libsodium-dev libjansson-dev
PACKAGES_module-deb += $(PACKAGES_module) dpkg-dev
PACKAGES_build += $(PACKAGES_module) libhiredis-dev libcsv-dev libssl-dev zlib1g-dev libxxhash-dev \
	libmurmurhash-dev libyajl-dev tzdata redis-server
PACKAGES_install += scdoc
PACKAGES_deb += $(PACKAGES_install) dpkg-dev
PACKAGES_abi += abigail-tools
PACKAGES_sanitize += libcmocka-dev jq openssl libxml2-utils procps time
PACKAGES_examples += golang-go golang-siphash-dev golang-github-gomodule-redigo-dev
PACKAGES_test += $(PACKAGES_sanitize) $(PACKAGES_deb) $(PACKAGES_abi) g++ git pkg-config valgrind
PACKAGES_lint += $(PACKAGES_examples) libcmocka-dev valgrind clang-format clang-tidy shellcheck
PACKAGES_fuzz += clang llvm libclang-rt-dev afl++
PACKAGES_fuzz-long += $(PACKAGES_fuzz)
PACKAGES_fuzz-selftest += $(PACKAGES_fuzz)
PACKAGES_coverage += clang llvm libclang-rt-dev libcmocka-dev jq
PACKAGES_cross += qemu-user gcc-s390x-linux-gnu libc6-dev-s390x-cross gcc-aarch64-linux-gnu \
	libc6-dev-arm64-cross
PACKAGES_races += $(PACKAGES_sanitize)
PACKAGES_peers += $(PACKAGES_sanitize) $(PACKAGES_deb) lintian
PACKAGES_servers += $(PACKAGES_test)
PACKAGES_bench += time

# From conda-forge, by micromamba, into build/conda/. Each is linked as build/conda/bin/NAME-VERSION.
CONDA_peers += redis-server-6.2.6 redis-server-8.8.0 valkey-server-9.1.0 actionlint-1.7.12
CONDA_servers += $(filter redis-% valkey-%,$(CONDA_peers))
CONDA_bench += $(if $(shell command -v micromamba),redis-server-8.8.0)

# FETCH_goal lists any other targets that fetch what a goal needs.
SETUP_GOALS = $(or $(filter-out setup,$(MAKECMDGOALS)),test)
PACKAGES = $(sort $(if $(filter-out module module-deb,$(SETUP_GOALS)),$(PACKAGES_build)) \
	$(foreach goal,$(SETUP_GOALS),$(PACKAGES_$(goal))))
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

ifneq ($(filter setup,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

.PHONY: setup setup-packages
setup: setup-packages $(foreach goal,$(SETUP_GOALS),$(CONDA_$(goal):%=$(BUILD)/conda/bin/%) $(FETCH_$(goal))) \
	$(if $(filter cross,$(SETUP_GOALS)),cross-libraries)

setup: ## install what the goals that follow it need
	@:

# $(call conda_install,FOLDER,PACKAGE=VERSION)
conda_install = { command -v micromamba >/dev/null || { echo "$(lastword $(2)) needs micromamba, which is not on PATH"; false; }; } && \
	echo "Installing $(lastword $(2)) from conda-forge in $(1)" && \
	micromamba create -qy -p $(abspath $(1)) --override-channels -c conda-forge $(2) >/dev/null

$(BUILD)/conda/bin/%: VERSION_OF = $(lastword $(subst -, ,$*))
$(BUILD)/conda/bin/%:
	@$(call conda_install,$(BUILD)/conda/$*,$(*:%-$(VERSION_OF)=%)=$(VERSION_OF))
	@mkdir -p $(@D) && ln -sf ../$*/bin/$(*:%-$(VERSION_OF)=%) $@

setup-packages:
	@set -e; missing=; \
	for package in $(PACKAGES); do \
		dpkg-query -W -f '$${db:Status-Status}\n' $$package 2>/dev/null | grep -qx installed || \
			missing="$$missing $$package"; \
	done; \
	if [ -z "$$missing" ]; then echo "Already installed: $(PACKAGES)"; exit; fi; \
	echo "Installing:$$missing"; \
	packaging/no-services $(BUILD)/no-services; \
	$(SUDO) apt-get update -qq; \
	$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
		-o DPkg::Path="$(abspath $(BUILD))/no-services:/usr/sbin:/usr/bin:/sbin:/bin" $$missing
