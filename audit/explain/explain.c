#include "audit/explain/explain.h"

#include "audit/compare.h"

static double chance_against_recount(const struct explanation *explanation, uint64_t count)
{
    return count == UINT64_MAX
               ? 0
               : chance_of_gap(count, explanation->total.recount, HLG_REDIS_PRECISION);
}

static void check_stored(struct explanation *explanation, const hlg_sketch *stored,
                         const hlg_value_info *info, double rate)
{
    const uint8_t *theirs = hlg_sketch_registers(stored);
    const uint8_t *ours = hlg_sketch_registers(explanation->replay->public);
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
}

static int most_certain_first(const void *left, const void *right)
{
    const struct named_source *first = left, *second = right;

    if (first->surprise != second->surprise)
        return first->surprise > second->surprise ? -1 : 1;
    return first->source < second->source ? -1 : first->source > second->source;
}

bool explain(struct explanation *explanation, const struct replay *replay, const hlg_sketch *stored,
             const hlg_value_info *info, double false_alarm_rate)
{
    /* The counts and the sources share the rate. An honest stored value has the log's own count,
     * so it adds no test. */
    const double rate = false_alarm_rate / (replay->follows_sources ? 2 : 1);

    *explanation = (struct explanation){replay, false_alarm_rate, replay_counts(replay)};
    explanation->chance = chance_against_recount(explanation, explanation->total.public_count);
    explanation->differ = explanation->chance < rate;
    explanation->has_stored = stored != NULL;
    if (stored != NULL)
        check_stored(explanation, stored, info, rate);
    for (size_t i = 0; i < replay->sources.all.count; i++) {
        const struct named_source judged = judge_source(&replay->sources, i);

        if (judged.chance < rate && !array_push(&explanation->named, judged))
            return false;
    }
    if (explanation->named.count > 0)
        qsort(explanation->named.items, explanation->named.count, sizeof *explanation->named.items,
              most_certain_first);
    explanation->has_findings = explanation->differ || explanation->stored.differs ||
                                explanation->stored.forged_cache || explanation->named.count > 0;
    return true;
}

void explanation_free(struct explanation *explanation)
{
    array_free(&explanation->named);
}
