C_FILES = $(shell find $(FOLDERS) -name '*.[ch]')
SCRIPTS = $(shell grep -rlE '^\#!/usr/bin/env bash|^\# shellcheck shell' $(FOLDERS) .ci \
	.clusterfuzzlite packaging)
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

PACKAGES_lint += $(PACKAGES_python) mypy python3-typeshed flake8
FETCH_lint += $(NODE_MODULES)

.PHONY: lint lint-python lint-node format tidy

lint: ## formatting, clang-tidy, the include rules, and the other languages' linters
	clang-format --version
	@clang-format --dry-run --Werror $(C_FILES)
	@$(MAKE) --no-print-directory $(JOBS) tidy
	@tests/support/includes $(INCLUDE_RULES) $(FREE_FOLDERS)
	@tests/support/links $(wildcard *.md docs/*.md bindings/*/README.md reports/published/*.md)
	@echo $(SCRIPTS) | xargs -n 8 -P $(shell nproc) shellcheck --external-sources
	@$(MAKE) --no-print-directory $(JOBS) lint-python lint-node
	test -z "$$(gofmt -l docs/examples/go)"
	GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$(abspath $(BUILD))/go go vet ./docs/examples/go

lint-python:
	/usr/bin/python3 -m flake8 --max-line-length 100 bindings/python tests/bindings tests/hardened/writers
	/usr/bin/python3 -m mypy --strict --cache-dir $(BUILD)/mypy bindings/python/hllguard \
		bindings/python/bench.py

lint-node:
	@cd bindings/node && $(WITH_NODE) npx --no eslint . && \
		$(WITH_NODE) npx --no -- eslint --stdin <../../docs/examples/counters/node_library.js && $(WITH_NODE) npx --no tsc

tidy: $(TIDY_STAMPS)
	@:

# How many steps the static analyzer follows in each function. What runs inside other people's
# programs gets its default, which elsewhere would take a third of CI's time.
ANALYZER_STEPS := 20000
$(patsubst %.c,$(BUILD)/tidy/%.ok,$(LIBRARY_SOURCES) $(MODULE_SOURCES)): ANALYZER_STEPS := 225000

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(DIALECT) $(WARNINGS) \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS) 2>$@.log || { cat $@.log; false; }
	@mv $@.log $@

format: ## rewrite the C files with clang-format
	@clang-format -i $(C_FILES)
