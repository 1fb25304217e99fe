/* Pike and Alakuijala's CityHash64, version 1.0.2. It has a formula for each range of lengths. */
#include "attack/models/products/hashes.h"

#include <hllguard/murmur.h>

#define K0 UINT64_C(0xc3a5c85c97cb3127)
#define K1 UINT64_C(0xb492b66fbe98f273)
#define K2 UINT64_C(0x9ae16a3b2f90404f)
#define K3 UINT64_C(0xc949d7c7509e6557)

struct city_pair {
    uint64_t sum, turned;
};

static uint64_t word(const uint8_t *bytes)
{
    return hlg_load(bytes, 8);
}

static uint64_t fold(uint64_t bits)
{
    return bits ^ bits >> 47;
}

static uint64_t join(uint64_t first, uint64_t second)
{
    const uint64_t multiplier = UINT64_C(0x9ddfea08eb382d69);

    return fold((second ^ fold((first ^ second) * multiplier)) * multiplier) * multiplier;
}

static uint64_t up_to_16(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;

    if (size > 8)
        return join(word(bytes), rotate_right(word(end - 8) + size, (unsigned)size)) ^
               word(end - 8);
    if (size >= 4)
        return join(size + 8 * hlg_load32(bytes), hlg_load32(end - 4));
    return fold((bytes[0] + 256U * bytes[size / 2]) * K2 ^ (size + (size_t)4 * end[-1]) * K3) * K2;
}

static uint64_t up_to_32(const uint8_t *bytes, size_t size)
{
    const uint64_t head = word(bytes) * K1, tail = word(bytes + size - 8) * K2;

    return join(rotate_right(head - word(bytes + 8), 43) + rotate_right(tail, 30) +
                    word(bytes + size - 16) * K0,
                head + rotate_right(word(bytes + 8) ^ K3, 20) - tail + size);
}

/* Running sums of `start` and three words. */
static struct city_pair mix_half(uint64_t start, const uint8_t *bytes)
{
    const uint64_t one = start + word(bytes), two = one + word(bytes + 8), last = word(bytes + 16);

    return (struct city_pair){two + last, rotate_right(start + last, 52) + rotate_right(start, 37) +
                                              rotate_right(one, 7) + rotate_right(two, 31)};
}

static uint64_t up_to_64(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;
    const struct city_pair front = mix_half(word(bytes) + (size + word(end - 16)) * K0, bytes + 8);
    const struct city_pair back = mix_half(word(bytes + 16) + word(end - 32), end - 24);
    const uint64_t both = fold((front.sum + back.turned) * K2 + (back.sum + front.turned) * K0);

    return fold(both * K0 + front.turned) * K2;
}

/* Four words under two seeds. */
static struct city_pair mix_block(const uint8_t *bytes, uint64_t seed, uint64_t other_seed)
{
    const uint64_t start = seed + word(bytes), last = word(bytes + 24);
    const uint64_t middle = start + word(bytes + 8) + word(bytes + 16);

    return (struct city_pair){middle + last, rotate_right(other_seed + start + last, 21) +
                                                 rotate_right(middle, 44) + start};
}

/* The last 64 bytes set the state up. Every whole block before the last byte then goes in. */
static uint64_t beyond_64(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;
    struct city_pair low = mix_block(end - 64, size, word(end - 16) ^ K1);
    struct city_pair high = mix_block(end - 32, size * K1, K0);
    uint64_t waiting = (word(end - 56) ^ K0) + fold(low.turned) * K1;
    uint64_t active = rotate_right(waiting + word(bytes), 39) * K1;
    uint64_t carry = rotate_right(word(end - 16) ^ K1, 33) * K1;

    for (; end - bytes > 64; bytes += 64) {
        const uint64_t mixed =
            rotate_right(active + carry + low.sum + word(bytes + 16), 37) * K1 ^ high.turned;

        carry = rotate_right(carry + low.turned + word(bytes + 48), 42) * K1 ^ low.sum;
        active = rotate_right(waiting ^ high.sum, 33);
        waiting = mixed;
        low = mix_block(bytes, low.turned * K1, mixed + high.sum);
        high = mix_block(bytes + 32, active + high.turned, carry);
    }
    return join(join(low.sum, high.sum) + fold(carry) * K1 + waiting,
                join(low.turned, high.turned) + active);
}

uint64_t city_hash(const void *element, size_t size)
{
    if (size == 0)
        return K2;
    if (size <= 16)
        return up_to_16(element, size);
    if (size <= 32)
        return up_to_32(element, size);
    return size <= 64 ? up_to_64(element, size) : beyond_64(element, size);
}
