/* The plain sketch. At precision 14 it holds exactly the registers that Redis holds. */
#ifndef HLLGUARD_SKETCH_H
#define HLLGUARD_SKETCH_H

#include <hllguard/estimate.h>

typedef struct hlg_sketch hlg_sketch;

/* The register that a hash selects: its low `precision` bits. */
static inline size_t hlg_hash_index(uint64_t hash, unsigned precision)
{
    return (size_t)(hash & ((UINT64_C(1) << precision) - 1));
}

/* One more than the number of trailing zeros in the other bits: 1 to 65 - precision. */
static inline unsigned hlg_hash_rank(uint64_t hash, unsigned precision)
{
    return 1U + (unsigned)__builtin_ctzll(hash >> precision | UINT64_C(1) << (64 - precision));
}

HLG_API HLG_CHECKED hlg_status hlg_sketch_new(hlg_sketch **sketch, unsigned precision);
HLG_API void hlg_sketch_free(hlg_sketch *sketch);
HLG_API void hlg_sketch_clear(hlg_sketch *sketch);

/* Tells whether a register rose, as PFADD's reply does. */
HLG_API bool hlg_sketch_add(hlg_sketch *sketch, const void *element, size_t size);

/* The same for an element that the caller has hashed. */
HLG_API bool hlg_sketch_add_hash(hlg_sketch *sketch, uint64_t hash);

/* Adds `count` elements, faster than a call for each. */
HLG_API void hlg_sketch_add_many(hlg_sketch *sketch, const hlg_bytes *elements, size_t count);

/* Folds `from` into `into`, which then counts the union. The precisions must be equal. */
HLG_API HLG_CHECKED hlg_status hlg_sketch_merge(hlg_sketch *into, const hlg_sketch *from);

/* What PFCOUNT replies, or HLG_ERR_SATURATED where Redis's reply would be negative. */
HLG_API HLG_CHECKED hlg_status hlg_sketch_count(const hlg_sketch *sketch, uint64_t *count);

HLG_API void hlg_sketch_histogram(const hlg_sketch *sketch, hlg_histogram *histogram);
HLG_API bool hlg_sketch_equal(const hlg_sketch *first, const hlg_sketch *second);
HLG_API unsigned hlg_sketch_precision(const hlg_sketch *sketch);

/* 2^precision ranks, a byte each. The pointer is good until the sketch is freed. */
HLG_API const uint8_t *hlg_sketch_registers(const hlg_sketch *sketch);

#endif
