/* A backfill: every row of the input, into its keys on a server. */
#ifndef HARDENED_BACKFILL_BACKFILL_H
#define HARDENED_BACKFILL_BACKFILL_H

#include "hardened/backfill/sender.h"
#include "hardened/backfill/template.h"

enum {
    PASSES_MAX = 4 /* over the files, while the server keeps changing */
};

struct named_key {
    byte_array name;
    hlg_scope *scope;
};

/* The caller fills in the first part of a zeroed backfill, which is too large for the stack. */
struct backfill {
    const struct endpoint *endpoint;
    struct input_job input; /* all but its handler and contexts */
    struct sender sender;   /* its `writing`: the keyring, if there is a policy, and the expiry */

    /* Under a policy each row goes to the key that this makes, and to that key's companions... */
    struct key_template *template;
    /* ...and otherwise to each of these. */
    const struct named_key *named;
    size_t named_count;

    /* Results. Those about rows and keys describe the last pass. */
    unsigned passes;
    uint64_t row_count, rows[POLICY_COUNTERS_MAX], near_misses;
    uint64_t maybe_lost; /* the first so many rows went to a server that has changed since */

    bool can_repeat, told_of_refusal;
    struct backlog backlog;
    byte_array form; /* room for an element in its canonical form */
};

/* If a server changes, and so may have lost what it had accepted, this sends the files again. It
 * also returns true if keys were refused or rows may be lost: the results say so. */
bool backfill_run(struct backfill *backfill, struct problem *problem);
void backfill_free(struct backfill *backfill);

#endif
