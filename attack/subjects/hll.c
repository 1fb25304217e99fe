/* Plain HyperLogLog under any of the library's estimators, and Redis's instance of it. */
#include "attack/subject.h"

#include <hllguard/murmur.h>

#include <string.h>

bool subject_is_hll(const struct subject *subject)
{
    return subject->add == hll_add;
}

bool hll_add(const struct subject *subject, void *state, uint64_t hash)
{
    struct hll_state *hll = state;
    uint8_t *held = &hll->registers[hlg_hash_index(hash, subject->precision)];
    const unsigned rank = hlg_hash_rank(hash, subject->precision);

    if (rank <= *held)
        return false;
    hll->ranks[*held]--;
    hll->ranks[rank]++;
    *held = (uint8_t)rank;
    return true;
}

void hll_histogram(const struct subject *subject, const void *state, hlg_histogram *histogram)
{
    histogram->precision = subject->precision;
    histogram->hash_bits = subject->hash_bits;
    memcpy(histogram->ranks, ((const struct hll_state *)state)->ranks, sizeof histogram->ranks);
    histogram->ranks[0] += (uint32_t)subject_registers(subject);
}

uint64_t hll_count(const struct subject *subject, const void *state)
{
    hlg_histogram histogram;
    uint64_t count;

    hll_histogram(subject, state, &histogram);
    return hlg_estimate_count(&histogram, subject->estimator, &count) == HLG_OK ? count : SATURATED;
}

const struct subject redis_subject = {
    .name = "redis",
    .title = "Redis's HyperLogLog",
    .precision = HLG_REDIS_PRECISION,
    .hash_bits = 64,
    .error_constant = 1.04,
    .memory = HLG_REDIS_REGISTERS * 6 / 8,
    .counts_maxima = true,
    .estimator = HLG_ESTIMATOR_ERTL,
    .hash = subject_murmur64a,
    .public_seed = HLG_REDIS_SEED,
    .state_size = sizeof(struct hll_state) + HLG_REDIS_REGISTERS,
    .add = hll_add,
    .count = hll_count,
};

struct subject redis_subject_under(hlg_estimator estimator)
{
    struct subject subject = redis_subject;

    subject.title = "Redis's registers under another estimator";
    subject.estimator = estimator;
    if (estimator == HLG_ESTIMATOR_LOGLOG)
        subject.error_constant = 1.30;
    if (estimator == HLG_ESTIMATOR_SUPERLOGLOG) {
        subject.error_constant = 1.05;
        subject.periodic_bias = 0.007;
    }
    return subject;
}
