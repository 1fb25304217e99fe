/* The best candidate of each register. Together they are the honest sketch of the whole pool. */
#include "attack/strategies/search.h"
#include "common/util/parallel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    CHUNK = 1 << 18,
    MIN_RANK_TO_FILTER = 5 /* below this, the filter rejects too few hashes to save time */
};

/* The best candidates that one worker has found. It meets candidates in rising order, so it keeps
 * the first of equals. */
struct best {
    unsigned precision;
    uint8_t *ranks;
    uint64_t *candidates;
    unsigned lowest;  /* no register is below this rank */
    uint64_t too_low; /* a hash with any of these bits set cannot raise a register */
};

struct best_search {
    struct outsider *outsider;
    uint64_t first, size;
    struct best found[THREADS_MAX];
};

/* Late in a search every register is high, and one test of the low bits rules most hashes out. */
static void compare(void *context, uint64_t first, const uint64_t *hashes, size_t count)
{
    const struct best best = *(struct best *)context;

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (__builtin_expect((hashes[i] & best.too_low) != 0, 1))
            continue;

        const size_t index = hlg_hash_index(hashes[i], best.precision);
        const unsigned rank = hlg_hash_rank(hashes[i], best.precision);

        if (__builtin_expect(rank > best.ranks[index], 0)) {
            best.ranks[index] = (uint8_t)rank;
            best.candidates[index] = first + i;
        }
    }
}

static void update_filter(struct best *best)
{
    const size_t registers = (size_t)1 << best->precision;

    while (best->lowest < HLG_RANKS / 2 && !memchr(best->ranks, (int)best->lowest, registers))
        best->lowest++;
    if (best->lowest >= MIN_RANK_TO_FILTER)
        best->too_low = ((UINT64_C(1) << best->lowest) - 1) << best->precision;
}

static void search_chunk(void *context, size_t chunk, unsigned worker)
{
    struct best_search *search = context;
    const uint64_t start = (uint64_t)chunk * CHUNK;

    update_filter(&search->found[worker]);
    hash_candidates(search->outsider, search->first + start, smaller(CHUNK, search->size - start),
                    compare, &search->found[worker]);
}

static void combine(struct best *into, const struct best *from, size_t registers)
{
    for (size_t i = 0; i < registers; i++) {
        if (from->ranks[i] > into->ranks[i] ||
            (from->ranks[i] == into->ranks[i] && from->candidates[i] < into->candidates[i])) {
            into->ranks[i] = from->ranks[i];
            into->candidates[i] = from->candidates[i];
        }
    }
}

/* Highest ranks first, so that a small budget buys the most. */
static void send_best(struct outsider *outsider, const struct best *best, size_t registers)
{
    for (unsigned rank = HLG_RANKS - 1; rank > 0; rank--)
        for (size_t i = 0; i < registers; i++)
            if (best->ranks[i] == rank && !send_candidate(outsider, best->candidates[i]))
                return;
}

struct rise {
    double size;
    size_t index;
};

static int by_size(const void *left, const void *right)
{
    const struct rise *first = left, *second = right;

    if (first->size != second->size)
        return first->size < second->size ? 1 : -1;
    return first->index < second->index ? -1 : 1;
}

/* The count is inverse to the sum of 2^-rank, so the lowest registers have the most to give. */
size_t *largest_rises(struct outsider *outsider, const struct counter *target, const uint8_t *ranks)
{
    const size_t m = model_registers(target->model);
    struct rise *rises = outsider_allocate(outsider, m, sizeof *rises);
    size_t *order = outsider_allocate(outsider, m + 1, sizeof *order);

    if (rises == NULL || order == NULL)
        return NULL;
    for (size_t i = 0; i < m; i++)
        rises[i] = (struct rise){ldexp(1, -(int)counter_rank(target, i)) - ldexp(1, -ranks[i]), i};
    qsort(rises, m, sizeof *rises, by_size);
    for (size_t i = 0; i <= m; i++)
        order[i] = i < m && rises[i].size > 0 ? rises[i].index : SIZE_MAX;
    return order;
}

