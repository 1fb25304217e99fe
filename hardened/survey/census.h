/* What a server holds, by the counters of a policy, and what switching that policy on would do. */
#ifndef HARDENED_SURVEY_CENSUS_H
#define HARDENED_SURVEY_CENSUS_H

#include "common/redis/scan.h"
#include "common/util/list.h"
#include "hardened/policy/keyring.h"
#include "hardened/survey/groups.h"

enum {
    STRAYS_LISTED = 100,
    UNDER_PLAIN = MASTERS_MAX,
    NEVER = -1
};

/* What a counter's key is under. A key under `next` is counted with those under `previous`. */
enum standing {
    STANDING_PLAIN,
    STANDING_CURRENT,
    STANDING_PREVIOUS,
    STANDING_FOREIGN,
    STANDING_UNKNOWN, /* it is marked, and the key file was not at hand */
    STANDINGS
};

struct counter_census {
    uint64_t keys[STANDINGS];
    uint64_t sketches[POLICY_ROLES], bridges;
    uint64_t others;                     /* keys that have its names, and are no sketches */
    uint64_t key_bytes, companion_bytes; /* the second includes bridges */
    /* The keys and archives under each master, in the keyring's order, and last the plain ones. */
    struct keys_under {
        uint64_t count, lasting, undated, endless; /* the last are both of the other two */
        long long ttl, latest; /* the longest time to live, and the end of the latest period */
    } under[UNDER_PLAIN + 1];
    struct keys_under lives; /* those of its keys that began with no scope, though it has one */

    uint64_t added_bytes;   /* by companions and bridges, once every key has them */
    long long previous_for; /* seconds after the last add to an older key; 0 or NEVER */
    bool mixes_masters;     /* a union of its old and new keys would be refused */
    bool mixes_lives;       /* so would one with its `lives` */
};

struct census {
    const struct policy *policy;
    struct keyring *keyring; /* NULL if the key file is not at hand */
    struct scan scan;        /* the caller may set its pattern */

    uint64_t sketches[POLICY_UNCOVERED + 1]; /* by kind */
    uint64_t unknown;
    bool has_older_keys; /* that unions still reach */
    struct counter_census counters[POLICY_COUNTERS_MAX];
    struct groups uncovered;
    struct list strays; /* the first names that are uncovered, blocked or near misses */
};

/* Only reads. If some sketches may have been missed, `scan.problems` says why. */
void census_take(struct census *census, const struct endpoint *endpoint);
void census_free(struct census *census);

static inline bool is_stray(enum policy_kind kind)
{
    return kind == POLICY_NEAR_MISS || kind == POLICY_BLOCKED || kind == POLICY_UNCOVERED;
}

/* Tells whether it matches no key while some sketches are uncovered, as a mistyped pattern does. */
bool census_misses(const struct census *census, size_t counter);

#endif
