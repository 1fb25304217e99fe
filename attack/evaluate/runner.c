/*
 * The runner. Each trial draws its own secrets, honest users and candidates from the seed, and
 * runs every cell in this process. With a server, each row's worst trial is then run again, with
 * every element sent to the server as well.
 */
#include "attack/evaluate/budgets.h"
#include "attack/evaluate/delivery.h"
#include "attack/evaluate/verdict.h"
#include "common/util/parallel.h"
#include "common/util/random.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ORIGINS = 64,
    ORIGIN_SAMPLE = 256
};

/* One run of a strategy, which serves every defence that looks the same to it. */
struct job {
    const struct attack *attack;
    struct row *rows[DEFENCES];
    int row_count;
    uint64_t send; /* fewer than the budget allows, or 0 */
};

struct matrix_trial {
    struct evaluation *evaluation;
    unsigned number;
    bool confirming;
    struct plan plan;
    struct shape shape;
    struct deployment deployments[DEFENCES];
    struct delivery honest;               /* on top of which each attack is delivered */
    struct row *cells[ATTACKS][DEFENCES]; /* NULL where there is no row */
    struct job jobs[ATTACKS * DEFENCES];
    size_t job_count;
    atomic_size_t cells_done;
    size_t cell_count;
    atomic_bool failed;
    struct problem *problem; /* the first failure on any thread */
};

static void fail(struct matrix_trial *trial, const char *cause)
{
    const char *opening = trial->plan.model->traits != NULL ? "not confirmed on the real program: "
                                                            : "not confirmed on the server: ";

    if (!atomic_exchange(&trial->failed, true))
        problem_set(trial->problem, CAUSE_INCOMPLETE, "%s%s", trial->confirming ? opening : "",
                    cause);
}

static bool open_delivery(struct matrix_trial *trial, const struct job *job,
                          struct delivery *delivery)
{
    const struct experiment *experiment = trial->evaluation->experiment;
    const struct deployment *deployments[DEFENCES];

    for (size_t i = 0; i < DEFENCES; i++)
        deployments[i] = job->rows[i] != NULL ? &trial->deployments[i] : NULL;
    return delivery_open(delivery, experiment, deployments,
                         job->attack != NULL ? &trial->honest : NULL,
                         trial->confirming ? experiment->program : NULL, job->attack);
}

static bool send_honest(struct matrix_trial *trial)
{
    const struct experiment *experiment = trial->evaluation->experiment;
    uint64_t random = random_fork(trial->plan.seed, LABEL_HONEST);
    struct sampler sampler = {
        {.shape = experiment->honest_shape}, 0, 1}; /* a file keeps its order */

    if (experiment->honest_shape->list == NULL)
        sampler = start_sampling(experiment->honest_shape, &random);
    for (uint64_t i = 0; i < experiment->honest; i++) {
        const hlg_bytes element = next_sample(&sampler);

        if (!delivery_send(&trial->honest, &(struct parcel){element, element, NO_CANDIDATE}))
            return false;
    }
    return delivery_finish(&trial->honest);
}

/*
 * Real users often hold the lowest numbers, and sending those again would test nothing. So the
 * outsider starts where a sample of its first candidates has the fewest of them.
 */
static void avoid_honest(struct matrix_trial *trial)
{
    struct shape *shape = &trial->shape;
    const uint64_t reach =
        trial->plan.budgets.send < shape->size ? trial->plan.budgets.send : shape->size;
    uint64_t fewest = UINT64_MAX, best = 0;

    for (uint64_t part = 0; part < ORIGINS && fewest > 0; part++) {
        struct cursor cursor = {.shape = shape};
        uint64_t taken = 0;

        shape->origin = shape->size / ORIGINS * part;
        for (uint64_t i = 0; i < ORIGIN_SAMPLE; i++)
            taken +=
                set_has(&trial->honest.truth.set, cursor_at(&cursor, reach * i / ORIGIN_SAMPLE));
        if (taken < fewest) {
            fewest = taken;
            best = shape->origin;
        }
    }
    shape->origin = best;
}

static void record(struct matrix_trial *trial, struct row *row, const struct receiver *receiver,
                   const struct effort *effort)
{
    struct outcome *outcome = &row->trials[trial->number];
    const struct model *model = trial->plan.model;

    *outcome = receiver->outcome;
    outcome->cost = effort->cost;
    outcome->stops = effort->stops;
    memcpy(outcome->note, effort->note, NOTE_SIZE);
    judge_outcome(trial->evaluation, row, outcome);
    if ((row->attack->exploits & row->defence->weaknesses) == 0)
        outcome->predicted = (double)outcome->final.truth;
    else if (model->has_registers && !effort->forecast.unknown)
        outcome->predicted =
            forecast_count(&effort->forecast, model, (double)trial->evaluation->honest);
    else
        outcome->predicted = NAN;
    row->confirmed = trial->confirming;
}

