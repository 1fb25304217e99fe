/* The hashes of other products, as they compute them. */
#ifndef ATTACK_MODELS_PRODUCTS_HASHES_H
#define ATTACK_MODELS_PRODUCTS_HASHES_H

#include <stddef.h>
#include <stdint.h>

struct murmur3 {
    uint64_t first, second;
};

static inline uint64_t rotate_right(uint64_t bits, unsigned by)
{
    return bits >> by | bits << (64 - by) % 64;
}

/* MurmurHash3_x64_128, which takes the low 32 bits of a seed. */
struct murmur3 murmur3(const void *element, size_t size, uint64_t seed);
uint64_t murmur3_finish(uint64_t bits);

/* CityHash64 as of version 1.0.2, which ClickHouse keeps. Later versions differ. */
uint64_t city_hash(const void *element, size_t size);

uint64_t duckdb_hash(const void *element, size_t size);
uint64_t duckdb_mix(uint64_t bits);
uint64_t opensearch_mix(uint64_t bits);
uint32_t clickhouse_mix32(uint64_t bits);

#endif
