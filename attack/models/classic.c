/* Paterson and Raynal's model: 256 registers, 32-bit MurmurHash3, and the 2007 estimator. */
#include "attack/models/model.h"

#include <hllguard/murmur.h>

enum {
    PRECISION = 8
};

static uint32_t rotate(uint32_t bits, unsigned by)
{
    return bits << by | bits >> (32 - by);
}

static uint32_t scramble(const uint8_t *bytes, size_t size)
{
    return rotate((uint32_t)hlg_load(bytes, size) * 0xcc9e2d51, 15) * 0x1b873593;
}

static uint32_t murmur3_32(const uint8_t *bytes, size_t size, uint32_t state)
{
    const size_t whole = size - size % 4;

    for (size_t at = 0; at < whole; at += 4)
        state = rotate(state ^ scramble(bytes + at, 4), 13) * 5 + 0xe6546b64;
    state ^= scramble(bytes + whole, size % 4) ^ (uint32_t)size;
    state = (state ^ state >> 16) * 0x85ebca6b;
    state = (state ^ state >> 13) * 0xc2b2ae35;
    return state ^ state >> 16;
}

/* There the register is the top bits, and the rank comes from the leading zeros of the rest. */
static uint64_t classic_hash(const struct model *model, const void *element, size_t size,
                             uint64_t seed)
{
    const unsigned precision = model->precision;
    const uint32_t hash = murmur3_32(element, size, (uint32_t)seed);
    const unsigned zeros = (unsigned)__builtin_clz(hash << precision | 1U << (precision - 1));

    return hash_for(precision, hash >> (32 - precision), zeros + 1, 0);
}

const struct model classic_model = {
    .name = "classic",
    .title = "the classic HyperLogLog",
    .precision = PRECISION,
    .hash_bits = 32,
    .error_constant = 1.04,
    .memory = (1 << PRECISION) * 5 / 8,
    .counts_maxima = true,
    .estimator = HLG_ESTIMATOR_HLL2007,
    .has_registers = true,
    .order_free = true,
    .mergeable = true,
    .hash = classic_hash,
    .public_seed = 0,
    .state_size = sizeof(struct hll_state) + (1 << PRECISION),
    .cell_size = 1,
    .would_change = hll_would_change,
    .add = hll_add,
    .count = hll_count,
};
