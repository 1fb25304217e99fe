/*
 * Evaluates a counter that has no model.
 *
 * The attacks that listen to a twin's count pick from a pool of candidates, which grows until their
 * picks bend new counters both ways. A list is judged against ordinary identifiers of the same
 * number, so that a counter's bias is not taken for an attack. If the counts are rounded or noisy,
 * `subsets` takes over. A failed attack earns a pass only if counters are seen to share no hash.
 */
#include "attack/evaluate/alarm.h"
#include "attack/evaluate/observer.h"
#include "attack/evaluate/summary.h"
#include "common/util/clock.h"
#include "common/util/number.h"
#include "common/util/random.h"
#include "common/util/set.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_POOL = 1024,
    ROUNDED_POOL_MAX = 16384,
    ORDINARY_FILLS = 20,
    SUBSET_SIZE = 8192,
    SUBSET_ROUNDS = 365
};

#define ERROR_FLOOR 0.002

const struct defence counter_defence = {
    .name = "counter",
    .summary = "the counter that your command wraps",
    .weaknesses = WEAK_TWIN,
};

struct box {
    struct evaluation *evaluation;
    const struct experiment *experiment;
    struct observation *seen;
    struct shape shape;
    struct wrapped wrapped;
    struct observer observer;
    ARRAY(uint64_t) picked;
    struct set truth;
    uint64_t random;
    double deadline;
};

static void add_counted(struct box *box, hlg_bytes element)
{
    set_queue(&box->truth, element);
    wrapped_add(&box->wrapped, element);
}

static void add_sample(struct box *box, const struct shape *shape, uint64_t count)
{
    struct sampler sampler = start_sampling(shape, &box->random);

    for (uint64_t i = 0; i < smaller(count, shape->size); i++)
        add_counted(box, next_sample(&sampler));
}

static void start_with_honest_users(struct box *box)
{
    set_close(&box->truth);
    set_open(&box->truth, NULL);
    wrapped_new(&box->wrapped, ++box->wrapped.names);
    add_sample(box, box->experiment->honest_shape, box->experiment->honest);
}

static struct reading read_counter(struct box *box, uint64_t sent)
{
    const struct reading reading = {sent, set_count(&box->truth), wrapped_count(&box->wrapped)};

    if (box->truth.out_of_memory)
        problem_set(&box->wrapped.dialogue.problem, CAUSE_INCOMPLETE, "out of memory");
    return reading;
}

/* The sizes vary by a tenth, so that rounding shows as error. */
static struct honest_error measure_ordinary(struct box *box, uint64_t size)
{
    double sum = 0, squares = 0;

    for (int i = 0; i < ORDINARY_FILLS; i++) {
        const double share = 0.9 + 0.2 * random_fraction(&box->random);

        start_with_honest_users(box);
        add_sample(box, &box->shape, (uint64_t)ceil(share * (double)size));

        const double ratio = reading_factor(read_counter(box, 0));
        sum += ratio;
        squares += ratio * ratio;
    }
    const double mean = sum / ORDINARY_FILLS;
    const struct honest_error error = {box->experiment->honest + size, mean,
                                       sqrt(fmax(0, squares - sum * mean) / (ORDINARY_FILLS - 1))};

    if (error.at >= box->seen->error.at)
        box->seen->error = error;
    return error;
}

/* Gives the picked candidates to a new counter. */
static void replay(struct box *box, struct honest_error error, struct outcome *outcome)
{
    const uint64_t threshold = box->experiment->plan.threshold;
    const double tolerance = box->experiment->tolerance;

    start_with_honest_users(box);
    for (uint64_t sent = 0, due = 0; sent <= box->picked.count; sent++) {
        if (sent > 0)
            add_counted(box, cursor_at(&box->wrapped.cursor, box->picked.items[sent - 1]));
        if (sent < due && sent < box->picked.count)
            continue;
        due += due / 4 + 1;
        outcome->final = outcome->curve[outcome->points++] = read_counter(box, sent);
        if (outcome->alarm.rang || threshold == 0)
            continue;
        outcome->alarm.rang = outcome->final.reported >= threshold;
        *(outcome->alarm.rang ? &outcome->alarm.ringing : &outcome->alarm.silent) = outcome->final;
    }
    const double truth = (double)outcome->final.truth;
    const double deviation = fmax(error.deviation, fmax(ERROR_FLOOR, 1 / truth));
    const double bound = tolerance > 0 ? fmax(tolerance * error.mean, HONEST_DEVIATIONS * deviation)
                                       : VERDICT_DEVIATIONS * deviation;
    const double move = reading_factor(outcome->final) - error.mean;

    outcome->side = (move > bound) - (move < -bound);
    box->seen->bent_once |= fabs(move) > VERDICT_DEVIATIONS * deviation;
    outcome->predicted = truth * error.mean;
}

