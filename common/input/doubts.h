/* Input that is lawful, but is more often a mistake. */
#ifndef COMMON_INPUT_DOUBTS_H
#define COMMON_INPUT_DOUBTS_H

#include "common/input/batch.h"

enum doubt {
    DOUBT_NULL,    /* an element is a common mark for "no value" */
    DOUBT_SPACES,  /* an element is nothing but spaces */
    DOUBT_ROUNDED, /* an element is a long number that a spreadsheet has rounded */
    DOUBT_MARK,    /* a byte-order mark starts a later line */
    DOUBTS
};

/* The first case of each in a file. Zeroed, there is none. */
struct doubts {
    struct doubtful {
        uint64_t line;
        char text[32];
    } first[DOUBTS];
};

void record_doubt(struct doubts *doubts, enum doubt doubt, uint64_t line, hlg_bytes text);
void examine_element(struct doubts *doubts, hlg_bytes element, uint64_t line);
void merge_doubts(struct doubts *into, const struct doubts *from);
void note_doubts(const struct doubts *doubts, const char *source);

/* Refuses a file whose first bytes show that it is not text. Returns an exit code. */
int examine_start(struct batch *batch, hlg_bytes start);
/* Notes a list that looks like something else. */
void examine_first_line(const struct batch *batch, hlg_bytes line);

#endif
