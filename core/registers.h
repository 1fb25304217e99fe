/* The sketch's one form in memory. */
#ifndef CORE_REGISTERS_H
#define CORE_REGISTERS_H

#include <hllguard/sketch.h>

struct hlg_sketch {
    unsigned precision;
    _Alignas(64) uint8_t registers[]; /* each below HLG_RANKS */
};

static inline bool hlg_raise(uint8_t *registers, unsigned precision, uint64_t hash)
{
    uint8_t *target = &registers[hlg_hash_index(hash, precision)];
    const unsigned rank = hlg_hash_rank(hash, precision);

    if (__builtin_expect(rank <= *target, 1))
        return false;
    *target = (uint8_t)rank;
    return true;
}

/* Ertl's count of 2^precision registers. */
hlg_status hlg_registers_count(const uint8_t *registers, unsigned precision, uint64_t *count);
void hlg_registers_histogram(const uint8_t *registers, unsigned precision,
                             hlg_histogram *histogram);

#endif
