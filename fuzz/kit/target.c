/*
 * The kit's fuzz target. Every input is one stored value, so a corpus and a finding are plain
 * values. The value is decoded, and then starts a sequence of writes that is drawn from its hash:
 * each mutation of the value also gives a new sequence, and a replay gives the same one.
 */
#include "attack/strategies/unmurmur.h"
#include "common/util/number.h"
#include "common/util/random.h"
#include "common/util/table.h"
#include "fuzz/kit/findings.h"
#include "fuzz/kit/judge.h"
#include "fuzz/kit/mutator.h"
#include "fuzz/kit/reference.h"

enum {
    MUTANT_MAX = 600000, /* enough for runs that cover 2^32 registers */
    ELEMENT_SIZE_MAX = 24,
    STEPS = 6,
    LONG_STEPS = 150
};

/* Empty, sparse, nearly too large to be sparse in each form, and dense. */
static const size_t honest_sizes[] = {0, 1, 30, 740, 1600, 6000};

struct sequence {
    uint64_t random;
    const struct operand *input;
    struct operand value, other, result;
    uint8_t value_bytes[INPUT_MAX], other_bytes[MUTANT_MAX];
    size_t index; /* of the register that the last add aimed at */
};

static size_t below(struct sequence *sequence, size_t limit)
{
    return (size_t)(random_next(&sequence->random) % limit);
}

/* A value of random elements, in the input's form. */
static const struct operand *honest_value(struct sequence *sequence)
{
    static struct honest {
        struct operand operand;
        uint8_t bytes[HLG_ENCODED_MAX];
    } values[2][LENGTH(honest_sizes)];
    const unsigned forms = sequence->input->form & decoder_reads;
    const hlg_encoding encoding = forms == READS_ASCII ? HLG_ENCODING_ASCII : HLG_ENCODING_REDIS;
    const size_t which = below(sequence, LENGTH(honest_sizes));
    struct honest *honest = &values[encoding][which];

    if (honest->operand.bytes.data == NULL) {
        hlg_sketch *sketch = empty_sketch(HLG_REDIS_PRECISION);
        uint64_t random = which;
        size_t size;

        for (size_t i = 0; i < honest_sizes[which]; i++)
            hlg_sketch_add_hash(sketch, random_next(&random));
        REQUIRE(hlg_sketch_encode(sketch, encoding, honest->bytes, sizeof honest->bytes, &size) ==
                HLG_OK);
        hlg_sketch_free(sketch);
        read_operand(&honest->operand, (hlg_bytes){honest->bytes, size});
    }
    return &honest->operand;
}

/* An honest value, the input, or a mutation of the input. */
static const struct operand *choose_other(struct sequence *sequence)
{
    const hlg_bytes input = sequence->input->bytes;
    const size_t choice = below(sequence, 4);
    size_t size = input.size;

    if (choice < 2)
        return honest_value(sequence);
    if (choice == 2 || size > MUTANT_MAX)
        return sequence->input;
    memcpy(sequence->other_bytes, input.data, size);
    mutate_value(sequence->other_bytes, &size, MUTANT_MAX, &sequence->random);
    read_operand(&sequence->other, (hlg_bytes){sequence->other_bytes, size});
    return &sequence->other;
}

/* Runs Redis's hash backwards. */
static hlg_bytes element_for(size_t index, size_t rank, uint8_t *bytes)
{
    const uint64_t hash =
        index | (rank <= 50 ? UINT64_C(1) << (HLG_REDIS_PRECISION + rank - 1) : 0);

    hlg_store64(bytes, murmur_unmix(murmur_unabsorb(murmur_unfinish(hash),
                                                    hlg_murmur_start(HLG_REDIS_SEED, 8))));
    return (hlg_bytes){bytes, 8};
}

/* A sparse add splits and joins runs, so most elements aim at the end of a run or of the value, or
 * next to the previous element. The others have random bytes, and test the hash. */
