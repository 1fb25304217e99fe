/*
 * Redis's dense body: four 6-bit registers a, b, c, d in every three bytes, low bits first.
 *
 *     bbaaaaaa ccccbbbb ddddddcc
 */
#include "core/codecs.h"

#include <hllguard/murmur.h>

struct fault hlg_dense_decode(const uint8_t *body, size_t size, uint8_t *registers)
{
    if (size != DENSE_BODY)
        return (struct fault){HLG_REASON_LENGTH, size < DENSE_BODY ? size : DENSE_BODY};
    for (size_t i = 0; i < REGISTERS; i += 4) {
        uint64_t group = hlg_load(body + i / 4 * 3, 3);

        for (size_t j = 0; j < 4; j++)
            registers[i + j] = group >> 6 * j & 63;
    }
    for (size_t i = 0; i < REGISTERS; i++)
        if (registers[i] > TOP_RANK)
            return (struct fault){HLG_REASON_IMPOSSIBLE_RANK, i * 6 / 8};
    return (struct fault){HLG_REASON_NONE, 0};
}

size_t hlg_dense_encode(const uint8_t *registers, uint8_t *body)
{
    for (size_t i = 0; i < REGISTERS; i += 4, body += 3) {
        body[0] = (uint8_t)(registers[i] | registers[i + 1] << 6);
        body[1] = (uint8_t)(registers[i + 1] >> 2 | registers[i + 2] << 4);
        body[2] = (uint8_t)(registers[i + 2] >> 4 | registers[i + 3] << 2);
    }
    return DENSE_BODY;
}
