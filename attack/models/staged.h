/*
 * The HyperLogLog that most products have, which passes through stages as it fills: a list of
 * entries, linear counting, the raw estimate less a bias from a table, and the raw estimate.
 */
#ifndef ATTACK_MODELS_STAGED_H
#define ATTACK_MODELS_STAGED_H

#include "attack/models/model.h"

/* Two hashes are reserved for what some products do with an empty string. */
enum {
    HASH_IGNORED = 0, /* it changes nothing */
    HASH_UNRANKED = 1 /* it takes an entry, but raises no register */
};

/* A stage whose limits are 0 is left out. */
struct stages {
    unsigned entry_bits; /* of the hash, by which entries differ; 0 for all of them */
    bool ranked_entries; /* an entry also keeps a rank that those bits do not decide */
    double cells;        /* the list is read by linear counting over this many; 0 for exactly */

    bool running; /* after the list, each rise of a register adds one over its chance */

    /* While a register is empty, either of these chooses linear counting. */
    double linear_up_to;
    double linear_while_raw_up_to; /* times the registers */
    double table_up_to;            /* a raw estimate */
    double tolerance;              /* of our formula for the table */
    double hashes_a_register;      /* the raw estimate is corrected for collisions among these */
};

struct staged {
    double running_count;
    size_t used; /* one more than the list holds, once it is left behind */
    /* The entries follow, rising, and then a struct hll_state. */
    uint64_t entries[];
};

/* A model's fields, from its precision, the entries of its list, a stored register's bits, and its
 * stages. */
#define STAGED(p, list, bits, ...)                                                                 \
    .precision = (p), .entries = (list), .memory = ((size_t)(bits) << (p)) / 8,                    \
    .stages = &(const struct stages){__VA_ARGS__},                                                 \
    .state_size =                                                                                  \
        sizeof(struct staged) + (list) * sizeof(uint64_t) + sizeof(struct hll_state) + (1 << (p)), \
    .would_change = staged_would_change, .add = staged_add, .count = staged_count,                 \
    .is_exact = staged_is_exact
#define HARMONIC_MEAN                                                                              \
    .error_constant = 1.04, .counts_maxima = true, .order_free = true, .mergeable = true

bool staged_would_change(const struct model *model, const void *state, uint64_t hash);
bool staged_is_exact(const struct model *model, const void *state);
bool staged_add(const struct model *model, void *state, uint64_t hash);
uint64_t staged_count(const struct model *model, const void *state);

#endif
