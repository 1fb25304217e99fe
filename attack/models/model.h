/*
 * Models of the kinds of sketch that can be put under attack.
 *
 * Every model reads a hash as Redis does, the register in the low bits and the rank in the
 * trailing zeros above them, so one search serves them all.
 */
#ifndef ATTACK_MODELS_MODEL_H
#define ATTACK_MODELS_MODEL_H

#include "common/util/table.h"

#include <hllguard/murmur.h>
#include <hllguard/sketch.h>

#include <math.h>

#define SATURATED UINT64_MAX

struct model;

typedef uint64_t model_hash(const struct model *model, const void *element, size_t size,
                            uint64_t seed);

struct model {
    const char *name;
    const char *title;
    unsigned precision;
    unsigned hash_bits;
    double error_constant; /* the standard error, times the root of the number of registers */
    double periodic_bias;  /* its RMS over a doubling of the count, if that adds to the error */
    size_t memory;         /* bytes, as it would be stored */
    const char *driver;    /* of a real program that counts as it does, or NULL */
    const struct product_traits *traits; /* only for the models of attack/models/products/table.h */
    const struct model *as_text;         /* only for one that reads its elements as integers */
    struct wrapped *wrapped;     /* only for attack/evaluate/wrapped.h's, which has no hash */
    const struct stages *stages; /* only for one that is built on attack/models/staged.h */
    hlg_estimator estimator;     /* if it has registers */

    bool has_registers;  /* it is a plain HyperLogLog, and its state is a struct hll_state */
    bool counts_maxima;  /* a large count rests on each register's highest rank alone */
    bool keeps_hashes;   /* it keeps some hashes whole, and has no registers to occupy */
    bool samples_ranks;  /* it keeps every hash above a rank, which rises when too many are */
    bool order_free;     /* the order of the elements does not change the count */
    bool mergeable;      /* the union of two can be counted */
    bool uses_murmur64a; /* the hash that the fast search, forge and collide are built on */
    bool uses_murmur3;   /* MurmurHash3_x64_128, of the element's own bytes */
    bool seedless;       /* its hash has no place for a seed */

    model_hash *hash;
    uint64_t public_seed;

    /* The state is `state_size` bytes without pointers, all zero when empty. */
    size_t state_size;
    size_t cell_size; /* its bytes for each register, if the precision can be changed; or 0 */
    uint32_t entries; /* hashes that a product lists before it turns to registers */
    bool (*would_change)(const struct model *model, const void *state, uint64_t hash);
    bool (*add)(const struct model *model, void *state, uint64_t hash); /* did it change? */
    uint64_t (*count)(const struct model *model, const void *state);
    /* Whether it still lists every hash whole, so that any new one changes it. May be NULL. */
    bool (*is_exact)(const struct model *model, const void *state);
    /* The bits that an ideal compressor would need for this state. May be NULL. */
    double (*entropy)(const struct model *model, const void *state);
};

#define MODEL_TABLE(ROW)                                                                           \
    ROW(MODEL_REDIS, redis_model)                                                                  \
    ROW(MODEL_CLASSIC, classic_model)                                                              \
    ROW(MODEL_PCSA, pcsa_model)                                                                    \
    ROW(MODEL_HLLPP, hllpp_model)                                                                  \
    ROW(MODEL_ULTRALOGLOG, ultraloglog_model)                                                      \
    ROW(MODEL_MARTINGALE, martingale_model)                                                        \
    ROW(MODEL_KMV, kmv_model)                                                                      \
    ROW(MODEL_CPC, cpc_model)                                                                      \
    ROW(MODEL_FISHMONGER, fishmonger_model)                                                        \
    ROW(MODEL_KNW, knw_model)

enum {
    MODEL_TABLE(ROW_INDEX) MODELS
};

extern const struct model MODEL_TABLE(ROW_OBJECT) *const models[MODELS];

struct model redis_model_under(hlg_estimator estimator);

static inline size_t model_registers(const struct model *model)
{
    return (size_t)1 << model->precision;
}

double model_standard_error(const struct model *model);

/* Only for a model that has a cell_size. */
void model_set_precision(struct model *model, unsigned precision);

model_hash model_murmur64a;

#define REDIS_HASH                                                                                 \
    .hash = model_murmur64a, .public_seed = HLG_REDIS_SEED, .hash_bits = 64, .uses_murmur64a = true

/* An estimate as a count. One that is too large, or NaN, is SATURATED. */
static inline uint64_t round_count(double estimate)
{
    return estimate < 0x1p63 ? (uint64_t)llround(estimate) : SATURATED;
}

/* The state of a plain HyperLogLog. Keeping the histogram current makes a count cheap. */
struct hll_state {
    uint32_t ranks[HLG_RANKS]; /* ranks[0] is minus the number of occupied registers, mod 2^32 */
    uint8_t registers[];
};

bool hll_would_change(const struct model *model, const void *state, uint64_t hash);
bool hll_add(const struct model *model, void *state, uint64_t hash);
uint64_t hll_count(const struct model *model, const void *state);
void hll_histogram(const struct model *model, const void *state, hlg_histogram *histogram);

/* A hash that selects this register and rank. `spare` fills the bits that decide neither. */
static inline uint64_t hash_for(unsigned precision, uint64_t index, unsigned rank, uint64_t spare)
{
    const unsigned zeros = precision + rank - 1;

    return zeros < 64 ? index | (spare << 1 | 1) << zeros : index;
}

static inline uint64_t reverse_bits(uint64_t bits)
{
    static const uint64_t masks[] = {UINT64_C(0x5555555555555555), UINT64_C(0x3333333333333333),
                                     UINT64_C(0x0f0f0f0f0f0f0f0f)};

    bits = __builtin_bswap64(bits);
    for (unsigned i = 0; i < 3; i++)
        bits = (bits >> (1 << i) & masks[i]) | (bits & masks[i]) << (1 << i);
    return bits;
}

/* One sketch of a model, with its count remembered between changes. */
struct counter {
    const struct model *model;
    void *state;
    uint64_t count;
    bool stale;
};

bool counter_open(struct counter *counter, const struct model *model);
void counter_close(struct counter *counter);
void counter_clear(struct counter *counter);
void counter_copy(struct counter *into, const struct counter *from);
bool counter_add(struct counter *counter, uint64_t hash);
void counter_add_many(struct counter *counter, const uint64_t *hashes, size_t count);
uint64_t counter_count(struct counter *counter);

/* An element's hash under the public seed. */
static inline uint64_t counter_hash(const struct counter *counter, hlg_bytes element)
{
    return counter->model->hash(counter->model, element.data, element.size,
                                counter->model->public_seed);
}

/* The highest rank that a register holds. Only for a model that counts maxima. */
unsigned counter_rank(const struct counter *counter, size_t index);

/* Adds `count` random hashes, as honest users would. */
void counter_add_random(struct counter *counter, uint64_t count, uint64_t *random);

/* Only for a model that has registers. */
const uint8_t *counter_registers(const struct counter *counter);

#endif
