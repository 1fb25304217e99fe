/*
 * HyperLogLog++ of Heule, Nunkesser and Hall (2013): linear counting at precision 25 while the
 * sketch is sparse, and then the raw estimate less a bias that is looked up in a table.
 *
 * The registers are kept from the start. They are what the sparse entries would convert to.
 */
#include "attack/models/model.h"
#include "attack/models/simulate.h"

#include <hllguard/murmur.h>

#include <math.h>
#include <pthread.h>
#include <string.h>

enum {
    PRECISION = 14,
    REGISTERS = 1 << PRECISION,
    SPARSE_PRECISION = 25,
    ENTRIES = REGISTERS * 6 / 32, /* that take as much room as the registers */
    LINEAR_UP_TO = 11500,         /* their threshold for this precision */
    NEIGHBOURS = 6,
    TABLE_ROWS = 200,
    TABLE_STEP = 430, /* elements; the last rows are past 5m, where the correction ends */
    TABLE_TRIALS = 400
};

struct hllpp {
    uint32_t used; /* ENTRIES + 1 once it is dense */
    uint32_t entries[ENTRIES];
    /* A struct hll_state follows. */
};

/* The mean raw estimate of TABLE_STEP * row elements, from our own simulation. */
static double raw_means[TABLE_ROWS];

static void simulate_table(void)
{
    for (uint64_t trial = 0; trial < TABLE_TRIALS; trial++) {
        struct trajectory trajectory;
        double raw;

        trajectory_start(&trajectory, PRECISION, 64, trial);
        for (size_t row = 0; row < TABLE_ROWS; row++) {
            trajectory_advance(&trajectory, row * TABLE_STEP);
            if (hlg_estimate(&trajectory.histogram, HLG_ESTIMATOR_RAW, &raw) == HLG_OK)
                raw_means[row] += raw / TABLE_TRIALS;
        }
    }
}

/* The mean over the rows whose raw estimates are nearest. */
static double bias_at(double raw)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t first = 0;
    double bias = 0;

    pthread_once(&once, simulate_table);
    while (first + NEIGHBOURS < TABLE_ROWS &&
           raw - raw_means[first] > raw_means[first + NEIGHBOURS] - raw)
        first++;
    for (size_t row = first; row < first + NEIGHBOURS; row++)
        bias += (raw_means[row] - (double)(row * TABLE_STEP)) / NEIGHBOURS;
    return bias;
}

/* Where a new entry belongs; SIZE_MAX if it is listed already, or the sketch is dense. */
static size_t place_of(const struct hllpp *sketch, uint32_t index)
{
    size_t low = 0;

    if (sketch->used > ENTRIES)
        return SIZE_MAX;

    for (size_t high = sketch->used; low < high;) {
        const size_t middle = (low + high) / 2;

        if (sketch->entries[middle] == index)
            return SIZE_MAX;
        if (sketch->entries[middle] < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool would_change(const struct model *model, const void *state, uint64_t hash)
{
    const struct hllpp *sketch = state;

    return place_of(sketch, (uint32_t)hlg_hash_index(hash, SPARSE_PRECISION)) != SIZE_MAX ||
           hll_would_change(model, sketch + 1, hash);
}

static bool add(const struct model *model, void *state, uint64_t hash)
{
    struct hllpp *sketch = state;
    const uint32_t index = (uint32_t)hlg_hash_index(hash, SPARSE_PRECISION);
    const size_t at = place_of(sketch, index);

    if (at != SIZE_MAX && sketch->used < ENTRIES) {
        memmove(sketch->entries + at + 1, sketch->entries + at, (sketch->used - at) * sizeof index);
        sketch->entries[at] = index;
    }
    sketch->used += at != SIZE_MAX;
    return hll_add(model, sketch + 1, hash) || at != SIZE_MAX;
}

static uint64_t count(const struct model *model, const void *state)
{
    const struct hllpp *sketch = state;
    const double fine = 1 << SPARSE_PRECISION;
    hlg_histogram histogram;
    double estimate;

    if (sketch->used <= ENTRIES)
        return (uint64_t)llround(-fine * log1p(-(double)sketch->used / fine));
    hll_histogram(model, sketch + 1, &histogram);
    if (hlg_estimate(&histogram, HLG_ESTIMATOR_LINEAR, &estimate) == HLG_OK &&
        estimate <= LINEAR_UP_TO)
        return (uint64_t)llround(estimate);
    if (hlg_estimate(&histogram, HLG_ESTIMATOR_RAW, &estimate) != HLG_OK)
        return SATURATED;
    return (uint64_t)llround(estimate <= 5 * REGISTERS ? estimate - bias_at(estimate) : estimate);
}

const struct model hllpp_model = {
    .name = "hll++",
    .title = "HyperLogLog++",
    .precision = PRECISION,
    .hash_bits = 64,
    .error_constant = 1.04,
    .memory = REGISTERS * 6 / 8,
    .counts_maxima = true,
    .order_free = true,
    .mergeable = true,
    .uses_murmur64a = true,
    .hash = model_murmur64a,
    .public_seed = HLG_REDIS_SEED,
    .state_size = sizeof(struct hllpp) + sizeof(struct hll_state) + REGISTERS,
    .would_change = would_change,
    .add = add,
    .count = count,
};
