/* Other sketches, and Redis's under other estimators: honest error, and error under attack. */
#ifndef ATTACK_STUDIES_SKETCHES_H
#define ATTACK_STUDIES_SKETCHES_H

#include "attack/evaluate/verdict.h"
#include "attack/studies/study.h"

enum {
    SKETCHES_TRIALS = 200,
    COMPARED_MAX = 24,
    CONTEST_HONEST = 100000,
    CONTEST_SEND = 1000000,
    CONTEST_TRIES = 1 << 26,
    CONTEST_TRIALS = 3,
    CONTEST_ERROR_AT = 1000000
};

/* One attack's worst result. */
struct push {
    const struct attack *attack; /* NULL if it does not apply */
    struct reading reading;
    uint64_t hashes;
};

struct push push_of(const struct row *row);

struct compared {
    struct model model;
    double honest_error; /* RMSE at CONTEST_ERROR_AT */
    double entropy;      /* in bits, of one sketch of that many; NaN if the model has no measure */
    struct push down, up;
    double keyed_error; /* the largest, under the same attacks */
    enum verdict public_verdict, keyed_verdict;
    bool agrees; /* with theory, in its honest error */
};

struct sketches {
    unsigned trials;        /* of the honest error */
    unsigned attack_trials; /* one, in a run that is shorter than the default */
    size_t count;
    struct compared compared[COMPARED_MAX];
};

study_runner study_sketches;

/* The relative RMSE over `trials` sketches of `count` random hashes. NaN if memory ran out. */
double honest_error(const struct model *model, uint64_t count, unsigned trials, uint64_t seed);

/* The entropy in bits of one such sketch. NaN if memory ran out, or the model has no measure. */
double honest_entropy(const struct model *model, uint64_t count, uint64_t seed);

#endif
