/* Gives a mark to filled sketches that have none, so that writers feed them tokens from now on. */
#ifndef HARDENED_BACKFILL_ADOPT_H
#define HARDENED_BACKFILL_ADOPT_H

#include "common/redis/pipeline.h"
#include "hardened/backfill/family.h"

/* The caller fills in the first part of a zeroed adoption. */
struct adoption {
    const struct endpoint *endpoint;

    /* Either each sketch of this policy that matches `pattern`, with its companions... */
    struct keyring *keyring;
    const char *pattern;
    bool recount; /* also mark fresh counters' keys, which are plain if they are unmarked */
    /* ...or this one key. */
    hlg_bytes key;
    const hlg_scope *scope;

    /* Results. */
    uint64_t covered; /* sketches of the policy that were found */
    uint64_t marked;
    uint64_t deleted; /* bridges and witnesses of those, which would no longer agree with them */

    struct pipeline pipeline;
    struct family family;
    bool one_slot;
};

/* Each key and the companions in its slot are marked in one step. It is safe to repeat. */
bool adopt(struct adoption *adoption, struct problem *problem);

#endif
