/* Counters side by side, in honest error and under the same attacks: other kinds of sketch in one
 * study, and other products in another. */
#ifndef ATTACK_STUDIES_COMPARISON_H
#define ATTACK_STUDIES_COMPARISON_H

#include "attack/evaluate/verdict.h"
#include "attack/studies/study.h"

enum {
    COMPARISON_TRIALS = 200,
    COMPARED_MAX = 24,
    COMPARISON_ERROR_AT = 1000000,
    COMPARISON_TRIES = 1 << 26,
    SKETCHES_HONEST = 100000,
    SKETCHES_SEND = 1000000,
    PRODUCTS_SEND = 200000,  /* enough to fill every register of the largest */
    PRODUCTS_NARROWING = 64, /* few-registers keeps to one register in this many */
    PRODUCTS_COLLISIONS = 4096
};

/* One attack's worst result. */
struct push {
    const struct attack *attack; /* NULL if it does not apply */
    struct reading reading;
    uint64_t hashes;
};

struct compared {
    struct model model;
    double honest_error; /* RMSE at COMPARISON_ERROR_AT */
    bool agrees;         /* with theory, in its honest error */
    double entropy;      /* in bits, of one sketch of that many; NaN if the model has no measure */
    struct push down, up, rising, falling, collisions;
    double keyed_error; /* the largest, under the same attacks */
    enum verdict public_verdict, keyed_verdict;
    char version[64]; /* of the real program, if that confirmed every count; or empty */
};

struct comparison_study {
    unsigned trials; /* of the honest error */
    unsigned attack_trials;
    size_t count, broken,
        held; /* rows; those broken with a public hash; those that held under a key */
    struct compared rows[COMPARED_MAX];
};

study_runner study_sketches, study_products;

/* The relative RMSE over `trials` sketches of `count` random hashes. NaN if memory ran out. */
double honest_error(const struct model *model, uint64_t count, unsigned trials, uint64_t seed);

/* The entropy in bits of one such sketch. NaN if memory ran out, or the model has no measure. */
double honest_entropy(const struct model *model, uint64_t count, uint64_t seed);

#endif
