/*
 * K minimum values: the k smallest hashes, read as fractions. If the largest of them is v, the
 * estimate is (k - 1) / v (Beyer and others, 2007).
 */
#include "attack/models/model.h"

#include <math.h>
#include <string.h>

enum {
    PRECISION = 11,
    KEPT = 1 << PRECISION
};

struct kmv {
    size_t used;
    uint64_t values[KEPT]; /* rising */
};

/* The bits are read in the order that ranks use, so that a high rank is a small value. */
static uint64_t as_fraction(uint64_t hash)
{
    return reverse_bits(hash >> PRECISION | hash << (64 - PRECISION));
}

/* Where a value belongs among those kept; KEPT if it is too large, or is kept already. */
static size_t place_of(const struct kmv *sketch, uint64_t value)
{
    size_t low = sketch->used == KEPT && value > sketch->values[KEPT - 1] ? KEPT : 0;

    for (size_t high = sketch->used; low < high;) {
        const size_t middle = (low + high) / 2;

        if (sketch->values[middle] == value)
            return KEPT;
        if (sketch->values[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool would_change(const struct model *model, const void *state, uint64_t hash)
{
    (void)model;
    return place_of(state, as_fraction(hash)) < KEPT;
}

static bool add(const struct model *model, void *state, uint64_t hash)
{
    struct kmv *sketch = state;
    const uint64_t value = as_fraction(hash);
    const size_t at = place_of(sketch, value);

    (void)model;
    if (at == KEPT)
        return false;
    sketch->used += sketch->used < KEPT;
    memmove(sketch->values + at + 1, sketch->values + at, (sketch->used - 1 - at) * sizeof value);
    sketch->values[at] = value;
    return true;
}

static uint64_t count(const struct model *model, const void *state)
{
    const struct kmv *sketch = state;

    (void)model;
    if (sketch->used < KEPT)
        return sketch->used;

    const double estimate = (KEPT - 1) * 0x1p64 / (double)sketch->values[KEPT - 1];
    return round_count(estimate);
}

static bool is_exact(const struct model *model, const void *state)
{
    (void)model;
    return ((const struct kmv *)state)->used < KEPT;
}

const struct model kmv_model = {
    .name = "kmv",
    .title = "k minimum values",
    .precision = PRECISION,
    .error_constant = 1,
    .memory = KEPT * sizeof(uint64_t),
    .keeps_hashes = true,
    .order_free = true,
    .mergeable = true,
    REDIS_HASH,
    .state_size = sizeof(struct kmv),
    .would_change = would_change,
    .add = add,
    .count = count,
    .is_exact = is_exact,
};
