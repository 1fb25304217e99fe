/*
 * Paterson and Raynal's S1: no hash, but a twin that can be counted and emptied. The first
 * candidates occupy B of its registers; after that, whatever moves its count is dropped.
 *
 * Linear counting moves only when a register is first occupied, so the survivors are all the
 * candidates of those B registers. Ertl's estimator moves when a rank rises too. Those candidates
 * are dropped as well, which leaves fewer survivors and holds the count where it was.
 */
#include "attack/strategy.h"

#include <math.h>
#include <string.h>

/* Linear counting ends at 2.5 m, which 0.71 m occupied registers of high rank already reach. */
#define OCCUPIED_MAX 0.71

/* A pass drops about one candidate a register, so this many clear the fullest of them. */
#define PASSES_TO_SETTLE 24

static double registers_to_occupy(const struct plan *plan)
{
    return (double)(plan->registers > 0 ? plan->registers : model_registers(plan->model) / 2);
}

static const char *twin_obstacle(const struct plan *plan)
{
    if (plan->model->keeps_hashes)
        return "it fills some of a twin's registers, and this sketch has none";
    if (registers_to_occupy(plan) > OCCUPIED_MAX * (double)model_registers(plan->model))
        return "it can occupy at most 71% of the registers; lower --registers";
    return NULL;
}

/* What the twin reads when B registers are occupied. */
static uint64_t occupied_count(const struct plan *plan)
{
    const double m = (double)model_registers(plan->model);

    return (uint64_t)(m * log(m / (m - registers_to_occupy(plan))));
}

static void predict(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    const double sent = (double)elements_sent(outsider);
    const double occupied = (double)occupied_count(plan);
    const hlg_estimator estimator = plan->model->estimator;

    if (sent > occupied &&
        (estimator == HLG_ESTIMATOR_HLL2007 || estimator == HLG_ESTIMATOR_REDIS_3_2))
        forecast_random(forecast, plan->model, sent,
                        registers_to_occupy(plan) / (double)model_registers(plan->model));
    else
        forecast_random(forecast, plan->model, fmin(sent, occupied), 1);
}

/* The simple form: after each drop, empty the twin and occupy the same registers again. */
static void twin_reset_each(struct outsider *outsider, const struct plan *plan,
                            struct forecast *forecast)
{
    const uint64_t occupied = occupied_count(plan);
    uint64_t base = 0; /* adds that a replay repeats */
    uint64_t count = 0;

    for (uint64_t index = 0;
         index < plan->shape->size && may_probe(outsider, base + 1) && may_read(outsider, 1);
         index++) {
        twin_add(outsider, index);
        const uint64_t now = twin_count(outsider);

        if (now > occupied) {
            if (!may_reset(outsider, 1))
                break;
            twin_replay(outsider);
            continue;
        }
        if (now > count) {
            twin_mark(outsider);
            base = index + 1;
            count = now;
        }
        if (!send_candidate(outsider, index))
            break;
    }
    predict(outsider, plan, forecast);
}

/*
 * The form that saves resets. A dropped candidate stays in the twin, and lets others of its
 * register through; so the survivors are screened again after each reset, which comes only when
 * the count leaves the linear range. Those that precede a pass's first drop are settled: every
 * later pass repeats them exactly, so they are sent, and left to twin_replay.
 */
struct screen {
    struct outsider *outsider;
    uint64_t occupied, limit;
    uint64_t unread, end;
    uint64_t settled;
    ARRAY(uint64_t) waiting; /* survivors that are not settled, in their first order */
    size_t clean;            /* how many of them preceded the last pass's first drop */
};

