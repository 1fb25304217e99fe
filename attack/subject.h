/*
 * Subjects: the kinds of sketch that can be put under attack.
 *
 * Every subject reads a hash as Redis does, the register in the low bits and the rank in the
 * trailing zeros above them, so one search serves them all.
 */
#ifndef ATTACK_SUBJECT_H
#define ATTACK_SUBJECT_H

#include <hllguard/sketch.h>

#define SATURATED UINT64_MAX

struct subject {
    const char *name;
    const char *title;
    unsigned precision;
    unsigned hash_bits;
    double error_constant;   /* the standard error, times the root of the number of registers */
    double periodic_bias;    /* its RMS over a doubling of the count, if that adds to the error */
    size_t memory;           /* bytes, as it would be stored */
    bool counts_maxima;      /* a large count rests on each register's highest rank alone */
    hlg_estimator estimator; /* of a plain HyperLogLog */

    uint64_t (*hash)(const void *element, size_t size, uint64_t seed);
    uint64_t public_seed;

    /* The state is `state_size` bytes without pointers, all zero when empty. */
    size_t state_size;
    bool (*add)(const struct subject *subject, void *state, uint64_t hash); /* did it change? */
    uint64_t (*count)(const struct subject *subject, const void *state);
};

extern const struct subject redis_subject, classic_subject, pcsa_subject, hllpp_subject,
    ultraloglog_subject, martingale_subject, kmv_subject;

struct subject redis_subject_under(hlg_estimator estimator);

/* In the order of the table; NULL past the last. */
const struct subject *subject_at(size_t index);

static inline size_t subject_registers(const struct subject *subject)
{
    return (size_t)1 << subject->precision;
}

double subject_standard_error(const struct subject *subject);

/* Whether it hashes with MurmurHash64A, which runs, forgeries and collisions are built on. */
bool subject_uses_murmur64a(const struct subject *subject);
uint64_t subject_murmur64a(const void *element, size_t size, uint64_t seed);

/* The state of a plain HyperLogLog. Keeping the histogram current makes a count cheap. */
struct hll_state {
    uint32_t ranks[HLG_RANKS]; /* ranks[0] is minus the number of occupied registers, mod 2^32 */
    uint8_t registers[];
};

bool subject_is_hll(const struct subject *subject);
bool hll_add(const struct subject *subject, void *state, uint64_t hash);
uint64_t hll_count(const struct subject *subject, const void *state);
void hll_histogram(const struct subject *subject, const void *state, hlg_histogram *histogram);

/* A hash that selects this register and rank. `spare` fills the bits that decide neither. */
static inline uint64_t hash_for(unsigned precision, uint64_t index, unsigned rank, uint64_t spare)
{
    const unsigned zeros = precision + rank - 1;

    return zeros < 64 ? index | (spare << 1 | 1) << zeros : index;
}

/* One sketch of a subject, with its count remembered between changes. */
struct counter {
    const struct subject *subject;
    void *state;
    uint64_t count;
    bool stale;
};

bool counter_open(struct counter *counter, const struct subject *subject);
void counter_close(struct counter *counter);
void counter_clear(struct counter *counter);
void counter_copy(struct counter *into, const struct counter *from);
bool counter_add(struct counter *counter, uint64_t hash);
uint64_t counter_count(struct counter *counter);

/* For a plain HyperLogLog only. */
const uint8_t *counter_registers(const struct counter *counter);

#endif
