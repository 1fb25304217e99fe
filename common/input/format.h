/* The user's description of a file, and the fields that a command wants from it. */
#ifndef COMMON_INPUT_FORMAT_H
#define COMMON_INPUT_FORMAT_H

#include "common/input/bytes.h"
#include "common/util/list.h"
#include "common/util/problem.h"

enum {
    FIELDS_MAX = 8,
    WANTED_MAX = 1 + FIELDS_MAX /* the element, and then the fields */
};

enum field_kind {
    FIELD_TEXT,
    FIELD_CLOCK, /* a time, whose date is not needed */
    FIELD_DATE
};

/* Each member is the option of that name. Zeroed, it is one element a line. */
struct input_format {
    bool hex, nul, no_header, no_footer, no_quotes, ragged, strip_port, skip_invalid, verbatim;
    const char *column, *separator, *header_line, *log, *log_format, *forwarded;
    const char *zone, *time, *time_format, *since, *until;
    struct texts missing;

    const char *fields[FIELDS_MAX];
    enum field_kind kinds[FIELDS_MAX];
    size_t field_count;
};

/* Asks for a further column or log field, named as --column is. `index` is its place in a batch. */
bool format_add_field(struct input_format *format, const char *name, enum field_kind kind,
                      size_t *index, struct problem *problem);

/* Refuses options that do not go together. */
bool format_check(const struct input_format *format, struct problem *problem);

/* Reads a whole number from 1 to `highest`. Returns 0 for anything else. */
size_t ordinal(const char *text, size_t highest);

/* Whether --missing names this value. */
bool is_missing(const struct input_format *format, hlg_bytes value);

static inline const char *wanted_name(const struct input_format *format, size_t index)
{
    return index == 0 ? format->column : format->fields[index - 1];
}

static inline bool wants_time(const struct input_format *format, size_t index)
{
    return index > 0 && format->kinds[index - 1] != FIELD_TEXT;
}

#endif
