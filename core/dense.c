/*
 * Redis's dense body: four 6-bit registers a, b, c, d in every three bytes, low bits first.
 *
 *     bbaaaaaa ccccbbbb ddddddcc
 */
#include "core/codecs.h"
#include "core/kernels.h"

bool hlg_dense_fold(const uint8_t *body, size_t size, uint8_t *registers, bool keep)
{
    if (size == DENSE_BODY)
        hlg_kernels()->unpack(registers, body, REGISTERS / 4, keep);
    return size == DENSE_BODY;
}

struct fault hlg_dense_decode(const uint8_t *body, size_t size, uint8_t *registers)
{
    size_t first = 0;

    if (!hlg_dense_fold(body, size, registers, false))
        return (struct fault){HLG_REASON_LENGTH, size < DENSE_BODY ? size : DENSE_BODY};
    if (hlg_kernels()->survey(NOTHING_SEEN, registers, REGISTERS).high <= TOP_RANK)
        return (struct fault){HLG_REASON_NONE, 0};
    while (registers[first] <= TOP_RANK)
        first++;
    return (struct fault){HLG_REASON_IMPOSSIBLE_RANK, first * 6 / 8};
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
