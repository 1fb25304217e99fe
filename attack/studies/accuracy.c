#include "attack/studies/accuracy.h"
#include "attack/models/simulate.h"
#include "common/util/random.h"

#include <hllguard/keyed.h>
#include <hllguard/murmur.h>

#include <math.h>
#include <stdlib.h>

enum {
    PARTS = 50, /* of the trials, summed in a fixed order whatever the threads */
    BATCH = 256,
    ELEMENT_SIZE = 16
};

const struct source_row accuracy_sources[SOURCES] = {
    {"ideal-64", 10000000}, {"ideal-32", 4000000000}, {"murmur", 10000000}, {"siphash", 1000000}};

const struct curve accuracy_curves[CURVES] = {
    {SOURCE_IDEAL_64, HLG_ESTIMATOR_ERTL},        {SOURCE_IDEAL_64, HLG_ESTIMATOR_ML},
    {SOURCE_IDEAL_64, HLG_ESTIMATOR_LOGLOG_BETA}, {SOURCE_IDEAL_64, HLG_ESTIMATOR_REDIS_3_2},
    {SOURCE_IDEAL_64, HLG_ESTIMATOR_HLL2007},     {SOURCE_IDEAL_64, HLG_ESTIMATOR_RAW},
    {SOURCE_IDEAL_64, HLG_ESTIMATOR_LINEAR},      {SOURCE_IDEAL_64, HLG_ESTIMATOR_LOGLOG},
    {SOURCE_IDEAL_64, HLG_ESTIMATOR_SUPERLOGLOG}, {SOURCE_IDEAL_32, HLG_ESTIMATOR_ERTL},
    {SOURCE_IDEAL_32, HLG_ESTIMATOR_HLL2007},     {SOURCE_IDEAL_32, HLG_ESTIMATOR_RAW},
    {SOURCE_MURMUR, HLG_ESTIMATOR_ERTL},          {SOURCE_SIPHASH, HLG_ESTIMATOR_ERTL},
};

struct partial_sums {
    const uint64_t *counts;
    struct moments parts[PARTS][CURVES][CHECKPOINTS];
};

/* One trial's sketch from one source. An element is the trial's seed and a serial number. */
struct filling {
    uint64_t seed, inserted;
    struct trajectory trajectory;
    hlg_sketch *plain;
    hlg_scope *scope;
    hlg_keyed *keyed;
};

static bool start_filling(struct filling *filling, enum source source)
{
    uint8_t master[HLG_KEY_BYTES];
    hlg_key *key;

    trajectory_start(&filling->trajectory, HLG_REDIS_PRECISION, source == SOURCE_IDEAL_32 ? 32 : 64,
                     filling->seed);
    if (source != SOURCE_SIPHASH)
        return source != SOURCE_MURMUR ||
               hlg_sketch_new(&filling->plain, HLG_REDIS_PRECISION) == HLG_OK;
    random_fill(&filling->seed, master, sizeof master);

    const bool started =
        hlg_key_import(&key, HLG_PRF_SIPHASH24, master) == HLG_OK &&
        hlg_scope_new(&filling->scope, key, HLG_CANON_NONE, "accuracy") == HLG_OK &&
        hlg_keyed_new(&filling->keyed, filling->scope) == HLG_OK;
    hlg_key_free(key);
    return started;
}

static bool insert_until(struct filling *filling, uint64_t count)
{
    uint8_t bytes[BATCH][ELEMENT_SIZE];
    hlg_bytes elements[BATCH];

    for (size_t i = 0; i < BATCH; i++) {
        hlg_store64(bytes[i], filling->seed);
        elements[i] = (hlg_bytes){bytes[i], ELEMENT_SIZE};
    }
    for (size_t size; filling->inserted < count; filling->inserted += size) {
        size = count - filling->inserted < BATCH ? (size_t)(count - filling->inserted) : BATCH;
        for (size_t i = 0; i < size; i++)
            hlg_store64(bytes[i] + 8, filling->inserted + i);
        if (filling->plain != NULL)
            hlg_sketch_add_many(filling->plain, elements, size);
        else if (hlg_keyed_add_many(filling->keyed, elements, size, &(size_t){0}) != HLG_OK)
            return false;
    }
    return true;
}

static bool advance(struct filling *filling, uint64_t count, hlg_histogram *histogram)
{
    if (filling->plain == NULL && filling->keyed == NULL) {
        trajectory_advance(&filling->trajectory, count);
        *histogram = filling->trajectory.histogram;
        return true;
    }
    if (!insert_until(filling, count))
        return false;
    if (filling->plain != NULL)
        hlg_sketch_histogram(filling->plain, histogram);
    else
        hlg_keyed_histogram(filling->keyed, histogram);
    return true;
}

static void add_moments(struct moments *into, struct moments more)
{
    *into = (struct moments){into->trials + more.trials, into->e + more.e, into->e2 + more.e2,
                             into->e4 + more.e4, into->within + more.within};
}

static bool run_trial(struct partial_sums *sums, const struct study *study, size_t trial,
                      enum source source)
{
    struct filling filling = {random_fork(study->seed, trial * SOURCES + source)};
    const uint64_t *counts = sums->counts;
    const double one_error = hlg_standard_error(HLG_REDIS_PRECISION);
    bool going = start_filling(&filling, source);

    for (size_t at = 0; going && at < CHECKPOINTS && counts[at] <= accuracy_sources[source].last;
         at++) {
        hlg_histogram histogram;
        double estimate;

        going = advance(&filling, counts[at], &histogram);
        for (size_t i = 0; going && i < CURVES; i++) {
            if (accuracy_curves[i].source != source ||
                hlg_estimate(&histogram, accuracy_curves[i].estimator, &estimate) != HLG_OK)
                continue;

            const double e = estimate / (double)counts[at] - 1;
            add_moments(&sums->parts[trial % PARTS][i][at],
                        (struct moments){1, e, e * e, e * e * e * e, fabs(e) <= one_error});
        }
    }
    hlg_sketch_free(filling.plain);
    hlg_keyed_free(filling.keyed);
    hlg_scope_free(filling.scope);
    return going;
}

static bool run_part(void *sums, const struct study *study, size_t part)
{
    for (size_t trial = part; trial < study->trials; trial += PARTS)
        for (enum source source = 0; source < SOURCES; source++)
            if (!run_trial(sums, study, trial, source))
                return false;
    return true;
}

bool study_accuracy(void *result, const struct study *study, bool *agrees, struct problem *problem)
{
    struct accuracy *accuracy = result;
    struct partial_sums *sums = calloc(1, sizeof *sums);

    if (sums == NULL)
        return no_memory(problem);
    accuracy->trials = study->trials;
    for (size_t at = 0, step = 0; at < CHECKPOINTS - 1; step++) {
        accuracy->counts[at] = (uint64_t)llround(exp10((double)step / 20));
        at += at == 0 || accuracy->counts[at] > accuracy->counts[at - 1];
    }
    accuracy->counts[CHECKPOINTS - 1] = accuracy_sources[SOURCE_IDEAL_32].last;

    sums->counts = accuracy->counts;

    const bool done = study_run_jobs(study, PARTS, run_part, sums, problem);
    for (size_t part = 0; part < PARTS; part++)
        for (size_t i = 0; i < CURVES; i++)
            for (size_t at = 0; at < CHECKPOINTS; at++)
                add_moments(&accuracy->moments[i][at], sums->parts[part][i][at]);
    *agrees = weigh_claims(accuracy);
    free(sums);
    return done;
}
