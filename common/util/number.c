#include "common/util/number.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *parse_decimal(const char *text, uint64_t highest, uint64_t *value)
{
    char *end;

    if (*text < '0' || *text > '9')
        return NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return errno == 0 && *value <= highest ? end : NULL;
}

bool parse_int64(const char *text, size_t size, uint64_t *bits)
{
    const bool negative = size > 0 && *text == '-';
    uint64_t value = 0;

    for (size_t i = negative; i < size; i++)
        if (text[i] < '0' || text[i] > '9' || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, (unsigned)(text[i] - '0'), &value))
            return false;
    *bits = negative ? 0 - value : value;
    return size > negative && (!negative || value <= UINT64_C(1) << 63);
}

struct numeral grouped(uint64_t count)
{
    struct numeral numeral = {""};
    char digits[21];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    char *next = numeral.text;

    if (count == UINT64_MAX)
        return (struct numeral){"saturated"};
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return numeral;
}

struct numeral rounded(double count)
{
    if (isnan(count))
        return (struct numeral){"-"};
    return grouped(count < 0x1p63 ? (uint64_t)round(fmax(count, 0)) : UINT64_MAX);
}

struct numeral factor(double ratio)
{
    struct numeral numeral;

    if (!(ratio < 99.95))
        return rounded(ratio);
    snprintf(numeral.text, sizeof numeral.text, "%.*f",
             ratio >= 9.995               ? 1
             : ratio >= 0.1 || ratio <= 0 ? 2
                                          : 1 - (int)floor(log10(ratio)),
             ratio);
    return numeral;
}

struct numeral percent(double share, int decimals)
{
    struct numeral numeral = {"-"};

    if (isfinite(share))
        snprintf(numeral.text, sizeof numeral.text, "%.*f%%", decimals, 100 * share);
    return numeral;
}
