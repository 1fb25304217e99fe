/* The time that a key's name stands for, such as the day of visitors:2026-12-25. */
#ifndef HARDENED_SURVEY_PERIOD_H
#define HARDENED_SURVEY_PERIOD_H

#include <hllguard/base.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR
};

/* In seconds since 1970. `end` is 0 if there is no period. */
struct period {
    long long start, end;
};

/* Reads all of `text` as an hour, a day, a month or an epoch time, which is taken for a day. */
struct period period_of(hlg_bytes text);

/* Returns the last period that stands between two separators of the name, or at its end. */
struct period period_in(hlg_bytes name);

/* Returns the shortest period that holds both. Either may be none. */
struct period period_around(struct period first, struct period second);

/* Tells whether the byte can stand before a period. A hyphen cannot, since a date holds some. */
bool is_period_separator(char byte);

#endif
