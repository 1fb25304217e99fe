/*
 * Flajolet and Martin's PCSA (1985): each register is a bitmap of the ranks that it has seen, and
 * the estimate comes from the mean length of their unbroken low ends.
 */
#include "attack/models/model.h"

#include <math.h>

enum {
    PRECISION = 12,
    BITMAPS = 1 << PRECISION,
    BITS = 32
};

static uint32_t bit_of(uint64_t hash)
{
    const unsigned rank = hlg_hash_rank(hash, PRECISION);

    return UINT32_C(1) << (rank < BITS ? rank - 1 : BITS - 1);
}

static bool would_change(const struct model *model, const void *state, uint64_t hash)
{
    return (((const uint32_t *)state)[hlg_hash_index(hash, model->precision)] & bit_of(hash)) == 0;
}

static bool add(const struct model *model, void *state, uint64_t hash)
{
    const bool changes = would_change(model, state, hash);

    ((uint32_t *)state)[hlg_hash_index(hash, model->precision)] |= bit_of(hash);
    return changes;
}

/* The second term is Scheuermann and Mauve's, for a few elements a bitmap. For fewer still, the
 * empty bitmaps count better. */
static uint64_t count(const struct model *model, const void *state)
{
    const uint32_t *bitmaps = state;
    double mean = 0, empty = 0;

    (void)model;
    for (size_t i = 0; i < BITMAPS; i++) {
        mean += __builtin_ctzll(~(uint64_t)bitmaps[i]) / (double)BITMAPS;
        empty += bitmaps[i] == 0;
    }
    if (empty > BITMAPS * exp(-2.5))
        return (uint64_t)llround(BITMAPS * log(BITMAPS / empty));
    return (uint64_t)llround(BITMAPS / 0.77351 * (exp2(mean) - exp2(-1.75 * mean)));
}

const struct model pcsa_model = {
    .name = "pcsa",
    .title = "PCSA",
    .precision = PRECISION,
    .error_constant = 0.78,
    .memory = BITMAPS * BITS / 8,
    .order_free = true,
    .mergeable = true,
    REDIS_HASH,
    .state_size = BITMAPS * sizeof(uint32_t),
    .would_change = would_change,
    .add = add,
    .count = count,
};
