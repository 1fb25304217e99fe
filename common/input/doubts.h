/*
 * Input that is lawful, but is more often a mistake. Each odd row is a vote for a doubt. Enough
 * votes make it a doubt about the whole file, and an error; fewer give at most a warning, since an
 * outsider can send an odd identifier.
 */
#ifndef COMMON_INPUT_DOUBTS_H
#define COMMON_INPUT_DOUBTS_H

#include "common/input/input.h"
#include "common/input/logs.h"

enum doubt {
    DOUBT_AMBIGUOUS, /* a log's line has two readings, and is left out */
    DOUBT_FORWARDED, /* an element is a list of addresses */
    DOUBT_WHOLE_ROW, /* an element is a row of a table, or a line of a log */
    DOUBT_SEPARATOR, /* a table's row has another separator than the default */
    DOUBT_ROUNDED,   /* an element is a long number that a spreadsheet has rounded */
    DOUBT_CANON,     /* one of the first elements will not parse under the canonical form */
    DOUBT_UNPARSED,  /* an element did not parse, and was counted as it stands */
    DOUBT_NULL,      /* an element is a common mark for "no value" */
    DOUBTS
};

/* Of one file. Zeroed, there are none. */
struct doubts {
    uint64_t rows;
    struct votes {
        uint64_t count, line; /* this and the rest describe the first */
        char text[65], detail[256];
        bool differ; /* not all have that text */
    } votes[DOUBTS];
};

void cast_vote(struct doubts *doubts, enum doubt doubt, uint64_t line, hlg_bytes text,
               const char *detail);
void merge_doubts(struct doubts *into, const struct doubts *from);

/* Casts an element's votes. The slower questions are asked only of a file's first lines. */
void examine_element(struct doubts *doubts, const struct input *input, hlg_bytes element,
                     uint64_t line);

/* Fails for a doubt about the whole file. */
bool judge_doubts(const struct doubts *doubts, const struct input_format *format,
                  const char *source, struct problem *problem);
void note_doubts(const struct doubts *doubts, const struct input *input, const char *source);

/* Fails for a file whose first bytes show that it is not what the options say. */
bool examine_start(const struct input_format *format, const char *source, hlg_bytes start,
                   struct problem *problem);

/* The first of `separators` that seems to separate cells of the text, as --separator takes it; or
 * NULL. Punctuation before a space is prose. */
const char *separator_in(hlg_bytes text, const char *separators);

#endif
