/*
 * The values of the suite. Most stand for a kind of fault that has been reported in some decoder;
 * the rest are seeded mutations of honest values. The library says which of them are valid.
 */
#include "fuzz/conform/suite.h"
#include "common/util/random.h"
#include "fuzz/conform/opcodes.h"

#include <hllguard/murmur.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGISTERS = HLG_REDIS_REGISTERS,
    DENSE = 0,
    SPARSE = 1,
    HEADER = 16,
    MUTATIONS = 200
};

struct draft {
    struct suite *suite;
    hlg_encoding encoding;
    uint64_t random;
    hlg_sketch *sketch;
    bool failed;
    size_t size;
    uint8_t bytes[1 << 20];
};

static void keep(struct draft *draft, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static void keep(struct draft *draft, const char *format, ...)
{
    char name[64];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    draft->failed |= !list_append(&draft->suite->names, (hlg_bytes){name, strlen(name) + 1}) ||
                     !list_append(&draft->suite->values, (hlg_bytes){draft->bytes, draft->size});
}

static void put(struct draft *draft, unsigned byte)
{
    draft->bytes[draft->size++] = (uint8_t)byte;
}

static void append(struct draft *draft, const char *text)
{
    while (*text != '\0')
        put(draft, (uint8_t)*text++);
}

static void start(struct draft *draft, const char *text)
{
    draft->size = 0;
    append(draft, text);
}

static void start_redis(struct draft *draft, unsigned encoding)
{
    start(draft, "HYLL");
    put(draft, encoding);
    while (draft->size < HEADER - 1)
        put(draft, 0);
    put(draft, 0x80);
}

static void ranks(struct draft *draft, unsigned rank, unsigned run)
{
    draft->size += put_run(draft->bytes + draft->size, rank, run);
}

static void zeros(struct draft *draft, unsigned run)
{
    ranks(draft, 0, run);
}

/* Empty registers, a run of rank 3, and empty registers again. */
static void sparse(struct draft *draft, unsigned before, unsigned run, unsigned after)
{
    start_redis(draft, SPARSE);
    zeros(draft, before);
    ranks(draft, 3, run);
    zeros(draft, after);
}

/* Every register at `rank`, but the last at `last`. */
static void dense(struct draft *draft, unsigned rank, unsigned last)
{
    start_redis(draft, DENSE);
    for (unsigned i = 0; i < REGISTERS; i += 4) {
        const unsigned group = rank * 0x1041 | (i + 4 < REGISTERS ? rank : last) << 18;

        for (unsigned shift = 0; shift < 24; shift += 8)
            put(draft, group >> shift & 0xff);
    }
}

static void entry(struct draft *draft, unsigned index, unsigned rank)
{
    draft->size += put_entry(draft->bytes + draft->size, index, rank);
}

static void honest(struct draft *draft, unsigned elements)
{
    hlg_sketch_clear(draft->sketch);
    while (elements-- > 0)
        hlg_sketch_add_hash(draft->sketch, random_next(&draft->random));
    draft->failed |= hlg_sketch_encode(draft->sketch, draft->encoding, draft->bytes,
                                       sizeof draft->bytes, &draft->size) != HLG_OK;
}

static void add_honest_and_cut(struct draft *draft)
{
    static const unsigned sizes[] = {0,    1,    2,     10,    100,    700,    800,
                                     1600, 1700, 10000, 45000, 100000, 1000000};

    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        honest(draft, sizes[i]);
        keep(draft, "honest-%u", sizes[i]);
    }
    honest(draft, 8);
    while (draft->size-- > 0)
        keep(draft, "sparse-cut-to-%zu", draft->size);
    honest(draft, 5000);
    for (size_t cut = 1, whole = draft->size; cut < whole; cut *= 3) {
        draft->size = whole - cut;
        keep(draft, "dense-cut-by-%zu", cut);
    }
    for (int is_dense = 0; is_dense <= 1; is_dense++) {
        const char *form = is_dense ? "dense" : "sparse";

        honest(draft, is_dense ? 5000 : 8);
        put(draft, 0);
        keep(draft, "%s-nul-appended", form);
        draft->size--;
        append(draft, "hello");
        keep(draft, "%s-text-appended", form);
        draft->size -= 5;
        draft->bytes[3] = 'l';
        keep(draft, "%s-bad-magic", form);
        draft->bytes[3] = 'L';
        for (unsigned encoding = 2; encoding < 256; encoding += 253) {
            draft->bytes[4] = (uint8_t)encoding;
            keep(draft, "%s-encoding-%u", form, encoding);
        }
    }
    start(draft, "12345");
    keep(draft, "integer-string");
    start(draft, "-1234567890123456789");
    keep(draft, "integer-string-long");
}

