/*
 * Finds the few patterns that could match a name, so that an add costs the same with 256 counters
 * as with one. Each pattern is filed under three adjacent bytes of its literals that few others
 * have. A name that lacks those bytes cannot match it, even loosely.
 */
#ifndef HARDENED_POLICY_INDEX_H
#define HARDENED_POLICY_INDEX_H

#include "hardened/policy/policy.h"

/* A bit for each role of each counter. */
struct candidates {
    uint64_t bits[POLICY_ROLES][POLICY_COUNTERS_MAX / 64];
};

/* Returns NULL if memory ran out. Free it with free(). */
struct name_index *index_build(const struct policy *policy);

/* Returns false if there is no candidate. */
bool index_find(const struct name_index *index, hlg_bytes name, struct candidates *candidates);

#endif
