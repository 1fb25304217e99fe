/*
 * Elements into any number of keys and their companions, each fed as its mark says.
 *
 * A delivery takes two calls: one reads the sketches' first bytes, and the add script then feeds
 * them in one step. On a cluster, a companion in another slot takes two more.
 */
#ifndef HARDENED_BACKFILL_SENDER_H
#define HARDENED_BACKFILL_SENDER_H

#include "common/redis/pipeline.h"
#include "common/util/set.h"
#include "hardened/backfill/backlog.h"
#include "hardened/backfill/plan.h"

enum {
    DELIVERY_ELEMENTS = 256, /* few enough not to hold up the server's other clients */
    DELIVERY_BYTES = 1 << 18,
    TALLY_MAX = 250000 /* beyond this, a tally only shows that there were more */
};

/* Distinct keys of some kind. */
struct key_tally {
    struct set names;
    char first[NAME_SHOWN + 1];
};

struct written_key {
    struct row_order row;
    byte_array name;
};

struct sender_totals {
    struct key_tally written;
    struct written_key first, last; /* by the order of their rows, if any key was written */
    struct key_tally plain;         /* keys and archives that took identifiers */
    struct key_tally dropped;       /* bridges and witnesses that could not be fed */
    struct key_tally unreachable;   /* keys whose witness is in another slot */
    uint64_t refused;               /* elements, once for each key or archive that refused them */
    char first_refusal[NAME_SHOWN + 512];
    bool met_unmarked_key; /* it was refused, since there is no policy */
};

struct sender {
    struct pipeline pipeline; /* to drain; it also has the problem */
    bool continue_on_refusal; /* otherwise a key that cannot be fed stops the pipeline */
    struct sender_totals totals;

    char *script, script_sha1[41];
    bool one_slot; /* the server has refused a call across slots */
    struct family family;
};

/* Close the sender even after a failure. */
bool sender_open(struct sender *sender, const struct endpoint *endpoint, bool continue_on_refusal);
/* Copies what it needs. The elements have arrived once the pipeline is drained. */
bool sender_send(struct sender *sender, const struct target *target, const struct waiting_key *key);
void sender_reset_totals(struct sender *sender);
void sender_close(struct sender *sender);

#endif
