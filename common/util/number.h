/* Numbers from text, and numbers as text for people. */
#ifndef COMMON_UTIL_NUMBER_H
#define COMMON_UTIL_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads plain decimal digits. Returns what follows them, or NULL if there are none or their value
 * is above `highest`. */
const char *parse_decimal(const char *text, uint64_t highest, uint64_t *value);

/* Reads all `size` bytes as a decimal from -2^63 to 2^64 - 1, and gives its 64 bits. */
bool parse_int64(const char *text, size_t size, uint64_t *bits);

/* Returned by value, so that `.text` can be used within the expression that calls for it. */
struct numeral {
    char text[32];
};

struct numeral grouped(uint64_t count); /* 1,234,567, or "saturated" for UINT64_MAX */
struct numeral rounded(double count);   /* the same; "-" for NaN */
struct numeral factor(double ratio);    /* 0.091, 1.00, 578, 8,590,000 */
struct numeral percent(double share, int decimals);

static inline uint64_t smaller(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

static inline uint64_t larger(uint64_t first, uint64_t second)
{
    return first > second ? first : second;
}

static inline uint64_t greatest_divisor(uint64_t first, uint64_t second)
{
    while (second != 0) {
        const uint64_t rest = first % second;

        first = second;
        second = rest;
    }
    return first;
}

#endif
