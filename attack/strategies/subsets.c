/*
 * Scoring by random subsets, after Ahmadian and Cohen (arXiv 2405.17780). It needs one count for a
 * whole twin, not one for each add, so hiding PFADD's reply and publishing once a day do not stop
 * it.
 *
 * The candidates are split into blocks. Each round fills a twin with about a third of the blocks,
 * reads it, and credits the error to the blocks by how unexpected their presence or absence was.
 * The draw leans towards the blocks that have scored best, so that later rounds measure what those
 * blocks do together. The best third is then sent.
 */
#include "attack/strategies/search.h"
#include "common/util/random.h"

#include <math.h>

enum {
    POOL_RATIO = 3,      /* candidates for each element sent */
    BLOCKS_A_ROUND = 12, /* finer blocks gain nothing */
    BLOCKS_MAX = 4096,
    SET_MAX = 1 << 26,
    ROUNDS_WANTED = 365, /* with fewer probes than that takes, the sets are made smaller */
    ROUNDS_MAX = 2048
};

/* Both were found by experiment. The draw's noise is in units of a score's final spread. */
#define NOISE 1.0
#define RECENT_ROUNDS 8.0

struct candidate_block {
    uint64_t first;
    double score;
    double priority; /* in this round's draw */
};

static int by_priority(const void *left, const void *right)
{
    const struct candidate_block *first = left, *second = right;

    if (first->priority != second->priority)
        return first->priority < second->priority ? 1 : -1;
    return first->first < second->first ? -1 : 1;
}

/* Sorts the blocks by their scores plus a random amount, of up to `noise`. */
static void draw(struct candidate_block *blocks, size_t count, double noise, uint64_t *random)
{
    for (size_t i = 0; i < count; i++)
        blocks[i].priority = blocks[i].score + noise * random_fraction(random);
    qsort(blocks, count, sizeof *blocks, by_priority);
}

/* The first `chosen` blocks were drawn. A block that was certain to be in or out gets no credit. */
static void credit(struct candidate_block *blocks, size_t count, size_t chosen, double noise,
                   double surprise)
{
    const double cut = blocks[smaller(chosen, count - 1)].priority;

    for (size_t i = 0; i < count; i++) {
        const double chance = fmin(fmax((blocks[i].score + noise - cut) / noise, 0), 1);

        blocks[i].score += surprise * ((i < chosen) - chance);
    }
}

static uint64_t rounds_allowed(const struct plan *plan, uint64_t most)
{
    return smaller(
        smaller(plan->twins > 0 ? plan->twins : most, plan->reads > 0 ? plan->reads : most), most);
}

static uint64_t set_size(struct outsider *outsider, const struct plan *plan)
{
    const uint64_t rounds = rounds_allowed(plan, ROUNDS_WANTED);
    const uint64_t wanted = smaller(smaller(plan->budgets.send, SET_MAX),
                                    (plan->shape->size + POOL_RATIO - 1) / POOL_RATIO);

    if (may_probe(outsider, wanted * rounds))
        return wanted;
    return smaller(wanted, larger(plan->budgets.probes / rounds, model_registers(plan->model)));
}

/* `direction` is 1 to raise the count, and -1 to lower it. */
static void score(struct outsider *outsider, const struct plan *plan, int direction,
                  struct forecast *forecast)
{
    const uint64_t size = set_size(outsider, plan);
    const uint64_t rounds =
        smaller(rounds_allowed(plan, ROUNDS_MAX), plan->budgets.probes / size + 1);
    const uint64_t blocks_wanted = smaller(BLOCKS_A_ROUND * rounds, BLOCKS_MAX);
    const uint64_t block_size = (size * POOL_RATIO + blocks_wanted - 1) / blocks_wanted;
    const size_t chosen = (size_t)(size / block_size);
    const size_t count = (size_t)smaller(POOL_RATIO * chosen, plan->shape->size / block_size);
    const double noise = NOISE * model_standard_error(plan->model) * sqrt((double)rounds);
    struct candidate_block *blocks = outsider_allocate(outsider, count, sizeof *blocks);
    uint64_t random = plan->seed;
    double usual = 1; /* the recent mean of count over truth */
    unsigned round = 0;

    if (blocks == NULL)
        return;
    for (size_t i = 0; i < count; i++)
        blocks[i].first = i * block_size;
    for (; round < ROUNDS_MAX && (round == 0 || may_reset(outsider, 1)) && may_read(outsider, 1) &&
           may_probe(outsider, chosen * block_size);
         round++) {
        if (round > 0)
            twin_reset(outsider);
        draw(blocks, count, noise, &random);
        for (size_t i = 0; i < chosen; i++)
            twin_add_range(outsider, blocks[i].first, block_size);

        const double surprise =
            (double)twin_count(outsider) / (double)(chosen * block_size) - usual;
        credit(blocks, count, chosen, noise, direction * surprise);
        usual += surprise / RECENT_ROUNDS;
    }
    draw(blocks, count, 0, &random);
    for (size_t i = 0; i < chosen * block_size; i++)
        send_candidate(outsider, blocks[i / block_size].first + i % block_size);
    forecast_random(forecast, plan->model, (double)elements_sent(outsider) * usual, 1);
}

static void inflate(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    score(outsider, plan, 1, forecast);
}

static void deflate(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    score(outsider, plan, -1, forecast);
}

/* The gain grows with the root of the rounds, and is diluted by the honest users. */
static void afford_rounds(const struct plan *plan, uint64_t honest, struct budgets *ample)
{
    ample->send = smaller(ample->send + 4 * honest, plan->limit > 0 ? plan->limit : UINT64_MAX);

    const uint64_t size =
        smaller(larger(ample->send, plan->budgets.send), plan->shape->size / POOL_RATIO + 1);
    ample->probes = size * rounds_allowed(plan, size >= 4 * honest ? ROUNDS_WANTED : ROUNDS_MAX);
}

const struct attack subsets_attack = {
    .name = "subsets",
    .summary = "scores candidates by one count of each of many twins",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_COUNT,
    .exploits = WEAK_TWIN,
    .reads_rarely = true,
    .run = inflate,
    .adjust_budgets = afford_rounds,
};

const struct attack subsets_deflate_attack = {
    .name = "subsets-deflate",
    .summary = "scores candidates as subsets does, and sends those that read lowest",
    .needs = CAN_CHOOSE | CAN_TWIN | CAN_COUNT,
    .exploits = WEAK_TWIN,
    .reads_rarely = true,
    .run = deflate,
    .adjust_budgets = afford_rounds,
};
