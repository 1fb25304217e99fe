/*
 * HyperLogLog with the martingale (or HIP) estimator of Cohen and of Ting (2014): an element that
 * changes the registers adds one over the chance that it had of doing so. It cannot be merged.
 */
#include "attack/models/model.h"

#include <hllguard/murmur.h>

#include <math.h>

enum {
    PRECISION = 14,
    REGISTERS = 1 << PRECISION
};

struct martingale {
    double estimate;
    uint64_t covered; /* how many of the 2^64 hashes would now change nothing */
    /* A struct hll_state follows. */
};

static bool would_change(const struct model *model, const void *state, uint64_t hash)
{
    return hll_would_change(model, (const struct martingale *)state + 1, hash);
}

/* How many hashes would raise one register that holds this rank. */
static uint64_t hashes_above(unsigned precision, unsigned rank)
{
    return precision + rank <= 64 ? UINT64_C(1) << (64 - precision - rank) : 0;
}

static bool add(const struct model *model, void *state, uint64_t hash)
{
    struct martingale *sketch = state;
    struct hll_state *hll = (void *)(sketch + 1);
    const unsigned precision = model->precision;
    const unsigned held = hll->registers[hlg_hash_index(hash, precision)];

    if (!hll_add(model, hll, hash))
        return false;
    sketch->estimate += sketch->covered > 0 ? 0x1p64 / (double)(0 - sketch->covered) : 1;
    sketch->covered +=
        hashes_above(precision, held) - hashes_above(precision, hlg_hash_rank(hash, precision));
    return true;
}

static uint64_t count(const struct model *model, const void *state)
{
    const struct martingale *sketch = state;

    (void)model;
    return sketch->estimate < 0x1p63 ? (uint64_t)llround(sketch->estimate) : SATURATED;
}

const struct model martingale_model = {
    .name = "martingale",
    .title = "HyperLogLog with the martingale estimator",
    .precision = PRECISION,
    .hash_bits = 64,
    .error_constant = 0.833,
    .memory = REGISTERS * 6 / 8 + sizeof(struct martingale),
    .uses_murmur64a = true,
    .hash = model_murmur64a,
    .public_seed = HLG_REDIS_SEED,
    .state_size = sizeof(struct martingale) + sizeof(struct hll_state) + REGISTERS,
    .cell_size = 1,
    .would_change = would_change,
    .add = add,
    .count = count,
};
