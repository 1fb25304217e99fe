#include "attack/batching.h"

enum {
    BATCH_BYTES = 1 << 24,
    BATCH_ELEMENTS = 1 << 19
};

static bool pass_on(void *context, const struct parcel *parcel)
{
    struct batcher *batcher = context;

    if (set_add(&batcher->seen, parcel->element))
        batcher->stopped = !batcher->target->deliver(batcher->target->context, parcel) ||
                           ++batcher->effort.sent == batcher->plan->budgets.send;
    return !batcher->stopped && !batcher->seen.out_of_memory;
}

static bool keep_winner(void *context, const struct parcel *parcel)
{
    struct batcher *batcher = context;

    return !(batcher->out_of_memory = !list_append(&batcher->winners, parcel->element));
}

/* A fold carries its winners into the next batch, and passes them on only after the last. */
static bool run_batch(struct batcher *batcher, bool last, struct problem *problem)
{
    const bool carry = batcher->attack->batching == BATCH_FOLD && !last;
    const struct target target = {NULL, batcher->target->counter, carry ? keep_winner : pass_on,
                                  NULL, batcher};
    struct plan plan = *batcher->plan;
    struct shape shape;
    struct effort effort;

    shape_from_list(&shape, &batcher->pending);
    plan.shape = &shape;
    plan.budgets.send = plan.budgets.tries = UINT64_MAX;
    plan.shard = 0;
    plan.shards = 1;
    if (!attack_run(batcher->attack, &plan, &target, &effort, problem))
        return false;
    effort.sent = batcher->effort.sent;
    effort.cost.hashes += batcher->effort.cost.hashes;
    if (effort.sent > 0)
        effort.note[0] = '\0'; /* it would describe this batch alone */
    batcher->effort = effort;
    batcher->full |= batcher->stopped;
    list_free(&batcher->pending);
    batcher->pending = batcher->winners;
    batcher->winners = (struct list){0};
    return !(batcher->out_of_memory || batcher->seen.out_of_memory) || no_memory(problem);
}

bool batcher_add(struct batcher *batcher, hlg_bytes candidate, struct problem *problem)
{
    struct list *pending = &batcher->pending;

    if (batcher->read++ % batcher->plan->shards == batcher->plan->shard &&
        !list_append(pending, candidate))
        return no_memory(problem);
    batcher->full = batcher->read == batcher->plan->budgets.tries;
    return (list_count(pending) < BATCH_ELEMENTS && pending->bytes.count < BATCH_BYTES) ||
           run_batch(batcher, false, problem);
}

bool batcher_finish(struct batcher *batcher, struct problem *problem)
{
    return batcher->stopped || run_batch(batcher, true, problem);
}

void batcher_close(struct batcher *batcher)
{
    set_close(&batcher->seen);
    list_free(&batcher->pending);
    list_free(&batcher->winners);
}
