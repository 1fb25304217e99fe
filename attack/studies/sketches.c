#include "attack/studies/sketches.h"
#include "attack/evaluate/summary.h"
#include "common/util/random.h"

#include <math.h>

double honest_error(const struct model *model, uint64_t count, unsigned trials, uint64_t seed)
{
    struct counter counter;
    double squares = 0;

    if (!counter_open(&counter, model))
        return NAN;
    for (unsigned trial = 0; trial < trials; trial++) {
        counter_clear(&counter);
        counter_add_random(&counter, count, &seed);
        squares += pow((double)counter_count(&counter) / (double)count - 1, 2);
    }
    counter_close(&counter);
    return sqrt(squares / trials);
}

double honest_entropy(const struct model *model, uint64_t count, uint64_t seed)
{
    struct counter counter;

    if (model->entropy == NULL || !counter_open(&counter, model))
        return NAN;
    counter_add_random(&counter, count, &seed);

    const double bits = model->entropy(model, counter.state);
    counter_close(&counter);
    return bits;
}

struct push push_of(const struct row *row)
{
    if (row == NULL || row->worst->verdict == VERDICT_NOT_APPLICABLE)
        return (struct push){0};
    return (struct push){row->attack, row->worst->final, row->worst->cost.hashes};
}

static bool attack_compared(struct compared *compared, unsigned trials, uint64_t seed)
{
    struct shape shape;
    struct evaluation evaluation;
    struct problem problem;
    struct experiment experiment = {
        .plan = {&shape,
                 &compared->model,
                 {CONTEST_SEND, CONTEST_TRIES, 0},
                 .seed = seed,
                 .threads = 1,
                 .shards = 1},
        .lacks = CAN_ALL & ~CAN_CHOOSE,
        .honest_shape = &shape,
        .honest = CONTEST_HONEST,
        .trials = trials,
        .attacks =
            {[ATTACK_FEW_REGISTERS] = true, [ATTACK_LOW_RANK] = true, [ATTACK_INFLATE] = true},
        .defences = {[DEFENCE_PUBLIC] = true, [DEFENCE_KEYED_SCOPED] = true}};

    shape_parse(&shape, "uuid4", &problem);

    const bool done = evaluate(&evaluation, &experiment, &problem);
    if (done) {
        compared->down = push_of(furthest_row(&evaluation, DEFENCE_PUBLIC, -1));
        compared->up = push_of(furthest_row(&evaluation, DEFENCE_PUBLIC, 1));
        compared->keyed_error = worst_error(&evaluation, DEFENCE_KEYED_SCOPED);
        compared->public_verdict = defence_verdict(&evaluation, DEFENCE_PUBLIC);
        compared->keyed_verdict = defence_verdict(&evaluation, DEFENCE_KEYED_SCOPED);
    }
    evaluation_free(&evaluation);
    return done;
}

static bool run_job(void *all, const struct study *study, size_t job)
{
    struct sketches *sketches = all;
    struct compared *compared = &sketches->compared[job];

    compared->honest_error = honest_error(&compared->model, CONTEST_ERROR_AT, study->trials,
                                          random_fork(study->seed, 0));
    compared->entropy =
        honest_entropy(&compared->model, CONTEST_ERROR_AT, random_fork(study->seed, 1));
    /* An RMSE over n trials has the relative standard error 1 / sqrt(2n). */
    compared->agrees = fabs(compared->honest_error / model_standard_error(&compared->model) - 1) <=
                       0.02 + 3.5 / sqrt(2 * study->trials);
    return !isnan(compared->honest_error) &&
           attack_compared(compared, sketches->attack_trials, study->seed);
}

bool study_sketches(void *result, const struct study *study, bool *agrees, struct problem *problem)
{
    struct sketches *sketches = result;

    sketches->trials = study->trials;
    sketches->attack_trials = study->trials < SKETCHES_TRIALS ? 1 : CONTEST_TRIALS;
    for (size_t i = 0; i < MODELS; i++)
        sketches->compared[sketches->count++].model = *models[i];
    /* Linear counting has no answer at these counts. */
    for (hlg_estimator estimator = 0; hlg_estimator_name(estimator) != NULL; estimator++)
        if (estimator != redis_model.estimator && estimator != HLG_ESTIMATOR_LINEAR)
            sketches->compared[sketches->count++].model = redis_model_under(estimator);

    const bool done = study_run_jobs(study, sketches->count, run_job, sketches, problem);
    *agrees = true;
    for (size_t i = 0; i < sketches->count; i++)
        *agrees &=
            sketches->compared[i].agrees && sketches->compared[i].keyed_verdict == VERDICT_HOLDS;
    return done;
}
