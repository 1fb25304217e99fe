#include "fuzz/kit/reference.h"

static hlg_verdict redis_dense(const uint8_t *body, size_t size, uint8_t *registers)
{
    bool impossible = false;

    if (size * 8 != (size_t)REGISTER_COUNT * 6)
        return HLG_VERDICT_INVALID;
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        const size_t first = 6 * i, last = 6 * i + 5;

        registers[i] = (body[first / 8] | body[last / 8] << 8) >> first % 8 & 63;
        impossible |= registers[i] > 51;
    }
    return impossible ? HLG_VERDICT_IRREGULAR : HLG_VERDICT_VALID;
}

/* The total is 64 bits wide, and is judged only at the end. */
static hlg_verdict redis_sparse(const uint8_t *body, size_t size, uint8_t *registers)
{
    uint64_t total = 0;
    unsigned previous = 1;
    bool odd = false;

    for (size_t at = 0; at < size; at++) {
        const unsigned rank = body[at] & 0x80 ? (body[at] >> 2 & 31) + 1U : 0;
        unsigned run = (body[at] & (rank > 0 ? 3U : 63U)) + 1;

        if (body[at] >> 6 == 1) {
            at++;
            run = ((run - 1) << 8 | (at < size ? body[at] : 0)) + 1;
            odd |= at == size || run <= 64;
        }
        odd |= rank == 0 && previous == 0;
        previous = rank;
        if (total + run <= REGISTER_COUNT)
            memset(registers + total, (int)rank, run);
        total += run;
    }
    if (total != REGISTER_COUNT)
        return HLG_VERDICT_INVALID;
    return odd ? HLG_VERDICT_IRREGULAR : HLG_VERDICT_VALID;
}

static hlg_verdict ascii_dense(const uint8_t *body, size_t size, uint8_t *registers)
{
    bool valid = size == REGISTER_COUNT;

    for (size_t i = 0; valid && i < size; i++) {
        registers[i] = (uint8_t)(body[i] - '0');
        valid = registers[i] <= 51;
    }
    return valid ? HLG_VERDICT_VALID : HLG_VERDICT_INVALID;
}

static hlg_verdict ascii_sparse(const uint8_t *body, size_t size, uint8_t *registers)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    long previous = -1, entry = 0;

    memset(registers, 0, REGISTER_COUNT);
    for (size_t at = 0; at < size; at++) {
        const char *digit = body[at] != 0 ? strchr(digits, body[at]) : NULL;

        if (digit == NULL)
            return HLG_VERDICT_INVALID;
        if (at % 4 < 3) {
            entry = entry << 6 | (digit - digits);
            continue;
        }
        if (entry <= previous || entry >= REGISTER_COUNT || digit == digits || digit > digits + 51)
            return HLG_VERDICT_INVALID;
        registers[entry] = (uint8_t)(digit - digits);
        previous = entry;
        entry = 0;
    }
    if (size % 4 != 0)
        return HLG_VERDICT_INVALID;
    return size > 3000 ? HLG_VERDICT_IRREGULAR : HLG_VERDICT_VALID;
}

hlg_verdict reference_decode(const uint8_t *value, size_t size, uint8_t *registers)
{
    if (size < 5 || memcmp(value, "HYLL", 4) != 0)
        return HLG_VERDICT_INVALID;
    if (value[4] == 'd' || value[4] == 's')
        return (value[4] == 'd' ? ascii_dense : ascii_sparse)(value + 5, size - 5, registers);
    if (value[4] > 1)
        return size > 5 + 4 * REGISTER_COUNT ? HLG_VERDICT_INVALID : HLG_VERDICT_UNSUPPORTED;
    if (size < 16)
        return HLG_VERDICT_INVALID;

    const hlg_verdict verdict =
        (value[4] == 0 ? redis_dense : redis_sparse)(value + 16, size - 16, registers);
    return verdict == HLG_VERDICT_VALID && (value[5] | value[6] | value[7]) != 0
               ? HLG_VERDICT_IRREGULAR
               : verdict;
}

uint64_t reference_count(const uint8_t *registers, unsigned precision)
{
    hlg_histogram histogram = {precision, 64, {0}};
    uint64_t count;

    for (size_t i = 0; i < (size_t)1 << precision; i++)
        histogram.ranks[registers[i]]++;
    return hlg_estimate_count(&histogram, HLG_ESTIMATOR_ERTL, &count) == HLG_OK ? count
                                                                                : UINT64_MAX;
}
