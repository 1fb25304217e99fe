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
    AUDITED_MAX = 10000000
};

struct audited {
    size_t name; /* in the audit's `names` */
    unsigned database;
    unsigned fired; /* a bit for each rule */
    unsigned known; /* those of them that the baseline has too */
    struct inspection inspection;
};

enum audit_result {
    AUDIT_NO_EVIDENCE,
    AUDIT_FINDINGS,
    AUDIT_INCOMPLETE /* whether or not there are findings */
};

/* Whether a policy's keys must bear the module's marks. */
enum marks {
    MARKS_AUTO, /* if the server has the module, or any of those keys is marked */
    MARKS_REQUIRE,
    MARKS_IGNORE
};

struct audit {
    double false_alarm_rate; /* for all the keys together */
    uint64_t events;
    const struct policy *policy; /* may be NULL */
    enum marks marks;
    struct keyring *(*get_keyring)(void); /* called only to check a mark; it may return NULL */
    const struct baseline *baseline;      /* may be NULL */
    const char *label;                    /* tells its metrics from another audit's; may be NULL */
    struct scan scan;                     /* the caller sets its pattern and rate */

    enum audit_result result;
    struct list names;
    ARRAY(struct audited) keys; /* by database and name, each once */
    size_t flagged,
        newly_flagged; /* sketches with a finding, and with one that the baseline lacks */
    size_t marked;
    bool marks_required;
    size_t kinds[POLICY_UNCOVERED + 1]; /* sketches of each kind, under a policy */
    size_t found[POLICY_ROLES];         /* keys that were checked against each kind of companion */
    uint64_t expired; /* keys of an RDB file that were not loaded; UINT64_MAX if unknown */
    time_t ended;
    double started, seconds; /* by monotonic_seconds */
    hlg_sketch *scratch;
};

/* The rules that fire for one key, at its share of the run's false-alarm rate. */
static inline unsigned audit_rules_fired(const struct audit *audit, const struct audited *key)
{
    return rules_fired(&key->inspection, audit->false_alarm_rate / (double)audit->keys.count);
}

/* If the scan or the audit is incomplete, `scan.problems` says why. Call audit_free afterwards. */
void audit_server(struct audit *audit, const struct endpoint *endpoint);
/* Every database of a private server that has loaded the file. */
void audit_snapshot(struct audit *audit, const struct endpoint *endpoint);
void audit_free(struct audit *audit);

#endif
