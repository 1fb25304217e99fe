#include "attack/models/products/sample.h"
#include "attack/models/products/hashes.h"

#include <math.h>

static bool is_sampled(const struct hash_sample *sample, uint32_t value)
{
    return hlg_hash_index(value, sample->depth) == 0;
}

/* The slot that holds `value`, or else the free one where it belongs. */
static size_t slot_of(const struct hash_sample *sample, uint32_t value)
{
    size_t slot = murmur3_finish(value) % SAMPLE_SLOTS;

    while (sample->slots[slot] != 0 && sample->slots[slot] != value)
        slot = (slot + 1) % SAMPLE_SLOTS;
    return slot;
}

bool sample_would_change(const struct model *model, const void *state, uint64_t hash)
{
    const struct hash_sample *sample = state;
    const uint32_t value = (uint32_t)(hash >> model->precision);

    if (value == 0)
        return !sample->has_zero;
    return is_sampled(sample, value) && sample->slots[slot_of(sample, value)] == 0;
}

/* Starting at a free slot, each survivor is put back after all that could stand in its way. */
static void deepen(struct hash_sample *sample)
{
    size_t start = 0;

    sample->depth++;
    while (sample->slots[start] != 0)
        start++;
    for (size_t i = 1; i < SAMPLE_SLOTS; i++) {
        const size_t slot = (start + i) % SAMPLE_SLOTS;
        const uint32_t value = sample->slots[slot];

        sample->slots[slot] = 0;
        if (!is_sampled(sample, value))
            sample->size--;
        else if (value != 0)
            sample->slots[slot_of(sample, value)] = value;
    }
}

bool sample_add(const struct model *model, void *state, uint64_t hash)
{
    struct hash_sample *sample = state;
    const uint32_t value = (uint32_t)(hash >> model->precision);

    if (!sample_would_change(model, state, hash))
        return false;
    if (value == 0)
        sample->has_zero = true;
    else
        sample->slots[slot_of(sample, value)] = value;
    for (sample->size++; sample->size > SAMPLE_MAX;)
        deepen(sample);
    return true;
}

/* CRC-32C of the size as eight bytes, with no final inversion. */
static uint32_t checksum(uint32_t size)
{
    uint32_t crc = ~size;

    for (int bit = 0; bit < 64; bit++)
        crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
    return crc;
}

/* The low bits are filled in so that the count does not look round. It is then corrected for
 * collisions among 2^32 hashes. */
uint64_t sample_count(const struct model *model, const void *state)
{
    const struct hash_sample *sample = state;

    (void)model;
    if (sample->depth == 0)
        return sample->size;

    const double hashes = ldexp(sample->size, (int)sample->depth) +
                          (double)hlg_hash_index(checksum(sample->size), sample->depth);
    return hashes < 0x1p32 ? (uint64_t)llround(0x1p32 * (log(0x1p32) - log(0x1p32 - hashes)))
                           : SATURATED;
}
