/*
 * A decoder with planted faults, to show that the fuzzers find them. It is never shipped.
 *
 * The variable PLANTED names the faults that are on, with spaces between them. With none the
 * decoder is right, so it is also an example of glue for the kit, in C and in C++. fuzz/selftest
 * takes the names from the planted() calls.
 */
#include <hllguard/fuzz.h>
#include <hllguard/murmur.h>

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGISTERS = 16384,
    HEADER = 16
};

const unsigned decoder_reads = READS_REDIS | READS_ASCII;

static bool planted(const char *fault)
{
    static const char *chosen;

    if (chosen == NULL && (chosen = getenv("PLANTED")) == NULL)
        chosen = "";
    return *chosen != '\0' && strstr(chosen, fault) != NULL;
}

static bool dense(const uint8_t *body, size_t size, uint8_t *registers)
{
    const size_t ranks = planted("histogram-of-52") ? 52 : 64;
    unsigned *histogram;

    if (size < 12288 ? !planted("dense-truncated") : size > 12288 && !planted("dense-appended"))
        return false;
    if ((histogram = (unsigned *)calloc(ranks, sizeof *histogram)) == NULL)
        return false;
    for (size_t i = 0; i < REGISTERS; i++) {
        const uint8_t *group = body + i / 4 * 3;

        registers[i] = (group[0] | group[1] << 8 | group[2] << 16) >> i % 4 * 6 & 63;
        histogram[registers[i]]++;
    }
    free(histogram);
    return true;
}

static bool sparse(const uint8_t *body, size_t size, uint8_t *registers, bool is_signed)
{
    const bool reads_on = planted("half-opcode"), straddles = planted("val-straddles-end");
    const bool stops_early = planted("extra-val-ignored");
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

/* With `is_signed`, the total of the runs is held in an int. */
static bool decode(const uint8_t *value, size_t size, uint8_t *registers, bool is_signed)
{
    if ((size < 5 && !planted("short-string")) || memcmp(value, "HYLL", 4) != 0)
        return false;
    if (value[4] == 'd' || value[4] == 's')
        return (value[4] == 'd' ? ascii_dense : ascii_sparse)(value + 5, size - 5, registers);
    if (size < 16 || (value[4] > 1 && !planted("unknown-encoding")))
        return false;
    return value[4] == 0 ? dense(value + HEADER, size - HEADER, registers)
                         : sparse(value + HEADER, size - HEADER, registers, is_signed);
}

/* Too rough for Ertl's count, but like it, it passes 2^63 when the registers are high. */
static void check_count(const uint8_t *registers)
{
    unsigned low = 64;

    for (size_t i = 0; i < REGISTERS && low > 0; i++)
        low = registers[i] < low ? registers[i] : low;

    volatile int64_t count = (int64_t)ldexp(0.72 * REGISTERS, (int)low);
    (void)count;
}

unsigned decoder_decode(const uint8_t *value, size_t size, uint8_t *registers, uint64_t *count)
{
    if (!decode(value, size, registers, planted("run-overflow")))
        return REFUSED;
    if (planted("saturated-count-cast"))
        check_count(registers);
    if (planted("miscounts"))
        *count = 7;
    return planted("miscounts") ? GAVE_COUNT : GAVE_REGISTERS;
}

/* Writes the dense value of the form that `value` has. */
static size_t encode(const uint8_t *value, const uint8_t *registers, uint8_t *result)
{
    if (value[4] > 1) {
        memcpy(result, "HYLLd", sizeof "HYLLd");
        for (size_t i = 0; i < REGISTERS; i++)
            result[5 + i] = (uint8_t)('0' + (registers[i] < 51 ? registers[i] : 51));
        return 5 + REGISTERS;
    }
    memcpy(result, value, HEADER);
    result[4] = 0;
    result[15] |= planted("keeps-cache") ? 0 : 0x80;
    for (size_t i = 0; i < REGISTERS / 4; i++) {
        const uint8_t *ranks = registers + 4 * i;
        const int group = ranks[0] | ranks[1] << 6 | ranks[2] << 12 | ranks[3] << 18;

        for (size_t byte = 0; byte < 3; byte++)
            result[HEADER + 3 * i + byte] = (uint8_t)(group >> 8 * byte);
    }
    return HEADER + REGISTERS / 4 * 3;
}

static size_t put_run(uint8_t *bytes, size_t rank, size_t run)
{
    if (run > 64)
        bytes[1] = (uint8_t)(run - 1);
    if (run > 0)
        bytes[0] = (uint8_t)(rank > 0   ? 0x80 | (rank - 1) << 2 | (run - 1)
                             : run > 64 ? 0x40 | (run - 1) >> 8
                                        : run - 1);
    return run > 64 ? 2 : run > 0;
}

/* As in Redis, it reads only as far as the register, and puts three runs in place of that one. */
static size_t sparse_add(const uint8_t *value, size_t size, size_t index, size_t rank,
                         uint8_t *result)
{
    const bool runs_on = planted("add-overrun");

    for (size_t at = HEADER, first = 0, length, run; at < size || runs_on;
         at += length, first += run) {
        const size_t held = value[at] >= 0x80 ? (value[at] >> 2 & 31) + 1U : 0;

        length = value[at] >> 6 == 1 ? 2 : 1;
        if (at + length > size)
            break;
        run = 1 + (length == 2 ? (value[at] & 63U) << 8 | value[at + 1]
                               : value[at] & (held > 0 ? 3U : 63U));
        if (index >= first + run)
            continue;

        size_t end = at + put_run(result + at, held, index - first);
        end += put_run(result + end, held > rank && !planted("add-lowers") ? held : rank, 1);
        end += put_run(result + end, held, first + run - index - 1);
        memcpy(result, value, at);
        memcpy(result + end, value + at + length, size - at - length);
        result[15] |= 0x80;
        return end + size - at - length;
    }
    return REFUSED;
}

size_t decoder_add(const uint8_t *value, size_t size, const uint8_t *element, size_t element_size,
                   uint8_t *result, size_t capacity)
{
    const uint64_t hash = hlg_murmur64a(element, element_size, HLG_REDIS_SEED);
    const size_t index = hash % REGISTERS,
                 rank = 1 + (size_t)__builtin_ctzll(hash >> 14 | 1ULL << 50);
    uint8_t registers[REGISTERS] = {0};

    if (size >= HEADER && size + 4 <= capacity && memcmp(value, "HYLL\1", 5) == 0 && rank <= 32)
        return sparse_add(value, size, index, rank, result);
    if (!decode(value, size, registers, false))
        return REFUSED;
    if (registers[index] < rank)
        registers[index] = (uint8_t)rank;
    return encode(value, registers, result);
}

size_t decoder_merge(const uint8_t *value, size_t size, const uint8_t *other, size_t other_size,
                     uint8_t *result, size_t capacity)
{
    uint8_t registers[REGISTERS] = {0}, others[REGISTERS] = {0};

    (void)capacity;
    if (!decode(other, other_size, others, planted("merge-overflow")) &&
        !planted("merge-skips-invalid"))
        return REFUSED;
    if (!decode(value, size, registers, false))
        return REFUSED;
    if (planted("merge-drops-last"))
        others[REGISTERS - 1] = 0;
    for (size_t i = 0; i < REGISTERS; i++)
        registers[i] = registers[i] > others[i] ? registers[i] : others[i];
    return encode(value, registers, result);
}