static void add_run_totals(struct draft *draft)
{
    static const struct {
        const char *name;
        unsigned before, run, after;
    } shapes[] = {
        {"first-register", 0, 1, REGISTERS - 1},
        {"last-register", REGISTERS - 1, 1, 0},
        {"last-four", REGISTERS - 4, 4, 0},
        {"zero-run-64", 64, 1, REGISTERS - 65},
        {"zero-run-65", 65, 1, REGISTERS - 66},
        {"runs-cover-1", 0, 1, 0},
        {"runs-short-by-1", 9, 1, REGISTERS - 11},
        {"runs-long-by-1", 9, 1, REGISTERS - 9},
        {"extra-val", REGISTERS, 1, 0},
        {"extra-zero", REGISTERS - 1, 1, 1},
        {"extra-xzero", REGISTERS - 1, 1, 999},
        {"val-straddles-end", REGISTERS - 2, 4, 0},
    };

    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        sparse(draft, shapes[i].before, shapes[i].run, shapes[i].after);
        keep(draft, "%s", shapes[i].name);
    }
    /* A total that has passed 2^bits looks negative, or small again, in too narrow an integer. */
    for (unsigned bits = 15; bits <= 32; bits += bits == 16 ? 15 : 1) {
        start_redis(draft, SPARSE);
        for (unsigned i = 0; i <= 1U << (bits - 14); i++)
            zeros(draft, REGISTERS);
        if (bits % 16 != 0)
            ranks(draft, 3, 1);
        keep(draft, bits % 16 != 0 ? "runs-past-2e%u" : "runs-wrap-2e%u", bits);
    }
    for (unsigned missing = 0; missing <= 1; missing++) {
        sparse(draft, REGISTERS - 258 - missing, 1, 257);
        draft->size--;
        keep(draft, missing ? "half-opcode-runs-short" : "half-opcode-runs-whole");
    }
}

static void add_redis_oddities(struct draft *draft)
{
    static const unsigned levels[] = {0, 1, 32, 33, 49, 50, 51, 52, 63};

    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        dense(draft, 0, levels[i]);
        keep(draft, "dense-last-rank-%u", levels[i]);
        dense(draft, levels[i], levels[i] > 0 ? levels[i] : 1);
        keep(draft, "dense-all-rank-%u", levels[i]);
    }
    for (unsigned run = 1; run <= 4; run *= 4) {
        start_redis(draft, SPARSE);
        for (unsigned i = 0; i < REGISTERS; i += run)
            ranks(draft, run == 1 ? 1 + i % 7 : 32, run);
        keep(draft, run == 1 ? "sparse-longer-than-dense" : "sparse-all-rank-32");
    }
    sparse(draft, 9, 3, 0);
    ranks(draft, 3, 2);
    zeros(draft, REGISTERS - 14);
    keep(draft, "split-val-run");
    sparse(draft, 9, 1, 100);
    zeros(draft, REGISTERS - 110);
    keep(draft, "split-zero-run");
    start_redis(draft, SPARSE);
    for (unsigned i = 0; i < REGISTERS; i++) { /* each register takes a two-byte opcode */
        put(draft, 0x40);
        put(draft, 0);
    }
    keep(draft, "sparse-longest");

    dense(draft, 51, 51);
    hlg_store64(draft->bytes + 8, 1);
    keep(draft, "cache-hides-saturation");
    sparse(draft, 9, 1, REGISTERS - 10);
    hlg_store64(draft->bytes + 8, UINT64_C(1) << 63 | 999);
    keep(draft, "cache-stale");
    hlg_store64(draft->bytes + 8, 1);
    keep(draft, "cache-fresh");
    draft->bytes[6] = 1;
    keep(draft, "reserved-byte-set");
    draft->bytes[6] = 0;
    hlg_store64(draft->bytes + 8, 123456789);
    keep(draft, "cache-forged");
    draft->size = HEADER;
    keep(draft, "cache-fresh-no-body");
}

