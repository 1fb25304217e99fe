# Each engine, MSan and coverage get a build of their own under build/fuzz/.

FUZZ := $(BUILD)/fuzz
VALUE_TARGETS := sparse dense ascii round_trip outside
OUR_TARGETS := $(basename $(notdir $(wildcard fuzz/targets/*.c)))
FUZZ_TARGETS := $(if $(TARGET),outside,$(if $(ONLY),$(shell \
	printf '%s\n' $(OUR_TARGETS) | grep -E '$(ONLY)'),$(OUR_TARGETS)))
# The parts of the program that read outside input. The rest would only slow each build.
FUZZED_TOOL := $(call sources_of,common hardened/policy attack/shapes) cli/sketches/text.c \
	cli/options/options.c cli/output/console.c reports/text.c
FUZZED := $(LIBRARY_SOURCES) $(FUZZED_TOOL) fuzz/kit/reference.c fuzz/kit/oracle.c fuzz/kit/kernel_pairs.c
FUZZ_LIBS := -lhiredis -lcsv -ljansson -lz -pthread $(LIBRARY_LIBS)
FUZZ_LINK = $(LINK)
comma := ,
CHECKERS := address,undefined
UNPOISONED = $(shell awk -F', ' '/^WRAP/ {print "-Wl,--wrap=" $$2}' fuzz/kit/unpoison.c)
IN_FUZZ = FUZZ=$(FUZZ) VALUE_TARGETS='$(VALUE_TARGETS)'
fuzz_build = $(MAKE) -s $(JOBS) fuzz-programs BUILD=$(FUZZ)/$(1) CC=clang CFLAGS='-O2 -g' \
	SAY=: $(2)

.PHONY: fuzz fuzz-long fuzz-selftest fuzz-engines fuzz-programs coverage prove

fuzz: fuzz-engines ## both engines, briefly, on every target; TARGET=decoder.c fuzzes yours
	@$(if $(TARGET),:,$(call fuzz_build,msan,SANITIZE=memory \
		KIT='fuzz/kit/replay.c fuzz/kit/unpoison.c' ENGINE='$(UNPOISONED)'))
	@$(IN_FUZZ) fuzz/run brief $(or $(FUZZ_SECONDS),$(if $(TARGET),30,4)) $(FUZZ_TARGETS)

fuzz-long: fuzz-engines ## AFL++ on every core, FUZZ_SECONDS for each target; it resumes
	@$(IN_FUZZ) fuzz/run long $(or $(FUZZ_SECONDS),600) $(FUZZ_TARGETS)

fuzz-selftest: ## time both engines to each planted fault
	@$(MAKE) --no-print-directory fuzz-engines TARGET=fuzz/planted.c
	@$(IN_FUZZ) fuzz/selftest

fuzz-engines:
	@echo "Building the fuzzers in $(FUZZ)"
	@$(MAKE) -s $(JOBS) $(FUZZ)/seeds $(FUZZ)/mutator.so SAY=:
	@$(call fuzz_build,libfuzzer,SANITIZE='fuzzer-no-link$(comma)$(CHECKERS)' ENGINE=-fsanitize=fuzzer)
	@AFL_QUIET=1 $(call fuzz_build,afl,CC=afl-clang-fast SANITIZE=$(CHECKERS) ENGINE=-fsanitize=fuzzer)

coverage: $(FUZZ)/seeds ## fail unless the seeds and tests reach every branch of the decoders
	@$(call fuzz_build,coverage,FUZZED_TOOL= KIT=fuzz/kit/replay.c $(FUZZ)/coverage/tests/core/values \
		CFLAGS='-g -fprofile-instr-generate -fcoverage-mapping' ONLY='sparse|dense|ascii|round')
	@FUZZ=$(FUZZ) fuzz/coverage

prove: ## Frama-C: the sparse and ASCII decoders have no run-time error for any input
	@fuzz/prove $(abspath $(BUILD))/prove

$(FUZZ)/seeds: $(call objects,fuzz/seeds.c) $(ARCHIVES) $(wildcard fuzz/corpus/*/*)
	@rm -rf $@ && mkdir -p $@
	@$(LINK) $(filter %.o %.a,$^) $(TOOL_LIBS) -o $@.program
	@cd $@ && ../seeds.program
	@cp -r fuzz/corpus/. $@

$(FUZZ)/mutator.so: fuzz/kit/mutator.c fuzz/fuzz.h
	@mkdir -p $(@D)
	@$(COMPILE) -fvisibility=default -shared $< -o $@

# The rest runs inside one of those builds. ENGINE has its linker flags, and KIT its extra sources.
fuzz-programs: $(addprefix $(BUILD)/,$(FUZZ_TARGETS))

# Loops over the registers are slow under an engine. The reference is not what is being fuzzed, and
# in the others the comparisons teach libFuzzer nothing.
ifneq ($(findstring $(CHECKERS),$(SANITIZE)),)
$(call objects,fuzz/kit/reference.c): override CC := clang
$(call objects,fuzz/kit/reference.c): SANITIZERS :=
$(call objects,$(wildcard core/kernels/*.c) core/sketch.c core/dense.c fuzz/kit/kernel_pairs.c \
	fuzz/targets/operations.c): \
	SANITIZERS += $(if $(findstring fuzzer,$(SANITIZE)),-fno-sanitize-coverage=trace-cmp)
endif

$(BUILD)/objects/fuzzed.a: $(call objects,$(FUZZED))
	@rm -f $@ && $(AR) qcs $@ $^

$(addprefix $(BUILD)/,$(VALUE_TARGETS)): $(call objects,$(if $(KIT),,fuzz/kit/mutator.c))

$(addprefix $(BUILD)/,$(OUR_TARGETS)): $(BUILD)/%: $(call objects,fuzz/targets/%.c $(KIT)) \
		$(BUILD)/objects/fuzzed.a
	@$(FUZZ_LINK) $(filter %.o,$^) $(filter %.a,$^) $(ENGINE) $(FUZZ_LIBS) -o $@

.PHONY: $(BUILD)/outside
$(BUILD)/outside: $(call objects,fuzz/kit/outside.c) $(BUILD)/objects/fuzzed.a
	@$(FUZZ_LINK) -I. -Ifuzz $(TARGET) $(filter %.o,$^) $(filter %.a,$^) $(ENGINE) $(FUZZ_LIBS) \
		$(TARGET_FLAGS) -o $@
