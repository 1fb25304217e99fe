/* Paterson and Raynal's model: 256 registers, 32-bit MurmurHash3, and the 2007 estimator. */
#include "attack/models/model.h"

#include <murmurhash.h>

enum {
    PRECISION = 8
};

/* There the register is the top bits, and the rank comes from the leading zeros of the rest. */
static uint64_t classic_hash(const struct model *model, const void *element, size_t size,
                             uint64_t seed)
{
    const unsigned precision = model->precision;
    uint32_t hash;

    lmmh_x86_32(element, (unsigned)size, (uint32_t)seed, &hash);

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
