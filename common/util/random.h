/* Vigna's SplitMix64: repeatable numbers for experiments. Nothing secret comes from here. */
#ifndef COMMON_UTIL_RANDOM_H
#define COMMON_UTIL_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* The state of an unrelated stream for each `label`. */
static inline uint64_t random_fork(uint64_t seed, uint64_t label)
{
    uint64_t state = random_next(&seed) ^ label;

    return random_next(&state);
}

/* Strictly between 0 and 1. */
static inline double random_fraction(uint64_t *state)
{
    return ((double)(random_next(state) >> 12) + 0.5) * 0x1p-52;
}

static inline void random_fill(uint64_t *state, uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_next(state);
}

#endif
