/*
 * A set of elements, for exact counts. An element is known by its 128-bit SipHash under a key drawn
 * at run time, so it costs the same at any length, and nobody can choose two that are confused.
 */
#ifndef COMMON_UTIL_SET_H
#define COMMON_UTIL_SET_H

#include <hllguard/base.h>

struct fingerprint {
    uint64_t low, high; /* `high` is odd; zero marks a free slot */
};

enum {
    SET_QUEUE = 32
};

struct set {
    uint8_t key[16];
    const struct set *base;
    struct fingerprint *slots;
    size_t capacity, used;
    struct fingerprint queue[SET_QUEUE];
    size_t queued;
    bool out_of_memory;
};

/* The new set holds all that `base` holds, without a copy. `base` may be NULL. */
void set_open(struct set *set, const struct set *base);
void set_close(struct set *set);

/* Tells whether the element is new. */
bool set_add(struct set *set, hlg_bytes element);
/* Call set_count first, so that nothing is left in the queue. */
bool set_has(const struct set *set, hlg_bytes element);
/* Adds the element a little later, so that several elements wait for memory at the same time. */
void set_queue(struct set *set, hlg_bytes element);
/* Also empties the queue, which must happen before the set becomes the base of another. */
uint64_t set_count(struct set *set);

/* set_add in steps, for a caller that hashes on other threads. All that go into one set must have
 * been taken under one key, which outsiders do not know. */
struct fingerprint fingerprint_of(const uint8_t key[16], hlg_bytes element);
void set_prefetch(const struct set *set, struct fingerprint print);
bool set_holds(const struct set *set, struct fingerprint print);
bool set_insert(struct set *set, struct fingerprint print);

#endif
