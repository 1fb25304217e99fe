/* The sketch's one form in memory. */
#ifndef CORE_REGISTERS_H
#define CORE_REGISTERS_H

#include <hllguard/sketch.h>

struct hlg_sketch {
    unsigned precision;
    _Alignas(16) uint8_t registers[]; /* each below HLG_RANKS */
};

/* No branch: whether a register rises is unpredictable while a sketch fills. */
static inline void hlg_raise(uint8_t *registers, unsigned precision, uint64_t hash)
{
    uint8_t *target = &registers[hlg_hash_index(hash, precision)];
    unsigned rank = hlg_hash_rank(hash, precision);

    *target = (uint8_t)(rank > *target ? rank : *target);
}

/* Ertl's count of 2^precision registers. */
hlg_status hlg_registers_count(const uint8_t *registers, unsigned precision, uint64_t *count);
void hlg_registers_histogram(const uint8_t *registers, unsigned precision,
                             hlg_histogram *histogram);
void hlg_registers_fold(uint8_t *into, const uint8_t *from, size_t count);

#endif
