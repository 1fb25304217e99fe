/* How a search is bounded, and split into shards. */
#ifndef ATTACK_STRATEGIES_SEARCH_H
#define ATTACK_STRATEGIES_SEARCH_H

#include "attack/strategy.h"
#include "common/util/number.h"

/* The candidates that a search may hash, in all its shards. */
static inline uint64_t pool_size(const struct plan *plan)
{
    return smaller(plan->shape->size, plan->budgets.tries);
}

/* Where part `shard` of `total` things starts; the next part's start is its end. */
static inline uint64_t shard_start(const struct plan *plan, uint64_t shard, uint64_t total)
{
    return total / plan->shards * shard + smaller(shard, total % plan->shards);
}

/* The registers that `ranks` would raise in the target, by how much that adds to its count, and
 * then SIZE_MAX. Returns NULL if the run has failed. */
size_t *largest_rises(struct outsider *outsider, const struct counter *target,
                      const uint8_t *ranks);

#endif
