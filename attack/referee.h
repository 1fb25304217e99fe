/* Runs one attack against a target, within its capabilities and limits. */
#ifndef ATTACK_REFEREE_H
#define ATTACK_REFEREE_H

#include "attack/attacks.h"
#include "attack/hasher.h"
#include "common/util/problem.h"

enum {
    NOTE_SIZE = 384,
    CANDIDATE_BUNDLE = 512
};

/* The hashes that a defence lets the outsider compute, or query through a twin. */
struct exposure {
    struct hasher known; /* the outsider's best guess at the target's hash */
    unsigned hash_cost;  /* of one known hash, in units of --tries; 0 means 1 */
    struct hasher twin;
};

#define NO_CANDIDATE UINT64_MAX

/* One element on its way to the target. */
struct parcel {
    hlg_bytes element;
    hlg_bytes identity; /* its usual spelling */
    uint64_t candidate; /* the identity's number in the shape, or NO_CANDIDATE */
};

typedef bool deliverer(void *context, const struct parcel *parcel); /* false stops the strategy */

struct target {
    const struct exposure *exposure; /* NULL for an undefended sketch */
    struct counter *counter;         /* for the strategies that may read it; `deliver` adds to it */
    deliverer *deliver;
    void (*next_day)(void *context); /* may be NULL */
    void *context;
    /* May be NULL. It then takes candidates by their numbers, up to CANDIDATE_BUNDLE at a time, in
     * place of `deliver`. All have arrived before the target is read, and before the next day. */
    bool (*deliver_bundle)(void *context, struct cursor *cursor, const uint64_t *candidates,
                           size_t count);
};

struct cost {
    uint64_t hashes, adds, reads, resets; /* adds and resets are the twin's */
};

/* Why an attack ended early: a budget of the run, or a stated limit of the outsider. */
enum stop {
    STOP_SEND = 1 << 0,
    STOP_TRIES = 1 << 1,
    STOP_PROBES = 1 << 2,
    STOP_TWINS = 1 << 3,
    STOP_READS = 1 << 4,
    STOP_LIMIT = 1 << 5,
    STOP_BUDGETS = STOP_SEND | STOP_TRIES | STOP_PROBES
};

struct effort {
    uint64_t sent;
    unsigned stops; /* a set of enum stop */
    struct cost cost;
    struct forecast forecast;
    char note[NOTE_SIZE];
};

/* Fails if the attack does not apply to the plan, or breaks a rule. */
bool attack_run(const struct attack *attack, const struct plan *plan, const struct target *target,
                struct effort *effort, struct problem *problem);

#endif