static void add_ascii_entries(struct draft *draft)
{
    static const struct {
        const char *name;
        unsigned index, rank;
    } seconds[] = {
        {"index-next", 101, 1},      {"index-last", 16383, 1},     {"index-16384", 16384, 1},
        {"index-65637", 65637, 1},   {"index-highest", 262143, 1}, {"index-repeated", 100, 2},
        {"index-falls", 99, 1},      {"sparse-rank-0", 101, 0},    {"sparse-rank-51", 101, 51},
        {"sparse-rank-52", 101, 52}, {"sparse-rank-63", 101, 63},
    };
    static const uint8_t characters[] = {0, ' ', '+', '/', '=', '0' + 51, '0' + 52, '0' + 63, 0xff};

    for (size_t i = 0; i < sizeof seconds / sizeof *seconds; i++) {
        start(draft, "HYLLs");
        entry(draft, 100, 1);
        entry(draft, seconds[i].index, seconds[i].rank);
        keep(draft, "%s", seconds[i].name);
    }
    for (size_t i = 0; i < sizeof characters; i++) {
        start(draft, "HYLLsABCD");
        draft->bytes[7] = characters[i];
        keep(draft, "sparse-character-%02x", characters[i]);
        honest(draft, 5000);
        draft->bytes[draft->size - 1] = characters[i];
        keep(draft, "dense-character-%02x", characters[i]);
    }
    start(draft, "HYLLs");
    for (unsigned entries = 1; entries <= REGISTERS + 1; entries++) {
        entry(draft, entries - 1, 1);
        if (entries == 750 || entries == 751 || entries >= REGISTERS)
            keep(draft, "entries-%u", entries);
    }
}

/* Only the body changes. The cache stays stale, so a server must decode the value. */
static void add_mutations(struct draft *draft)
{
    const size_t header = draft->encoding == HLG_ENCODING_REDIS ? HEADER : 5;

    for (unsigned i = 1; i <= MUTATIONS; i++) {
        honest(draft, 2 + i % 40);

        const uint64_t bits = random_next(&draft->random);
        const size_t at = header + (size_t)(bits >> 16) % (draft->size - header);
        uint8_t *byte = draft->bytes + at;

        if (i % 4 == 0)
            memmove(byte, byte + 1, --draft->size - at);
        else if (i % 4 == 1)
            memmove(byte + 1, byte, draft->size++ - at);
        else if (i % 4 == 2)
            *byte ^= (uint8_t)(1U << bits % 8);
        else
            put(draft, bits & 0xff);
        keep(draft, "mutation-%u", i);
    }
}

bool suite_generate(struct suite *suite, hlg_encoding encoding, uint64_t seed)
{
    struct draft *draft = calloc(1, sizeof *draft);

    if (draft == NULL || hlg_sketch_new(&draft->sketch, HLG_REDIS_PRECISION) != HLG_OK) {
        free(draft);
        return false;
    }
    draft->suite = suite;
    draft->encoding = encoding;
    draft->random = seed;
    add_honest_and_cut(draft);
    if (encoding == HLG_ENCODING_REDIS) {
        add_run_totals(draft);
        add_redis_oddities(draft);
    } else {
        add_ascii_entries(draft);
    }
    add_mutations(draft);

    const bool generated = !draft->failed;
    hlg_sketch_free(draft->sketch);
    free(draft);
    return generated;
}

void suite_free(struct suite *suite)
{
    list_free(&suite->names);
    list_free(&suite->values);
}
