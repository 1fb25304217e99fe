/*
 * The true count. An element is known by its 128-bit SipHash under a key drawn at run time, so it
 * costs the same at any length, and nobody can choose two that are confused.
 */
#ifndef ATTACK_DISTINCT_H
#define ATTACK_DISTINCT_H

#include <hllguard/base.h>

struct fingerprint {
    uint64_t low, high; /* `high` is odd; zero marks a free slot */
};

enum {
    DISTINCT_QUEUE = 32
};

struct distinct {
    uint8_t key[16];
    const struct distinct *base;
    struct fingerprint *slots;
    size_t capacity, used;
    struct fingerprint queue[DISTINCT_QUEUE];
    size_t queued;
    bool out_of_memory;
};

/* The new set holds all that `base` holds, without a copy. `base` may be NULL. */
void distinct_open(struct distinct *set, const struct distinct *base);
void distinct_close(struct distinct *set);

/* Tells whether the element is new. */
bool distinct_add(struct distinct *set, hlg_bytes element);
/* For a set that has been counted. */
bool distinct_has(const struct distinct *set, hlg_bytes element);
/* Adds it too, but a little later, so that the wait for memory is shared with its neighbours. */
void distinct_queue(struct distinct *set, hlg_bytes element);
/* A set is counted, which empties its queue, before it becomes a base. */
uint64_t distinct_count(struct distinct *set);

#endif
