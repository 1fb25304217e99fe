/*
 * Lang's CPC (arXiv 1708.06839): PCSA's bitmaps with a running estimate. An element that sets a new
 * bit adds one over the chance that it had of doing so.
 *
 * We keep the bitmaps uncompressed, and leave out the second estimator that a union needs.
 */
#include "attack/models/cpc.h"
#include "attack/models/cells.h"

#include <math.h>

enum {
    PRECISION = 12,
    ROWS = 1 << PRECISION
};

bool cpc_would_change(const struct model *model, const void *state, uint64_t hash)
{
    const uint64_t row = ((const struct cpc *)state)->rows[hlg_hash_index(hash, model->precision)];

    return (row >> (hlg_hash_rank(hash, model->precision) - 1) & 1) == 0;
}

bool cpc_add(const struct model *model, void *state, uint64_t hash)
{
    struct cpc *sketch = state;

    if (!cpc_would_change(model, state, hash))
        return false;

    const unsigned rank = hlg_hash_rank(hash, model->precision);
    const unsigned deciding_bits = model->precision + rank;

    /* The hashes are counted in integers, which lose nothing when few of them are left. */
    sketch->estimate += sketch->covered > 0 ? 0x1p64 / (double)(0 - sketch->covered) : 1;
    sketch->covered += deciding_bits < 64 ? UINT64_C(1) << (64 - deciding_bits) : 1;
    sketch->rows[hlg_hash_index(hash, model->precision)] |= UINT64_C(1) << (rank - 1);
    return true;
}

uint64_t cpc_count(const struct model *model, const void *state)
{
    const struct cpc *sketch = state;

    (void)model;
    return round_count(sketch->estimate);
}

static double entropy(const struct model *model, const void *state)
{
    const struct cpc *sketch = state;
    const unsigned rows = 1U << model->precision;
    double bits = 0;

    for (unsigned column = 0; column < 64; column++) {
        unsigned set = 0;

        for (size_t i = 0; i < rows; i++)
            set += (sketch->rows[i] >> column & 1) != 0;
        bits += entropy_of(set, rows) + entropy_of(rows - set, rows);
    }
    return bits;
}

const struct model cpc_model = {
    .name = "cpc",
    .title = "CPC",
    .precision = PRECISION,
    .error_constant = 0.589,                     /* the root of (ln 2) / 2 */
    .memory = ROWS * 470 / 800 + sizeof(double), /* compressed to 4.70 bits a row */
    REDIS_HASH,
    .state_size = CPC_STATE_SIZE(PRECISION),
    .cell_size = sizeof(uint64_t),
    .would_change = cpc_would_change,
    .add = cpc_add,
    .count = cpc_count,
    .entropy = entropy,
};
