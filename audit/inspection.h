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
    ROW(RULE_NO_MODULE, no_module_rule)                                                            \
    ROW(RULE_NOT_A_SKETCH, not_a_sketch_rule)                                                      \
    ROW(RULE_HISTOGRAM, histogram_rule)                                                            \
    ROW(RULE_TOP_RANK, top_rank_rule)                                                              \
    ROW(RULE_UNEVEN_BLOCKS, blocks_rule)                                                           \
    ROW(RULE_EXCEEDS_EVENTS, events_rule)                                                          \
    ROW(RULE_WITNESS, witness_rule)                                                                \
    ROW(RULE_BRIDGE, bridge_rule)                                                                  \
    ROW(RULE_SHORT_ARCHIVE, short_archive_rule)

enum rule_id {
    RULE_TABLE(ROW_INDEX) RULES
};

/* What a finding shows. */
enum finding_outcome {
    OUTCOME_TAMPERING,     /* honest use does not explain it */
    OUTCOME_NOT_PROTECTED, /* the key lacks some protection that its policy promises */
    OUTCOME_UNCHECKED,     /* the audit cannot tell; no baseline accepts this */
    OUTCOMES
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

#define EVIDENCE(inspection, rule) ((inspection)->evidence[(rule)-RULE_HISTOGRAM])

/* The keys that stand beside a counter's key are indexed by their roles, and then its bridge. */
enum {
    COMPANION_BRIDGE = POLICY_ROLES,
    COMPANIONS_END
};

/* What a report calls each companion and its count, and the rule that compares that count. */
extern const struct companion {
    const char *name, *count_name;
    enum rule_id rule;
} companions[COMPANIONS_END];

enum presence {
    PRESENCE_NOT_SOUGHT,
    PRESENCE_UNREAD, /* so the audit is incomplete */
    PRESENCE_FOUND,
    PRESENCE_ABSENT,
    PRESENCE_UNUSABLE, /* it gives no count, or for events no integer */
    PRESENCE_COPY      /* a witness that has its key's registers */
};

/* What a key's mark says about its contents. */
enum keying {
    KEYING_NOT_IN_DOUBT,
    KEYING_PLAIN,   /* it is unmarked where every keyed sketch is marked */
    KEYING_UNKNOWN, /* it is unmarked, as the tokens of a version 1 policy may be too */
    KEYING_FOREIGN  /* the policy does not accept its mark */
};

/* Whether adds to a node's marked keys are still keyed. */
enum writer {
    WRITER_NOT_IN_DOUBT,
    WRITER_MISSING, /* the node should have the module, and does not */
    WRITER_UNKNOWN  /* it shows no sign of the module or of the add script */
};

/* What the audit knows about a key besides its value. It is zeroed for a value alone. */
struct standing {
    uint8_t kind;   /* an enum policy_kind, under a policy */
    uint8_t keying; /* an enum keying */
    uint8_t writer; /* an enum writer */
    bool not_a_sketch;
    bool witness_is_whole; /* if it has a witness, that has had every element since its birth */
    uint8_t presence[COMPANIONS_END]; /* an enum presence for each */
    uint64_t counts[COMPANIONS_END];  /* of those that were found */
};

struct inspection {
    hlg_value_info info; /* of the value without its mark */
    unsigned mark;
    uint64_t count; /* UINT64_MAX if there is none */
    uint64_t events;
    struct standing standing;
    unsigned tested; /* a bit for each statistical rule that applies */
    struct evidence evidence[RULES - RULE_HISTOGRAM];
};

struct finding {
    enum finding_outcome outcome;
    const char *attack, *advice;
    double chance; /* for one honest sketch; 0 where none can do it */
    char seen[256];
};

/* `scratch` is any precision-14 sketch. It is left with the value's registers, if it has any. */
void inspect_value(struct inspection *inspection, hlg_bytes value, uint64_t events,
                   hlg_sketch *scratch);
void inspect_registers(struct inspection *inspection, const uint8_t *registers,
                       const hlg_histogram *histogram, uint64_t events);

/* Adds the count of a companion. `count` is the key's own at about the same time. */
void inspect_companion(struct inspection *inspection, size_t companion, uint64_t count,
                       uint64_t companion_count);

/* A bit for each rule that fires, if `rate` of false alarms is allowed for this one value. */
unsigned rules_fired(const struct inspection *inspection, double rate);

/* The finding of a rule that has fired. */
struct finding finding_of(const struct inspection *inspection, enum rule_id rule);

/* Stable names: "tampering", "not-protected" and "cannot-be-checked". */
const char *finding_outcome_name(enum finding_outcome outcome);

/* The honest histogram that fits best. Returns the number of elements behind it, or 0 if there is
 * none, because the sketch is empty or saturated. */
double expected_histogram(const hlg_histogram *histogram, double expected[HLG_RANKS]);

#endif