static hlg_bytes choose_element(struct sequence *sequence, uint8_t *bytes)
{
    static const uint8_t no_registers[REGISTER_COUNT];
    const uint8_t *registers =
        sequence->value.verdict < HLG_VERDICT_INVALID ? sequence->value.registers : no_registers;
    const size_t choice = below(sequence, 8);
    size_t index = choice == 0 ? 0 : choice < 4 ? sequence->index : below(sequence, REGISTER_COUNT);

    if (choice == 7) {
        random_fill(&sequence->random, bytes, ELEMENT_SIZE_MAX);
        return (hlg_bytes){bytes, below(sequence, ELEMENT_SIZE_MAX + 1)};
    }
    while (choice > 4 && index + 1 < REGISTER_COUNT && registers[index] == registers[index + 1])
        index++;
    index = sequence->index = (index + REGISTER_COUNT - 1 + below(sequence, 3)) % REGISTER_COUNT;

    const size_t before = registers[(index + REGISTER_COUNT - 1) % REGISTER_COUNT];
    const size_t after = registers[(index + 1) % REGISTER_COUNT];
    const size_t ranks[] = {1, before, before, after, after, registers[index] + 1U, 32, 33, 51};
    /* A rank above 32 makes the value dense, which ends the search for faults in the sparse form.
     */
    const size_t rank = ranks[below(sequence, LENGTH(ranks) - (below(sequence, 4) == 0 ? 0 : 2))];

    return element_for(index, smaller(larger(rank, 1), 51), bytes);
}

/* One time in four it then caches the count, as PFCOUNT would. */
static void go_on_from(struct sequence *sequence, const struct operand *operand)
{
    struct operand *value = &sequence->value;

    *value = *operand;
    value->bytes.data = memcpy(sequence->value_bytes, operand->bytes.data, operand->bytes.size);
    if (below(sequence, 4) == 0 && value->form == READS_REDIS &&
        value->verdict == HLG_VERDICT_VALID)
        hlg_store64(sequence->value_bytes + 8,
                    reference_count(value->registers, HLG_REDIS_PRECISION));
}

/* Every input gets these three, so that no seed's fault is missed by chance. */
static void write_to_input(struct sequence *sequence)
{
    uint8_t bytes[8];

    if (decoder_add != NULL)
        judge_add(sequence->input, element_for(REGISTER_COUNT - 1, 2, bytes), &sequence->result);
    if (decoder_merge != NULL) {
        judge_merge(sequence->input, honest_value(sequence), &sequence->result);
        judge_merge(honest_value(sequence), sequence->input, &sequence->result);
    }
}

static void write_in_sequence(struct sequence *sequence)
{
    const size_t steps = 1 + below(sequence, below(sequence, 100) == 0 ? LONG_STEPS : STEPS);
    uint8_t bytes[ELEMENT_SIZE_MAX];

    sequence->index = 0;
    go_on_from(sequence, sequence->input);
    for (size_t i = 0; i < steps; i++) {
        const bool adds = decoder_merge == NULL || (decoder_add != NULL && below(sequence, 5) > 0);

        if (adds ? judge_add(&sequence->value, choose_element(sequence, bytes), &sequence->result)
                 : judge_merge(&sequence->value, choose_other(sequence), &sequence->result))
            go_on_from(sequence, &sequence->result);
        else if (sequence->value.verdict >= HLG_VERDICT_INVALID)
            return;
    }
}

__attribute__((visibility("default"))) int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct operand input;
    static struct sequence sequence;

    if (!begin_input((hlg_bytes){data, size}))
        return 0;
    read_operand(&input, (hlg_bytes){data, size});
    if (input.verdict == HLG_VERDICT_VALID)
        current_call()->forms_seen |= input.form;
    judge_decode(&input);
    if (decoder_add != NULL || decoder_merge != NULL) {
        sequence.random = current_call()->input_hash;
        sequence.input = &input;
        write_to_input(&sequence);
        write_in_sequence(&sequence);
    }
    end_input();
    return 0;
}

/* AFL++ takes only a signal for a crash, so a hook that calls exit() would pass. */
__attribute__((destructor)) static void abort_if_a_hook_exits(void)
{
    if (current_call()->is_running) {
        fprintf(stderr, "hllguard-fuzz: %s calls exit()\n", hook_name(current_call()->hook));
        print_call(stderr);
        abort();
    }
}

/* Without this, UBSan prints its report and the run still passes. */
__attribute__((visibility("default"))) const char *__ubsan_default_options(void); // NOLINT

const char *__ubsan_default_options(void) // NOLINT
{
    return "halt_on_error=1:print_stacktrace=1";
}
