/* A policy for what a server holds and, if they were saved, for the commands that it gets. */
#ifndef HARDENED_SURVEY_DRAFT_H
#define HARDENED_SURVEY_DRAFT_H

#include "common/redis/scan.h"
#include "hardened/survey/groups.h"
#include "hardened/survey/rehearsal.h"

enum {
    WINDOW_UNKNOWN =
        400 * DAY /* for keys that never expire, if nothing says how far unions reach */
};

struct drafted_counter {
    const struct group *group;
    char keys[PATTERN_MAX + 1];
    char scope[PATTERN_MAX + 1]; /* empty if it has none, and then it has no window or witness */
    char witness[PATTERN_MAX + 1];
    enum scope_reason {
        SCOPE_NOT_UNITED,
        SCOPE_UNITED,
        SCOPE_UNITED_WITH_OTHERS,
        SCOPE_UNIONS_UNSEEN
    } scope_reason;
    long long window;
    enum window_reason {
        WINDOW_OF_EXPIRY,
        WINDOW_OF_TEMPORARY,
        WINDOW_OF_UNIONS,
        WINDOW_GUESSED
    } window_reason;
    hlg_canon canon;
};

static inline bool witness_expires(const struct drafted_counter *counter)
{
    return counter->window_reason <= WINDOW_OF_TEMPORARY;
}

struct draft {
    struct scan scan; /* the caller may set its pattern */
    struct groups groups;
    bool has_commands;
    uint64_t stored, marked;    /* sketches; those that another policy has keyed */
    struct rehearsal rehearsal; /* of the commands, under the finished draft */
    size_t count;
    struct drafted_counter counters[GROUPS_MAX];
    char *text; /* the policy, which the caller frees */
};

/* Only reads. `draft` starts zeroed, and `commands` is a file that can be read more than once, or
 * NULL. It fails if the server was not read in full. */
bool draft_policy(struct draft *draft, const struct endpoint *endpoint, const char *commands,
                  struct problem *problem);

#endif
