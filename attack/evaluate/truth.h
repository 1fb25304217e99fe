/* The exact number of distinct identities in a trial: its honest users, and what an attack adds. */
#ifndef ATTACK_EVALUATE_TRUTH_H
#define ATTACK_EVALUATE_TRUTH_H

#include "attack/referee.h"
#include "common/util/set.h"

/* An attack sends either candidates or elements of its own making, never both. So a candidate with
 * a low number takes only a bit here, and everything else goes in the set. */
struct truth {
    const struct truth *honest; /* NULL in the honest users' own truth */
    struct set set;
    uint64_t *bits;
    uint64_t numbered; /* identities that are counted in `bits` */
    /* Among the honest users: which of the first candidates are known not to be one of them. */
    atomic_bool *not_honest;
};

/* `honest` has been counted, and gains nothing more. Each returns false if out of memory. */
bool truth_open(struct truth *truth, const struct truth *honest);
bool truth_add(struct truth *truth, const struct parcel *parcel);
bool truth_add_candidates(struct truth *truth, struct cursor *cursor, const uint64_t *candidates,
                          size_t count);

uint64_t truth_count(struct truth *truth);
void truth_close(struct truth *truth);

#endif
