/* A second decoder, written to be obviously right. It shares no code with core/. */
#ifndef FUZZ_KIT_REFERENCE_H
#define FUZZ_KIT_REFERENCE_H

#include "fuzz/fuzz.h"

/* The verdict on a whole value, whatever its cache says. If it is valid or irregular, `registers`
 * are filled. */
hlg_verdict reference_decode(const uint8_t *value, size_t size, uint8_t *registers);

/* Ertl's count by way of a histogram, or UINT64_MAX if saturated. */
uint64_t reference_count(const uint8_t *registers, unsigned precision);

#endif
