#include "attack/models/products/hashes.h"

#include <hllguard/murmur.h>

#include <murmurhash.h>

#define DUCKDB_MULTIPLIER UINT64_C(0xd6e8feb86659fd93)

struct murmur3 murmur3(const void *element, size_t size, uint64_t seed)
{
    uint64_t words[2];

    lmmh_x64_128(element, (unsigned)size, (uint32_t)seed, words);
    return (struct murmur3){words[0], words[1]};
}

uint64_t murmur3_finish(uint64_t bits)
{
    bits = (bits ^ bits >> 33) * UINT64_C(0xff51afd7ed558ccd);
    bits = (bits ^ bits >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return bits ^ bits >> 33;
}

uint64_t duckdb_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * DUCKDB_MULTIPLIER;
    bits = (bits ^ bits >> 32) * DUCKDB_MULTIPLIER;
    return bits ^ bits >> 32;
}

uint64_t duckdb_hash(const void *element, size_t size)
{
    const uint8_t *bytes = element;
    uint64_t state = hlg_murmur_start(0xe17a1465, size);

    for (size_t at = 0; at < size; at += 8)
        state = (state ^ hlg_load(bytes + at, size - at < 8 ? size - at : 8)) * DUCKDB_MULTIPLIER;
    return duckdb_mix(state);
}

uint64_t opensearch_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * UINT64_C(0x4cd6944c5cc20b6d);
    bits = (bits ^ bits >> 29) * UINT64_C(0xfc12c5b19d3259e9);
    return bits ^ bits >> 32;
}

uint32_t clickhouse_mix32(uint64_t bits)
{
    bits = ~bits + (bits << 18);
    bits = (bits ^ rotate_right(bits, 31)) * 21;
    bits = (bits ^ rotate_right(bits, 11)) * 65;
    return (uint32_t)(bits ^ rotate_right(bits, 22));
}
