/* What the AVX2 kernels share. */
#ifndef CORE_KERNELS_AVX2_H
#define CORE_KERNELS_AVX2_H

#include "core/kernels.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2")))

AVX2 static inline __m256i load(const void *bytes)
{
    return _mm256_loadu_si256(bytes);
}

AVX2 static inline void store(void *bytes, __m256i vector)
{
    _mm256_storeu_si256(bytes, vector);
}

AVX2 void hlg_avx2_add(uint8_t *registers, unsigned precision, const hlg_bytes *elements,
                       size_t count);

#endif
#endif
