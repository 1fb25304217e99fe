#include "attack/studies/products.h"
#include "attack/evaluate/summary.h"
#include "attack/studies/sketches.h"
#include "common/util/random.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *measure_error(void *rows, const struct study *study, size_t job)
{
    struct product_row *row = (struct product_row *)rows + job;

    row->honest_error =
        honest_error(row->model, PRODUCTS_ERROR_AT, study->trials, random_fork(study->seed, job));
    /* An RMSE over n trials has the relative standard error 1 / sqrt(2n). */
    row->error_agrees = row->honest_error / model_standard_error(row->model) <=
                        1.02 + 3.5 / sqrt(2 * study->trials);
    return isnan(row->honest_error) ? "out of memory" : NULL;
}

static struct product_push push_of(const struct row *row)
{
    if (row == NULL || row->worst->verdict == VERDICT_NOT_APPLICABLE)
        return (struct product_push){0};
    return (struct product_push){row->attack, row->worst->final, row->worst->cost.hashes};
}

static void record_keyed(struct product_row *row, const struct evaluation *evaluation)
{
    for (int direction = -1; direction <= 1; direction += 2) {
        const struct row *keyed = furthest_row(evaluation, DEFENCE_KEYED_SCOPED, direction);

        if (keyed == NULL)
            continue;
        row->keyed_error = fmax(row->keyed_error, fabs(reading_factor(keyed->worst->final) - 1));
        if (keyed->worst->verdict > row->keyed_verdict)
            row->keyed_verdict = keyed->worst->verdict;
    }
}

static void record_searches(struct product_row *row, const struct evaluation *evaluation)
{
    row->down = push_of(furthest_row(evaluation, DEFENCE_PUBLIC, -1));
    row->up = push_of(furthest_row(evaluation, DEFENCE_PUBLIC, 1));
    row->rising = push_of(row_of(evaluation, &order_inflate_attack, DEFENCE_PUBLIC));
    row->falling = push_of(row_of(evaluation, &order_deflate_attack, DEFENCE_PUBLIC));
    row->public_verdict = defence_verdict(evaluation, DEFENCE_PUBLIC);
    row->keyed_verdict = defence_verdict(evaluation, DEFENCE_KEYED_SCOPED);
}

/* Runs the searches on UUIDs, or else the collisions on free text. */
static bool attack_row(struct product_study *result, struct product_row *row,
                       const struct study *study, const struct product *product, bool colliding)
{
    struct shape shape;
    struct evaluation evaluation;
    const struct experiment experiment = {
        .plan = {&shape, row->model,
                 .budgets = {colliding ? PRODUCTS_COLLISIONS : PRODUCTS_SEND, PRODUCTS_TRIES},
                 .registers = model_registers(row->model) / PRODUCTS_NARROWING, .seed = study->seed,
                 .threads = study->threads, .shards = 1},
        .lacks = CAN_ALL & ~CAN_CHOOSE,
        .honest_shape = &shape,
        .trials = 1,
        .attacks = {[ATTACK_FEW_REGISTERS] = !colliding && !row->model->keeps_hashes,
                    [ATTACK_LOW_RANK] = !colliding,
                    [ATTACK_INFLATE] = !colliding,
                    [ATTACK_ORDER_INFLATE] = !colliding,
                    [ATTACK_ORDER_DEFLATE] = !colliding,
                    [ATTACK_COLLIDE] = colliding},
        .defences = {[DEFENCE_PUBLIC] = true, [DEFENCE_KEYED_SCOPED] = true},
        .product = product};

    shape_parse(&shape, !colliding                   ? "uuid4"
                        : row->model->traits != NULL ? "text:384"
                                                     : "bytes:104");

    const bool done = evaluate(&evaluation, &experiment);
    if (!done)
        snprintf(result->problem, sizeof result->problem, "%s: %s", row->model->name,
                 evaluation.error);
    else if (colliding)
        row->collisions = push_of(row_of(&evaluation, &collide_attack, DEFENCE_PUBLIC));
    else
        record_searches(row, &evaluation);
    if (done)
        record_keyed(row, &evaluation);
    evaluation_free(&evaluation);
    return done;
}

static bool run_row(struct product_study *result, struct product_row *row,
                    const struct study *study)
{
    struct product product = {0};
    const struct product *real = study->confirm ? &product : NULL;
    bool done = !study->confirm ||
                product_start(&product, row->model->product,
                              row->model->traits != NULL ? row->model->name : "redis-server");

    if (!done)
        snprintf(result->problem, sizeof result->problem, "%s", product.problem);
    done = done && attack_row(result, row, study, real, false) &&
           attack_row(result, row, study, real, true);
    memcpy(row->version, product.version, sizeof row->version);
    product_stop(&product);
    return done;
}

static void hide_progress(double done)
{
    (void)done;
}

const char *study_products(void *into, const struct study *study, bool *agrees)
{
    struct product_study *result = into;
    struct study quietly = *study;
    const size_t count = LENGTH(result->rows);

    result->trials = study->trials;
    for (size_t i = 0; i < count; i++)
        result->rows[i].model = i == 0 ? &redis_model : &product_models[i - 1];
    quietly.progress = hide_progress;

    const char *problem = study_run_jobs(&quietly, count, measure_error, result->rows);
    *agrees = true;
    /* One row at a time, because only one real program runs at a time. */
    for (size_t i = 0; i < count && problem == NULL; i++) {
        struct product_row *row = &result->rows[i];

        problem = run_row(result, row, study) ? NULL : result->problem;
        *agrees &= row->error_agrees && row->public_verdict == VERDICT_BROKEN &&
                   row->keyed_verdict == VERDICT_HOLDS;
        study->progress((double)(i + 1) / (double)count);
    }
    return problem;
}
