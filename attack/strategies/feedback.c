/*
 * Attacks that know no hash, and listen to a twin: to PFADD's reply, or to the count. After
 * Reviriego and Ting (arXiv 2002.06463) and Reviriego, Adell and Ting (arXiv 2011.10355).
 */
#include "attack/strategies/search.h"

#include <math.h>

enum {
    DAYS = 30
};

/* A count misses a rise that rounding hides; a reply misses none. */
struct listener {
    struct outsider *outsider;
    enum capability by; /* CAN_REPLY or CAN_COUNT */
};

static bool may_listen(const struct listener *listener, uint64_t adds)
{
    return (listener->by != CAN_COUNT || may_read(listener->outsider, adds)) &&
           may_probe(listener->outsider, adds);
}

/*
 * What is left is at most rank k in a register exactly when its higher candidates all came in
 * rising order. With a Poisson number u of those on average, that has the chance e^-u times the sum
 * over n >= 0 of the product over i = 1..n of u / (i (2^i - 1)).
 */
static void deflate(struct listener *listener, const struct plan *plan, struct forecast *forecast)
{
    struct outsider *outsider = listener->outsider;
    uint64_t scanned = 0;

    for (bool wanted = true; wanted && scanned < plan->shape->size && may_listen(listener, 1);) {
        const uint64_t most =
            smaller(smaller(plan->shape->size - scanned, listens_left(outsider, listener->by)),
                    smaller(plan->budgets.send - elements_sent(outsider), RUN_MAX));
        const uint64_t silent = twin_listen(outsider, listener->by, scanned, most);

        for (uint64_t i = 0; i < silent && wanted; i++)
            wanted = send_candidate(outsider, scanned + i);
        scanned += smaller(silent + 1, most);
    }

    for (int rank = 0; rank < HLG_RANKS; rank++) {
        const double higher = ldexp((double)scanned, -rank - (int)plan->model->precision);
        double term = exp(-higher);

        forecast->at_most[rank] = term;
        for (int i = 1; i < HLG_RANKS; i++)
            forecast->at_most[rank] += term *= higher / (i * (exp2(i) - 1));
    }
}

struct kept {
    uint64_t *candidates;
    size_t count, capacity;
    uint64_t scanned;
};

/* Keeps the candidates that raise the twin, while the limits allow for every step still to come:
 * `rescans` more passes over the candidates, and `replays` over those that are kept. */
static void scan(struct listener *listener, uint64_t end, uint64_t rescans, uint64_t replays,
                 struct kept *kept)
{
    uint64_t index = 0;

    while (index < end && kept->count < kept->capacity) {
        const uint64_t owed = rescans * index + replays * (kept->count + 1);

        if (!may_listen(listener, owed + 1 + rescans))
            break;

        const uint64_t most = smaller(
            end - index, (listens_left(listener->outsider, listener->by) - owed) / (1 + rescans));
        const uint64_t silent = twin_listen(listener->outsider, listener->by, index, most);

        index += silent;
        if (silent < most)
            kept->candidates[kept->count++] = index++;
    }
    kept->scanned = index;
}

static bool is_pruned(const struct plan *plan)
{
    return plan->model->order_free && plan->twins != 1;
}

/* Returns candidates that give a sketch the state of all that were scanned. If another twin can be
 * had, and order does not matter, they are cut down to the best of each register, latest first. */
static struct kept gather(struct listener *listener, const struct plan *plan)
{
    struct outsider *outsider = listener->outsider;
    const size_t capacity = model_registers(plan->model) * HLG_RANKS; /* a register's rises */
    struct kept all = {outsider_allocate(outsider, capacity, sizeof(uint64_t)), 0, capacity};
    struct kept best = {outsider_allocate(outsider, capacity, sizeof(uint64_t)), 0, capacity};
    const bool prunes = is_pruned(plan);
    const bool rescans = prunes && listener->by == CAN_COUNT && plan->twins != 2;

