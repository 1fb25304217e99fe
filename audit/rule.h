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

/* What a rule about the registers looks at. */
struct sample {
    const uint8_t *registers;
    const hlg_histogram *histogram;
    double elements;            /* of the honest sketch that fits best; 0 if it is empty */
    double expected[HLG_RANKS]; /* that sketch's histogram */
};

struct rule {
    const char *id; /* stable, since scripts match it */
    const char *summary;
    /* Tells whether the rule fires, and if so fills in the finding. A statistical rule is asked
     * only once its evidence is below its share of the false-alarm rate. */
    bool (*find)(const struct inspection *key, struct finding *finding);
    /* Only for a rule about the registers. It lowers the evidence's chance from 1. */
    void (*measure)(const struct sample *sample, struct evidence *worst);
};

extern const struct rule RULE_TABLE(ROW_OBJECT) *const rules[RULES];

/* Fills in a finding, and returns true. The format says what was seen. */
bool found(struct finding *finding, enum finding_outcome outcome, const char *attack,
           const char *advice, const char *format, ...) __attribute__((format(printf, 5, 6)));

/* An add feeds a key as its mark says, so only a new key can be clean and keyed. */
#define REBUILD "delete the key, and replay its log with hllguard add --policy"
#define RECOUNT "do not trust this count; hllguard explain recounts the log. To repair it, " REBUILD
#define ACCEPT_OLD_KEYS "Accept older keys with --baseline until they expire"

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
