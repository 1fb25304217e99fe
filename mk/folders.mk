# The source folders, and what each may include. A row is FOLDER:OTHER,OTHER... A file belongs to the
# nearest folder above it that has a row. It may include that folder, the others that the row names,
# the public headers and, outside the library, common/util. `make lint` enforces this.

INCLUDE_RULES := \
	include: \
	core: \
	hardened/keyed:core \
	hardened/policy: \
	hardened/module:hardened/policy \
	hardened/scripts: \
	hardened/sql: \
	hardened/backfill:hardened/policy,hardened/scripts,common/redis,common/input \
	hardened/survey:hardened/policy,common/redis \
	common/util: \
	common/redis: \
	common/input: \
	attack:attack/models \
	attack/models: \
	attack/drivers:common/redis,attack/models \
	attack/evaluate:attack,attack/models,attack/drivers,audit \
	attack/studies:attack,attack/models,attack/evaluate,audit \
	audit:common/redis,hardened/policy,hardened/scripts \
	fuzz/conform:common/redis \
	reports:hardened/policy,hardened/sql,hardened/survey,attack/models,attack/evaluate,attack/studies,audit,fuzz/conform

# These may include anything.
FREE_FOLDERS := cli docs fuzz tests

FOLDERS := include core hardened attack audit reports common $(FREE_FOLDERS)
sources_of = $(sort $(shell find $(1) -name '*.c'))

LIBRARY_SOURCES := $(call sources_of,core hardened/keyed)
MODULE_SOURCES := $(call sources_of,hardened/module hardened/policy)
TOOL_SOURCES := $(filter-out $(LIBRARY_SOURCES) cli/main.c hardened/module/%, \
	$(call sources_of,hardened attack audit fuzz/conform reports common cli))
