/* From an element to its hash: a defence may transform it, and then the sketch hashes it. */
#ifndef ATTACK_HASHER_H
#define ATTACK_HASHER_H

#include "attack/models/model.h"
#include "attack/shapes/shape.h"
#include "common/util/list.h"

#include <hllguard/key.h>

#include <stdatomic.h>

enum {
    SALT_SIZE = 16,
    SCRATCH_SIZE = SALT_SIZE + ELEMENT_MAX
};

struct hasher;

/* Returns what is given to PFADD, in `scratch` if need be. */
typedef hlg_bytes transform(const struct hasher *hasher, hlg_bytes element, uint8_t *scratch);

struct hasher {
    const struct model *model;
    uint64_t seed;
    transform *apply; /* NULL leaves the element as it is */
    uint8_t salt[SALT_SIZE];
    hlg_scope *scope;

    /* Every attack starts from the same candidates, so the hashes of the first ones are kept, for
     * all threads. An entry is 0 until it is known. */
    _Atomic uint64_t *memo;
    size_t memo_size;
};

static inline struct hasher public_hasher(const struct model *model)
{
    return (struct hasher){model, model->public_seed};
}

static inline hlg_bytes hasher_apply(const struct hasher *hasher, hlg_bytes element,
                                     uint8_t *scratch)
{
    return hasher->apply != NULL ? hasher->apply(hasher, element, scratch) : element;
}

/* Hashes what hasher_apply returned. */
static inline uint64_t hasher_hash(const struct hasher *hasher, hlg_bytes applied)
{
    return hasher->model->hash(hasher->model, applied.data, applied.size, hasher->seed);
}

/* The hash of a candidate, if it was remembered; or 0. */
static inline uint64_t hasher_recall(const struct hasher *hasher, uint64_t candidate)
{
    return candidate < hasher->memo_size
               ? atomic_load_explicit(&hasher->memo[candidate], memory_order_relaxed)
               : 0;
}

static inline uint64_t hasher_remember(const struct hasher *hasher, uint64_t candidate,
                                       uint64_t hash)
{
    if (candidate < hasher->memo_size)
        atomic_store_explicit(&hasher->memo[candidate], hash, memory_order_relaxed);
    return hash;
}

static inline uint64_t hash_candidate(const struct hasher *hasher, struct cursor *cursor,
                                      uint64_t index, uint8_t *scratch)
{
    const uint64_t hash = hasher_recall(hasher, index);

    if (hash != 0)
        return hash;
    if (hasher->model->wrapped != NULL) /* it hashes for itself, and is told which candidate */
        return index;
    return hasher_remember(
        hasher, index,
        hasher_hash(hasher, hasher_apply(hasher, cursor_at(cursor, index), scratch)));
}

#endif
