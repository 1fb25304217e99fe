/* How the elements of a file are written. */
#ifndef COMMON_INPUT_FORMAT_H
#define COMMON_INPUT_FORMAT_H

#include "cli/options/options.h"

#include <hllguard/base.h>

#include <string.h>

enum {
    FIELDS_MAX = 8,
    WANTED_MAX = 1 + FIELDS_MAX /* the element, and then the fields */
};

/* Zeroed, it is one element a line. */
struct input_format {
    bool hex, nul, no_header, no_footer, no_quotes, ragged, strip_port, skip_invalid;
    const char *column, *separator, *log;
    struct number header_line;
    struct texts missing;
    const char *fields[FIELDS_MAX]; /* further columns or log fields, named as `column` is */
    size_t field_count;
};

/* Refuses options that do not go together. Returns an exit code. */
int check_format(const struct input_format *format);

/* Whether --missing names this value. */
bool is_missing(const struct input_format *format, hlg_bytes value);

static inline const char *wanted_name(const struct input_format *format, size_t index)
{
    return index == 0 ? format->column : format->fields[index - 1];
}

static inline bool has_start(hlg_bytes value, const char *text)
{
    return value.size >= strlen(text) && memcmp(value.data, text, strlen(text)) == 0;
}

static inline bool is_text(hlg_bytes value, const char *text)
{
    return value.size == strlen(text) && (value.size == 0 || has_start(value, text));
}

static inline bool is_only_spaces(hlg_bytes value)
{
    while (value.size > 0 && ((const char *)value.data)[value.size - 1] == ' ')
        value.size--;
    return value.size == 0;
}

/* The precision for "%.*s", where a message quotes a value. */
static inline int quoted_size(hlg_bytes value)
{
    return value.size < 64 ? (int)value.size : 64;
}

#endif
