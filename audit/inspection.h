/* One stored value, under every rule in audit/rules/. */
#ifndef AUDIT_INSPECTION_H
#define AUDIT_INSPECTION_H

#include "common/util/table.h"
#include "hardened/policy/mark.h"
#include "hardened/policy/policy.h"

#include <hllguard/value.h>

/* The statistical rules come last, from RULE_HISTOGRAM on. They share the false-alarm rate. */
#define RULE_TABLE(ROW)                                                                            \
    ROW(RULE_INVALID, invalid_rule)                                                                \
    ROW(RULE_UNSUPPORTED, unsupported_rule)                                                        \
    ROW(RULE_IRREGULAR, irregular_rule)                                                            \
    ROW(RULE_FORGED_CACHE, forged_cache_rule)                                                      \
    ROW(RULE_SATURATED, saturated_rule)                                                            \
    ROW(RULE_MISSING_COMPANION, missing_companion_rule)                                            \
    ROW(RULE_NEAR_MISS, near_miss_rule)                                                            \
    ROW(RULE_UNMARKED, unmarked_rule)                                                              \
    ROW(RULE_WRONG_MARK, wrong_mark_rule)                                                          \
    ROW(RULE_HISTOGRAM, histogram_rule)                                                            \
    ROW(RULE_TOP_RANK, top_rank_rule)                                                              \
    ROW(RULE_UNEVEN_BLOCKS, blocks_rule)                                                           \
    ROW(RULE_EXCEEDS_EVENTS, events_rule)                                                          \
    ROW(RULE_WITNESS, witness_rule)

enum rule_id {
    RULE_TABLE(ROW_INDEX) RULES
};

#define NO_EVENTS UINT64_MAX

/* What one statistical rule found least likely. */
struct evidence {
    double chance; /* an upper bound on the chance that an honest sketch is this unusual */
    float expected;
    uint16_t seen;
    uint16_t at, size; /* a rank; or a block of registers */
    uint8_t above;     /* the rank that the block's registers were compared with */
};

/* What was found where the policy names another key beside a counter's. */
enum presence {
    PRESENCE_NOT_SOUGHT,
    PRESENCE_UNREAD, /* so the audit is incomplete */
    PRESENCE_FOUND,
    PRESENCE_ABSENT,
    PRESENCE_UNUSABLE, /* it gives no count, or for events no integer */
    PRESENCE_COPY      /* a witness that has its key's registers */
};

/* How a key stands under a policy. It is zeroed if there is none. */
struct standing {
    uint8_t kind;                   /* an enum policy_kind */
    uint8_t presence[POLICY_ROLES]; /* an enum presence for each companion, and for events */
    bool needs_mark;
    bool foreign;            /* its mark was checked, and the policy does not accept it */
    uint64_t count, witness; /* the readings of the two that were compared */
};

struct inspection {
    hlg_value_info info; /* of the value without its mark */
    unsigned mark;
    uint64_t count; /* UINT64_MAX if there is none */
    uint64_t events;
    struct standing standing;
    struct evidence evidence[RULES - RULE_HISTOGRAM];
};

struct finding {
    const char *attack, *advice;
    double chance;     /* for one honest sketch; 0 where none can do it */
    bool about_set_up; /* then the chance means nothing */
    char seen[256];
};

/* `scratch` is any precision-14 sketch. It is left with the value's registers, if it has any. */
void inspect_value(struct inspection *inspection, hlg_bytes value, uint64_t events,
                   hlg_sketch *scratch);
void inspect_registers(struct inspection *inspection, const uint8_t *registers,
                       const hlg_histogram *histogram, uint64_t events);

/* These add what was read from other keys. `count` is the key's own at about the same time. */
void inspect_witness(struct inspection *inspection, uint64_t count, uint64_t witness);
void inspect_events(struct inspection *inspection, uint64_t count, uint64_t events);

/* A bit for each rule that fires, if `rate` of false alarms is allowed for this one value. */
unsigned rules_fired(const struct inspection *inspection, double rate);

struct finding finding_of(const struct inspection *inspection, enum rule_id rule);

/* The honest histogram that fits best. Returns the number of elements behind it, or 0 if there is
 * none, because the sketch is empty or saturated. */
double expected_histogram(const hlg_histogram *histogram, double expected[HLG_RANKS]);

#endif
