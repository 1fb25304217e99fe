/* How a policy treats some keys: those that were named, and the sketches on a server. */
#ifndef AUDIT_COVERAGE_H
#define AUDIT_COVERAGE_H

#include "common/redis/scan.h"
#include "common/util/list.h"
#include "hardened/policy/policy.h"

enum {
    SKETCH_ROLES = POLICY_WITNESS + 1
};

struct covered_key {
    size_t name; /* its index in `names` */
    enum policy_kind kind;
    bool stored; /* it was found on the server, not named */
};

struct coverage {
    const char *path;
    const struct policy *policy;
    const hlg_key *master;                  /* NULL if there is none, and so no key ids */
    char cluster_problem[POLICY_ERROR_MAX]; /* why the module could not use it on a cluster */

    struct list names;
    ARRAY(struct covered_key) keys; /* the named ones as given, and then the stored ones by name */
    bool scanned;
    struct scan scan;
    uint64_t stored[POLICY_UNCOVERED + 1];                  /* sketches, by kind */
    uint64_t by_counter[POLICY_COUNTERS_MAX][SKETCH_ROLES]; /* and by counter and role */
    uint64_t strays; /* keys, named or stored, that are uncovered, blocked or near misses */
};

/* What an add to one key leads to. A role that the key lacks has an empty name. */
struct treatment {
    hlg_bytes key;
    struct policy_match match;
    struct treated_role {
        byte_array name, scope;
        char key_id[HLG_KEY_ID_LENGTH + 1]; /* empty if it is not known */
    } roles[POLICY_ROLES];
};

/* These two return false if memory ran out. A treatment starts zeroed, and may be used again. */
bool coverage_add_name(struct coverage *coverage, hlg_bytes name);
bool coverage_describe(const struct coverage *coverage, const struct covered_key *key,
                       struct treatment *treatment);
void treatment_free(struct treatment *treatment);

/* Only reads. If some sketches may have been missed, `scan.problems` says why. */
void coverage_scan(struct coverage *coverage, const struct endpoint *endpoint);
void coverage_free(struct coverage *coverage);

#endif
