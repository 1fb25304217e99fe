/* Single opcodes of Redis's sparse form and entries of the ASCII one, valid or not. */
#ifndef FUZZ_CONFORM_OPCODES_H
#define FUZZ_CONFORM_OPCODES_H

#include <stddef.h>
#include <stdint.h>

#define ENTRY_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

/* Writes the shortest opcode for `run` registers of `rank`, and returns its size. */
static inline size_t put_run(uint8_t *bytes, size_t rank, size_t run)
{
    if (run == 0)
        return 0;
    if (rank > 0 || run <= 64) {
        bytes[0] = (uint8_t)(rank > 0 ? 0x80 | (rank - 1) << 2 | (run - 1) : run - 1);
        return 1;
    }
    bytes[0] = (uint8_t)(0x40 | (run - 1) >> 8);
    bytes[1] = (uint8_t)(run - 1);
    return 2;
}

static inline size_t put_entry(uint8_t *bytes, size_t index, size_t rank)
{
    for (size_t i = 0; i < 4; i++)
        bytes[i] = (uint8_t)ENTRY_DIGITS[(index << 6 | rank) >> (18 - 6 * i) & 63];
    return 4;
}

static inline size_t opcode_size(uint8_t first)
{
    return first >> 6 == 1 ? 2 : 1;
}

static inline size_t opcode_rank(uint8_t first)
{
    return first & 0x80 ? (first >> 2 & 31) + 1U : 0;
}

/* `size` is how many of the opcode's bytes are there. */
static inline size_t opcode_run(const uint8_t *opcode, size_t size)
{
    if (*opcode & 0x80)
        return 1 + (*opcode & 3U);
    return 1 + (size == 2 ? (*opcode & 63U) << 8 | opcode[1] : *opcode & 63U);
}

#endif
