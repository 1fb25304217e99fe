/* The rows that a reader hands to a command, and how either of them refuses one. */
#ifndef COMMON_INPUT_BATCH_H
#define COMMON_INPUT_BATCH_H

#include "common/input/format.h"

enum {
    BATCH_MAX = 1024,
    CAUSE_SIZE = 768
};

struct batch {
    const char *source; /* the file's name */
    const struct input_format *format;
    size_t count;
    hlg_bytes elements[BATCH_MAX];
    hlg_bytes fields[BATCH_MAX][FIELDS_MAX]; /* of size 0 where the row has no value */
    uint64_t lines[BATCH_MAX];
    bool starved;           /* a pipe has paused, or has flowed for a second: keep no row waiting */
    uint64_t skipped;       /* so far, in all the files, by this thread */
    uint64_t first_skipped; /* a line of this file, or 0 */
    char first_cause[CAUSE_SIZE];
    char error[CAUSE_SIZE + 128]; /* said when the file is done, unless there is an earlier one */
};

/* Each of these returns an exit code. */

/* An error about the file, which --skip-invalid does not lift. */
int refuse_file(struct batch *batch, const char *format, ...) PRINTF_LIKE(2);

/* An error that names the line; under --skip-invalid, one more for the closing note. */
int reject_line(struct batch *batch, uint64_t line, const char *format, ...) PRINTF_LIKE(3);

/* The same for a line that is likely to hold an identifier. To skip it would make the count wrong,
 * so the error does not offer --skip-invalid, and `format` says what to do. */
int reject_misread_line(struct batch *batch, uint64_t line, const char *format, ...) PRINTF_LIKE(3);

#endif
