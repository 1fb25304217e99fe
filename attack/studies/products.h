/* Redis and the other products' counters, side by side under the same attacks. */
#ifndef ATTACK_STUDIES_PRODUCTS_H
#define ATTACK_STUDIES_PRODUCTS_H

#include "attack/models/products.h"
#include "attack/studies/sketches.h"

enum {
    PRODUCTS_TRIALS = 200,
    PRODUCTS_ERROR_AT = 1000000,
    PRODUCTS_SEND = 200000, /* enough to fill every register of the largest */
    PRODUCTS_TRIES = 1 << 26,
    PRODUCTS_NARROWING = 64, /* few-registers keeps to one register in this many */
    PRODUCTS_COLLISIONS = 4096
};

struct product_row {
    const struct model *model;
    double honest_error;
    bool error_agrees; /* it is no more than the figure that verdicts use */
    struct push down, up, rising, falling, collisions;
    enum verdict public_verdict, keyed_verdict;
    double keyed_error; /* the worst under any of the attacks */
    char version[64];   /* of the real program, if that confirmed every count; or empty */
};

struct product_study {
    unsigned trials;
    struct product_row rows[1 + PRODUCTS];
};

study_runner study_products;

#endif
