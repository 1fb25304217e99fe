/*
 * Ertl's UltraLogLog (2024), with the maximum likelihood estimator. A register is a byte: four
 * times the highest rank u, plus 2 if rank u - 1 has been seen, plus 1 if u - 2 has.
 */
#include "attack/models/cells.h"
#include "attack/models/model.h"

enum {
    PRECISION = 14,
    REGISTERS = 1 << PRECISION,
    TOP_RANK = 65 - PRECISION
};

struct ultraloglog {
    uint32_t values[256]; /* the registers that hold each; that for 0 is not kept */
    uint8_t registers[REGISTERS];
};

/* Bit k + 2 stands for rank k. */
static uint64_t ranks_seen(unsigned value)
{
    return value > 0 ? (uint64_t)(4 + value % 4) << value / 4 : 0;
}

static uint8_t value_after(uint8_t held, uint64_t hash)
{
    const uint64_t seen = ranks_seen(held) | UINT64_C(4) << hlg_hash_rank(hash, PRECISION);
    const unsigned highest = 61 - (unsigned)__builtin_clzll(seen);

    return (uint8_t)(4 * highest + (unsigned)(seen >> highest & 3));
}

static bool would_change(const struct model *model, const void *state, uint64_t hash)
{
    const uint8_t held =
        ((const struct ultraloglog *)state)->registers[hlg_hash_index(hash, model->precision)];

    return value_after(held, hash) != held;
}

static bool add(const struct model *model, void *state, uint64_t hash)
{
    struct ultraloglog *sketch = state;
    uint8_t *held = &sketch->registers[hlg_hash_index(hash, model->precision)];
    const uint8_t value = value_after(*held, hash);

    if (value == *held)
        return false;
    sketch->values[*held]--;
    sketch->values[value]++;
    *held = value;
    return true;
}

static double chance_of_rank(int rank)
{
    return 1 / (double)(UINT64_C(1) << (rank < TOP_RANK ? rank : TOP_RANK - 1));
}

static uint64_t count(const struct model *model, const void *state)
{
    const struct ultraloglog *sketch = state;
    struct cells seen[TOP_RANK + 1];
    double missing = (uint32_t)(sketch->values[0] + REGISTERS);

    (void)model;
    for (int rank = 1; rank <= TOP_RANK; rank++)
        seen[rank] = (struct cells){chance_of_rank(rank), 0};
    for (unsigned value = 4; value < 4 * (TOP_RANK + 1); value++) {
        const int highest = (int)value / 4;

        if (sketch->values[value] == 0)
            continue;
        missing += highest < TOP_RANK ? sketch->values[value] * chance_of_rank(highest) : 0;
        for (int rank = highest; rank > 0 && rank >= highest - 2; rank--) {
            if (ranks_seen(value) >> (rank + 2) & 1)
                seen[rank].hit += sketch->values[value];
            else
                missing += sketch->values[value] * chance_of_rank(rank);
        }
    }
    return cells_count(seen + 1, TOP_RANK, missing, REGISTERS);
}

const struct model ultraloglog_model = {
    .name = "ultraloglog",
    .title = "UltraLogLog",
    .precision = PRECISION,
    .error_constant = 0.761,
    .memory = REGISTERS,
    .order_free = true,
    .mergeable = true,
    REDIS_HASH,
    .state_size = sizeof(struct ultraloglog),
    .would_change = would_change,
    .add = add,
    .count = count,
};
