/* The kinds of log that --log names. Each splits a line into the fields that are wanted. */
#ifndef COMMON_INPUT_LOGS_H
#define COMMON_INPUT_LOGS_H

#include "common/input/batch.h"

enum {
    MARK_SIZE = 32,
    SPELLING_SIZE = 48
};

enum log_line {
    LINE_ROW,
    LINE_DIRECTIVE,
    LINE_BAD,    /* `fault` says why */
    LINE_MISREAD /* the same, but the options are more likely at fault than the line */
};

/* One thread's reading of one file. */
struct log {
    const struct log_kind *kind;
    const struct input_format *format;
    size_t count;              /* of the wanted fields */
    size_t places[WANTED_MAX]; /* where each stands in a row */
    hlg_bytes values[WANTED_MAX];
    char spellings[WANTED_MAX][SPELLING_SIZE]; /* of values that the line does not hold as text */
    unsigned absent; /* a bit for each wanted field that no row has had, not even as null */
    char fault[CAUSE_SIZE];

    /* What the latest directives said. */
    size_t width; /* 0 while rows cannot be read, and `header_fault` then says why */
    char header_fault[CAUSE_SIZE];
    size_t date_place, time_place;
    char separator[MARK_SIZE], unset[MARK_SIZE], empty[MARK_SIZE];

    json_t *object; /* the latest row, into which `values` point */
};

struct log_kind {
    const char *name;
    bool has_directives; /* so that a line's meaning depends on the lines before it */
    /* Whether a file whose first line is this is likely to be of this kind. */
    bool (*begins)(hlg_bytes line);
    /* Returns an exit code. */
    int (*open)(struct log *log);
    /* Fills `values`, which last until the next call; one of size 0 is "no value". It may change
     * the line, which is not empty. */
    enum log_line (*split)(struct log *log, uint8_t *line, size_t size);
};

extern const struct log_kind combined_log, w3c_log, zeek_log, json_log;

/* Returns an exit code. A log must be closed, and may be closed if it is zeroed. */
int log_open(struct log *log, const struct input_format *format);
enum log_line log_split(struct log *log, uint8_t *line, size_t size);
void log_close(struct log *log);

/* The kind of log that begins with this line, or NULL. */
const struct log_kind *recognise_log(hlg_bytes line);

/* For the kinds. */
enum log_line log_fault(struct log *log, enum log_line outcome, const char *format, ...)
    PRINTF_LIKE(3);
/* Undoes, in place, \xNN and those of C's escapes whose letter is in `letters`. */
hlg_bytes unescape_field(uint8_t *bytes, size_t size, const char *letters);
/* Returns the first of the wanted fields that has the same place as this one. */
size_t first_at_place(const struct log *log, size_t index);

#endif
