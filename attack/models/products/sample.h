/*
 * ClickHouse's uniq, which is Wegman's adaptive sampling: it keeps the 32-bit hashes that are
 * multiples of 2^d, for the least d that leaves no more than 2^16 of them.
 */
#ifndef ATTACK_MODELS_PRODUCTS_SAMPLE_H
#define ATTACK_MODELS_PRODUCTS_SAMPLE_H

#include "attack/models/model.h"

enum {
    SAMPLE_PRECISION = 16,
    SAMPLE_MAX = 1 << SAMPLE_PRECISION,
    SAMPLE_SLOTS = 2 * SAMPLE_MAX
};

struct hash_sample {
    uint32_t depth, size;
    bool has_zero;
    uint32_t slots[SAMPLE_SLOTS]; /* open addressing; 0 is free */
};

/* A model's hash whose rank is one more than the greatest d that keeps `value`. */
static inline uint64_t sample_hash(uint32_t value)
{
    return (uint64_t)value << SAMPLE_PRECISION | value >> (32 - SAMPLE_PRECISION);
}

bool sample_would_change(const struct model *model, const void *state, uint64_t hash);
bool sample_add(const struct model *model, void *state, uint64_t hash);
uint64_t sample_count(const struct model *model, const void *state);

#endif
