/*
 * A mutator that knows the four formats, with an entry point for each engine.
 *
 * Byte mutations never build 131,072 opcodes in a row, since no step on the way is new coverage.
 * This one works on units: an opcode, an ASCII entry, or a group of dense registers.
 */
#include "fuzz/kit/mutator.h"
#include "common/util/random.h"
#include "fuzz/conform/opcodes.h"
#include "fuzz/fuzz.h"

#include <sys/stat.h>

enum {
    CAPACITY = 1 << 20, /* AFL++'s largest input */
    SMALL_INPUT = 256,
    REPEAT_BITS = 19
};

struct mutant {
    uint8_t *bytes;
    size_t size, capacity;
    size_t header;
    uint8_t tag;
    uint64_t *random;
    size_t at, length; /* the chosen unit */
};

static size_t below(struct mutant *mutant, size_t limit)
{
    return (size_t)(random_next(mutant->random) % limit);
}

static size_t unit_length(const struct mutant *mutant, size_t at)
{
    const size_t whole = mutant->tag == 's' ? 4
                         : mutant->tag == 0 ? 3
                         : mutant->tag == 1 ? opcode_size(mutant->bytes[at])
                                            : 1;

    return whole < mutant->size - at ? whole : mutant->size - at;
}

/* Faults gather at the ends, so the last unit is chosen more often than its share. */
static void choose_unit(struct mutant *mutant)
{
    const size_t body = mutant->size - mutant->header;
    const size_t inside = below(mutant, 4) == 0 ? body - 1 : below(mutant, body);

    for (mutant->at = mutant->header;; mutant->at += mutant->length) {
        mutant->length = unit_length(mutant, mutant->at);
        if (mutant->at + mutant->length > mutant->header + inside)
            return;
    }
}

/* Puts `times` copies of `unit` in place of the chosen one, if there is room. */
static void replace(struct mutant *mutant, const uint8_t *unit, size_t length, size_t times)
{
    uint8_t *at = mutant->bytes + mutant->at;
    uint8_t copy[8];

    if (mutant->size - mutant->length + length * times > mutant->capacity)
        return;
    memcpy(copy, unit, length);
    memmove(at + length * times, at + mutant->length, mutant->size - mutant->at - mutant->length);
    for (size_t done = 0, step; done < length * times; done += step) {
        step = done == 0 ? length : done < length * times - done ? done : length * times - done;
        memcpy(at + done, done == 0 ? copy : at, step);
    }
    mutant->size = mutant->size - mutant->length + length * times;
}

/* From no copies to 2^18 + 1, next to a power of two. */
static void repeat(struct mutant *mutant)
{
    const size_t bits = below(mutant, 2) == 0 ? below(mutant, 2) : below(mutant, REPEAT_BITS);

    replace(mutant, mutant->bytes + mutant->at, mutant->length,
            ((size_t)1 << bits) + below(mutant, 3) - 1);
}

/* The longest run, repeated until it covers as many registers as an integer can count. */
static void repeat_longest(struct mutant *mutant)
{
    static const uint8_t widths[] = {14, 15, 16, 31, 32};

    if (mutant->tag != 1) {
        repeat(mutant);
        return;
    }
    mutant->length = 0;
    replace(mutant, (const uint8_t[]){0x7f, 0xff}, 2,
            (size_t)1 << (widths[below(mutant, sizeof widths)] - HLG_REDIS_PRECISION));
}

static void change_header(struct mutant *mutant)
{
    mutant->bytes[4 + below(mutant, mutant->header - 4)] ^= (uint8_t)(1U << below(mutant, 8));
}

static void change_byte(struct mutant *mutant)
{
    mutant->bytes[mutant->at + below(mutant, mutant->length)] = (uint8_t)below(mutant, 256);
}

static void cut(struct mutant *mutant)
{
    mutant->size = below(mutant, 8) == 0 ? below(mutant, mutant->header + 1)
                                         : mutant->at + below(mutant, mutant->length);
}

static void swap(struct mutant *mutant)
{
    const size_t next = mutant->at + mutant->length;
    const size_t length = next < mutant->size ? unit_length(mutant, next) : 0;
    uint8_t both[8];

    memcpy(both, mutant->bytes + next, length);
    memcpy(both + length, mutant->bytes + mutant->at, mutant->length);
    memcpy(mutant->bytes + mutant->at, both, length + mutant->length);
}

/* Most of a corpus is invalid. This cuts or pads the runs to the right total, to start afresh. */
static void mend_runs(struct mutant *mutant)
{
    size_t total = 0, at = mutant->header;

    for (size_t length; at < mutant->size; at += length) {
        const size_t run = opcode_run(mutant->bytes + at, length = unit_length(mutant, at));

        if (total + run > REGISTER_COUNT || length < opcode_size(mutant->bytes[at]))
            break;
        total += run;
    }
    if (at + 2 <= mutant->capacity)
        mutant->size = at + put_run(mutant->bytes + at, 0, REGISTER_COUNT - total);
}

/* Splits a run in three. They cover the same registers or, one time in four, one more. */
static void split_opcode(struct mutant *mutant)
{
    const uint8_t *opcode = mutant->bytes + mutant->at;
    const size_t rank = opcode_rank(*opcode);
    const size_t run = opcode_run(opcode, mutant->length);
    const size_t middle = 1 + below(mutant, run < 3 ? run : 3);
    const size_t after = below(mutant, 2) * below(mutant, run - middle + 1);
    const size_t new_rank = below(mutant, 33);
    uint8_t runs[8];
    size_t length = put_run(runs, rank, run - middle - after);

    length += put_run(runs + length, new_rank, middle + (below(mutant, 4) == 0));
    length += put_run(runs + length, rank, after);
    replace(mutant, runs, length, 1);
}

