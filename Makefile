# `make help` lists the targets. The less common ones are in mk/.

VERSION := $(shell sed -n 's/^\#define HLG_VERSION "\(.*\)"/\1/p' include/hllguard/base.h)
SONAME := libhllguard.so.0
BUILD := build
JOBS := -j$(shell nproc)
SAY := echo

CFLAGS ?= -O2 -g -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wvla -Wundef \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# Counts equal Redis's on every CPU only if a multiply and an add are never fused.
DIALECT := -std=c11 -D_GNU_SOURCE -ffp-contract=off -I. -Iinclude
COMPILE = $(CC) $(DIALECT) $(WARNINGS) -fPIC -fvisibility=hidden -fstack-protector-strong \
	$(SANITIZERS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(SANITIZERS) $(CFLAGS) -Wl,-z,relro,-z,now,--as-needed $(LDFLAGS)

include mk/folders.mk

LIBRARY_LIBS := -lsodium -lm
TOOL_LIBS := -lhiredis -lssl -lcrypto -ljansson -lyajl -lcsv -lz -lxxhash -lmurmurhash -pthread $(LIBRARY_LIBS)
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(1))
ARCHIVES := $(BUILD)/objects/tool.a $(BUILD)/libhllguard.a

.PHONY: all report clean help
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/hllguard $(BUILD)/libhllguard.a $(BUILD)/libhllguard.so ## build the program and the libraries

$(BUILD)/objects/%.o: %.c Makefile mk/fuzz.mk
	@mkdir -p $(@D)
	@$(SAY) "  CC    $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/libhllguard.a: $(call objects,$(LIBRARY_SOURCES))
$(BUILD)/objects/tool.a: $(call objects,$(TOOL_SOURCES))
$(ARCHIVES):
	@$(SAY) "  AR    $@"
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/libhllguard.so: $(call objects,$(LIBRARY_SOURCES))
	@echo "  LINK  $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(LIBRARY_LIBS) -o $@
	@ln -sf libhllguard.so $(BUILD)/$(SONAME)

$(BUILD)/hllguard: $(call objects,cli/main.c) $(ARCHIVES)
	@echo "  LINK  $@"
	@$(LINK) $^ $(TOOL_LIBS) -o $@

report: ## the main job, confirmed on a real Redis; writes build/report/
	@$(MAKE) --no-print-directory $(JOBS) all
	$(BUILD)/hllguard evaluate --spawn redis-server -o $(BUILD)/report

clean: ## remove everything that was built
	rm -rf $(BUILD)

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile mk/*.mk | expand -t 16

# setup.mk comes last, so that the others can add to its lists of packages.
include $(filter-out mk/folders.mk mk/setup.mk,$(wildcard mk/*.mk)) mk/setup.mk
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
