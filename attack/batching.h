/* Runs an attack on a stream of candidates, a batch at a time, so that memory stays bounded. */
#ifndef ATTACK_BATCHING_H
#define ATTACK_BATCHING_H

#include "attack/referee.h"
#include "common/util/set.h"

struct batcher {
    /* The caller sets these three and opens `seen`. The attack is not BATCH_NEVER. The plan's
     * budgets and shard apply to the whole stream. The target gets no element twice. */
    const struct attack *attack;
    const struct plan *plan;
    const struct target *target;
    struct set seen;

    struct effort effort;
    uint64_t read;
    bool full; /* no more candidates are wanted */
    bool stopped, out_of_memory;
    struct list pending, winners;
};

bool batcher_add(struct batcher *batcher, hlg_bytes candidate, struct problem *problem);
bool batcher_finish(struct batcher *batcher, struct problem *problem);
void batcher_close(struct batcher *batcher);

#endif
