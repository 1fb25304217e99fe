/*
 * The most identifiers for the least rise in the count.
 *
 * The outsider counts its candidates by register and rank. A step raises one register's ceiling: it
 * gains the candidates between the old ceiling and the new, and costs what that is expected to add
 * to the count. The steps are taken in order of gain over cost. On an empty sketch that means whole
 * registers, fullest first; on a full one, the lowest ranks first.
 */
#include "attack/strategies/search.h"

#include <math.h>

enum {
    RANKS = 32, /* higher ranks are counted with the highest of these */
    FIRST_POOL = 1 << 16,
    POOL_GROWTH = 4,
    FORECAST_SPACING = 512 /* steps between forecasts grow by one part in this many */
};

struct step {
    uint32_t index;
    uint8_t from, to; /* it takes the ranks above `from`, up to `to` */
    uint32_t gain;
    double worth;
};

struct hider {
    struct outsider *outsider;
    const struct plan *plan;
    bool dodging;  /* the aim is the most under the threshold, and not the lowest ratio */
    uint8_t *held; /* the target's registers, or NULL if they are unknown */
    uint8_t *levels;
    uint32_t (*cells)[RANKS]; /* candidates of each register and rank */
    ARRAY(struct step) steps;
    size_t taken;
    uint64_t gain;   /* of the steps that are taken */
    uint32_t *queue; /* their candidates, step by step */
    bool sending;
};

static uint32_t *cell_of(const struct hider *hider, uint64_t hash)
{
    const unsigned precision = hider->plan->model->precision;

    return &hider->cells[hlg_hash_index(hash, precision)]
                        [smaller(hlg_hash_rank(hash, precision), RANKS - 1)];
}

static void count_cells(void *hider, uint64_t first, const uint64_t *hashes, size_t count)
{
    (void)first;
    for (size_t i = 0; i < count; i++)
        ++*cell_of(hider, hashes[i]);
}

/* What raising a register from each rank to the next takes off the sum in Ertl's estimator. A rank
 * weighs 2^-rank. An empty register weighs the slope of his function sigma, at the share of them
 * that will be empty. If the registers are unknown, each cost is weighted by its chance. */
static void price_ranks(const struct hider *hider, double costs[RANKS])
{
    const struct plan *plan = hider->plan;
    const double m = (double)model_registers(plan->model);
    const double load = fmax((double)(hider->dodging ? plan->threshold : plan->honest), 1) / m;

    for (int rank = 0; rank < RANKS; rank++)
        costs[rank] = ldexp(1, -rank - 1);
    for (int k = 1; k < RANKS; k++)
        costs[0] += ldexp(exp(-load * (ldexp(1, k) - 1)), 2 * k - 1);
    for (int rank = 0; rank < RANKS && hider->held == NULL; rank++)
        costs[rank] *= exp(-ldexp((double)plan->honest / m, -rank));
}

/* The step from this ceiling that is worth most. Its gain is 0 if no candidate is left above. */
static struct step best_step(const struct hider *hider, const double costs[RANKS], uint32_t index,
                             uint8_t from)
{
    struct step best = {index, from};
    double cost = 1e-30; /* so that free steps rank by their gain */
    uint32_t gain = 0;

    for (unsigned to = from + 1U; to < RANKS; to++) {
        gain += hider->cells[index][to];
        cost += hider->held == NULL || to > hider->held[index] ? costs[to - 1] : 0;
        if (gain > best.worth * cost)
            best = (struct step){index, from, (uint8_t)to, gain, gain / cost * (1 + 1e-12)};
    }
    return best;
}

static int by_worth(const void *left, const void *right)
{
    const struct step *first = left, *second = right;

    if (first->worth != second->worth)
        return first->worth < second->worth ? 1 : -1;
    return first->index != second->index ? (first->index < second->index ? -1 : 1)
                                         : first->to - second->to;
}

static bool list_steps(struct hider *hider)
{
    double costs[RANKS];

    price_ranks(hider, costs);
    hider->steps.count = 0;
    for (uint32_t index = 0; index < model_registers(hider->plan->model); index++)
        for (struct step step = {0}; (step = best_step(hider, costs, index, step.to)).gain > 0;)
            if (!array_push(&hider->steps, step))
                return outsider_out_of_memory(hider->outsider);
    if (hider->steps.count > 0)
        qsort(hider->steps.items, hider->steps.count, sizeof(struct step), by_worth);
    return true;
}

static double expected_count(const struct hider *hider, const uint32_t histogram[HLG_RANKS],
                             struct forecast *forecast)
{
    const struct plan *plan = hider->plan;
    uint32_t through = 0;

    for (size_t rank = 0; rank < HLG_RANKS; rank++)
        forecast->at_most[rank] =
            (through += histogram[rank]) / (double)model_registers(plan->model);
    return forecast_count(forecast, plan->model, hider->held != NULL ? 0 : (double)plan->honest);
}

