/* A template such as visitors:<site>:<time:%Y-%m-%d>, which makes a key's name from a row. */
#ifndef HARDENED_BACKFILL_TEMPLATE_H
#define HARDENED_BACKFILL_TEMPLATE_H

#include "common/input/elements.h"
#include "common/util/array.h"

struct key_template {
    char *text; /* a copy, cut into the strings below */
    ARRAY(struct template_part {
        const char *literal; /* comes first */
        const char *name;    /* of the field; NULL in the last part */
        size_t field;        /* its index in a batch */
        const char *format;  /* for strftime; NULL if the field is used as it is */
        bool needs_date;
    }) parts;
    const char *time_layout; /* for strptime, or NULL */
    byte_array name;         /* the last that was made */
    char problem[384];
};

/* Also asks `format` for the fields that the template names. Returns an exit code. */
int template_parse(struct key_template *template, const char *text, const char *time_layout,
                   struct input_format *format);

/* Makes `name` from a row's fields. Returns EXIT_USAGE, with `problem` set and nothing printed, if
 * a time does not parse. */
int template_expand(struct key_template *template, const hlg_bytes fields[FIELDS_MAX]);

void template_free(struct key_template *template);

#endif
