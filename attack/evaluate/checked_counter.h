/* A counter in this process and, when a run is confirmed, its copy in the real program. */
#ifndef ATTACK_EVALUATE_CHECKED_COUNTER_H
#define ATTACK_EVALUATE_CHECKED_COUNTER_H

#include "attack/drivers/driver.h"
#include "attack/referee.h"

struct checked_counter {
    const struct hasher *hasher;
    struct counter counter;
    const struct driver *driver;
    void *copy; /* in the program, or NULL */
    char name[96];
};

/* Starts as a copy of `base`, or empty if that is NULL. `program` is NULL if nothing is confirmed.
 */
bool checked_open(struct checked_counter *checked, const struct hasher *hasher,
                  const struct checked_counter *base, const struct program *program,
                  const char *name, struct problem *problem);

/* Gives the element's hash too. */
bool checked_add(struct checked_counter *checked, const struct parcel *parcel, uint8_t *scratch,
                 uint64_t *hash, struct problem *problem);

/* Fails unless the program gives the model's count, to within its tolerance, and the model's
 * registers if it shows any. */
bool checked_confirm(struct checked_counter *checked, struct problem *problem);

/* Does nothing to a zeroed counter. */
void checked_close(struct checked_counter *checked);

#endif
