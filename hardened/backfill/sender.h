/*
 * Elements into any number of keys and their companions, each fed as its mark says.
 *
 * A delivery takes two calls: one reads the sketches' first bytes, and the add script then feeds
 * them in one step. On a cluster, a companion in another slot takes two more.
 */
#ifndef HARDENED_BACKFILL_SENDER_H
#define HARDENED_BACKFILL_SENDER_H

#include "common/util/set.h"
#include "hardened/backfill/backlog.h"
#include "hardened/backfill/plan.h"

enum {
    NAME_SHOWN = 200,  /* bytes of a key's name in a message */
    TALLY_MAX = 250000 /* beyond this, a tally only shows that there were more */
};

enum tally {
    KEYS_WRITTEN,
    KEYS_PLAIN,           /* keys and archives that took identifiers */
    KEYS_DROPPED,         /* bridges and witnesses that could not be fed */
    KEYS_WITHOUT_WITNESS, /* since it is in another slot */
    TALLIES
};

struct written_key {
    struct row_order row;
    byte_array name;
};

struct sender_totals {
    struct key_tally {
        struct set names;
        char first[NAME_SHOWN + 1];
    } tallies[TALLIES];
    struct written_key first, last; /* by the order of their rows, if any key was written */
    uint64_t refused;               /* elements, once for each key or archive that refused them */
    char first_refusal[NAME_SHOWN + 512];
    bool met_unmarked_key; /* it was refused, since there is no policy */
};

/* Under a policy, a key that cannot be fed is counted, since one outsider's key must not stop the
 * others. With no policy it stops the pipeline. */
struct sender {
    struct writing writing;   /* the caller sets this, in a zeroed sender */
    struct pipeline pipeline; /* to drain; it also has the problem */
    struct sender_totals totals;
    char *script, script_sha1[41];
};

/* Close the sender even after a failure. */
bool sender_open(struct sender *sender, const struct endpoint *endpoint);
/* Copies what it needs. The elements have arrived once the pipeline is drained. */
bool sender_send(struct sender *sender, const struct waiting_key *key);
void sender_reset_totals(struct sender *sender);
void sender_close(struct sender *sender);

#endif
