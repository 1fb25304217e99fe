/* One check of a key, and what its finding says. docs/audit.md gives the statistics. */
#ifndef AUDIT_RULE_H
#define AUDIT_RULE_H

#include "audit/inspection.h"
#include "common/util/number.h"

#include <math.h>
#include <stdio.h>

enum {
    REGISTERS = HLG_REDIS_REGISTERS,
    TOP_RANK = 65 - HLG_REDIS_PRECISION
};

/* What a statistical rule looks at. */
struct sample {
    const uint8_t *registers;
    const hlg_histogram *histogram;
    double elements;            /* of the honest sketch that fits best; 0 if it is empty */
    double expected[HLG_RANKS]; /* that sketch's histogram */
    uint64_t count, events;
};

struct rule {
    const char *id; /* stable, since scripts match it */
    const char *summary;
    const char *attack, *advice; /* `describe` may replace them */

    /* A rule that is not statistical has `fires`. For the others, `measure` or inspect_companion
     * lowers the evidence's chance from 1, and the rule fires below its share of the rate. */
    bool (*fires)(const struct inspection *inspection);
    void (*measure)(const struct sample *sample, struct evidence *worst);
    bool (*applies)(const struct inspection *inspection); /* NULL if it always takes a share */
    enum finding_outcome (*outcome)(const struct inspection *inspection); /* NULL for tampering */

    /* Fills in what was seen, given the outcome. `evidence` is NULL unless the rule is statistical.
     */
    void (*describe)(struct finding *finding, const struct inspection *inspection,
                     const struct evidence *evidence);
};

extern const struct rule RULE_TABLE(ROW_OBJECT) *const rules[RULES];

#define SAY(...) snprintf(finding->seen, sizeof finding->seen, __VA_ARGS__)
#define USE_KEY "do not trust this count; rebuild it from logs with hllguard add, under a key"
#define ACCEPT_OLD_KEYS "Accept older keys with --baseline until they expire"

static inline enum finding_outcome not_protected(const struct inspection *inspection)
{
    (void)inspection;
    return OUTCOME_NOT_PROTECTED;
}

static inline void consider(struct evidence *worst, struct evidence candidate)
{
    if (candidate.chance < worst->chance)
        *worst = candidate;
}

static inline struct numeral about(double expected)
{
    return expected < 0.01 ? (struct numeral){"none"} : (expected < 1 ? factor : rounded)(expected);
}

#endif