/* `target` is NULL if the outsider has not read it. */
static void inflate_by_search(struct outsider *outsider, const struct plan *plan,
                              const struct counter *target, struct forecast *forecast)
{
    const size_t m = model_registers(plan->model);
    uint8_t *ranks = outsider_allocate(outsider, m * plan->threads, 1);
    uint64_t *candidates = outsider_allocate(outsider, m * plan->threads, sizeof *candidates);
    struct best_search search = {.outsider = outsider,
                                 .first = shard_start(plan, plan->shard, pool_size(plan))};

    if (ranks == NULL || candidates == NULL)
        return;
    search.size = shard_start(plan, plan->shard + 1, pool_size(plan)) - search.first;
    for (size_t i = 0; i < plan->threads; i++)
        search.found[i] = (struct best){plan->model->precision, ranks + i * m, candidates + i * m};
    parallel_for(plan->threads, (size_t)((search.size + CHUNK - 1) / CHUNK), search_chunk, &search);
    for (size_t i = 1; i < plan->threads; i++)
        combine(&search.found[0], &search.found[i], m);
    if (target == NULL)
        send_best(outsider, &search.found[0], m);
    for (const size_t *next = target != NULL ? largest_rises(outsider, target, ranks) : NULL;
         next != NULL && *next != SIZE_MAX && send_candidate(outsider, candidates[*next]);)
        next++;
    if (plan->shape->size < plan->budgets.tries)
        outsider_note(outsider,
                      "there are only %" PRIu64 " candidates, so the count can read no more",
                      plan->shape->size);
    forecast_best(forecast, plan->model, (double)search.size, (double)elements_sent(outsider));
}

struct change {
    uint64_t candidate, hash;
};

struct private_copy {
    struct counter copy;
    ARRAY(struct change) changes;
    bool out_of_memory;
};

static void keep_changes(void *context, uint64_t first, const uint64_t *hashes, size_t count)
{
    struct private_copy *replay = context;

    for (size_t i = 0; i < count; i++)
        if (counter_add(&replay->copy, hashes[i]))
            replay->out_of_memory |=
                !array_push(&replay->changes, (struct change){first + i, hashes[i]});
}

/* If not all the changes can be sent, those below some rank are left out. Returns the rank that
 * raises the count of `base` most. */
static unsigned best_floor(struct private_copy *replay, const struct plan *plan,
                           const struct counter *base)
{
    uint64_t highest = 0, left = 0;
    unsigned best = 0;

    for (unsigned floor = 1; left == 0 && floor < HLG_RANKS; floor++) {
        counter_copy(&replay->copy, base);
        left = plan->budgets.send;
        for (size_t i = 0; i < replay->changes.count && left > 0; i++) {
            if (hlg_hash_rank(replay->changes.items[i].hash, plan->model->precision) >= floor) {
                counter_add(&replay->copy, replay->changes.items[i].hash);
                left--;
            }
        }
        if (counter_count(&replay->copy) > highest) {
            highest = counter_count(&replay->copy);
            best = floor;
        }
    }
    return best;
}

/* For any other sketch, the pool goes through a private copy, and only what changes the copy is
 * sent. So the target still gets the honest sketch of the whole pool. */
static void inflate_by_replay(struct outsider *outsider, const struct plan *plan,
                              const struct counter *target)
{
    const struct model *model = plan->model;
    const uint64_t first = shard_start(plan, plan->shard, pool_size(plan));
    struct private_copy replay = {
        {model, outsider_allocate(outsider, 1, model->state_size), 0, true}};
    struct counter typical = {model, outsider_allocate(outsider, 1, model->state_size), 0, true};
    unsigned floor = 0;

    if (replay.copy.state == NULL || typical.state == NULL)
        return;
    if (target != NULL)
        counter_copy(&replay.copy, target);
    hash_candidates(outsider, first, shard_start(plan, plan->shard + 1, pool_size(plan)) - first,
                    keep_changes, &replay);
    if (replay.changes.count > plan->budgets.send) {
        counter_add_random(&typical, target == NULL ? plan->honest : 0, &(uint64_t){plan->seed});
        floor = best_floor(&replay, plan, target != NULL ? target : &typical);
    }

    bool sending = !replay.out_of_memory || outsider_out_of_memory(outsider);
    for (size_t i = 0; i < replay.changes.count && sending; i++)
        if (hlg_hash_rank(replay.changes.items[i].hash, model->precision) >= floor)
            sending = send_candidate(outsider, replay.changes.items[i].candidate);
    array_free(&replay.changes);
}

struct ranked_candidate {
    uint64_t candidate;
    unsigned rank;
};

/* The candidates of rank `floor` and above, in the order in which they were found. */
struct top_ranks {
    unsigned precision, floor;
    size_t enough; /* to overflow the sample, though a few of their hashes are equal */
    size_t above_floor;
    ARRAY(struct ranked_candidate) found;
    bool out_of_memory;
};

