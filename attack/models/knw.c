/*
 * Kane, Nelson and Woodruff's sketch (PODS 2010). Each counter holds how far its highest rank lies
 * above a base that all share, so it takes a constant number of bits at any count. One element in
 * 2^base lies above the base; linear counting of the occupied counters says how many those are.
 *
 * The paper takes its base from a second, rough sketch, and leaves most counters empty for the sake
 * of its proof. We raise the base when more than 8/9 of the counters are occupied. Their load x
 * then stays between 1.1 and 2.2, where the relative variance, (e^x - 1) / x^2 over the number of
 * counters, is least and nearly constant. A counter is a byte here, so it cannot overflow a budget
 * of bits, and one 64-bit hash stands in for the paper's families of limited independence.
 */
#include "attack/models/cells.h"
#include "attack/models/model.h"

#include <math.h>

enum {
    PRECISION = 14,
    COUNTERS = 1 << PRECISION,
    OCCUPIED_MAX = COUNTERS * 8 / 9
};

struct knw {
    unsigned base, occupied;
    uint8_t offsets[COUNTERS]; /* 0 where no rank above the base has been seen */
};

static bool would_change(const struct model *model, const void *state, uint64_t hash)
{
    const struct knw *sketch = state;

    (void)model;
    return hlg_hash_rank(hash, PRECISION) >
           sketch->base + sketch->offsets[hlg_hash_index(hash, PRECISION)];
}

static void raise_base(struct knw *sketch)
{
    sketch->base++;
    for (size_t i = 0; i < COUNTERS; i++)
        if (sketch->offsets[i] > 0 && --sketch->offsets[i] == 0)
            sketch->occupied--;
}

static bool add(const struct model *model, void *state, uint64_t hash)
{
    struct knw *sketch = state;
    uint8_t *offset = &sketch->offsets[hlg_hash_index(hash, PRECISION)];

    if (!would_change(model, state, hash))
        return false;
    sketch->occupied += *offset == 0;
    *offset = (uint8_t)(hlg_hash_rank(hash, PRECISION) - sketch->base);
    while (sketch->occupied > OCCUPIED_MAX)
        raise_base(sketch);
    return true;
}

static double estimate_at(unsigned base, unsigned occupied)
{
    return ldexp(log1p(-(double)occupied / COUNTERS) / log1p(-1.0 / COUNTERS), (int)base);
}

/* The count does not fall below the one at which the base last rose. If it could, elements of a
 * single rank would empty every counter at once, which is a fault of our rule and not the paper's.
 */
static uint64_t count(const struct model *model, const void *state)
{
    const struct knw *sketch = state;
    const double estimate =
        fmax(estimate_at(sketch->base, sketch->occupied),
             sketch->base > 0 ? estimate_at(sketch->base - 1, OCCUPIED_MAX) : 0);

    (void)model;
    return round_count(estimate);
}

static double entropy(const struct model *model, const void *state)
{
    const struct knw *sketch = state;
    unsigned holding[HLG_RANKS] = {0};
    double bits = 0;

    (void)model;
    for (size_t i = 0; i < COUNTERS; i++)
        holding[sketch->offsets[i]]++;
    for (size_t offset = 0; offset < HLG_RANKS; offset++)
        bits += entropy_of(holding[offset], COUNTERS);
    return bits;
}

const struct model knw_model = {
    .name = "knw",
    .title = "Kane, Nelson and Woodruff's sketch",
    .precision = PRECISION,
    .error_constant = 1.26,
    .memory = COUNTERS * 3 / 8 + 1, /* the paper's budget of 3 bits a counter, and the base */
    .counts_maxima = true,
    .order_free = true,
    .mergeable = true,
    REDIS_HASH,
    .state_size = sizeof(struct knw),
    .would_change = would_change,
    .add = add,
    .count = count,
    .entropy = entropy,
};
