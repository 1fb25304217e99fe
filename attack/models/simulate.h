/* Honest sketches under an ideal hash, at counts too large to insert one by one. */
#ifndef ATTACK_MODELS_SIMULATE_H
#define ATTACK_MODELS_SIMULATE_H

#include <hllguard/sketch.h>

/* The histogram of one sketch as it fills. Only the elements that change it are drawn, and the
 * result is distributed exactly as if all had been inserted. */
struct trajectory {
    hlg_histogram histogram;
    uint64_t random;
    double weight;      /* the sum of 2^-rank over the registers that can still rise */
    double next_change; /* the number of the element that makes it */
    unsigned lowest;    /* no register is below this rank */
};

void trajectory_start(struct trajectory *trajectory, unsigned precision, unsigned hash_bits,
                      uint64_t seed);
/* `count` never falls from one call to the next. */
void trajectory_advance(struct trajectory *trajectory, uint64_t count);

/* Adds `count` new elements. Above 12 a register, each register is drawn on its own, as if the
 * number of elements were Poisson; that widens a count's error by 4% at most. */
void simulate_elements(hlg_sketch *sketch, uint64_t count, uint64_t *random);

#endif
