/* Every sketch on a server, or in an RDB file, under the rules in audit/rules/. */
#ifndef AUDIT_AUDIT_H
#define AUDIT_AUDIT_H

#include "audit/baseline.h"
#include "audit/inspection.h"
#include "common/redis/scan.h"
#include "common/util/list.h"
#include "hardened/policy/keyring.h"

#include <time.h>

enum {
    AUDITED_MAX = 10000000,
    EXAMPLES_MAX = 3
};

/* A sketch, or a key of a counter that should be one. */
struct audited {
    size_t name; /* in the audit's `names` */
    unsigned database;
    unsigned node;     /* in its `nodes` */
    unsigned counter;  /* in its `totals` */
    unsigned fired;    /* a bit for each rule */
    unsigned known;    /* those of them that the baseline accepts */
    unsigned tampered; /* those of them that show tampering */
    struct inspection inspection;
};

static inline bool is_filled(const struct audited *key)
{
    return key->inspection.count > 0 && key->inspection.count != UINT64_MAX;
}

/* A bridge's mark is sealed, so it says nothing by itself. */
static inline bool is_keyed(const struct audited *key)
{
    return is_filled(key) && key->inspection.mark != MARK_NONE &&
           key->inspection.standing.kind != POLICY_BRIDGE;
}

struct audited_node {
    struct endpoint endpoint;
    bool has_module;
};

/* The keys of one counter, with their companions and bridges. A key may have several outcomes. */
struct total {
    size_t keys, without_findings;
    size_t accepted; /* keys whose findings are all in the baseline */
    size_t outcomes[OUTCOMES], new_outcomes[OUTCOMES]; /* new: the baseline does not accept it */
    struct cause {
        size_t keys, new_keys;
        const struct audited *examples[EXAMPLES_MAX];
    } causes[OUTCOMES][RULES];
};

enum audit_result {
    AUDIT_NO_EVIDENCE,
    AUDIT_FINDINGS,  /* tampering, or keys that are not protected; the baseline may accept them */
    AUDIT_INCOMPLETE /* the scan has problems; or a key cannot be checked, and no finding is new */
};

enum marks {
    MARKS_AUTO,
    MARKS_REQUIRE, /* every key must be marked, and every server must have the module */
    MARKS_IGNORE   /* check no mark, except that a version 2 policy's keys must have one */
};

enum module_statistic {
    MODULE_REFUSED_ADDS,
    MODULE_REFUSED_UNIONS,
    MODULE_PLAIN_ADDS,
    MODULE_STATISTICS
};

/* As in the module's INFO, without its prefix. */
extern const char *const module_statistic_names[MODULE_STATISTICS];

struct audit {
    double false_alarm_rate; /* for all the keys together */
    uint64_t events;
    const struct policy *policy; /* may be NULL */
    enum marks marks;
    bool no_module;                       /* the user says that the scripts do all the writing */
    struct keyring *(*get_keyring)(void); /* called only to check a mark; it may return NULL */
    const struct baseline *baseline;      /* may be NULL */
    const char *label;                    /* tells its metrics from another audit's; may be NULL */
    struct scan scan;                     /* the caller sets its pattern and rate */

    enum audit_result result;
    struct list names;
    ARRAY(struct audited) keys;       /* by database and name, each once */
    ARRAY(struct audited_node) nodes; /* that hold any of them */
    ARRAY(struct total) totals;       /* for each counter, and then for the keys of none */
    struct total all;
    size_t sketches, marked;
    size_t flagged;       /* keys that were tampered with, or are not protected */
    size_t newly_flagged; /* and whose findings are not all in the baseline */
    bool marks_required;
    size_t kinds[POLICY_UNCOVERED + 1]; /* sketches of each kind, under a policy */
    size_t found[COMPANIONS_END];       /* keys that were checked against each kind of companion */
    size_t module_nodes;
    bool has_module_statistics;
    uint64_t module_statistics[MODULE_STATISTICS]; /* summed over those nodes */
    uint64_t expired; /* keys of an RDB file that were not loaded; UINT64_MAX if unknown */
    time_t ended;
    double seconds;
    hlg_sketch *scratch;
};

/* The rules that fire for one key, at its share of the run's false-alarm rate. */
static inline unsigned audit_rules_fired(const struct audit *audit, const struct audited *key)
{
    return rules_fired(&key->inspection, audit->false_alarm_rate / (double)audit->keys.count);
}

/* The pattern of the counter that has this index in `totals`, or NULL for the keys of none. */
static inline const char *audit_counter_name(const struct audit *audit, size_t counter)
{
    return audit->policy != NULL && counter < audit->policy->count
               ? audit->policy->counters[counter].roles[POLICY_COUNTER].name.text
               : NULL;
}

/* A server that is not `live` is a private one, which has loaded an RDB file. What could not be
 * read is in `scan.problems`. Call audit_free afterwards. */
void audit_server(struct audit *audit, const struct endpoint *endpoint, bool live);
void audit_free(struct audit *audit);

#endif
