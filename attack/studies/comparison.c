#include "attack/studies/comparison.h"
#include "attack/evaluate/summary.h"
#include "attack/models/products/table.h"
#include "common/util/number.h"
#include "common/util/random.h"

#include <math.h>
#include <string.h>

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

static struct push push_of(const struct row *row)
{
    if (row == NULL || row->worst->verdict == VERDICT_NOT_APPLICABLE)
        return (struct push){0};
    return (struct push){row->attack, row->worst->final, row->worst->cost.hashes};
}

/* An RMSE over n trials has the relative standard error 1 / sqrt(2n). A product's stated error is
 * its worst, so less agrees too. */
static bool measure_error(struct compared *row, const struct study *study, uint64_t seed)
{
    row->honest_error = honest_error(&row->model, COMPARISON_ERROR_AT, study->trials, seed);
    row->entropy = honest_entropy(&row->model, COMPARISON_ERROR_AT, random_fork(study->seed, 1));

    const double excess = row->honest_error / model_standard_error(&row->model) - 1;
    row->agrees =
        (row->model.traits != NULL ? excess : fabs(excess)) <= 0.02 + 3.5 / sqrt(2 * study->trials);
    return !isnan(row->honest_error);
}

/* Runs the attacks of `experiment` by an outsider who can only choose, with and without a key. */
static bool attack_row(struct compared *row, struct experiment experiment, const char *shape_text,
                       struct problem *problem)
{
    struct shape shape;
    struct evaluation evaluation;

    shape_parse(&shape, shape_text, problem);
    experiment.plan.shape = experiment.honest_shape = &shape;
    experiment.plan.model = &row->model;
    experiment.plan.shards = 1;
    experiment.lacks = CAN_ALL & ~CAN_CHOOSE;
    experiment.defences[DEFENCE_PUBLIC] = experiment.defences[DEFENCE_KEYED_SCOPED] = true;

    const bool done = evaluate(&evaluation, &experiment, problem);
    if (done && experiment.attacks[ATTACK_COLLIDE]) {
        row->collisions = push_of(evaluation.rows);
        row->keyed_verdict =
            (enum verdict)larger(row->keyed_verdict, evaluation.rows[1].worst->verdict);
    } else if (done) {
        row->down = push_of(furthest_row(&evaluation, DEFENCE_PUBLIC, -1));
        row->up = push_of(furthest_row(&evaluation, DEFENCE_PUBLIC, 1));
        row->rising = push_of(row_of(&evaluation, &order_inflate_attack, DEFENCE_PUBLIC));
        row->falling = push_of(row_of(&evaluation, &order_deflate_attack, DEFENCE_PUBLIC));
        row->public_verdict = defence_verdict(&evaluation, DEFENCE_PUBLIC);
        row->keyed_verdict = defence_verdict(&evaluation, DEFENCE_KEYED_SCOPED);
    }
    if (done)
        row->keyed_error = fmax(row->keyed_error, worst_error(&evaluation, DEFENCE_KEYED_SCOPED));
    evaluation_free(&evaluation);
    return done;
}

static bool all_agree(struct comparison_study *result)
{
    bool agrees = true;

    for (const struct compared *row = result->rows; row < result->rows + result->count; row++) {
        result->broken += row->public_verdict == VERDICT_BROKEN;
        result->held += row->keyed_verdict == VERDICT_HOLDS;
        agrees &= row->agrees;
    }
    return agrees && result->broken == result->count && result->held == result->count;
}

static bool run_sketch(void *into, const struct study *study, size_t job)
{
    struct comparison_study *result = into;
    const struct experiment experiment = {
        .plan = {.budgets = {SKETCHES_SEND, COMPARISON_TRIES}, .seed = study->seed, .threads = 1},
        .honest = SKETCHES_HONEST,
        .trials = result->attack_trials,
        .attacks = {
            [ATTACK_FEW_REGISTERS] = true, [ATTACK_LOW_RANK] = true, [ATTACK_INFLATE] = true}};

    return measure_error(&result->rows[job], study, random_fork(study->seed, 0)) &&
           attack_row(&result->rows[job], experiment, "uuid4", &(struct problem){0});
}

bool study_sketches(void *into, const struct study *study, bool *agrees, struct problem *problem)
{
    struct comparison_study *result = into;

    result->trials = study->trials;
    result->attack_trials = study->trials < COMPARISON_TRIALS ? 1 : 3;
    for (size_t i = 0; i < MODELS; i++)
        result->rows[result->count++].model = *models[i];
    /* Linear counting has no answer at these counts. */
    for (hlg_estimator estimator = 0; hlg_estimator_name(estimator) != NULL; estimator++)
        if (estimator != redis_model.estimator && estimator != HLG_ESTIMATOR_LINEAR)
            result->rows[result->count++].model = redis_model_under(estimator);

    const bool done = study_run_jobs(study, result->count, run_sketch, result, problem);
    *agrees = all_agree(result);
    return done;
}

/* Runs the searches on UUIDs, and then the collisions on free text. */
static bool run_product(struct compared *row, const struct study *study, struct problem *problem)
{
    struct program program = {0};
    const struct experiment searches = {
        .plan = {.budgets = {PRODUCTS_SEND, COMPARISON_TRIES},
                 .registers = model_registers(&row->model) / PRODUCTS_NARROWING,
                 .seed = study->seed,
                 .threads = study->threads},
        .trials = 1,
        .attacks = {[ATTACK_FEW_REGISTERS] = !row->model.keeps_hashes,
                    [ATTACK_LOW_RANK] = true,
                    [ATTACK_INFLATE] = true,
                    [ATTACK_ORDER_INFLATE] = true,
                    [ATTACK_ORDER_DEFLATE] = true},
        .program = study->confirm ? &program : NULL};
    struct experiment collisions = {searches.plan, .trials = 1, .attacks[ATTACK_COLLIDE] = true,
                                    .program = searches.program};
    struct problem cause;

    collisions.plan.budgets.send = PRODUCTS_COLLISIONS;

    const bool done =
        (!study->confirm || program_start(&program, &row->model, NULL, &cause)) &&
        attack_row(row, searches, "uuid4", &cause) &&
        attack_row(row, collisions, row->model.traits != NULL ? "text:384" : "bytes:104", &cause);
    memcpy(row->version, program.version, sizeof row->version);
    program_stop(&program);
    return done || incomplete(problem, "%s: %s", row->model.name, cause.text);
}

/* One row at a time, because only one real program runs at a time. */
bool study_products(void *into, const struct study *study, bool *agrees, struct problem *problem)
{
    struct comparison_study *result = into;

    result->trials = study->trials;
    while (result->count <= PRODUCTS) {
        const size_t i = result->count++;
        struct compared *row = &result->rows[i];

        row->model = i == 0 ? redis_model : product_models[i - 1];
        if (!measure_error(row, study, random_fork(study->seed, i)))
            return no_memory(problem);
        if (!run_product(row, study, problem))
            return false;
        study->progress((double)result->count / (PRODUCTS + 1));
    }
    *agrees = all_agree(result);
    return true;
}