static bool run_attack(struct matrix_trial *trial, const struct job *job, struct delivery *delivery)
{
    const struct experiment *experiment = trial->evaluation->experiment;
    struct receiver *first = delivery->open[0];
    struct checked_counter *heard =
        first->deployment->defence->archive ? &first->companion : &first->main;
    const struct target target = {
        &first->deployment->exposure,
        &heard->counter,
        delivery_send,
        delivery_next_day,
        delivery,
        trial->confirming || experiment->plan.threshold > 0 ? NULL : delivery_send_bundle};
    struct plan plan = trial->plan;
    struct effort effort;

    plan.budgets = given_budgets(trial->evaluation, job->attack, target.exposure->hash_cost);
    if (job->send > 0)
        plan.budgets.send = job->send;
    if (!job->attack->offline) /* it reads a counter of tokens, which are text */
        plan.model = first->deployment->target.model;

    if (!attack_run(job->attack, &plan, &target, &effort, &delivery->problem) ||
        !delivery_finish(delivery))
        return false;
    for (size_t i = 0; i < DEFENCES; i++)
        if (job->rows[i] != NULL)
            record(trial, job->rows[i], &delivery->receivers[i], &effort);
    return true;
}

static void deliver_job(struct matrix_trial *trial, const struct job *job)
{
    struct delivery *delivery = trial->failed ? NULL : malloc(sizeof *delivery);

    if (delivery == NULL) {
        fail(trial, "out of memory");
        return;
    }
    if (!open_delivery(trial, job, delivery) || !run_attack(trial, job, delivery))
        fail(trial, delivery->problem.text);
    delivery_close(delivery);
    free(delivery);
}

/* An attack's weakest elements can add more to the truth than to the count. If they did, it runs
 * again without them. What the longer run showed about the alarm and the budgets still stands. */
static void stop_at_peak(struct matrix_trial *trial, struct row *row)
{
    struct outcome *outcome = &row->trials[trial->number];
    const struct outcome whole = *outcome;
    struct job shorter = {row->attack, .send = peak_of(trial->evaluation, row, outcome)};

    if (shorter.send == 0)
        return;
    shorter.rows[row->defence_id] = row;
    deliver_job(trial, &shorter);
    outcome->alarm = whole.alarm;
    outcome->stops = whole.stops;
    if (reading_factor(outcome->final) < reading_factor(whole.final))
        *outcome = whole;
}

static void run_job(void *context, size_t number, unsigned worker)
{
    struct matrix_trial *trial = context;
    const struct job *job = &trial->jobs[number];
    void (*progress)(double done) = trial->evaluation->experiment->progress;

    (void)worker;
    deliver_job(trial, job);
    for (size_t i = 0; i < DEFENCES && !trial->failed; i++) {
        if (job->rows[i] == NULL)
            continue;
        stop_at_peak(trial, job->rows[i]);
        if (progress != NULL)
            progress((double)++trial->cells_done / (double)trial->cell_count);
    }
}

static bool can_confirm(const struct experiment *experiment, const struct row *row)
{
    return experiment->defences[row->defence_id] && !row->defence->secret_seed &&
           (row->worst == NULL || row->worst->verdict != VERDICT_NOT_APPLICABLE);
}

static bool is_due(const struct matrix_trial *trial, const struct row *row)
{
    if (trial->confirming)
        return row->worst == &row->trials[trial->number] &&
               can_confirm(trial->evaluation->experiment, row);
    return row->worst == NULL;
}

/* Long jobs start first, so that the threads finish together. */
static int longest_first(const void *left, const void *right)
{
    return ((const struct job *)right)->row_count - ((const struct job *)left)->row_count;
}

/* Lists the jobs, and in `all` a row of each defence that they involve. */
static void plan_jobs(struct matrix_trial *trial, struct job *all)
{
    struct job *shared = NULL; /* the current attack's job for defences that it cannot tell apart */

    trial->job_count = 0;
    for (size_t i = 0; i < (size_t)ATTACKS * DEFENCES; i++) {
        struct row *row = trial->cells[i / DEFENCES][i % DEFENCES];

        if (row == NULL || !is_due(trial, row))
            continue;

        const bool shares = row->attack->offline && ((row->attack->needs & CAN_CHOOSE) == 0 ||
                                                     row->defence->hash_cost == 0);
        struct job *job = shared;

        if (!shares || shared == NULL || shared->attack != row->attack) {
            job = &trial->jobs[trial->job_count++];
            *job = (struct job){.attack = row->attack};
        }
        shared = shares ? job : shared;
        job->rows[row->defence_id] = all->rows[row->defence_id] = row;
        job->row_count++;
    }
    qsort(trial->jobs, trial->job_count, sizeof *trial->jobs, longest_first);
}