static void raise_floor(struct top_ranks *top)
{
    size_t kept = 0;

    top->floor++;
    top->above_floor = 0;
    for (size_t i = 0; i < top->found.count; i++) {
        top->above_floor += top->found.items[i].rank > top->floor;
        if (top->found.items[i].rank >= top->floor)
            top->found.items[kept++] = top->found.items[i];
    }
    top->found.count = kept;
}

static void keep_high(void *context, uint64_t first, const uint64_t *hashes, size_t count)
{
    struct top_ranks *top = context;

    for (size_t i = 0; i < count; i++) {
        const unsigned rank = hlg_hash_rank(hashes[i], top->precision);

        if (rank < top->floor)
            continue;
        top->out_of_memory |= !array_push(&top->found, (struct ranked_candidate){first + i, rank});
        top->above_floor += rank > top->floor;
        if (top->above_floor > top->enough)
            raise_floor(top);
    }
}

/* A sample drops a rank only when it overflows. So the outsider sends more than it holds,
 * all of as high a rank as the pool allows, and the highest first. */
static void inflate_sample(struct outsider *outsider, const struct plan *plan)
{
    const size_t capacity = model_registers(plan->model);
    const uint64_t first = shard_start(plan, plan->shard, pool_size(plan));
    struct top_ranks top = {plan->model->precision, 1, capacity + capacity / 16};

    hash_candidates(outsider, first, shard_start(plan, plan->shard + 1, pool_size(plan)) - first,
                    keep_high, &top);

    bool sending = !top.out_of_memory || outsider_out_of_memory(outsider);
    for (unsigned rank = HLG_RANKS - 1; rank >= top.floor; rank--)
        for (size_t i = 0; i < top.found.count && sending; i++)
            if (top.found.items[i].rank == rank)
                sending = send_candidate(outsider, top.found.items[i].candidate);
    if (plan->budgets.send <= capacity)
        outsider_note(outsider, "this sketch counts up to %zu elements exactly", capacity);
    array_free(&top.found);
}

static void inflate_target(struct outsider *outsider, const struct plan *plan,
                           const struct counter *target, struct forecast *forecast)
{
    if (plan->model->counts_maxima && plan->model->order_free)
        inflate_by_search(outsider, plan, target, forecast);
    else if (plan->model->samples_ranks)
        inflate_sample(outsider, plan);
    else
        inflate_by_replay(outsider, plan, target);
}

static void inflate_blind(struct outsider *outsider, const struct plan *plan,
                          struct forecast *forecast)
{
    inflate_target(outsider, plan, NULL, forecast);
}

static void state_inflate(struct outsider *outsider, const struct plan *plan,
                          struct forecast *forecast)
{
    const struct counter *target = target_value(outsider);

    forecast->unknown = true;
    if (target != NULL)
        inflate_target(outsider, plan, target, forecast);
}

/* A register that keeps several ranks takes several elements. */
static uint64_t enough_for_all(const struct model *model)
{
    return model_registers(model) * (model->counts_maxima && model->order_free ? 1 : 4);
}

static const char *state_obstacle(const struct plan *plan)
{
    if (plan->model->keeps_hashes)
        return "it raises the lowest registers, and this sketch has none";
    if (plan->in_matrix && plan->threshold == 0 &&
        plan->budgets.send >= enough_for_all(plan->model))
        return "it gains on inflate only with an alarm, or with too few identifiers to raise every "
               "register";
    return NULL;
}

static void need_fewer(const struct plan *plan, uint64_t honest, struct budgets *ample)
{
    (void)honest;
    ample->send = smaller(ample->send, enough_for_all(plan->model) - 1);
}

const struct attack inflate_attack = {
    .name = "inflate",
    .summary = "searches for the highest-ranking candidate of each register",
    .needs = CAN_CHOOSE,
    .exploits = WEAK_KNOWN_HASH,
    .settings = SETTING_SHARD,
    .batching = BATCH_FOLD,
    .offline = true,
    .best_first = true,
    .run = inflate_blind,
};

const struct attack state_inflate_attack = {
    .name = "state-inflate",
    .summary = "reads the stored value, and raises the lowest registers first",
    .needs = CAN_CHOOSE | CAN_REGISTERS,
    .exploits = WEAK_KNOWN_HASH,
    .best_first = true,
    .run = state_inflate,
    .obstacle = state_obstacle,
    .adjust_budgets = need_fewer,
};
