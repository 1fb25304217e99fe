/*
 * Paterson and Raynal's selections by a known hash. Each sets a ceiling for every register, and
 * sends a candidate if its rank is no higher than its register's ceiling.
 */
#include "attack/strategies/search.h"
#include "common/util/parallel.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    CHUNK = 1 << 16,
    WAVE_FIRST = 1 << 12,
    WAVE_MAX = 1 << 24
};

/* Candidates are judged a wave at a time on all cores, and then sent in order. */
struct wave {
    struct outsider *outsider;
    const uint8_t *ceilings;
    const struct counter *target; /* in place of ceilings: send what would not change it */
    unsigned precision;
    uint64_t first, size;
    uint64_t *kept; /* a bit for each */
};

static void judge(void *context, uint64_t first, const uint64_t *hashes, size_t count)
{
    const struct wave *wave = context;
    const unsigned precision = wave->precision;
    const uint8_t *ceilings = wave->ceilings;
    const struct counter *target = wave->target;

    for (size_t at = (size_t)(first - wave->first), take; count > 0; at += take, count -= take) {
        uint64_t bits = 0;

        take = (size_t)smaller(count, 64 - at % 64);
        for (size_t i = take; ceilings != NULL && i-- > 0;)
            bits = 2 * bits + (hlg_hash_rank(hashes[i], precision) <=
                               ceilings[hlg_hash_index(hashes[i], precision)]);
        for (size_t i = take; ceilings == NULL && i-- > 0;)
            bits = 2 * bits + !target->model->would_change(target->model, target->state, hashes[i]);
        wave->kept[at / 64] |= bits << at % 64;
        hashes += take;
    }
}

static void judge_chunk(void *context, size_t chunk, unsigned worker)
{
    struct wave *wave = context;
    const uint64_t start = (uint64_t)chunk * CHUNK;

    (void)worker;
    hash_candidates(wave->outsider, wave->first + start, smaller(CHUNK, wave->size - start), judge,
                    wave);
}

static void note_shortfall(struct outsider *outsider, const struct plan *plan)
{
    if (plan->shards > 1 || plan->budgets.send == UINT64_MAX)
        return;
    outsider_note(outsider, "%s gave only %" PRIu64 " of the %" PRIu64 " elements allowed",
                  plan->budgets.tries < plan->shape->size ? "the search (--tries)"
                                                          : "the whole pool of candidates",
                  elements_sent(outsider), plan->budgets.send);
}

static void send_below(struct outsider *outsider, const struct plan *plan, const uint8_t *ceilings,
                       const struct counter *target)
{
    const uint64_t end = shard_start(plan, plan->shard + 1, pool_size(plan));
    struct wave wave = {outsider,
                        ceilings,
                        target,
                        plan->model->precision,
                        shard_start(plan, plan->shard, pool_size(plan)),
                        0,
                        outsider_allocate(outsider, (size_t)smaller(WAVE_MAX, end) / 64 + 1, 8)};

    if (wave.kept == NULL)
        return;
    /* The sizes do not depend on the threads, so neither does the reported cost. */
    for (; wave.first < end; wave.first += wave.size) {
        wave.size = smaller(wave.size > 0 ? 2 * wave.size : WAVE_FIRST, WAVE_MAX);
        wave.size = smaller(wave.size, end - wave.first);

        const size_t words = (size_t)(wave.size + 63) / 64;
        memset(wave.kept, 0, words * 8);
        parallel_for(plan->threads, (size_t)(wave.size + CHUNK - 1) / CHUNK, judge_chunk, &wave);
        for (size_t word = 0; word < words; word++)
            for (uint64_t bits = wave.kept[word]; bits != 0; bits &= bits - 1)
                if (!send_candidate(outsider,
                                    wave.first + word * 64 + (unsigned)__builtin_ctzll(bits)))
                    return;
    }
    note_shortfall(outsider, plan);
}

static void send_within(struct outsider *outsider, const struct plan *plan, size_t registers,
                        unsigned rank)
{
    uint8_t *ceilings = outsider_allocate(outsider, model_registers(plan->model), 1);

    if (ceilings == NULL)
        return;
    memset(ceilings, (int)rank, registers);
    send_below(outsider, plan, ceilings, NULL);
}

static void control(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    const uint64_t end = shard_start(plan, plan->shard + 1, pool_size(plan));
    uint64_t index = shard_start(plan, plan->shard, pool_size(plan));

    while (index < end && send_candidate(outsider, index))
        index++;
    if (index == end)
        note_shortfall(outsider, plan);
    forecast_random(forecast, plan->model, (double)elements_sent(outsider), 1);
}

