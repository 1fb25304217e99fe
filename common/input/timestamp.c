#include "common/input/timestamp.h"
#include "common/util/number.h"
#include "common/util/table.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    TEXT_MAX = 80,
    DAY = 24 * 60 * 60
};

/* None of these can take a day for a month. Each date may be followed by one of the clocks. */
static const char *const dates[] = {"%Y-%m-%d", "%d/%b/%Y",      "%Y/%m/%d",       "%d-%b-%Y",
                                    "%d %b %Y", "%a, %d %b %Y",  "%a %b %d %T %Y", "%b %d, %Y",
                                    "%b %d %Y", "%a, %b %d, %Y", "%Y%m%dT%H%M%S",  "%Y-%b-%d"};
static const char *const clocks[] = {"T%T", ":%T", " %T", "T%R", " %R"};

static const char *skip_fraction(const char *text)
{
    const size_t digits = *text == '.' || *text == ',' ? strspn(text + 1, DIGITS) : 0;

    return digits > 0 ? text + 1 + digits : text;
}

/* Reads all that follows a time. A zone's name, such as CST, can mean several offsets, so it is
 * allowed only after one, as Go writes it. */
static bool read_zone(const char *text, struct timestamp *time)
{
    struct tm zone = {0};

    text = skip_fraction(text);
    text += *text == ' ';
    time->has_offset |= *text != '\0';
    if (strncmp(text, "UTC", 3) == 0 || strncmp(text, "GMT", 3) == 0)
        text += 3;
    if (*text == '\0')
        return true;
    text = strptime(text, "%z", &zone);
    time->offset = zone.tm_gmtoff;
    if (text != NULL && *text == ' ')
        text += 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return text != NULL && *text == '\0';
}

static const char *read_clock(const char *text, struct tm *parts)
{
    for (size_t i = 0; i < LENGTH(clocks); i++) {
        struct tm with_clock = *parts;
        const char *rest = strptime(text, clocks[i], &with_clock);

        if (rest != NULL) {
            *parts = with_clock;
            return rest;
        }
    }
    return text;
}

/* The days from 1970 to the start of a month, from 0 to 12. Years are counted from March, so that a
 * leap day comes last. */
static time_t days_before(int year, int month)
{
    year -= month < 2;
    return 365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 10) % 12) + 2) / 5 -
           719468;
}

/* `rest` is what follows the parts, or NULL if they could not be read. */
static bool finish(const char *rest, const struct tm *parts, struct timestamp *time)
{
    const int year = 1900 + parts->tm_year;
    const int second = parts->tm_sec > 59 ? 59 : parts->tm_sec; /* a leap second stays in its day */

    if (rest == NULL || year < 1970 || year > 9999 || parts->tm_mday < 1)
        return false;

    const time_t day = days_before(year, parts->tm_mon) + parts->tm_mday - 1;
    time->offset = parts->tm_gmtoff;
    time->wall = ((day * 24 + parts->tm_hour) * 60 + parts->tm_min) * 60 + second;
    return day < days_before(year, parts->tm_mon + 1) && read_zone(rest, time);
}

/* Reads 2026-12-25T18:00:00 as strptime would, which takes a fifth of a backfill's time. */
static const char *read_iso(const char *text, struct tm *parts)
{
    int numbers[6] = {0}, *number = numbers;

    for (const char *form = "0000-00-00T00:00:00"; *form != '\0'; form++, text++) {
        if (*form == '0' && *text >= '0' && *text <= '9')
            *number = 10 * *number + (*text - '0');
        else if (*form != '0' && (*text == *form || (*form == 'T' && *text == ' ')))
            number++;
        else
            return NULL;
    }
    *parts = (struct tm){.tm_year = numbers[0] - 1900,
                         .tm_mon = numbers[1] - 1,
                         .tm_mday = numbers[2],
                         .tm_hour = numbers[3],
                         .tm_min = numbers[4],
                         .tm_sec = numbers[5]};
    return numbers[1] >= 1 && numbers[1] <= 12 && numbers[3] < 24 && numbers[4] < 60 &&
                   numbers[5] <= 61
               ? text
               : NULL;
}

static bool read_layout(const char *text, const char *layout, struct timestamp *time)
{
    const bool is_seconds = strstr(layout, "%s") != NULL;
    struct tm parts = {0};

    *time = (struct timestamp){.has_offset = is_seconds || strstr(layout, "%z"), .has_date = true};
    if (!finish(strptime(text, layout, &parts), &parts, time))
        return false;
    if (is_seconds) /* which strptime has put in the zone of this process */
        *time = (struct timestamp){time->wall - time->offset, 0, true, true};
    return true;
}

/* The number of digits tells the unit, for any time from 1973 to 2286. */
static bool read_number(const char *text, size_t digits, struct timestamp *stamp)
{
    uint64_t value;

    if (digits == 8 || digits == 14)
        return read_layout(text, digits == 8 ? "%Y%m%d" : "%Y%m%d%H%M%S", stamp);
    if (digits < 9 || digits > 19 || digits % 3 == 2)
        return false;
    parse_decimal(text, UINT64_MAX, &value);
    /* These are likelier a date with its minute, or its hour, than 1976 or a time yet to come. */
    if (strncmp(text, "20", 2) == 0 &&
        (digits == 12 || (digits == 10 && (time_t)value > time(NULL) + DAY)))
        return false;
    for (; digits > 10; digits -= 3)
        value /= 1000;
    *stamp = (struct timestamp){(time_t)value, 0, true, true};
    return true;
}

static bool read_usual_form(const char *text, struct timestamp *time)
{
    const size_t digits = strspn(text, DIGITS);
    struct tm parts;

    if (*skip_fraction(text + digits) == '\0')
        return read_number(text, digits, time);
    for (size_t i = 0; i < LENGTH(dates); i++) {
        parts = (struct tm){0};
        *time = (struct timestamp){.has_date = true};

        const char *rest = strptime(text, dates[i], &parts);
        if (rest != NULL && finish(read_clock(rest, &parts), &parts, time))
            return true;
    }
    parts = (struct tm){.tm_year = 70, .tm_mday = 1};
    *time = (struct timestamp){0};
    return finish(strptime(text, "%T", &parts), &parts, time);
}

bool read_timestamp(hlg_bytes text, const char *layout, struct timestamp *time)
{
    char copy[TEXT_MAX + 1], *end;
    struct tm parts = {0};

    if (text.size == 0 || text.size > TEXT_MAX || memchr(text.data, '\0', text.size) != NULL)
        return false;
    end = mempcpy(copy, text.data, text.size);
    *end = '\0';
    if (layout != NULL)
        return read_layout(copy, layout, time);
    *time = (struct timestamp){.has_date = true};
    if (finish(read_iso(copy, &parts), &parts, time))
        return true;
    while (end > copy && (end[-1] == ' ' || end[-1] == ']'))
        *--end = '\0';
    for (char *at = copy; at < end; at++) /* RFC 3339 allows t and z */
        *at = (char)toupper((uint8_t)*at);
    return read_usual_form(copy + strspn(copy, " ["), time);
}