static void run_trial(struct matrix_trial *trial)
{
    struct evaluation *evaluation = trial->evaluation;
    const struct experiment *experiment = evaluation->experiment;
    struct job all = {0};

    plan_jobs(trial, &all);
    trial->plan.seed = random_fork(experiment->plan.seed, trial->number);
    shape_seed(&trial->shape, random_fork(trial->plan.seed, LABEL_CANDIDATES));
    for (size_t i = 0; i < DEFENCES; i++)
        if (!deployment_open(&trial->deployments[i], defences[i], trial->plan.model,
                             evaluation->canon, trial->plan.seed))
            fail(trial, "out of memory");

    if (!trial->failed && (!open_delivery(trial, &all, &trial->honest) || !send_honest(trial)))
        fail(trial, trial->honest.problem.text);
    if (!trial->failed) {
        trial->plan.honest = evaluation->honest = truth_count(&trial->honest.truth);
        if (experiment->honest_shape->list != NULL && trial->shape.list == NULL)
            avoid_honest(trial);
        parallel_for(experiment->plan.threads, trial->job_count, run_job, trial);
    }
    delivery_close(&trial->honest);
    trial->honest = (struct delivery){0};
    for (size_t i = 0; i < DEFENCES; i++)
        deployment_close(&trial->deployments[i]);
}

static void add_row(struct matrix_trial *trial, size_t attack, enum defence_id defence,
                    struct row *row)
{
    const struct experiment *experiment = trial->evaluation->experiment;

    trial->cells[attack][defence] = row;
    *row = (struct row){attacks[attack],
                        defences[defence],
                        defence,
                        attack_needs(experiment, attacks[attack]),
                        calloc(experiment->trials, sizeof *row->trials),
                        .undefended = trial->cells[attack][DEFENCE_PUBLIC]};
    if (row->trials == NULL)
        fail(trial, "out of memory");
    else
        judge_reach(trial->evaluation, row);
    if (row->worst == NULL)
        trial->cell_count +=
            experiment->trials + (experiment->program != NULL && can_confirm(experiment, row));
}

static void add_rows(struct matrix_trial *trial, size_t attack)
{
    struct evaluation *evaluation = trial->evaluation;

    _Static_assert(DEFENCE_PUBLIC == 0, "the other rows refer to the public one");
    for (enum defence_id defence = 0; defence < DEFENCES; defence++)
        if (evaluation->experiment->defences[defence])
            add_row(trial, attack, defence, &evaluation->rows[evaluation->row_count++]);
        else if (defence == DEFENCE_PUBLIC)
            add_row(trial, attack, defence, &evaluation->unreported[attack]);
}

static void run_trials(struct matrix_trial *trial)
{
    for (trial->number = 0; trial->number < trial->evaluation->experiment->trials && !trial->failed;
         trial->number++)
        run_trial(trial);
}

bool evaluate(struct evaluation *evaluation, const struct experiment *experiment,
              struct problem *problem)
{
    struct matrix_trial trial = {.evaluation = evaluation,
                                 .problem = problem,
                                 .plan = experiment->plan,
                                 .shape = *experiment->plan.shape};

    *evaluation = (struct evaluation){.experiment = experiment,
                                      .honest_error = model_standard_error(experiment->plan.model),
                                      .canon = experiment->plan.shape->canon};
    trial.plan.shape = &trial.shape;
    trial.plan.threads = 1; /* the cells run side by side instead */
    trial.plan.prefix_length = SALT_SIZE;
    for (size_t attack = 0; attack < ATTACKS; attack++)
        if (experiment->attacks[attack])
            add_rows(&trial, attack);

    run_trials(&trial);
    for (size_t i = 0; i < (size_t)ATTACKS * DEFENCES && !trial.failed; i++)
        if (trial.cells[i / DEFENCES][i % DEFENCES] != NULL)
            choose_worst(trial.cells[i / DEFENCES][i % DEFENCES], experiment->trials);
    trial.confirming = experiment->program != NULL;
    if (trial.confirming)
        run_trials(&trial);
    for (size_t i = 0; i < evaluation->row_count && !trial.failed; i++)
        judge_row(evaluation, &evaluation->rows[i]);
    return !trial.failed;
}

void evaluation_free(struct evaluation *evaluation)
{
    for (size_t i = 0; i < evaluation->row_count; i++)
        free(evaluation->rows[i].trials);
    for (size_t i = 0; i < ATTACKS; i++)
        free(evaluation->unreported[i].trials);
    *evaluation = (struct evaluation){0};
}
