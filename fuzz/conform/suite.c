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

struct builder {
    struct suite *suite;
    hlg_encoding encoding;
    uint64_t random;
    hlg_sketch *sketch;
    bool failed;
    size_t size;
    uint8_t bytes[1 << 20];
};

static void keep(struct builder *builder, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static void keep(struct builder *builder, const char *format, ...)
{
    char name[64];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    builder->failed |=
        !list_append(&builder->suite->names, (hlg_bytes){name, strlen(name) + 1}) ||
        !list_append(&builder->suite->values, (hlg_bytes){builder->bytes, builder->size});
}

static void put(struct builder *builder, unsigned byte)
{
    builder->bytes[builder->size++] = (uint8_t)byte;
}

static void append(struct builder *builder, const char *text)
{
    while (*text != '\0')
        put(builder, (uint8_t)*text++);
}

static void start(struct builder *builder, const char *text)
{
    builder->size = 0;
    append(builder, text);
}

static void start_redis(struct builder *builder, unsigned encoding)
{
    start(builder, "HYLL");
    put(builder, encoding);
    while (builder->size < HEADER - 1)
        put(builder, 0);
    put(builder, 0x80);
}

static void ranks(struct builder *builder, unsigned rank, unsigned run)
{
    builder->size += put_run(builder->bytes + builder->size, rank, run);
}

static void zeros(struct builder *builder, unsigned run)
{
    ranks(builder, 0, run);
}

/* Empty registers, a run of rank 3, and empty registers again. */
static void sparse(struct builder *builder, unsigned before, unsigned run, unsigned after)
{
    start_redis(builder, SPARSE);
    zeros(builder, before);
    ranks(builder, 3, run);
    zeros(builder, after);
}

/* Every register at `rank`, but the last at `last`. */
static void dense(struct builder *builder, unsigned rank, unsigned last)
{
    start_redis(builder, DENSE);
    for (unsigned i = 0; i < REGISTERS; i += 4) {
        const unsigned group = rank * 0x1041 | (i + 4 < REGISTERS ? rank : last) << 18;

        for (unsigned shift = 0; shift < 24; shift += 8)
            put(builder, group >> shift & 0xff);
    }
}

static void entry(struct builder *builder, unsigned index, unsigned rank)
{
    builder->size += put_entry(builder->bytes + builder->size, index, rank);
}

static void honest(struct builder *builder, unsigned elements)
{
    hlg_sketch_clear(builder->sketch);
    while (elements-- > 0)
        hlg_sketch_add_hash(builder->sketch, random_next(&builder->random));
    builder->failed |= hlg_sketch_encode(builder->sketch, builder->encoding, builder->bytes,
                                         sizeof builder->bytes, &builder->size) != HLG_OK;
}

static void add_honest_and_cut(struct builder *builder)
{
    static const unsigned sizes[] = {0,    1,    2,     10,    100,    700,    800,
                                     1600, 1700, 10000, 45000, 100000, 1000000};

    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        honest(builder, sizes[i]);
        keep(builder, "honest-%u", sizes[i]);
    }
    honest(builder, 8);
    while (builder->size-- > 0)
        keep(builder, "sparse-cut-to-%zu", builder->size);
    honest(builder, 5000);
    for (size_t cut = 1, whole = builder->size; cut < whole; cut *= 3) {
        builder->size = whole - cut;
        keep(builder, "dense-cut-by-%zu", cut);
    }
    for (int is_dense = 0; is_dense <= 1; is_dense++) {
        const char *form = is_dense ? "dense" : "sparse";

        honest(builder, is_dense ? 5000 : 8);
        put(builder, 0);
        keep(builder, "%s-nul-appended", form);
        builder->size--;
        append(builder, "hello");
        keep(builder, "%s-text-appended", form);
        builder->size -= 5;
        builder->bytes[3] = 'l';
        keep(builder, "%s-bad-magic", form);
        builder->bytes[3] = 'L';
        for (unsigned encoding = 2; encoding < 256; encoding += 253) {
            builder->bytes[4] = (uint8_t)encoding;
            keep(builder, "%s-encoding-%u", form, encoding);
        }
    }
    start(builder, "12345");
    keep(builder, "integer-string");
    start(builder, "-1234567890123456789");
    keep(builder, "integer-string-long");
}

static void add_run_totals(struct builder *builder)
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
        sparse(builder, shapes[i].before, shapes[i].run, shapes[i].after);
        keep(builder, "%s", shapes[i].name);
    }
    /* A total that has passed 2^bits looks negative, or small again, in too narrow an integer. */
    for (unsigned bits = 15; bits <= 32; bits += bits == 16 ? 15 : 1) {
        start_redis(builder, SPARSE);
        for (unsigned i = 0; i <= 1U << (bits - 14); i++)
            zeros(builder, REGISTERS);
        if (bits % 16 != 0)
            ranks(builder, 3, 1);
        keep(builder, bits % 16 != 0 ? "runs-past-2e%u" : "runs-wrap-2e%u", bits);
    }
    for (unsigned missing = 0; missing <= 1; missing++) {
        sparse(builder, REGISTERS - 258 - missing, 1, 257);
        builder->size--;
        keep(builder, missing ? "half-opcode-runs-short" : "half-opcode-runs-whole");
    }
}

