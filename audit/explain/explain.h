/* What a replayed log says about a count: whether it was manipulated, and by whom. */
#ifndef AUDIT_EXPLAIN_EXPLAIN_H
#define AUDIT_EXPLAIN_EXPLAIN_H

#include "audit/explain/replay.h"

#include <hllguard/value.h>

struct stored_value {
    hlg_sketch *sketch;
    hlg_value_info info;
    bool should_be_keyed; /* but it has no mark, so the log is replayed as it is */
};

struct stored_check {
    uint64_t count; /* as PFCOUNT replies, so a forged cached count if it has one */
    bool forged_cache;
    unsigned higher, lower; /* registers, against those that the log gives */
    bool matches;
    bool differs;       /* its count is further from the recount than chance allows */
    bool holds_unkeyed; /* it should hold only tokens, and has the log's identifiers as they are */
    bool is_unrelated;  /* it shares no more with the log than chance gives */
};

struct explanation {
    const struct replay *replay;
    double false_alarm_rate;
    struct checkpoint total;
    double chance; /* of a gap this wide between the two counts */
    bool differ;
    bool has_stored;
    struct stored_check stored;
    ARRAY(struct named_source) named; /* the most certain first */
    bool has_findings;
};

/* `stored` may be NULL. The explanation points into the replay.
 * Returns false if memory ran out; it is freed even then. */
bool explain(struct explanation *explanation, const struct replay *replay,
             const struct stored_value *stored, double false_alarm_rate);
void explanation_free(struct explanation *explanation);

#endif
