/* Adds a log's rows to two sketches: one with the server's hash, and one with a fresh key. */
#ifndef AUDIT_EXPLAIN_REPLAY_H
#define AUDIT_EXPLAIN_REPLAY_H

#include "audit/explain/sources.h"
#include "common/util/set.h"

#include <hllguard/sketch.h>

enum {
    CHECKPOINTS_MAX = 128
};

/* A row, once it has been hashed. */
struct hashed_row {
    uint64_t public_hash, fresh_hash;
    uint64_t unkeyed_hash;    /* of the identifier behind a token; the caller sets it */
    struct fingerprint print; /* of what the server was given; only where sources are followed */
};

/* Both counts after so many rows. A count is UINT64_MAX if its sketch is saturated. */
struct checkpoint {
    uint64_t rows, public_count, recount;
};

struct replay {
    uint8_t key[16]; /* the fresh one */
    bool follows_sources;

    /* Evenly spaced: when the array fills up, every other one is dropped. It also keeps the fields
     * above, which every thread reads, off the cache lines that each row changes. */
    struct checkpoint checkpoints[CHECKPOINTS_MAX];
    size_t checkpoint_count;
    uint64_t rows_per_checkpoint, next_checkpoint;

    uint64_t rows;
    hlg_sketch *public, *fresh;
    hlg_sketch *unkeyed; /* NULL unless the server was given tokens */
    struct set seen;
    struct sources sources;
    /* The sum of 2^-rank over the public registers, times 2^WEIGHT_BITS; see replay.c. */
    uint64_t weight;
};

/* These return false if memory ran out. A replay is closed even then. */
bool replay_open(struct replay *replay, bool follows_sources, bool is_keyed);
/* Takes the next rows of the log. `sources` has a name for each, if sources are followed. */
bool replay_add(struct replay *replay, const struct hashed_row *hashed, size_t count,
                const struct list *sources);
void replay_close(struct replay *replay);

/* `element` is what the server was given, and `identity` what the recount counts. Any thread may
 * call this at any time. */
struct hashed_row replay_hash(const struct replay *replay, hlg_bytes element, hlg_bytes identity);

struct checkpoint replay_counts(const struct replay *replay);

#endif
