/* A template such as visitors:<site>:<time:%Y-%m-%d>, which makes a key's name from a row. */
#ifndef HARDENED_BACKFILL_TEMPLATE_H
#define HARDENED_BACKFILL_TEMPLATE_H

#include "common/input/input.h"
#include "common/util/array.h"

enum {
    FORMAT_MAX = 64,
    RECENT_TIMES = 16
};

struct formatted_time {
    time_t start;
    size_t size;
    char text[5 * FORMAT_MAX + 1]; /* no two bytes of a format give more than ten */
};

struct key_template {
    char *text; /* a copy, cut into the strings below */
    ARRAY(struct template_part {
        const char *literal; /* comes first */
        const char *name;    /* of the field; NULL in the last part */
        size_t field;        /* its index in a batch */
        const char *format;  /* for strftime; NULL if the field is used as it is */
        time_t unit;         /* seconds for which the formatted time stays the same */
        struct formatted_time recent[RECENT_TIMES];
    }) parts;
    byte_array name; /* the last that was made */
};

/* Also asks `format` for the fields that the template names. Free it even after a failure. */
bool template_parse(struct key_template *template, const char *text, struct input_format *format,
                    struct problem *problem);

/* Makes `name` from a row. Returns false if memory ran out. */
bool template_expand(struct key_template *template, const struct batch *batch, size_t row);

/* The row's value for the template's first time, or 0 if it has none. */
time_t template_time(const struct key_template *template, const struct batch *batch, size_t row);

void template_free(struct key_template *template);

#endif
