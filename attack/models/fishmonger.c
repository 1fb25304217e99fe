/*
 * Pettie and Wang's Fishmonger (arXiv 2007.08051): PCSA in base e, smoothed by shifting each row's
 * levels, and counted by maximum likelihood.
 *
 * An element sets one cell here, where the analysis lets it set each cell independently. The rows
 * share eight shifts, which keeps a count quick. We keep the rows uncompressed.
 */
#include "attack/models/cells.h"
#include "attack/models/model.h"

#include <math.h>

enum {
    PRECISION = 12,
    ROWS = 1 << PRECISION,
    LEVELS = 32,
    SHIFTS = 8,
    ROWS_A_SHIFT = ROWS / SHIFTS
};

#define LN_2 0.6931471805599453

struct fishmonger {
    uint32_t hit[SHIFTS][LEVELS]; /* how many rows of each shift have each level set */
    uint32_t rows[ROWS];
};

static double shift_of(size_t row)
{
    return (double)(row % SHIFTS) / SHIFTS;
}

/* The bit that this hash would newly set in its row, or 0. The hash stands for the uniform number
 * u = (1 + hash / 2^64) / 2^rank, and its level is the whole part of shift - ln u. */
static uint32_t new_bit(const struct fishmonger *sketch, uint64_t hash)
{
    const size_t row = hlg_hash_index(hash, PRECISION);
    const double at_most = hlg_hash_rank(hash, PRECISION) * LN_2 + shift_of(row);

    /* Most hashes fall in the row's unbroken low end, which shows without a logarithm. */
    if (at_most < __builtin_ctzll(~(uint64_t)sketch->rows[row]))
        return 0;

    const int level = (int)(at_most - log1p((double)hash * 0x1p-64));
    return UINT32_C(1) << (level < LEVELS ? level : LEVELS - 1) & ~sketch->rows[row];
}

static bool would_change(const struct model *model, const void *state, uint64_t hash)
{
    (void)model;
    return new_bit(state, hash) != 0;
}

static bool add(const struct model *model, void *state, uint64_t hash)
{
    struct fishmonger *sketch = state;
    const size_t row = hlg_hash_index(hash, model->precision);
    const uint32_t bit = new_bit(sketch, hash);

    if (bit == 0)
        return false;
    sketch->rows[row] |= bit;
    sketch->hit[row % SHIFTS][__builtin_ctz(bit)]++;
    return true;
}

static uint64_t count(const struct model *model, const void *state)
{
    const struct fishmonger *sketch = state;
    struct cells kinds[SHIFTS * LEVELS];
    size_t used = 0;
    double missing = 0;

    (void)model;
    for (size_t shift = 0; shift < SHIFTS; shift++) {
        double reaches = 1, passes = exp(shift_of(shift) - 1); /* the chances, for this level */

        for (size_t level = 0; level < LEVELS; level++) {
            const double chance = level < LEVELS - 1 ? reaches - passes : reaches;
            const uint32_t hit = sketch->hit[shift][level];

            if (hit > 0)
                kinds[used++] = (struct cells){chance, hit};
            missing += (ROWS_A_SHIFT - hit) * chance;
            reaches = passes;
            passes *= exp(-1);
        }
    }
    return cells_count(kinds, used, missing, ROWS);
}

static double entropy(const struct model *model, const void *state)
{
    const struct fishmonger *sketch = state;
    double bits = 0;

    (void)model;
    for (size_t shift = 0; shift < SHIFTS; shift++)
        for (size_t level = 0; level < LEVELS; level++)
            bits += entropy_of(sketch->hit[shift][level], ROWS_A_SHIFT) +
                    entropy_of(ROWS_A_SHIFT - sketch->hit[shift][level], ROWS_A_SHIFT);
    return bits;
}

const struct model fishmonger_model = {
    .name = "fishmonger",
    .title = "Fishmonger",
    .precision = PRECISION,
    .error_constant = 0.780,    /* a row's Fisher information is pi^2 / 6 */
    .memory = ROWS * 326 / 800, /* compressed to 3.26 bits a row */
    .order_free = true,
    .mergeable = true,
    REDIS_HASH,
    .state_size = sizeof(struct fishmonger),
    .would_change = would_change,
    .add = add,
    .count = count,
    .entropy = entropy,
};
