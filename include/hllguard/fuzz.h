/*
 * The fuzzing kit tests your own decoder of stored values. You define the names below, in C or
 * C++, and link with `pkg-config --cflags --libs hllguard-fuzz`, which supplies the fuzz target.
 *
 * Nothing follows a value's last byte. If your code needs a terminator or room to grow, copy the
 * value as your server would store it.
 */
#ifndef HLLGUARD_FUZZ_H
#define HLLGUARD_FUZZ_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define DECODER_EXTERN extern "C"
#else
#define DECODER_EXTERN extern
#endif

enum {
    READS_REDIS = 1,
    READS_ASCII = 2,
    CRASHES_ONLY = 4
};

enum {
    REFUSED = 0,
    GAVE_REGISTERS = 1,
    GAVE_COUNT = 2
};

/* Is READS_REDIS, READS_ASCII or both. On a value of the other form, only a crash is a finding.
 * With CRASHES_ONLY no answer is judged, which suits another format or known differences. */
DECODER_EXTERN const unsigned decoder_reads;

/* Decodes a value. Out: `registers`, 16,384 ranks of a byte each, which start as zeros; `count`,
 * by Ertl's estimator and not from the cache.
 * Returns: REFUSED, or one or both of GAVE_REGISTERS and GAVE_COUNT. */
DECODER_EXTERN unsigned decoder_decode(const uint8_t *value, size_t size, uint8_t *registers,
                                       uint64_t *count);

/* Is optional, and does what PFADD does. In: `value`, `element`.
 * Out: `result`, the new value in any form, with its cached count stale or right.
 * Returns: the size of `result`, which is at most `capacity`; or REFUSED. */
DECODER_EXTERN size_t decoder_add(const uint8_t *value, size_t size, const uint8_t *element,
                                  size_t element_size, uint8_t *result, size_t capacity);

/* Is optional, and does what PFMERGE does. In: `value`, the destination; `other`, the source.
 * Out: `result`, as for decoder_add. Returns: its size, or REFUSED. */
DECODER_EXTERN size_t decoder_merge(const uint8_t *value, size_t size, const uint8_t *other,
                                    size_t other_size, uint8_t *result, size_t capacity);

#endif
