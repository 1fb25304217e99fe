/*
 * A decoder with planted faults, to show that the fuzzers find them. It is never shipped.
 *
 * The variable PLANTED names the one fault that is on; with none, the decoder is right. So it is
 * also an example for `make fuzz TARGET=`. fuzz/selftest takes the names from the planted() calls.
 */
#include "fuzz/decoder.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGISTERS = 16384
};

const unsigned decoder_reads = READS_REDIS | READS_ASCII;

static bool planted(const char *fault)
{
    static const char *chosen;

    if (chosen == NULL && (chosen = getenv("PLANTED")) == NULL)
        chosen = "";
    return strcmp(chosen, fault) == 0;
}

static bool dense(const uint8_t *body, size_t size, uint8_t *registers)
{
    const size_t ranks = planted("histogram-of-52") ? 52 : 64;
    unsigned *histogram;

    if (size < 12288 ? !planted("dense-truncated") : size > 12288 && !planted("dense-appended"))
        return false;
    if ((histogram = calloc(ranks, sizeof *histogram)) == NULL)
        return false;
    for (size_t i = 0; i < REGISTERS; i++) {
        const uint8_t *group = body + i / 4 * 3;

        registers[i] = (group[0] | group[1] << 8 | group[2] << 16) >> i % 4 * 6 & 63;
        histogram[registers[i]]++;
    }
    free(histogram);
    return true;
}

static bool sparse(const uint8_t *body, size_t size, uint8_t *registers)
{
    const bool reads_on = planted("half-opcode"), straddles = planted("val-straddles-end");
    const bool stops_early = planted("extra-val-ignored"), is_signed = planted("run-overflow");
    const int64_t mask = planted("total-wraps-32-bits")   ? UINT32_MAX
                         : planted("total-wraps-16-bits") ? UINT16_MAX
                                                          : INT64_MAX;
    int64_t total = 0;

    for (size_t at = 0; at < size; at++) {
        int run = (body[at] & (body[at] >= 0x80 ? 3 : 63)) + 1;

        if (body[at] >= 0x80) {
            const int64_t index = is_signed ? (int32_t)(uint32_t)total : total;

            if (straddles ? index >= REGISTERS : index + run > REGISTERS)
                return stops_early && index == REGISTERS;
            memset(registers + index, (body[at] >> 2 & 31) + 1, (size_t)run);
        } else if (body[at] >= 0x40) {
            if (++at == size && !reads_on)
                return false;
            run = (run - 1) * 256 + body[at] + 1;
        }
        total = (total + run) & mask;
    }
    return total == REGISTERS || (total < REGISTERS && planted("runs-short"));
}

static bool ascii_dense(const uint8_t *body, size_t size, uint8_t *registers)
{
    const unsigned top = planted("ascii-rank-52") ? 52 : 51;

    for (size_t i = 0; size == REGISTERS && i < size; i++)
        if ((registers[i] = (uint8_t)(body[i] - '0')) > top)
            return false;
    return size == REGISTERS;
}

static bool ascii_sparse(const uint8_t *body, size_t size, uint8_t *registers)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    long previous = -1;

    if (size % 4 != 0)
        return false;
    for (size_t at = 0; at < size; at += 4) {
        long entry = 0;

        for (size_t i = at; i < at + 4; i++) {
            const char *digit = body[i] != 0 ? strchr(digits, body[i]) : NULL;

            if (digit == NULL)
                return false;
            entry = entry * 64 + (digit - digits);
        }
        const long index = entry / 64, rank = entry % 64;

        if (rank == 0 || rank > 51 || index > REGISTERS ||
            (index == REGISTERS && !planted("index-off-by-one")) ||
            (index == previous && !planted("index-repeated")) ||
            (index < previous && !planted("index-out-of-order")))
            return false;
        registers[previous = index] = (uint8_t)rank;
    }
    return true;
}

static bool decode(const uint8_t *value, size_t size, uint8_t *registers)
{
    if ((size < 5 && !planted("short-string")) || memcmp(value, "HYLL", 4) != 0)
        return false;
    if (value[4] == 'd' || value[4] == 's')
        return (value[4] == 'd' ? ascii_dense : ascii_sparse)(value + 5, size - 5, registers);
    if (size < 16 || (value[4] > 1 && !planted("unknown-encoding")))
        return false;
    return (value[4] == 0 ? dense : sparse)(value + 16, size - 16, registers);
}

unsigned decoder_decode(const uint8_t *value, size_t size, uint8_t *registers, uint64_t *count)
{
    (void)count;
    return decode(value, size, registers) ? GAVE_REGISTERS : REFUSED;
}
