#include "attack/studies/products.h"
#include "attack/evaluate/summary.h"
#include "common/util/random.h"

#include <math.h>
#include <string.h>

static bool measure_error(void *rows, const struct study *study, size_t job)
{
    struct product_row *row = (struct product_row *)rows + job;

    row->honest_error =
        honest_error(row->model, PRODUCTS_ERROR_AT, study->trials, random_fork(study->seed, job));
    /* An RMSE over n trials has the relative standard error 1 / sqrt(2n). */
    row->error_agrees = row->honest_error / model_standard_error(row->model) <=
                        1.02 + 3.5 / sqrt(2 * study->trials);
    return !isnan(row->honest_error);
}

static void record_collisions(struct product_row *row, const struct evaluation *evaluation)
{
    const struct row *keyed = row_of(evaluation, &collide_attack, DEFENCE_KEYED_SCOPED);

    row->collisions = push_of(row_of(evaluation, &collide_attack, DEFENCE_PUBLIC));
    if (keyed->worst->verdict > row->keyed_verdict)
        row->keyed_verdict = keyed->worst->verdict;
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
static bool attack_row(struct product_row *row, const struct study *study,
                       const struct program *program, bool colliding, struct problem *problem)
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
        .program = study->confirm ? program : NULL};

    shape_parse(&shape,
                !colliding                   ? "uuid4"
                : row->model->traits != NULL ? "text:384"
                                             : "bytes:104",
                problem);

    const bool done = evaluate(&evaluation, &experiment, problem);
    if (done) {
        (colliding ? record_collisions : record_searches)(row, &evaluation);
        row->keyed_error = fmax(row->keyed_error, worst_error(&evaluation, DEFENCE_KEYED_SCOPED));
    } else {
        const struct problem cause = *problem;

        problem_set(problem, cause.cause, "%s: %s", row->model->name, cause.text);
    }
    evaluation_free(&evaluation);
    return done;
}

static bool run_row(struct product_row *row, const struct study *study, struct problem *problem)
{
    struct program program = {0};
    const bool done = (!study->confirm || program_start(&program, row->model, NULL, problem)) &&
                      attack_row(row, study, &program, false, problem) &&
                      attack_row(row, study, &program, true, problem);

    memcpy(row->version, program.version, sizeof row->version);
    program_stop(&program);
    return done;
}

static void hide_progress(double done)
{
    (void)done;
}

bool study_products(void *into, const struct study *study, bool *agrees, struct problem *problem)
{
    struct product_study *result = into;
    struct study quietly = *study;
    const size_t count = LENGTH(result->rows);

    result->trials = study->trials;
    for (size_t i = 0; i < count; i++)
        result->rows[i].model = i == 0 ? &redis_model : &product_models[i - 1];
    quietly.progress = hide_progress;

    bool done = study_run_jobs(&quietly, count, measure_error, result->rows, problem);
    *agrees = true;
    /* One row at a time, because only one real program runs at a time. */
    for (size_t i = 0; i < count && done; i++) {
        struct product_row *row = &result->rows[i];

        done = run_row(row, study, problem);
        *agrees &= row->error_agrees && row->public_verdict == VERDICT_BROKEN &&
                   row->keyed_verdict == VERDICT_HOLDS;
        study->progress((double)(i + 1) / (double)count);
    }
    return done;
}
