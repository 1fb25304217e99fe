#include "core/registers.h"

#include <hllguard/murmur.h>

#include <stdlib.h>
#include <string.h>

static size_t register_count(const hlg_sketch *sketch)
{
    return (size_t)1 << sketch->precision;
}

hlg_status hlg_sketch_new(hlg_sketch **sketch, unsigned precision)
{
    *sketch = NULL;
    if (precision < HLG_PRECISION_MIN || precision > HLG_PRECISION_MAX)
        return HLG_ERR_ARGUMENT;
    *sketch = calloc(1, sizeof **sketch + ((size_t)1 << precision));
    if (*sketch == NULL)
        return HLG_ERR_MEMORY;
    (*sketch)->precision = precision;
    return HLG_OK;
}

void hlg_sketch_free(hlg_sketch *sketch)
{
    free(sketch);
}

void hlg_sketch_clear(hlg_sketch *sketch)
{
    memset(sketch->registers, 0, register_count(sketch));
}

bool hlg_sketch_add_hash(hlg_sketch *sketch, uint64_t hash)
{
    size_t index = hlg_hash_index(hash, sketch->precision);
    uint8_t before = sketch->registers[index];

    hlg_raise(sketch->registers, sketch->precision, hash);
    return sketch->registers[index] != before;
}

bool hlg_sketch_add(hlg_sketch *sketch, const void *element, size_t size)
{
    return hlg_sketch_add_hash(sketch, hlg_murmur64a(element, size, HLG_REDIS_SEED));
}

void hlg_sketch_add_many(hlg_sketch *sketch, const hlg_bytes *elements, size_t count)
{
    const unsigned precision = sketch->precision;

    for (size_t i = 0; i < count; i++)
        hlg_raise(sketch->registers, precision,
                  hlg_murmur64a(elements[i].data, elements[i].size, HLG_REDIS_SEED));
}

void hlg_registers_fold(uint8_t *into, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        into[i] = from[i] > into[i] ? from[i] : into[i];
}

hlg_status hlg_sketch_merge(hlg_sketch *into, const hlg_sketch *from)
{
    if (into->precision != from->precision)
        return HLG_ERR_PRECISION;
    hlg_registers_fold(into->registers, from->registers, register_count(into));
    return HLG_OK;
}

void hlg_registers_histogram(const uint8_t *registers, unsigned precision, hlg_histogram *histogram)
{
    /* Neighbours often share a rank; four tallies keep their increments from queueing. */
    uint32_t tallies[4][HLG_RANKS] = {{0}};

    for (size_t i = 0; i < (size_t)1 << precision; i += 4) {
        tallies[0][registers[i]]++;
        tallies[1][registers[i + 1]]++;
        tallies[2][registers[i + 2]]++;
        tallies[3][registers[i + 3]]++;
    }
    histogram->precision = precision;
    histogram->hash_bits = 64;
    for (size_t rank = 0; rank < HLG_RANKS; rank++)
        histogram->ranks[rank] =
            tallies[0][rank] + tallies[1][rank] + tallies[2][rank] + tallies[3][rank];
}

hlg_status hlg_registers_count(const uint8_t *registers, unsigned precision, uint64_t *count)
{
    hlg_histogram histogram;

    hlg_registers_histogram(registers, precision, &histogram);
    return hlg_estimate_count(&histogram, HLG_ESTIMATOR_ERTL, count);
}

void hlg_sketch_histogram(const hlg_sketch *sketch, hlg_histogram *histogram)
{
    hlg_registers_histogram(sketch->registers, sketch->precision, histogram);
}

hlg_status hlg_sketch_count(const hlg_sketch *sketch, uint64_t *count)
{
    return hlg_registers_count(sketch->registers, sketch->precision, count);
}

bool hlg_sketch_equal(const hlg_sketch *first, const hlg_sketch *second)
{
    return first->precision == second->precision &&
           memcmp(first->registers, second->registers, register_count(first)) == 0;
}

unsigned hlg_sketch_precision(const hlg_sketch *sketch)
{
    return sketch->precision;
}

const uint8_t *hlg_sketch_registers(const hlg_sketch *sketch)
{
    return sketch->registers;
}
