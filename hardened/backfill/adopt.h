/* Gives a mark to filled sketches that have none, so that writers feed them tokens from now on. */
#ifndef HARDENED_BACKFILL_ADOPT_H
#define HARDENED_BACKFILL_ADOPT_H

#include "hardened/backfill/family.h"

/* The caller fills in the first part of a zeroed adoption. */
struct adoption {
    const struct endpoint *endpoint;
    struct writing writing;
    /* With a keyring, each sketch of its policy that matches `pattern`, if that is not NULL; and
     * otherwise the one `key`. */
    const char *pattern;
    hlg_bytes key;
    bool recount; /* also mark plain keys */

    /* Results. */
    uint64_t covered; /* sketches of the policy that were found */
    uint64_t spared;  /* plain ones that a recount takes only if a pattern names them */
    uint64_t marked;
    uint64_t deleted; /* bridges and witnesses of those, which would no longer agree with them */
    unsigned other_database; /* if the URI names none: one besides 0 that has keys to mark */

    struct pipeline pipeline;
};

/* Each key and the companions in its slot are marked in one step. It is safe to repeat. */
bool adopt(struct adoption *adoption, struct problem *problem);

#endif
