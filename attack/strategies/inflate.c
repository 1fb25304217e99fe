/* The best candidate of each register. Together they are the honest sketch of the whole pool. */
#include "attack/strategies/search.h"
#include "common/util/parallel.h"

#include <inttypes.h>
#include <string.h>

enum {
    CHUNK = 1 << 18,
    USEFUL_BAR = 5 /* with lower registers, too few hashes are ruled out to repay the test */
};

/* The best candidates that one worker has found. It meets candidates in rising order, so it keeps
 * the first of equals. */
struct leaders {
    unsigned precision;
    uint8_t *ranks;
    uint64_t *candidates;
    unsigned lowest;  /* no register is below this rank */
    uint64_t too_low; /* a hash with any of these bits set cannot raise a register */
};

struct search {
    struct outsider *outsider;
    uint64_t first, size;
    struct leaders found[THREADS_MAX];
};

/* Late in a search every register is high, and one test of the low bits rules most hashes out. */
static void compare(void *context, uint64_t first, const uint64_t *hashes, size_t count)
{
    const struct leaders leaders = *(struct leaders *)context;

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (__builtin_expect((hashes[i] & leaders.too_low) != 0, 1))
            continue;

        const size_t index = hlg_hash_index(hashes[i], leaders.precision);
        const unsigned rank = hlg_hash_rank(hashes[i], leaders.precision);

        if (__builtin_expect(rank > leaders.ranks[index], 0)) {
            leaders.ranks[index] = (uint8_t)rank;
            leaders.candidates[index] = first + i;
        }
    }
}

static void raise_the_bar(struct leaders *leaders)
{
    const size_t registers = (size_t)1 << leaders->precision;

    while (leaders->lowest < HLG_RANKS / 2 &&
           !memchr(leaders->ranks, (int)leaders->lowest, registers))
        leaders->lowest++;
    if (leaders->lowest >= USEFUL_BAR)
        leaders->too_low = ((UINT64_C(1) << leaders->lowest) - 1) << leaders->precision;
}

static void search_chunk(void *context, size_t chunk, unsigned worker)
{
    struct search *search = context;
    const uint64_t start = (uint64_t)chunk * CHUNK;

    raise_the_bar(&search->found[worker]);
    hash_candidates(search->outsider, search->first + start, smaller(CHUNK, search->size - start),
                    compare, &search->found[worker]);
}

static void combine(struct leaders *into, const struct leaders *from, size_t registers)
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
static void send_best(struct outsider *outsider, const struct leaders *leaders, size_t registers)
{
    for (unsigned rank = HLG_RANKS - 1; rank > 0; rank--)
        for (size_t i = 0; i < registers; i++)
            if (leaders->ranks[i] == rank && !send_candidate(outsider, leaders->candidates[i]))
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
        search.found[i] =
            (struct leaders){plan->model->precision, ranks + i * m, candidates + i * m};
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

struct climber {
    uint64_t candidate;
    unsigned rank;
};

/* The candidates of rank `floor` and above, in the order in which they were found. */
struct summit {
    unsigned precision, floor;
    size_t enough; /* to overflow the sample, though a few of their hashes are equal */
    size_t above_floor;
    ARRAY(struct climber) found;
    bool out_of_memory;
};

static void raise_floor(struct summit *summit)
{
    size_t kept = 0;

    summit->floor++;
    summit->above_floor = 0;
    for (size_t i = 0; i < summit->found.count; i++) {
        summit->above_floor += summit->found.items[i].rank > summit->floor;
        if (summit->found.items[i].rank >= summit->floor)
            summit->found.items[kept++] = summit->found.items[i];
    }
    summit->found.count = kept;
}

static void keep_high(void *context, uint64_t first, const uint64_t *hashes, size_t count)
{
    struct summit *summit = context;

    for (size_t i = 0; i < count; i++) {
        const unsigned rank = hlg_hash_rank(hashes[i], summit->precision);

        if (rank < summit->floor)
            continue;
        summit->out_of_memory |= !array_push(&summit->found, (struct climber){first + i, rank});
        summit->above_floor += rank > summit->floor;
        if (summit->above_floor > summit->enough)
            raise_floor(summit);
    }
}

/* A sample leaves a rank behind only when it overflows. So the outsider sends more than it holds,
 * all of as high a rank as the pool allows, and the highest first. */
static void inflate_sample(struct outsider *outsider, const struct plan *plan)
{
    const size_t capacity = model_registers(plan->model);
    const uint64_t first = shard_start(plan, plan->shard, pool_size(plan));
    struct summit summit = {plan->model->precision, 1, capacity + capacity / 16};

    hash_candidates(outsider, first, shard_start(plan, plan->shard + 1, pool_size(plan)) - first,
                    keep_high, &summit);

    bool sending = !summit.out_of_memory || outsider_out_of_memory(outsider);
    for (unsigned rank = HLG_RANKS - 1; rank >= summit.floor; rank--)
        for (size_t i = 0; i < summit.found.count && sending; i++)
            if (summit.found.items[i].rank == rank)
                sending = send_candidate(outsider, summit.found.items[i].candidate);
    if (plan->budgets.send <= capacity)
        outsider_note(outsider, "this sketch counts up to %zu elements exactly", capacity);
    array_free(&summit.found);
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
