/* What your decoder's file defines, for `make fuzz TARGET=your_decoder.c`. */
#ifndef HLLGUARD_FUZZ_DECODER_H
#define HLLGUARD_FUZZ_DECODER_H

#include <stddef.h>
#include <stdint.h>

enum {
    READS_REDIS = 1,
    READS_ASCII = 2
};

enum {
    REFUSED = 0,
    GAVE_REGISTERS = 1,
    GAVE_COUNT = 2
};

/* One or both of READS_. On a value of the other kind, only a crash is a finding. */
extern const unsigned decoder_reads;

/*
 * Returns REFUSED, or one or both of GAVE_. `registers` has room for 16,384 ranks, a byte each, and
 * starts as zeros. The count is Ertl's, and not the cached one.
 *
 * Nothing follows the value's last byte. If your decoder relies on a terminator, copy the value.
 */
unsigned decoder_decode(const uint8_t *value, size_t size, uint8_t *registers, uint64_t *count);

#endif
