#include "attack/models/staged.h"
#include "attack/models/products/table.h"

#include <math.h>
#include <string.h>

enum {
    NEWTON_STEPS = 5,
    RANKS_THAT_MATTER = 32
};

static bool is_listing(const struct model *model, const struct staged *sketch)
{
    return sketch->used <= model->entries;
}

static const void *registers_of(const struct model *model, const struct staged *sketch)
{
    return sketch->entries + model->entries;
}

static uint64_t entry_of(const struct model *model, uint64_t hash)
{
    const struct stages *stages = model->stages;
    const uint64_t ranking = hash >> model->precision << model->precision;

    if (stages->entry_bits == 0)
        return hash;
    return hlg_hash_index(hash, stages->entry_bits) |
           (stages->ranked_entries ? ranking & -ranking : 0);
}

/* Where a new entry belongs; SIZE_MAX if it is listed already, or the list is left behind. */
static size_t place_of(const struct model *model, const struct staged *sketch, uint64_t hash)
{
    if (!is_listing(model, sketch) || hash == HASH_IGNORED)
        return SIZE_MAX;

    const uint64_t entry = entry_of(model, hash);
    size_t low = 0;

    for (size_t high = sketch->used; low < high;) {
        const size_t middle = (low + high) / 2;

        if (sketch->entries[middle] == entry)
            return SIZE_MAX;
        if (sketch->entries[middle] < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool raises(const struct model *model, const struct staged *sketch, uint64_t hash)
{
    return hash > HASH_UNRANKED && hll_would_change(model, registers_of(model, sketch), hash);
}

bool staged_would_change(const struct model *model, const void *state, uint64_t hash)
{
    return raises(model, state, hash) || place_of(model, state, hash) != SIZE_MAX;
}

bool staged_is_exact(const struct model *model, const void *state)
{
    return is_listing(model, state) && model->stages->entry_bits == 0;
}

static double count_list(const struct model *model, const struct staged *sketch)
{
    const double cells = model->stages->cells, used = (double)sketch->used;

    return cells > 0 ? -cells * log1p(-used / cells) : used;
}

static double chance_of_a_rise(const struct model *model, const struct staged *sketch)
{
    hlg_histogram histogram;
    double weight = 0;

    hll_histogram(model, registers_of(model, sketch), &histogram);
    for (size_t rank = HLG_RANKS; rank-- > 0;)
        weight = weight / 2 + histogram.ranks[rank];
    return weight / (double)model_registers(model);
}

/* The registers are kept from the start. They are what the entries would convert to. */
bool staged_add(const struct model *model, void *state, uint64_t hash)
{
    const struct stages *stages = model->stages;
    struct staged *sketch = state;
    const size_t at = place_of(model, sketch, hash);
    const bool rises = raises(model, sketch, hash);

    if (at != SIZE_MAX) {
        if (sketch->used < model->entries) {
            memmove(sketch->entries + at + 1, sketch->entries + at,
                    (sketch->used - at) * sizeof hash);
            sketch->entries[at] = entry_of(model, hash);
        }
        sketch->used++;
        sketch->running_count = count_list(model, sketch);
    } else if (rises && stages->running) {
        sketch->running_count += 1 / chance_of_a_rise(model, sketch);
    }
    if (rises)
        hll_add(model, sketch->entries + model->entries, hash);
    return rises || at != SIZE_MAX;
}

/*
 * The products' tables were found by simulation, and list the mean raw estimate of each count. We
 * calculate it instead. With `load` elements a register, a register is at most k with the chance
 * exp(-load / 2^k); the mean of 2^-rank is the sum of those chances over 2^(k+1); and the raw
 * estimate, for each register, is 1 / (2 ln 2) over that. Newton's method finds the load.
 */
static double unbiased(double raw, double m)
{
    double load = raw / m;

    for (int step = 0; step < NEWTON_STEPS; step++) {
        double chance = exp(-load), share = 1, mean = 0, slope = 0;

        for (int k = 0; k < RANKS_THAT_MATTER; k++) {
            mean += chance * share / 2;
            slope += chance * share * share / 2;
            chance = sqrt(chance);
            share /= 2;
        }
        load -= (mean - 2 * M_LN2 * mean * mean * raw / m) / slope;
    }
    return load * m;
}

/* Returns NaN where the product has no count either. */
static double estimate(const struct model *model, const struct staged *sketch, bool *by_table)
{
    const struct stages *stages = model->stages;
    const double m = (double)model_registers(model), hash_space = stages->hashes_a_register * m;
    hlg_histogram histogram;
    double raw, linear;

    *by_table = false;
    if (is_listing(model, sketch) || stages->running)
        return sketch->running_count;
    hll_histogram(model, registers_of(model, sketch), &histogram);
    if (hlg_estimate(&histogram, HLG_ESTIMATOR_RAW, &raw) != HLG_OK)
        return NAN;
    if (hlg_estimate(&histogram, HLG_ESTIMATOR_LINEAR, &linear) == HLG_OK &&
        (linear <= stages->linear_up_to || raw <= stages->linear_while_raw_up_to * m))
        return linear;
    *by_table = raw <= stages->table_up_to;
    if (*by_table)
        return unbiased(raw, m);
    if (hash_space > 0 && raw > hash_space / 30)
        return -hash_space * log(1 - raw / hash_space);
    return raw;
}

uint64_t staged_count(const struct model *model, const void *state)
{
    return round_count(estimate(model, state, &(bool){false}));
}

double counter_tolerance(const struct counter *counter)
{
    const struct model *model = counter->model;
    bool by_table = false;

    if (model->stages != NULL)
        estimate(model, counter->state, &by_table);
    return by_table ? model->stages->tolerance : 0;
}

/* Heule, Nunkesser and Hall (2013). Its entries take as much room as its registers would. */
const struct model hllpp_model = {
    .name = "hll++",
    .title = "HyperLogLog++",
    REDIS_HASH,
    STAGED(14, 3072, 6, .entry_bits = 25, .cells = 0x1p25, .linear_up_to = 11500,
           .table_up_to = 5 * 16384),
    HARMONIC_MEAN,
};

/* The martingale, or HIP, estimator of Cohen and of Ting (2014). It cannot be merged. */
const struct model martingale_model = {
    .name = "martingale",
    .title = "HyperLogLog with the martingale estimator",
    REDIS_HASH,
    STAGED(14, 0, 6, .running = true),
    .error_constant = 0.833,
    .cell_size = 1,
};