static unsigned edge_rank(struct mutant *mutant)
{
    static const uint8_t ranks[] = {0, 1, 32, 33, 50, 51, 52, 63};

    return ranks[below(mutant, sizeof ranks)];
}

/* A unit at the edge of its range. */
static void push_to_edge(struct mutant *mutant)
{
    static const unsigned indices[] = {0, 16383, 16384, 65536, 262143};
    static const uint16_t runs[] = {1, 64, 65, 16383, 16384};
    const unsigned rank = edge_rank(mutant);
    const size_t edge = below(mutant, 5);
    uint8_t unit[8] = {(uint8_t)('0' + rank)};
    size_t length = 1;

    if (mutant->tag == 0) {
        hlg_store64(unit, (uint64_t)rank << 6 * below(mutant, 4));
        length = 3;
    } else if (mutant->tag == 1) {
        length = put_run(unit, 0, runs[edge]);
    } else if (mutant->tag == 's') {
        length = put_entry(unit, indices[edge], rank);
    }
    replace(mutant, unit, length, 1);
}

/* Writes a valid value of any format, so that an engine that dwells on one input still tries all
 * four. A dense one has one rank in every register: no small change would saturate its count. */
static void start_afresh(struct mutant *mutant)
{
    static const uint8_t tags[] = {0, 1, 's', 'd'};
    const unsigned rank = edge_rank(mutant);
    const uint8_t tag = tags[below(mutant, sizeof tags)];
    const uint8_t header[16] = {'H', 'Y', 'L', 'L', tag, [15] = 0x80};
    uint8_t *body = (uint8_t *)mempcpy(mutant->bytes, header, tag <= 1 ? 16 : 5), unit[8];
    size_t size = tag == 0 ? REGISTER_COUNT / 4 * 3 : REGISTER_COUNT;

    hlg_store64(unit, tag == 0 ? rank * 0x41041 : ('0' + rank) * 0x10101);
    if (tag == 1) {
        size = put_run(body, 0, REGISTER_COUNT);
    } else if (tag == 's') {
        size = put_entry(body, below(mutant, REGISTER_COUNT), 1);
    } else {
        for (size_t at = 0; at < size; at++)
            body[at] = unit[at % 3];
    }
    mutant->size = (size_t)(body - mutant->bytes) + size;
}

static void reshape(struct mutant *mutant)
{
    (mutant->tag == 1 ? split_opcode : push_to_edge)(mutant);
}

bool mutate_value(uint8_t *bytes, size_t *size, size_t capacity, uint64_t *random)
{
    static void (*const steps[])(struct mutant *) = {repeat,        repeat_longest, reshape,
                                                     reshape,       swap,           push_to_edge,
                                                     change_header, change_byte,    cut};
    struct mutant mutant = {bytes, *size, capacity, .random = random};

    if (*size < 5 || memcmp(bytes, "HYLL", 4) != 0)
        return false;
    if (capacity >= HLG_ENCODED_MAX && (*size == 5 || below(&mutant, 8) == 0))
        start_afresh(&mutant);
    mutant.tag = bytes[4];
    mutant.header = mutant.tag <= 1 ? 16 : 5;
    if (mutant.size <= mutant.header)
        return false;
    if (mutant.tag == 1 && below(&mutant, 2) == 0)
        mend_runs(&mutant);
    do {
        choose_unit(&mutant);
        steps[below(&mutant, sizeof steps / sizeof *steps)](&mutant);
    } while (mutant.size > mutant.header && below(&mutant, 3) == 0);
    *size = mutant.size;
    return true;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

/* Half of libFuzzer's mutations stay its own. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    uint64_t random = seed;

    if (size <= capacity && random_next(&random) % 2 == 0 &&
        mutate_value(data, &size, capacity, &random) && size > 0)
        return size;
    return LLVMFuzzerMutate(data, size, capacity);
}

/* AFL++ runs this as a stage of its own. */
struct afl_mutator {
    uint64_t random;
    uint8_t bytes[CAPACITY];
};

struct afl_mutator *afl_custom_init(void *afl, unsigned seed);
uint8_t afl_custom_queue_get(struct afl_mutator *mutator, const char *path);
unsigned afl_custom_fuzz_count(struct afl_mutator *mutator, const uint8_t *data, size_t size);
void afl_custom_deinit(struct afl_mutator *mutator);
size_t afl_custom_fuzz(struct afl_mutator *mutator, const uint8_t *data, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t capacity);

struct afl_mutator *afl_custom_init(void *afl, unsigned seed)
{
    struct afl_mutator *mutator = malloc(sizeof *mutator);

    (void)afl;
    REQUIRE(mutator != NULL);
    mutator->random = seed;
    return mutator;
}

/* AFL++ may spend a minute on one large input, so the larger it is, the less often it is taken. */
uint8_t afl_custom_queue_get(struct afl_mutator *mutator, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 &&
           random_next(&mutator->random) % ((uint64_t)status.st_size + 1) < SMALL_INPUT;
}

unsigned afl_custom_fuzz_count(struct afl_mutator *mutator, const uint8_t *data, size_t size)
{
    (void)mutator, (void)data, (void)size;
    return 512;
}

void afl_custom_deinit(struct afl_mutator *mutator)
{
    free(mutator);
}

size_t afl_custom_fuzz(struct afl_mutator *mutator, const uint8_t *data, size_t size, uint8_t **out,
                       const uint8_t *other, size_t other_size, size_t capacity)
{
    (void)other, (void)other_size;
    capacity = capacity < CAPACITY ? capacity : CAPACITY;
    size = size < capacity ? size : capacity;
    *out = memcpy(mutator->bytes, data, size);
    return mutate_value(mutator->bytes, &size, capacity, &mutator->random) ? size : 0;
}
