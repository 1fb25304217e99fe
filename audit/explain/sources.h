/*
 * Whether a source's elements were chosen. The hash of an element that nobody chose is random, so
 * its rank is geometric, and it raises a register with a chance that the sketch's state gives.
 */
#ifndef AUDIT_EXPLAIN_SOURCES_H
#define AUDIT_EXPLAIN_SOURCES_H

#include "common/util/list.h"

enum {
    SOURCE_NAME_MAX = 256 /* bytes that are kept; a longer name is still told from others */
};

enum sign {
    SIGN_HIGH_RANKS,
    SIGN_MANY_RAISES,
    SIGN_LOW_RANKS,
    SIGN_FEW_RAISES,
    SIGNS
};

/* Of the elements that this source was the first to send. */
struct source {
    uint64_t id; /* a keyed hash of its whole name */
    uint64_t elements, rank_sum, raises;
    double expected_raises;
    uint64_t first_row, last_row; /* from 1 */
};

/* Zeroed, it is empty. */
struct sources {
    ARRAY(struct source) all;
    struct list names;
    uint32_t *slots; /* by id: 0, or 1 more than an index of `all` */
    size_t capacity;
};

struct named_source {
    const struct source *source;
    hlg_bytes name;
    enum sign sign; /* the strongest */
    bool pushes_up;
    double surprise; /* the logarithm of the odds against it, for this source alone */
    double chance;   /* that any of this many honest sources shows a sign as strong */
};

/* Returns the source, which is added if it is new and lasts until the next call; or NULL if memory
 * ran out. */
struct source *sources_find(struct sources *sources, uint64_t id, hlg_bytes name);
struct named_source judge_source(const struct sources *sources, size_t index);
void sources_free(struct sources *sources);

/* Chernoff's exponent for a Poisson count. A sum of unequal trials varies less than that. */
double poisson_surprise(double count, double expected);

#endif