/* Decides how many of the steps to take. Returns false if the alarm rings without any. */
static bool choose_steps(struct hider *hider, struct forecast *forecast)
{
    const struct plan *plan = hider->plan;
    uint32_t histogram[HLG_RANKS] = {0};
    struct forecast trial = {.unknown = hider->held != NULL};
    double lowest_ratio = INFINITY;
    uint64_t gain = 0;

    for (size_t i = 0; i < model_registers(plan->model); i++)
        histogram[hider->levels[i] = hider->held != NULL ? hider->held[i] : 0]++;
    hider->taken = hider->gain = 0;
    if (hider->dodging && expected_count(hider, histogram, &trial) >= (double)plan->threshold)
        return false;
    for (size_t i = 0, due = 0; i < hider->steps.count && gain < plan->budgets.send; i++) {
        const struct step step = hider->steps.items[i];
        uint8_t *level = &hider->levels[step.index];

        histogram[*level]--;
        histogram[ *level = (uint8_t)larger(*level, step.to)]++;
        gain = smaller(gain + step.gain, plan->budgets.send);
        if (i < due && i + 1 < hider->steps.count && gain < plan->budgets.send)
            continue;
        due = i + 1 + i / FORECAST_SPACING;

        const double count = expected_count(hider, histogram, &trial);
        const double ratio = count / (double)(plan->honest + gain);

        if (hider->dodging && round(count) >= (double)plan->threshold)
            break;
        if (hider->dodging || ratio <= lowest_ratio) {
            lowest_ratio = ratio;
            hider->taken = i + 1;
            hider->gain = gain;
            *forecast = trial;
        }
    }
    return true;
}

/* Searches more and more candidates, until the steps fill the budget. Returns how many. */
static uint64_t search(struct hider *hider, struct forecast *forecast)
{
    const uint64_t send = hider->plan->budgets.send,
                   most = smaller(pool_size(hider->plan), UINT32_MAX - 1);
    uint64_t pool = 0;

    for (uint64_t wanted = 2 * smaller(send, most) + FIRST_POOL; pool < most && hider->gain < send;
         wanted *= POOL_GROWTH) {
        hash_candidates(hider->outsider, pool, smaller(wanted, most) - pool, count_cells, hider);
        pool = smaller(wanted, most);
        if (!list_steps(hider) || !choose_steps(hider, forecast))
            return 0;
    }
    return pool;
}

/* Turns each cell into its next place in the queue, counting from 1; or 0 if it is not taken.
 * Returns the queue's length. */
static uint32_t place_cells(struct hider *hider)
{
    uint32_t length = 0;

    for (size_t i = 0; i < hider->steps.count; i++) {
        const struct step step = hider->steps.items[i];

        for (size_t rank = step.to; rank > step.from; rank--) {
            uint32_t *cell = &hider->cells[step.index][rank];
            const uint32_t size = i < hider->taken ? *cell : 0;

            *cell = size > 0 ? length + 1 : 0;
            length += size;
        }
    }
    return length;
}

static void take_candidates(void *context, uint64_t first, const uint64_t *hashes, size_t count)
{
    struct hider *hider = context;

    for (size_t i = 0; i < count && hider->sending; i++) {
        uint32_t *place = cell_of(hider, hashes[i]);

        if (*place > 0 && hider->dodging)
            hider->queue[(*place)++ - 1] = (uint32_t)(first + i);
        else if (*place > 0)
            hider->sending = send_candidate(hider->outsider, first + i);
    }
}

/* A dodge sends the best steps first, so that it loses little if the alarm rings sooner than
 * expected. Otherwise the order does not matter. */
static void run(struct hider hider, struct forecast *forecast)
{
    const size_t m = model_registers(hider.plan->model);

    hider.levels = outsider_allocate(hider.outsider, m, 1);
    hider.cells = outsider_allocate(hider.outsider, m, sizeof *hider.cells);
    if (hider.levels == NULL || hider.cells == NULL)
        return;

    const uint64_t pool = search(&hider, forecast);
    const uint32_t length = place_cells(&hider);
    const uint32_t queued = hider.dodging && pool > 0 ? length : 0;

    hider.queue = outsider_allocate(hider.outsider, queued, sizeof *hider.queue);
    hider.sending = hider.queue != NULL;
    revisit_candidates(hider.outsider, 0, pool, take_candidates, &hider);
    for (uint32_t i = 0; i < queued && hider.sending; i++)
        hider.sending = send_candidate(hider.outsider, hider.queue[i]);
    array_free(&hider.steps);
}

static void hide(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    run((struct hider){outsider, plan}, forecast);
}

static void dodge(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    run((struct hider){outsider, plan, .dodging = true}, forecast);
}

static void state_dodge(struct outsider *outsider, const struct plan *plan,
                        struct forecast *forecast)
{
    const struct counter *target = target_value(outsider);
    uint8_t *held = outsider_allocate(outsider, model_registers(plan->model), 1);

    if (target == NULL || held == NULL)
        return;
    for (size_t i = 0; i < model_registers(plan->model); i++)
        held[i] = (uint8_t)counter_rank(target, i);
    forecast->unknown = true;
    run((struct hider){outsider, plan, .dodging = true, .held = held}, forecast);
}

static const char *state_obstacle(const struct plan *plan)
{
    return plan->model->counts_maxima
               ? NULL
               : "it reads each register's rank, and this sketch keeps more than that";
}

const struct attack hide_attack = {
    .name = "hide",
    .summary = "chooses registers and ranks to make the count lowest for the truth",
    .needs = CAN_CHOOSE,
    .exploits = WEAK_KNOWN_HASH,
    .offline = true,
    .run = hide,
};

const struct attack dodge_attack = {
    .name = "dodge",
    .summary = "sends the most elements that keep the count under an alarm",
    .needs = CAN_CHOOSE,
    .exploits = WEAK_KNOWN_HASH,
    .settings = SETTING_THRESHOLD,
    .offline = true,
    .run = dodge,
};

const struct attack state_dodge_attack = {
    .name = "state-dodge",
    .summary = "reads the stored value, and then dodges an alarm",
    .needs = CAN_CHOOSE | CAN_REGISTERS,
    .exploits = WEAK_KNOWN_HASH,
    .settings = SETTING_THRESHOLD,
    .run = state_dodge,
    .obstacle = state_obstacle,
};
