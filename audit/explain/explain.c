#include "audit/explain/explain.h"

#include "audit/compare.h"

#include <math.h>

#define UNKEYED_CHANCE 1e-12 /* so small that it needs no share of the false-alarm rate */
#define RELATED_CHANCE 1e-3

static double chance_against_recount(const struct explanation *explanation, uint64_t count)
{
    return count == UINT64_MAX
               ? 0
               : chance_of_gap(count, explanation->total.recount, HLG_REDIS_PRECISION);
}

/* An upper bound on the chance that independent hashes leave so many filled registers equal. */
static double chance_of_likeness(const hlg_sketch *first, const hlg_sketch *second)
{
    const uint8_t *ours = hlg_sketch_registers(first), *theirs = hlg_sketch_registers(second);
    hlg_histogram histograms[2];
    double equal = 0, expected = 0;

    hlg_sketch_histogram(first, &histograms[0]);
    hlg_sketch_histogram(second, &histograms[1]);
    for (size_t i = 0; i < HLG_REDIS_REGISTERS; i++)
        equal += ours[i] == theirs[i] && ours[i] > 0;
    for (size_t rank = 1; rank < HLG_RANKS; rank++)
        expected +=
            (double)histograms[0].ranks[rank] * histograms[1].ranks[rank] / HLG_REDIS_REGISTERS;
    return equal > expected ? exp(-poisson_surprise(equal, expected)) : 1;
}

static void check_stored(struct explanation *explanation, const struct stored_value *value,
                         double rate)
{
    const struct replay *replay = explanation->replay;
    const hlg_sketch *stored = value->sketch;
    const hlg_value_info *info = &value->info;
    const uint8_t *theirs = hlg_sketch_registers(stored);
    const uint8_t *ours = hlg_sketch_registers(replay->public);
    struct stored_check *check = &explanation->stored;

    for (size_t i = 0; i < HLG_REDIS_REGISTERS; i++) {
        check->higher += theirs[i] > ours[i];
        check->lower += theirs[i] < ours[i];
    }
    check->forged_cache = info->cache_forged;
    if (check->forged_cache)
        check->count = info->cached_count;
    else if (hlg_sketch_count(stored, &check->count) != HLG_OK)
        check->count = UINT64_MAX;
    check->matches = check->higher == 0 && check->lower == 0 && !check->forged_cache;
    check->differs = chance_against_recount(explanation, check->count) < rate;
    check->is_unrelated = check->higher > 0 && check->lower > 0 &&
                          chance_of_likeness(stored, replay->public) > RELATED_CHANCE;
    if (replay->unkeyed == NULL)
        check->holds_unkeyed = value->should_be_keyed && !check->is_unrelated;
    else
        check->holds_unkeyed =
            check->higher > 0 && (hlg_sketch_equal(stored, replay->unkeyed) ||
                                  chance_of_likeness(stored, replay->unkeyed) < UNKEYED_CHANCE);
    check->is_unrelated &= !check->holds_unkeyed;
}

static int most_certain_first(const void *left, const void *right)
{
    const struct named_source *first = left, *second = right;

    if (first->surprise != second->surprise)
        return first->surprise > second->surprise ? -1 : 1;
    return first->source < second->source ? -1 : first->source > second->source;
}

bool explain(struct explanation *explanation, const struct replay *replay,
             const struct stored_value *stored, double false_alarm_rate)
{
    /* The counts and the sources share the rate. An honest stored value has the log's own count,
     * so it adds no test. */
    const double rate = false_alarm_rate / (replay->follows_sources ? 2 : 1);

    *explanation = (struct explanation){replay, false_alarm_rate, replay_counts(replay)};
    explanation->chance = chance_against_recount(explanation, explanation->total.public_count);
    explanation->differ = explanation->chance < rate;
    explanation->has_stored = stored != NULL;
    if (stored != NULL)
        check_stored(explanation, stored, rate);
    for (size_t i = 0; i < replay->sources.all.count; i++) {
        const struct named_source judged = judge_source(&replay->sources, i);

        if (judged.chance < rate && !array_push(&explanation->named, judged))
            return false;
    }
    if (explanation->named.count > 0)
        qsort(explanation->named.items, explanation->named.count, sizeof *explanation->named.items,
              most_certain_first);
    explanation->has_findings = explanation->differ || explanation->stored.differs ||
                                explanation->stored.forged_cache ||
                                explanation->stored.holds_unkeyed || explanation->named.count > 0;
    return true;
}

void explanation_free(struct explanation *explanation)
{
    array_free(&explanation->named);
}
