/*
 * Many sketches are a set of cells, each of which an element hits with a known chance. Their count
 * and their entropy depend only on how many cells of each chance have been hit.
 */
#ifndef ATTACK_MODELS_CELLS_H
#define ATTACK_MODELS_CELLS_H

#include <stddef.h>
#include <stdint.h>

struct cells {
    double chance; /* that an element of the cell's register hits it */
    double hit;    /* how many such cells are known to have been hit */
};

/* The maximum likelihood count. `missing` is the sum of the chances of all the cells that are
 * known not to have been hit. */
uint64_t cells_count(const struct cells *kinds, size_t count, double missing, size_t registers);

/* The bits that an ideal code spends on `some` equal values among `all`. */
double entropy_of(double some, double all);

#endif