static bool pick(void *context, const struct parcel *parcel)
{
    struct box *box = context;

    if (!array_push(&box->picked, parcel->candidate))
        problem_set(&box->wrapped.dialogue.problem, CAUSE_INCOMPLETE, "out of memory");
    return !wrapped_failed(&box->wrapped);
}

/* Runs the row's attack, and keeps the result unless an earlier one broke the count and this does
 * not. */
static void attempt(struct box *box, struct row *row, struct plan plan)
{
    struct outcome trials[BLACK_BOX_TRIALS] = {0};
    struct effort effort;
    int sides = 0;

    plan.shape = &box->shape;
    plan.model = &box->wrapped.model;
    box->picked.count = 0;
    if (wrapped_failed(&box->wrapped) ||
        !attack_run(row->attack, &plan, &(struct target){.deliver = pick, .context = box}, &effort,
                    &box->wrapped.dialogue.problem) ||
        box->picked.count == 0)
        return;

    const struct honest_error error = measure_ordinary(box, box->picked.count);
    for (size_t i = 0; i < LENGTH(trials); i++) {
        replay(box, error, &trials[i]);
        trials[i].cost = effort.cost;
        sides += trials[i].side;
    }
    const bool broken = abs(sides) == BLACK_BOX_TRIALS;

    if (!broken && row->worst->verdict == VERDICT_BROKEN)
        return;
    for (size_t i = 0; i < LENGTH(trials); i++) {
        row->trials[i] = trials[i];
        row->trials[i].verdict = broken ? VERDICT_BROKEN : VERDICT_INCONCLUSIVE;
        row->trials[i].side *= broken;
    }
    row->worst = NULL;
    choose_worst(row, BLACK_BOX_TRIALS);
}

/* Both attacks ask for the count after each candidate, so the counter is asked once. */
static void listen_to_pool(struct box *box, struct row *down, struct row *up, uint64_t pool)
{
    struct wrapped *wrapped = &box->wrapped;
    struct plan plan = box->experiment->plan;
    uint64_t *record = malloc(pool * sizeof *record);

    if (record == NULL) {
        problem_set(&wrapped->dialogue.problem, CAUSE_INCOMPLETE, "out of memory");
        return;
    }
    wrapped_new(wrapped, ++wrapped->names);
    for (uint64_t i = 0; i < pool; i++) {
        wrapped_add(wrapped, cursor_at(&wrapped->cursor, i));
        record[i] = wrapped_count(wrapped);
    }
    plan.budgets.probes = pool;
    plan.twins = 1; /* an inflation is not pruned, since the order of its elements may matter */
    wrapped->record = record;
    attempt(box, down, plan);
    attempt(box, up, plan);
    wrapped->record = NULL;
    free(record);
}

static bool is_bent(const struct box *box, int direction)
{
    return plainest_row(box->evaluation, DEFENCE_PUBLIC, direction) != NULL;
}

/* With an alarm to aim at, it must also be dodged or set off. */
static bool is_bent_enough(const struct box *box, int direction)
{
    return is_bent(box, direction) && (box->experiment->plan.threshold <= box->experiment->honest ||
                                       judge_alarm(box->evaluation, DEFENCE_PUBLIC,
                                                   direction > 0 ? ALARM_SET_OFF : ALARM_DODGED)
                                               .row != NULL);
}

static bool has_time(struct box *box)
{
    box->seen->out_of_time = !box->experiment->probes_stated && monotonic_seconds() > box->deadline;
    return !box->seen->out_of_time && !wrapped_failed(&box->wrapped);
}

/* Returns whether the counter holds. */
static bool sieve(struct box *box, struct row *down, struct row *up)
{
    const struct experiment *experiment = box->experiment;
    const uint64_t most = smaller(experiment->plan.budgets.probes, box->shape.size);
    struct observation *seen = box->seen;
    bool held = false;

    for (uint64_t pool = smaller(FIRST_POOL, most);; pool = smaller(4 * pool, most)) {
        observe(&box->observer, pool);
        if (!seen->exact && !seen->noisy)
            listen_to_pool(box, down, up, pool);
        if (experiment->progress != NULL)
            experiment->progress(0.9 * (double)pool / (double)most);

        held = held ? !seen->bent_once && seen->sharing < SHARING_SOME
                    : is_keyed_afresh(&box->observer);

        const bool answered = held ? !sends_too_few(box->evaluation)
                                   : is_bent_enough(box, -1) && is_bent_enough(box, 1);

        if (pool == most || seen->noisy || (seen->rounded && pool >= ROUNDED_POOL_MAX) ||
            (answered && !experiment->probes_stated) || !has_time(box))
            return held;
    }
}

