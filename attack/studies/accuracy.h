/* Honest error against the count, for every estimator, beside the published figures. */
#ifndef ATTACK_STUDIES_ACCURACY_H
#define ATTACK_STUDIES_ACCURACY_H

#include "attack/studies/study.h"

#include <hllguard/estimate.h>

enum source {
    SOURCE_IDEAL_64, /* register changes drawn under an ideal hash */
    SOURCE_IDEAL_32,
    SOURCE_MURMUR, /* every element inserted */
    SOURCE_SIPHASH,
    SOURCES
};

enum {
    ACCURACY_TRIALS = 1000,
    CURVES = 14,
    CHECKPOINTS = 182, /* 20 a decade, less repeats, up to 4 * 10^9 */
    CLAIMS = 15,
    CLAIM_DEVIATIONS = 3
};

extern const struct source_row {
    const char *name;
    uint64_t last; /* the highest count that is measured */
} accuracy_sources[SOURCES];

extern const struct curve {
    enum source source;
    hlg_estimator estimator;
} accuracy_curves[CURVES];

/* Sums over the trials that had an estimate. e is its relative error. */
struct moments {
    double trials, e, e2, e4;
    double within; /* the trials that were within one standard error */
};

struct measure {
    double value, error; /* its standard error */
};

enum claim_kind {
    CLAIM_EQUALS,
    CLAIM_AT_MOST,
    CLAIM_RATIO /* as CLAIM_EQUALS, but not a percentage */
};

struct claim {
    const char *text;
    enum claim_kind kind;
    double published, ours;
    double margin; /* for the sampling error of both */
    uint64_t at;   /* the count */
    bool agrees;
};

/* Whether Ertl's error is the same from two sources. */
struct source_check {
    enum source first, second;
    double gap; /* the widest, in bias or RMSE at any count from 1,000 on, in standard errors */
    bool agrees;
};

struct accuracy {
    unsigned trials;
    uint64_t counts[CHECKPOINTS];
    struct moments moments[CURVES][CHECKPOINTS];
    struct claim claims[CLAIMS];
    size_t claims_agreeing;
    struct source_check source_checks[2];
};

study_runner study_accuracy;

/* Fills in the claims and source_checks from the moments. Returns whether all agree. */
bool weigh_claims(struct accuracy *accuracy);

/* NaN where no trial had an estimate. */
struct measure bias_of(const struct moments *moments);
struct measure rmse_of(const struct moments *moments);

#endif
