#include "attack/models/products/layouts.h"
#include "attack/models/products/hashes.h"
#include "attack/models/products/sample.h"
#include "attack/models/staged.h"
#include "common/util/number.h"

#include <hllguard/murmur.h>

#include <xxhash.h>

enum {
    POSTGRESQL_TOP_RANK = 31,
    COUPON_BITS = 26 /* of the first word, that DataSketches keeps in an entry */
};

/* The commands refuse an element that is no integer before it comes here. */
static uint64_t integer(const void *element, size_t size)
{
    uint64_t value = 0;

    parse_int64(element, size, &value);
    return value;
}

/* For a product that hashes an integer as it would a text of eight bytes. */
#define AS_BYTES(name)                                                                             \
    uint64_t name##_integer(const struct model *model, const void *element, size_t size,           \
                            uint64_t seed)                                                         \
    {                                                                                              \
        uint8_t bytes[8];                                                                          \
                                                                                                   \
        hlg_store64(bytes, integer(element, size));                                                \
        return name##_text(model, bytes, sizeof bytes, seed);                                      \
    }

/* For a product that hashes a text to an integer, and goes on as for one. It has no seed. */
#define THROUGH_CITY(name, from_integer)                                                           \
    uint64_t name##_text(const struct model *model, const void *element, size_t size,              \
                         uint64_t seed)                                                            \
    {                                                                                              \
        (void)model, (void)seed;                                                                   \
        return from_integer(city_hash(element, size));                                             \
    }                                                                                              \
    uint64_t name##_integer(const struct model *model, const void *element, size_t size,           \
                            uint64_t seed)                                                         \
    {                                                                                              \
        (void)model, (void)seed;                                                                   \
        return from_integer(integer(element, size));                                               \
    }

/* Keeps a real hash clear of the reserved ones, at the cost of a rank that one in 2^47 has. */
static uint64_t ranked(uint64_t hash)
{
    return hash > HASH_UNRANKED ? hash : hash | UINT64_C(1) << 63;
}

/* From a hash whose register is in the top bits, and whose rank is in the leading zeros below. */
static uint64_t from_the_top(uint64_t hash, unsigned precision)
{
    return ranked(reverse_bits(hash << precision) << precision | hash >> (64 - precision));
}

/* A 32-bit hash. The bit above it ends the ranks, and `spare` tells entries apart. */
static uint64_t from_32_bits(uint32_t hash, uint64_t spare)
{
    return (spare << 1 | 1) << 32 | hash;
}

/* An empty string hashes to 0 under seed 0, and a hash without a rank raises no register. */
uint64_t postgresql_text(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    const uint64_t hash = murmur3(element, size, seed).first;

    if (hash >> model->precision == 0)
        return HASH_UNRANKED;
    return hash | UINT64_C(1) << (model->precision + POSTGRESQL_TOP_RANK - 1);
}

/* The register comes from one word of the hash, and the rank from the other. */
uint64_t datasketches_text(const struct model *model, const void *element, size_t size,
                           uint64_t seed)
{
    const unsigned precision = model->precision;
    const struct murmur3 hash = murmur3(element, size, seed);
    const unsigned rank = 1 + (unsigned)__builtin_clzll(hash.second | UINT64_C(1) << precision);

    if (size == 0)
        return HASH_IGNORED;
    return hash_for(precision, hlg_hash_index(hash.first, precision), rank,
                    hlg_hash_index(hash.first, COUPON_BITS) >> precision);
}

uint64_t duckdb_text(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    (void)model, (void)seed;
    return duckdb_hash(element, size);
}

uint64_t duckdb_integer(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    (void)model, (void)seed;
    return duckdb_mix(integer(element, size));
}

static uint64_t uniq_of(uint64_t value)
{
    return sample_hash((uint32_t)murmur3_finish(value));
}

static uint64_t hll12_of(uint64_t value)
{
    return from_32_bits(clickhouse_mix32(value), murmur3_finish(value));
}

uint64_t combined_text(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    (void)model, (void)seed;
    return ranked(city_hash(element, size));
}

uint64_t combined_integer(const struct model *model, const void *element, size_t size,
                          uint64_t seed)
{
    (void)model, (void)seed;
    return from_32_bits((uint32_t)murmur3_finish(integer(element, size)), 0);
}

uint64_t spark_text(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    return from_the_top(XXH64(element, size, seed), model->precision);
}

uint64_t trino_text(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    return from_the_top(XXH64(element, size, seed), model->precision);
}

uint64_t trino_set_text(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    return from_the_top(murmur3(element, size, seed).first, model->precision);
}

uint64_t opensearch_text(const struct model *model, const void *element, size_t size, uint64_t seed)
{
    return from_the_top(murmur3(element, size, seed).first, model->precision);
}

uint64_t opensearch_integer(const struct model *model, const void *element, size_t size,
                            uint64_t seed)
{
    (void)seed;
    return from_the_top(opensearch_mix(integer(element, size)), model->precision);
}

// clang-format off
AS_BYTES(postgresql)
AS_BYTES(datasketches)
AS_BYTES(spark)
AS_BYTES(trino)
AS_BYTES(trino_set)
THROUGH_CITY(uniq, uniq_of)
THROUGH_CITY(hll12, hll12_of)
// clang-format on
