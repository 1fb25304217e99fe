/* A set of key names in fixed memory: a Bloom filter. It never misses a name that was added. With
 * 10,000 of them, it also claims about one other name in 3,000. */
#ifndef HARDENED_MODULE_NAME_SET_H
#define HARDENED_MODULE_NAME_SET_H

#include <hllguard/murmur.h>

enum {
    NAME_SET_SIZE = 1 << 20
};

struct name_set {
    bool is_set[NAME_SET_SIZE];
};

static inline void name_set_add(struct name_set *set, hlg_bytes name)
{
    const uint64_t hash = hlg_murmur64a(name.data, name.size, 0);

    set->is_set[hash % NAME_SET_SIZE] = set->is_set[(hash >> 32) % NAME_SET_SIZE] = true;
}

static inline bool name_set_has(const struct name_set *set, hlg_bytes name)
{
    const uint64_t hash = hlg_murmur64a(name.data, name.size, 0);

    return set->is_set[hash % NAME_SET_SIZE] && set->is_set[(hash >> 32) % NAME_SET_SIZE];
}

#endif
