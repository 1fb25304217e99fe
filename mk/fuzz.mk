# Each engine, MSan and coverage get a build of their own under build/fuzz/.

FUZZ := $(BUILD)/fuzz
VALUE_TARGETS := sparse dense ascii round_trip outside
OUR_TARGETS := $(basename $(notdir $(wildcard fuzz/targets/*.c)))
FUZZ_TARGETS := $(if $(TARGET),outside,$(if $(ONLY),$(shell \
	printf '%s\n' $(OUR_TARGETS) | grep -E '$(ONLY)'),$(OUR_TARGETS)))
# What a target may call. Each build compiles only the files that $(FUZZ)/needed lists.
FUZZED := $(sort $(LIBRARY_SOURCES) $(TOOL_SOURCES) fuzz/kit/reference.c fuzz/kit/oracle.c \
	fuzz/kit/kernel_pairs.c)
ENGINES := libfuzzer afl $(if $(TARGET),,msan)
FUZZ_LINK = $(LINK)
CHECKERS := address,undefined
UNPOISONED = $(shell awk -F', ' '/^WRAP/ {print "-Wl,--wrap=" $$2}' fuzz/kit/unpoison.c)
IN_FUZZ = FUZZ=$(FUZZ) VALUE_TARGETS='$(VALUE_TARGETS)' ENGINES='$(ENGINES)'
fuzz_build = $(MAKE) -s $(JOBS) fuzz-programs BUILD=$(FUZZ)/$(1) CC=clang CFLAGS='-O2 -g' \
	SAY=: FUZZED="$$(cat $(FUZZ)/needed)" $(2)
FLAGS_libfuzzer := SANITIZE=fuzzer-no-link,$(CHECKERS) ENGINE=-fsanitize=fuzzer
FLAGS_afl := CC=afl-clang-fast SANITIZE=$(CHECKERS) ENGINE=-fsanitize=fuzzer
FLAGS_msan = SANITIZE=memory KIT='fuzz/kit/replay.c fuzz/kit/unpoison.c' ENGINE='$(UNPOISONED)'

.PHONY: fuzz fuzz-long fuzz-selftest fuzz-engines fuzz-programs coverage prove

fuzz: fuzz-engines ## both engines, briefly, on every target; TARGET=decoder.c fuzzes yours
	@$(IN_FUZZ) fuzz/run brief $(or $(FUZZ_SECONDS),$(if $(TARGET),30,4)) $(FUZZ_TARGETS)

fuzz-long: fuzz-engines ## AFL++ on every core, FUZZ_SECONDS for each target; it resumes
	@$(IN_FUZZ) fuzz/run long $(or $(FUZZ_SECONDS),600) $(FUZZ_TARGETS)

fuzz-selftest: ## time both engines to each planted fault
	@$(MAKE) --no-print-directory fuzz-engines TARGET=fuzz/planted.c
	@$(IN_FUZZ) fuzz/selftest

fuzz-engines:
	@echo "Building the fuzzers in $(FUZZ)"
	@$(MAKE) -s $(JOBS) $(FUZZ)/seeds $(FUZZ)/mutator.so $(FUZZ)/needed SAY=:
	@$(foreach engine,$(ENGINES),AFL_QUIET=1 $(call fuzz_build,$(engine),$(FLAGS_$(engine))) &&) true

# The linker says which sources the chosen targets reach. A thin archive keeps their paths.
.PHONY: $(FUZZ)/needed
$(FUZZ)/needed: $(call objects,$(FUZZED) $(if $(TARGET),fuzz/kit/outside.c,$(FUZZ_TARGETS:%=fuzz/targets/%.c)))
	@mkdir -p $(@D) && rm -f $@.a && $(AR) qcsT $@.a $(abspath $(call objects,$(FUZZED)))
	@$(LD) -r -t -t -z muldefs -o $@.o $(filter-out $(call objects,$(FUZZED)),$^) $@.a | \
		sed -n 's|.*$(abspath $(BUILD))/objects/\(.*\)\.o.*|\1.c|p' | xargs >$@

coverage: $(FUZZ)/seeds ## fail unless the seeds and tests reach every branch of the decoders
	@echo $(LIBRARY_SOURCES) $(filter fuzz/kit/%,$(FUZZED)) >$(FUZZ)/needed
	@$(call fuzz_build,coverage,KIT=fuzz/kit/replay.c $(FUZZ)/coverage/tests/core/values \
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

.PHONY: $(BUILD)/objects/fuzzed.a
$(BUILD)/objects/fuzzed.a: $(call objects,$(FUZZED))
	@rm -f $@ && $(AR) qcs $@ $^

$(addprefix $(BUILD)/,$(VALUE_TARGETS)): $(call objects,$(if $(KIT),,fuzz/kit/mutator.c))

$(addprefix $(BUILD)/,$(OUR_TARGETS)): $(BUILD)/%: $(call objects,fuzz/targets/%.c $(KIT)) \
		$(BUILD)/objects/fuzzed.a
	@$(FUZZ_LINK) $(filter %.o,$^) $(filter %.a,$^) $(ENGINE) $(TOOL_LIBS) -o $@

.PHONY: $(BUILD)/outside
$(BUILD)/outside: $(call objects,fuzz/kit/outside.c) $(BUILD)/objects/fuzzed.a
	@$(FUZZ_LINK) -I. -Ifuzz $(TARGET) $(filter %.o,$^) $(filter %.a,$^) $(ENGINE) $(TOOL_LIBS) \
		$(TARGET_FLAGS) -o $@
