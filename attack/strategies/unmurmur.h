/* MurmurHash64A backwards. Its multiplier is odd, and x ^ x >> 47 is its own inverse. */
#ifndef ATTACK_STRATEGIES_UNMURMUR_H
#define ATTACK_STRATEGIES_UNMURMUR_H

#include <hllguard/murmur.h>

#define MURMUR_INVERSE UINT64_C(0x5f7a0ea7e59b19bd)
_Static_assert(MURMUR_INVERSE *HLG_MURMUR_MULTIPLIER == 1, "the inverse modulo 2^64");

static inline uint64_t murmur_unmix(uint64_t mixed)
{
    mixed *= MURMUR_INVERSE;
    return (mixed ^ mixed >> 47) * MURMUR_INVERSE;
}

/* Given the state after an absorb and one of its two arguments, returns the other. */
static inline uint64_t murmur_unabsorb(uint64_t after, uint64_t known)
{
    return after * MURMUR_INVERSE ^ known;
}

static inline uint64_t murmur_unfinish(uint64_t hash)
{
    hash = (hash ^ hash >> 47) * MURMUR_INVERSE;
    return hash ^ hash >> 47;
}

#endif
