/* Plain HyperLogLog under any of the library's estimators, and Redis's instance of it. */
#include "attack/models/model.h"

#include <string.h>

bool hll_would_change(const struct model *model, const void *state, uint64_t hash)
{
    const struct hll_state *hll = state;

    return hlg_hash_rank(hash, model->precision) >
           hll->registers[hlg_hash_index(hash, model->precision)];
}

bool hll_add(const struct model *model, void *state, uint64_t hash)
{
    struct hll_state *hll = state;
    uint8_t *held = &hll->registers[hlg_hash_index(hash, model->precision)];
    const unsigned rank = hlg_hash_rank(hash, model->precision);

    if (rank <= *held)
        return false;
    hll->ranks[*held]--;
    hll->ranks[rank]++;
    *held = (uint8_t)rank;
    return true;
}

void hll_histogram(const struct model *model, const void *state, hlg_histogram *histogram)
{
    histogram->precision = model->precision;
    histogram->hash_bits = model->hash_bits;
    memcpy(histogram->ranks, ((const struct hll_state *)state)->ranks, sizeof histogram->ranks);
    histogram->ranks[0] += (uint32_t)model_registers(model);
}

uint64_t hll_count(const struct model *model, const void *state)
{
    hlg_histogram histogram;
    uint64_t count;

    hll_histogram(model, state, &histogram);
    return hlg_estimate_count(&histogram, model->estimator, &count) == HLG_OK ? count : SATURATED;
}

const struct model redis_model = {
    .name = "redis",
    .title = "Redis's HyperLogLog",
    .precision = HLG_REDIS_PRECISION,
    .error_constant = 1.04,
    .memory = HLG_REDIS_REGISTERS * 6 / 8,
    .counts_maxima = true,
    .estimator = HLG_ESTIMATOR_ERTL,
    .driver = "redis",
    .has_registers = true,
    .order_free = true,
    .mergeable = true,
    REDIS_HASH,
    .state_size = sizeof(struct hll_state) + HLG_REDIS_REGISTERS,
    .would_change = hll_would_change,
    .add = hll_add,
    .count = hll_count,
};

struct model redis_model_under(hlg_estimator estimator)
{
    struct model model = redis_model;

    model.title = "Redis's registers under another estimator";
    model.estimator = estimator;
    model.driver = NULL;
    if (estimator == HLG_ESTIMATOR_LOGLOG)
        model.error_constant = 1.30;
    if (estimator == HLG_ESTIMATOR_SUPERLOGLOG) {
        model.error_constant = 1.05;
        model.periodic_bias = 0.007;
    }
    return model;
}
