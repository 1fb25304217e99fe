/* A counter in this process and, when a run is confirmed, its copy in the real product. */
#ifndef ATTACK_EVALUATE_CHECKED_COUNTER_H
#define ATTACK_EVALUATE_CHECKED_COUNTER_H

#include "attack/products/product.h"
#include "attack/referee.h"

struct checked_counter {
    const struct hasher *hasher;
    struct counter counter;
    const struct driver *driver;
    void *copy; /* in the product, or NULL */
    char name[96];
    const char *problem; /* the first failure */
    char difference[256];
};

/* Starts as a copy of `base`, or empty if that is NULL. `product` is NULL if nothing is confirmed.
 * After this and checked_add, look at `problem`. */
void checked_open(struct checked_counter *checked, const struct hasher *hasher,
                  const struct checked_counter *base, const struct product *product,
                  const char *name);

/* Returns the element's hash. */
uint64_t checked_add(struct checked_counter *checked, const struct parcel *parcel,
                     uint8_t *scratch);

/* Fails unless the product gives the model's count, to within its tolerance, and the model's
 * registers if it shows any. */
bool checked_confirm(struct checked_counter *checked);

/* Does nothing to a zeroed counter. */
void checked_close(struct checked_counter *checked);

#endif
