/*
 * Plays saved commands against a policy, to find those that a writer would refuse or leave plain.
 *
 * The commands recur every day, on other days' keys. So they are judged as if every key were new,
 * and, if the server has older keys, also as if some of a union's keys were old and some new.
 */
#ifndef HARDENED_SURVEY_REHEARSAL_H
#define HARDENED_SURVEY_REHEARSAL_H

#include "common/util/problem.h"
#include "hardened/policy/policy.h"

enum {
    INCIDENTS_MAX = 50,
    SHOWN_NAME_MAX = 120
};

enum mishap {
    MISHAP_STAYS_PLAIN,    /* an add to an uncovered key; the only one that is no refusal */
    MISHAP_RESERVED_NAME,  /* an add to a companion, a bridge or a blocked name */
    MISHAP_MOVED_VALUE,    /* an add to a value that was keyed under another name */
    MISHAP_SCOPES_DIFFER,  /* a union of keys that hash differently */
    MISHAP_BRIDGE_LACKING, /* a union, while old keys remain, with a value that has no bridge */
};

/* Commands that fare alike, with the first as an example. */
struct incident {
    enum mishap mishap;
    const char *command;
    const struct policy_counter *counter; /* of the example's key, or NULL */
    uint64_t count, line;
    size_t key_size;
    char key[SHOWN_NAME_MAX];
};

struct rehearsal {
    uint64_t commands; /* adds and unions */
    uint64_t refused, script_adds;
    size_t count;
    struct incident incidents[INCIDENTS_MAX];
};

/* `commands` is a file for monitor_read. */
bool rehearse(struct rehearsal *rehearsal, const struct policy *policy, bool has_older_keys,
              const char *commands, struct problem *problem);

#endif
