/* A set of key names in fixed memory: a Bloom filter. It never misses a name that was added. With
 * 10,000 of them, it also claims about one other name in 3,000. */
#ifndef HARDENED_MODULE_NAME_SET_H
#define HARDENED_MODULE_NAME_SET_H

#include <hllguard/murmur.h>

enum {
    NAME_SET_BITS = 1 << 20
};

struct name_set {
    uint8_t bits[NAME_SET_BITS / 8];
};

static inline size_t name_set_bit(hlg_bytes name, uint64_t seed)
{
    return hlg_murmur64a(name.data, name.size, seed) % NAME_SET_BITS;
}

static inline void name_set_add(struct name_set *set, hlg_bytes name)
{
    for (uint64_t seed = 0; seed < 2; seed++) {
        const size_t bit = name_set_bit(name, seed);

        set->bits[bit / 8] |= (uint8_t)(1 << bit % 8);
    }
}

static inline bool name_set_has(const struct name_set *set, hlg_bytes name)
{
    for (uint64_t seed = 0; seed < 2; seed++) {
        const size_t bit = name_set_bit(name, seed);

        if ((set->bits[bit / 8] & 1 << bit % 8) == 0)
            return false;
    }
    return true;
}

#endif
