/* The best candidate of each register. Together they are the honest sketch of the whole pool. */
#include "attack/strategies/search.h"
#include "common/util/parallel.h"

#include <inttypes.h>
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

struct search {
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
    struct search *search = context;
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

static void inflate_by_search(struct outsider *outsider, const struct plan *plan,
                              struct forecast *forecast)
{
    const size_t m = model_registers(plan->model);
    uint8_t *ranks = outsider_allocate(outsider, m * plan->threads, 1);
    uint64_t *candidates = outsider_allocate(outsider, m * plan->threads, sizeof *candidates);
    struct search search = {.outsider = outsider,
                            .first = shard_start(plan, plan->shard, pool_size(plan))};

    if (ranks == NULL || candidates == NULL)
        return;
    search.size = shard_start(plan, plan->shard + 1, pool_size(plan)) - search.first;
    for (size_t i = 0; i < plan->threads; i++)
        search.found[i] = (struct best){plan->model->precision, ranks + i * m, candidates + i * m};
    parallel_for(plan->threads, (size_t)((search.size + CHUNK - 1) / CHUNK), search_chunk, &search);
    for (size_t i = 1; i < plan->threads; i++)
        combine(&search.found[0], &search.found[i], m);
    send_best(outsider, &search.found[0], m);
    if (plan->shape->size < plan->budgets.tries)
        outsider_note(outsider,
                      "there are only %" PRIu64 " candidates, so the count can read no more",
                      plan->shape->size);
    forecast_best(forecast, plan->model, (double)search.size, (double)elements_sent(outsider));
}

struct replay {
    struct outsider *outsider;
    const struct model *model;
    void *copy;
    bool sending;
};

static void send_changes(void *context, uint64_t first, const uint64_t *hashes, size_t count)
{
    struct replay *replay = context;

    for (size_t i = 0; i < count && replay->sending; i++)
        if (replay->model->add(replay->model, replay->copy, hashes[i]))
            replay->sending = send_candidate(replay->outsider, first + i);
}

/* For any other sketch, the pool goes through a private copy, and only what changes the copy is
 * sent. So the target still gets the honest sketch of the whole pool. */
static void inflate_by_replay(struct outsider *outsider, const struct plan *plan)
{
    struct replay replay = {outsider, plan->model,
                            outsider_allocate(outsider, 1, plan->model->state_size), true};
    const uint64_t end = shard_start(plan, plan->shard + 1, pool_size(plan));

    for (uint64_t next = shard_start(plan, plan->shard, pool_size(plan));
         replay.copy != NULL && replay.sending && next < end; next += RUN_MAX)
        hash_candidates(outsider, next, smaller(RUN_MAX, end - next), send_changes, &replay);
    if (!replay.sending)
        outsider_note(outsider, "the elements allowed ran out before the search did");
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

static void send_best_candidates(struct outsider *outsider, const struct plan *plan,
                                 struct forecast *forecast)
{
    if (plan->model->counts_maxima && plan->model->order_free)
        inflate_by_search(outsider, plan, forecast);
    else if (plan->model->samples_ranks)
        inflate_sample(outsider, plan);
    else
        inflate_by_replay(outsider, plan);
}

const struct attack inflate_attack = {
    .name = "inflate",
    .summary = "searches for the highest-ranking candidate of each register",
    .scenario = "S2",
    .needs = CAN_CHOOSE,
    .exploits = WEAK_KNOWN_HASH,
    .settings = SETTING_SHARD,
    .batching = BATCH_FOLD,
    .offline = true,
    .run = send_best_candidates,
};
