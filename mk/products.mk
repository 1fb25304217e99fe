# The other products' real programs, which go into build/products/. The scripts in
# attack/drivers/scripts/ name the same versions when one is missing.

PRODUCTS_HOME := $(abspath $(BUILD))/products
PRODUCTS_ci := postgresql duckdb datasketches counters
PRODUCTS_all := $(PRODUCTS_ci) clickhouse spark trino opensearch

CONDA_OF_duckdb := duckdb-cli=1.5.1
CONDA_OF_datasketches := python=3.11 datasketches=5.2.0
CONDA_OF_spark := pyspark=4.1.2 openjdk=17
CONDA_OF_trino := trino-server=434
CONDA_OF_opensearch := opensearch=3.5.0

OTHER_TESTS += tests/attack/drivers/%

PACKAGES_sanitize += python3
# The pattern matches the extension for the release's own PostgreSQL, which it depends on.
PACKAGES_products-ci += jq python3 python3-redis postgresql-*-hll libalgorithm-hyperloglog-perl \
	$(if $(shell command -v npm),,npm)
PACKAGES_products += $(PACKAGES_products-ci) libcmocka-dev procps

installed_products = $(patsubst %,$(PRODUCTS_HOME)/%/installed,$(filter-out postgresql,$(1)))
FETCH_products-ci += $(call installed_products,$(PRODUCTS_ci))
FETCH_products += $(call installed_products,$(PRODUCTS_all))

.PHONY: products products-ci lint-products

lint: lint-products

lint-products:
	/usr/bin/python3 -m flake8 --max-line-length 100 attack/drivers/scripts docs/examples/counters
	/usr/bin/python3 -m mypy --strict --cache-dir $(BUILD)/mypy attack/drivers/scripts docs/examples/counters

products: ## confirm the models on all seven real programs; setup installs 4 GB
	@$(MAKE) --no-print-directory $(JOBS) all $(BUILD)/tests/attack/products
	@BUILD=$(abspath $(BUILD)) LONG_SEARCHES=1 \
		tests/run $(PRODUCTS_all:%=tests/attack/drivers/%.sh) tests/attack/drivers/study.sh \
		$(BUILD)/tests/attack/products

products-ci: ## the same on PostgreSQL, DuckDB and DataSketches alone, and --counter on five libraries
	@$(MAKE) --no-print-directory $(JOBS) all
	@BUILD=$(abspath $(BUILD)) tests/run $(PRODUCTS_ci:%=tests/attack/drivers/%.sh)

$(PRODUCTS_HOME)/%/installed:
	@$(call conda_install,$(@D),$(CONDA_OF_$*))
	@touch $@

$(PRODUCTS_HOME)/clickhouse/installed: | setup-packages
	npm install --silent --ignore-scripts --prefix $(@D) --save-exact chdb@3.4.0
	@touch $@

$(PRODUCTS_HOME)/counters/installed: | setup-packages
	npm install --silent --ignore-scripts --prefix $(@D) --save-exact bloom-filters@3.0.4 streamcount@1.0.1
	@touch $@

$(BUILD)/objects/attack/drivers/script.o: $(wildcard attack/drivers/scripts/*.py)
