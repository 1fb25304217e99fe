#include "common/util/timestamp.h"
#include "common/util/number.h"
#include "common/util/table.h"

#include <string.h>

#define DIGITS "0123456789"

enum {
    TEXT_MAX = 80,
    DAY = 24 * 60 * 60
};

/* Each may be followed by a fraction and a zone. None can take a day for a month. */
static const char *const layouts[] = {
    "%Y-%m-%dT%T", "%Y-%m-%d %T",   "%d/%b/%Y:%T",    "%Y/%m/%d %T", "%a, %d %b %Y %T",
    "%d/%b/%Y %T", "%d-%b-%Y %T",   "%d %b %Y %T",    "%Y-%m-%dT%R", "%Y-%m-%d %R",
    "%Y/%m/%d %R", "%Y%m%dT%H%M%S", "%a %b %d %T %Y", "%Y-%m-%d",    "%Y/%m/%d",
};

static const char *skip_fraction(const char *text)
{
    const size_t digits = *text == '.' || *text == ',' ? strspn(text + 1, DIGITS) : 0;

    return digits > 0 ? text + 1 + digits : text;
}

/* Reads all that follows a time. A zone's name, such as CST, can mean several offsets, so it is
 * allowed only after one, as Go writes it. */
static bool read_zone(const char *text, long *offset)
{
    struct tm zone = {0};

    text = skip_fraction(text);
    text += *text == ' ';
    if (strncmp(text, "UTC", 3) == 0 || strncmp(text, "GMT", 3) == 0)
        text += 3;
    if (*text == '\0')
        return true;
    text = strptime(text, "%z", &zone);
    *offset = zone.tm_gmtoff;
    if (text != NULL && *text == ' ')
        text += 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return text != NULL && *text == '\0';
}

static bool read_layout(const char *text, const char *layout, time_t *seconds)
{
    struct tm parts = {0};

    text = strptime(text, layout, &parts);
    if (text == NULL || parts.tm_year < 70 || parts.tm_year > 9999 - 1900)
        return false;

    const int day = parts.tm_mday;
    long offset = parts.tm_gmtoff;

    if (parts.tm_sec > 59) /* a leap second belongs to the day that it ends */
        parts.tm_sec = 59;
    *seconds = timegm(&parts);
    if (parts.tm_mday != day || !read_zone(text, &offset)) /* timegm moves 30 February on */
        return false;
    *seconds -= offset;
    return true;
}

/* The number of digits tells the unit, for any time from 1973 to 2286. */
static bool read_number(const char *text, size_t digits, time_t *seconds)
{
    uint64_t value;

    if (digits == 8 || digits == 14)
        return read_layout(text, digits == 8 ? "%Y%m%d" : "%Y%m%d%H%M%S", seconds);
    if (digits < 9 || digits > 19 || digits % 3 == 2)
        return false;
    parse_decimal(text, UINT64_MAX, &value);
    /* These are likelier a date with its minute, or its hour, than 1976 or a time yet to come. */
    if (strncmp(text, "20", 2) == 0 &&
        (digits == 12 || (digits == 10 && (time_t)value > time(NULL) + DAY)))
        return false;
    for (; digits > 10; digits -= 3)
        value /= 1000;
    *seconds = (time_t)value;
    return true;
}

static bool read_clock(const char *text, time_t *seconds)
{
    struct tm parts = {0};
    long offset = 0;

    text = strptime(text, "%T", &parts);
    if (text == NULL || !read_zone(text, &offset))
        return false;
    *seconds = parts.tm_hour * 3600L + parts.tm_min * 60L + (parts.tm_sec > 59 ? 59 : parts.tm_sec);
    *seconds = (*seconds - offset + 5L * DAY) % DAY; /* no offset is as large as five days */
    return true;
}

static bool read_dated(const char *text, time_t *seconds)
{
    const size_t digits = strspn(text, DIGITS);

    if (*skip_fraction(text + digits) == '\0')
        return read_number(text, digits, seconds);
    for (size_t i = 0; i < LENGTH(layouts); i++)
        if (read_layout(text, layouts[i], seconds))
            return true;
    return false;
}

enum timestamp_kind parse_timestamp(hlg_bytes text, const char *layout, time_t *seconds)
{
    char copy[TEXT_MAX + 1], *start = copy, *end;

    if (text.size == 0 || text.size > TEXT_MAX || memchr(text.data, '\0', text.size) != NULL)
        return TIMESTAMP_INVALID;
    memcpy(copy, text.data, text.size);
    end = copy + text.size;
    *end = '\0';
    if (layout != NULL)
        return read_layout(copy, layout, seconds) ? TIMESTAMP_DATED : TIMESTAMP_INVALID;
    start += strspn(start, " [");
    while (end > start && (end[-1] == ' ' || end[-1] == ']'))
        *--end = '\0';
    if (read_dated(start, seconds))
        return TIMESTAMP_DATED;
    return read_clock(start, seconds) ? TIMESTAMP_CLOCK : TIMESTAMP_INVALID;
}