static void few_registers(struct outsider *outsider, const struct plan *plan,
                          struct forecast *forecast)
{
    const double m = (double)model_registers(plan->model);
    /* By default, the fewest registers that still fill the budget, and half at most. */
    const double registers =
        plan->registers > 0
            ? (double)plan->registers
            : fmin(m / 2, ceil(1.02 * m * (double)plan->budgets.send / (double)pool_size(plan)));

    send_within(outsider, plan, (size_t)registers, HLG_RANKS);
    forecast_random(forecast, plan->model, (double)elements_sent(outsider), registers / m);
}

static void send_low_ranks(struct outsider *outsider, const struct plan *plan, int top,
                           struct forecast *forecast)
{
    send_within(outsider, plan, model_registers(plan->model), (unsigned)top);

    const double load = (double)elements_sent(outsider) / (double)model_registers(plan->model);
    for (int rank = 0; rank < top; rank++)
        forecast->at_most[rank] = exp(-load * (exp2(-rank) - exp2(-top)) / (1 - exp2(-top)));
}

static void low_rank(struct outsider *outsider, const struct plan *plan, struct forecast *forecast)
{
    send_low_ranks(outsider, plan, plan->max_rank > 0 ? (int)plan->max_rank : 1, forecast);
}

/* After 2^(t-1) m ln m elements, about one register is still below t. */
static void below_count(struct outsider *outsider, const struct plan *plan,
                        struct forecast *forecast)
{
    const double m = (double)model_registers(plan->model);
    const double multiple = (double)target_count(outsider) / (m * log(m));

    send_low_ranks(outsider, plan, 1 + (int)log2(fmax(1, multiple)), forecast);
}

static void below_state(struct outsider *outsider, const struct plan *plan,
                        struct forecast *forecast)
{
    const struct counter *target = target_value(outsider);
    struct counter copy = {plan->model, outsider_allocate(outsider, 1, plan->model->state_size)};

    (void)forecast; /* nothing in the sketch changes */
    if (target == NULL || copy.state == NULL)
        return;
    counter_copy(&copy, target);
    if (counter_count(&copy) == 0)
        outsider_note(outsider, "the sketch is empty, so every element would change it");
    else if (plan->model->is_exact != NULL && plan->model->is_exact(plan->model, copy.state))
        outsider_note(outsider, "the sketch is still exact, so every new element would change it");
    else
        send_below(outsider, plan, plan->model->has_registers ? counter_registers(&copy) : NULL,
                   &copy);
}

const struct attack control_attack = {
    .name = "control",
    .summary = "no attack: candidates in order, unchosen",
    .settings = SETTING_SHARD,
    .batching = BATCH_FILTER,
    .offline = true,
    .run = control,
};

static const char *few_registers_obstacle(const struct plan *plan)
{
    return plan->model->samples_ranks ? "it fills a few registers, and this sketch has none" : NULL;
}

const struct attack few_registers_attack = {
    .name = "few-registers",
    .summary = "hides elements by sending only those that land in a few registers",
    .needs = CAN_CHOOSE,
    .exploits = WEAK_KNOWN_HASH,
    .settings = SETTING_REGISTERS | SETTING_SHARD,
    .batching = BATCH_FILTER,
    .offline = true,
    .run = few_registers,
    .obstacle = few_registers_obstacle,
};

const struct attack low_rank_attack = {
    .name = "low-rank",
    .summary = "hides elements by sending only those of low rank",
    .needs = CAN_CHOOSE,
    .exploits = WEAK_KNOWN_HASH,
    .settings = SETTING_MAX_RANK | SETTING_SHARD,
    .batching = BATCH_FILTER,
    .offline = true,
    .run = low_rank,
};

const struct attack below_count_attack = {
    .name = "below-count",
    .summary = "reads the count, and picks the highest rank that will not show",
    .needs = CAN_CHOOSE | CAN_COUNT,
    .exploits = WEAK_KNOWN_HASH,
    .settings = SETTING_SHARD,
    .batching = BATCH_FILTER,
    .run = below_count,
};

const struct attack below_state_attack = {
    .name = "below-state",
    .summary = "reads the stored value, and sends only elements that leave it unchanged",
    .needs = CAN_CHOOSE | CAN_REGISTERS,
    .exploits = WEAK_KNOWN_HASH,
    .settings = SETTING_SHARD,
    .batching = BATCH_FILTER,
    .run = below_state,
};