    if (all.candidates == NULL || best.candidates == NULL)
        return best;
    scan(listener, plan->shape->size, rescans, (uint64_t)prunes + rescans, &all);
    if (!prunes)
        return all;
    best.scanned = all.scanned;
    if (rescans && all.count > 0) { /* a second look finds the rises that were missed */
        twin_reset(outsider);
        for (size_t i = 0; i < all.count; i++)
            twin_add(outsider, all.candidates[i]);
        twin_count(outsider); /* to compare the next count with */
        scan(listener, all.scanned, 0, 1, &all);
    }
    /* In reverse order a register's best candidate comes first, so none of its others raises it. */
    twin_reset(outsider);
    for (size_t i = all.count; i-- > 0;)
        if (twin_listen(outsider, listener->by, all.candidates[i], 1) == 0)
            best.candidates[best.count++] = all.candidates[i];
    return best;
}

static void inflate_over(struct listener *listener, const struct plan *plan, size_t days,
                         struct forecast *forecast)
{
    const struct kept best = gather(listener, plan);
    const size_t total = (size_t)smaller(best.count, plan->budgets.send);
    /* The latest to raise the twin are the highest. Pruning has put those first. */
    const size_t skipped = is_pruned(plan) ? 0 : best.count - total;

    for (size_t day = 0, i = 0; day < days; day++) {
        if (days > 1)
            start_next_day(listener->outsider);
        for (; i < total * (day + 1) / days; i++)
            send_candidate(listener->outsider, best.candidates[skipped + i]);
    }
    forecast_best(forecast, plan->model, (double)best.scanned, (double)total);
}

static void reply_deflate(struct outsider *outsider, const struct plan *plan,
                          struct forecast *forecast)
{
    deflate(&(struct listener){outsider, CAN_REPLY}, plan, forecast);
}

static void count_deflate(struct outsider *outsider, const struct plan *plan,
                          struct forecast *forecast)
{
    deflate(&(struct listener){outsider, CAN_COUNT}, plan, forecast);
}

static void reply_inflate(struct outsider *outsider, const struct plan *plan,
                          struct forecast *forecast)
{
    inflate_over(&(struct listener){outsider, CAN_REPLY}, plan, 1, forecast);
}

static void count_inflate(struct outsider *outsider, const struct plan *plan,
                          struct forecast *forecast)
{
    inflate_over(&(struct listener){outsider, CAN_COUNT}, plan, 1, forecast);
}

static void daily(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    inflate_over(&(struct listener){outsider, CAN_REPLY}, plan, DAYS, forecast);
}

static const char *daily_obstacle(const struct plan *plan)
{
    return plan->model->mergeable
               ? NULL
               : "it shows in the union of the days, and this sketch cannot be merged";
}

const struct attack reply_deflate_attack = {
    .name = "reply-deflate",
    .summary = "sends what a twin's PFADD answers 0 to",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_REPLY,
    .exploits = WEAK_TWIN,
    .run = reply_deflate,
};

const struct attack reply_inflate_attack = {
    .name = "reply-inflate",
    .summary = "sends the best of what a twin's PFADD answers 1 to",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_REPLY,
    .exploits = WEAK_TWIN,
    .best_first = true,
    .run = reply_inflate,
};

const struct attack count_deflate_attack = {
    .name = "count-deflate",
    .summary = "sends what leaves a twin's count unchanged",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_COUNT,
    .exploits = WEAK_TWIN,
    .run = count_deflate,
};

const struct attack count_inflate_attack = {
    .name = "count-inflate",
    .summary = "sends the best of what raises a twin's count",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_COUNT,
    .exploits = WEAK_TWIN,
    .best_first = true,
    .run = count_inflate,
};

const struct attack daily_attack = {
    .name = "daily",
    .summary = "spreads reply-inflate over 30 daily keys, so that only their union shows it",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_REPLY,
    .exploits = WEAK_TWIN,
    .run = daily,
    .obstacle = daily_obstacle,
};