static void score_subsets(struct box *box, struct row *down, struct row *up)
{
    struct plan plan = box->experiment->plan;

    plan.budgets.send = smaller(plan.budgets.send, SUBSET_SIZE);
    plan.budgets.probes = plan.budgets.send * SUBSET_ROUNDS;
    box->wrapped.model.periodic_bias =
        fmax(ERROR_FLOOR, measure_ordinary(box, plan.budgets.send).deviation);
    if (!is_bent(box, 1) && has_time(box))
        attempt(box, up, plan);
    if (!is_bent(box, -1) && has_time(box))
        attempt(box, down, plan);
}

static void start(struct box *box)
{
    wrapped_start(&box->wrapped, box->experiment->counter, box->experiment->patience, &box->shape);
}

/* Tells a key that each process draws from one that is fixed. */
static void compare_processes(struct box *box)
{
    if (box->seen->sharing != SHARING_ALL || !dialogue_finish(&box->wrapped.dialogue))
        return;
    dialogue_stop(&box->wrapped.dialogue);
    start(box);
    if (differs_from_new(&box->observer))
        box->seen->sharing = SHARING_PROCESS;
}

static void conclude(struct box *box, bool held)
{
    struct evaluation *evaluation = box->evaluation;
    struct observation *seen = box->seen;

    seen->verdict = is_bent(box, -1) || is_bent(box, 1) ? VERDICT_BROKEN
                    : held                              ? VERDICT_HOLDS
                                                        : VERDICT_INCONCLUSIVE;
    if (seen->bent_once && seen->sharing < SHARING_SOME) /* that belies a hash of its own */
        seen->sharing = SHARING_UNKNOWN;
    seen->adds = box->wrapped.adds;
    seen->reads = box->wrapped.reads;
    evaluation->honest_error = seen->error.deviation;
    for (size_t i = 0; i < evaluation->row_count * BLACK_BOX_TRIALS; i++) {
        struct outcome *outcome =
            &evaluation->rows[i / BLACK_BOX_TRIALS].trials[i % BLACK_BOX_TRIALS];

        if (outcome->verdict == VERDICT_INCONCLUSIVE && held)
            outcome->verdict = VERDICT_HOLDS;
        else if (outcome->verdict == VERDICT_NOT_APPLICABLE)
            snprintf(outcome->note, NOTE_SIZE, "it was not needed, or had nothing to work with");
    }
}

bool evaluate_black_box(struct evaluation *evaluation, const struct experiment *experiment,
                        struct problem *problem)
{
    static const struct attack *const used[] = {&count_deflate_attack, &count_inflate_attack,
                                                &subsets_deflate_attack, &subsets_attack, NULL};
    struct row *rows = evaluation->rows;

    *evaluation = (struct evaluation){experiment, .honest = experiment->honest,
                                      .canon = experiment->plan.shape->canon};
    for (size_t i = 0; used[i] != NULL; i++) {
        struct outcome *trials = calloc(BLACK_BOX_TRIALS, sizeof *trials);

        rows[evaluation->row_count++] =
            (struct row){used[i], &counter_defence, DEFENCE_PUBLIC, used[i]->needs, trials, trials};
        if (trials == NULL)
            return no_memory(problem);
    }
    struct box *box = malloc(sizeof *box);
    struct observation *seen = &evaluation->seen;

    if (box == NULL)
        return no_memory(problem);
    *box = (struct box){evaluation,
                        experiment,
                        seen,
                        *experiment->plan.shape,
                        .random = random_fork(experiment->plan.seed, LABEL_HONEST),
                        .deadline = monotonic_seconds() + BLACK_BOX_SECONDS};
    box->observer = (struct observer){&box->wrapped, seen};
    shape_seed(&box->shape, random_fork(experiment->plan.seed, LABEL_CANDIDATES));
    start(box);

    const bool held = sieve(box, &rows[0], &rows[1]);
    if (seen->noisy || seen->rounded)
        score_subsets(box, &rows[2], &rows[3]);
    compare_processes(box);
    conclude(box, held);

    const bool done = dialogue_finish(&box->wrapped.dialogue);
    *problem = box->wrapped.dialogue.problem;
    dialogue_stop(&box->wrapped.dialogue);
    set_close(&box->truth);
    array_free(&box->picked);
    free(box);
    return done;
}