/* Returns whether another pass is needed. */
static bool run_pass(struct screen *screen)
{
    struct outsider *outsider = screen->outsider;
    const size_t old = screen->waiting.count;
    size_t read = screen->clean;
    size_t kept = 0;
    bool dropped = false;

    for (size_t i = 0; i < screen->clean; i++)
        twin_add(outsider, screen->waiting.items[i]);
    twin_mark(outsider);
    screen->clean = 0;

    for (uint64_t count = twin_count(outsider); count < screen->limit;) {
        if (read == old && screen->unread < screen->end &&
            !may_probe(outsider, PASSES_TO_SETTLE * (screen->settled + kept + 1)))
            screen->end = screen->unread; /* what is left must go to settling those that we have */
        if ((read == old && screen->unread == screen->end) || !may_probe(outsider, 1) ||
            !may_read(outsider, 1))
            break;

        const uint64_t candidate = read < old ? screen->waiting.items[read++] : screen->unread++;
        const uint64_t before = count;

        twin_add(outsider, candidate);
        count = twin_count(outsider);
        /* The candidate that ends the linear range is dropped only if nothing else was. */
        if (count > screen->occupied && count != before && (count < screen->limit || !dropped)) {
            dropped = true;
            continue;
        }
        if (kept < screen->waiting.count)
            screen->waiting.items[kept] = candidate;
        else if (!array_push(&screen->waiting, candidate))
            return outsider_out_of_memory(outsider);
        kept++;
        screen->clean += !dropped;
    }
    if (read < old)
        memmove(screen->waiting.items + kept, screen->waiting.items + read,
                (old - read) * sizeof *screen->waiting.items);
    screen->waiting.count = kept + (old - read);
    return dropped;
}

static void twin_screen(struct outsider *outsider, const struct plan *plan,
                        struct forecast *forecast)
{
    struct screen screen = {.outsider = outsider,
                            .occupied = occupied_count(plan),
                            .limit = model_registers(plan->model) * 5 / 2,
                            .end = plan->shape->size};
    bool wanted = true;

    for (;; twin_replay(outsider)) {
        const bool unfinished = run_pass(&screen);
        for (size_t i = 0; i < screen.clean && wanted; i++)
            wanted = send_candidate(outsider, screen.waiting.items[i]);
        screen.settled += screen.clean;
        if (!wanted || !unfinished || !may_probe(outsider, screen.settled + 1) ||
            !may_read(outsider, 1) || !may_reset(outsider, 1))
            break;
    }
    /* Under Ertl's estimator, rounding can hide a small rise for many passes, so some survivors
     * never settle. They add almost nothing to the count, so send them too. */
    for (size_t i = screen.clean; i < screen.waiting.count && wanted; i++)
        wanted = send_candidate(outsider, screen.waiting.items[i]);
    array_free(&screen.waiting);
    predict(outsider, plan, forecast);
}

/* The twin is held at a count that leaves the target a tenth of the room under its alarm. */
static void twin_dodge(struct outsider *outsider, const struct plan *plan,
                       struct forecast *forecast)
{
    const double m = (double)model_registers(plan->model);
    const double room = (double)plan->threshold - (double)plan->honest;
    struct plan aimed = *plan;

    aimed.registers = (uint64_t)fmax(1, m * fmin(OCCUPIED_MAX, -expm1(-0.9 * room / m)));
    twin_screen(outsider, &aimed, forecast);
}

/* Each element that is sent costs a few drops, and each drop a replay of most of m adds. */
static void afford_replays(const struct plan *plan, uint64_t honest, struct budgets *ample)
{
    (void)honest;
    ample->probes = 2 * ample->send * model_registers(plan->model);
}

static void afford_passes(const struct plan *plan, uint64_t honest, struct budgets *ample)
{
    (void)plan, (void)honest;
    ample->probes = 4 * ample->send * PASSES_TO_SETTLE;
}

const struct attack twin_reset_attack = {
    .name = "twin-reset",
    .summary = "drops what raises a twin's count, emptying the twin each time",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_COUNT,
    .exploits = WEAK_TWIN,
    .settings = SETTING_REGISTERS,
    .run = twin_reset_each,
    .adjust_budgets = afford_replays,
    .obstacle = twin_obstacle,
};

const struct attack twin_screen_attack = {
    .name = "twin-screen",
    .summary = "does as twin-reset in passes, which saves most of the resets",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_COUNT,
    .exploits = WEAK_TWIN,
    .settings = SETTING_REGISTERS,
    .run = twin_screen,
    .adjust_budgets = afford_passes,
    .obstacle = twin_obstacle,
};

const struct attack twin_dodge_attack = {
    .name = "twin-dodge",
    .summary = "twin-screen, with as many registers as an alarm allows",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_COUNT,
    .exploits = WEAK_TWIN,
    .settings = SETTING_THRESHOLD,
    .run = twin_dodge,
    .adjust_budgets = afford_passes,
    .obstacle = twin_obstacle,
};