static void add_redis_oddities(struct builder *builder)
{
    static const unsigned levels[] = {0, 1, 32, 33, 49, 50, 51, 52, 63};

    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
        dense(builder, 0, levels[i]);
        keep(builder, "dense-last-rank-%u", levels[i]);
        dense(builder, levels[i], levels[i] > 0 ? levels[i] : 1);
        keep(builder, "dense-all-rank-%u", levels[i]);
    }
    for (unsigned run = 1; run <= 4; run *= 4) {
        start_redis(builder, SPARSE);
        for (unsigned i = 0; i < REGISTERS; i += run)
            ranks(builder, run == 1 ? 1 + i % 7 : 32, run);
        keep(builder, run == 1 ? "sparse-longer-than-dense" : "sparse-all-rank-32");
    }
    sparse(builder, 9, 3, 0);
    ranks(builder, 3, 2);
    zeros(builder, REGISTERS - 14);
    keep(builder, "split-val-run");
    sparse(builder, 9, 1, 100);
    zeros(builder, REGISTERS - 110);
    keep(builder, "split-zero-run");
    start_redis(builder, SPARSE);
    for (unsigned i = 0; i < REGISTERS; i++) { /* each register takes a two-byte opcode */
        put(builder, 0x40);
        put(builder, 0);
    }
    keep(builder, "sparse-longest");

    dense(builder, 51, 51);
    hlg_store64(builder->bytes + 8, 1);
    keep(builder, "cache-hides-saturation");
    sparse(builder, 9, 1, REGISTERS - 10);
    hlg_store64(builder->bytes + 8, UINT64_C(1) << 63 | 999);
    keep(builder, "cache-stale");
    hlg_store64(builder->bytes + 8, 1);
    keep(builder, "cache-fresh");
    builder->bytes[6] = 1;
    keep(builder, "reserved-byte-set");
    builder->bytes[6] = 0;
    hlg_store64(builder->bytes + 8, 123456789);
    keep(builder, "cache-forged");
    builder->size = HEADER;
    keep(builder, "cache-fresh-no-body");
}

static void add_ascii_entries(struct builder *builder)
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
        start(builder, "HYLLs");
        entry(builder, 100, 1);
        entry(builder, seconds[i].index, seconds[i].rank);
        keep(builder, "%s", seconds[i].name);
    }
    for (size_t i = 0; i < sizeof characters; i++) {
        start(builder, "HYLLsABCD");
        builder->bytes[7] = characters[i];
        keep(builder, "sparse-character-%02x", characters[i]);
        honest(builder, 5000);
        builder->bytes[builder->size - 1] = characters[i];
        keep(builder, "dense-character-%02x", characters[i]);
    }
    start(builder, "HYLLs");
    for (unsigned entries = 1; entries <= REGISTERS + 1; entries++) {
        entry(builder, entries - 1, 1);
        if (entries == 750 || entries == 751 || entries >= REGISTERS)
            keep(builder, "entries-%u", entries);
    }
}

/* Only the body changes. The cache stays stale, so a server must decode the value. */
static void add_mutations(struct builder *builder)
{
    const size_t header = builder->encoding == HLG_ENCODING_REDIS ? HEADER : 5;

    for (unsigned i = 1; i <= MUTATIONS; i++) {
        honest(builder, 2 + i % 40);

        const uint64_t bits = random_next(&builder->random);
        const size_t at = header + (size_t)(bits >> 16) % (builder->size - header);
        uint8_t *byte = builder->bytes + at;

        if (i % 4 == 0)
            memmove(byte, byte + 1, --builder->size - at);
        else if (i % 4 == 1)
            memmove(byte + 1, byte, builder->size++ - at);
        else if (i % 4 == 2)
            *byte ^= (uint8_t)(1U << bits % 8);
        else
            put(builder, bits & 0xff);
        keep(builder, "mutation-%u", i);
    }
}

bool suite_generate(struct suite *suite, hlg_encoding encoding, uint64_t seed)
{
    struct builder *builder = calloc(1, sizeof *builder);

    if (builder == NULL || hlg_sketch_new(&builder->sketch, HLG_REDIS_PRECISION) != HLG_OK) {
        free(builder);
        return false;
    }
    builder->suite = suite;
    builder->encoding = encoding;
    builder->random = seed;
    add_honest_and_cut(builder);
    if (encoding == HLG_ENCODING_REDIS) {
        add_run_totals(builder);
        add_redis_oddities(builder);
    } else {
        add_ascii_entries(builder);
    }
    add_mutations(builder);

    const bool generated = !builder->failed;
    hlg_sketch_free(builder->sketch);
    free(builder);
    return generated;
}

void suite_free(struct suite *suite)
{
    list_free(&suite->names);
    list_free(&suite->values);
}
