/* One thread's work on a file: blocks become lines, lines become rows, and rows go to the handler.
 */
#ifndef COMMON_INPUT_ROWS_H
#define COMMON_INPUT_ROWS_H

#include "common/input/calendar.h"
#include "common/input/doubts.h"
#include "common/input/line_reader.h"

/* What became of the rows of one file. */
struct row_counts {
    uint64_t taken, skipped, valueless, outside_period;
    uint64_t first_skipped; /* its line, or 0 */
    char first_cause[CAUSE_SIZE];
};

struct reader {
    struct batch batch; /* first, so that a handler's batch leads back here */
    const struct input *input;
    void *context;
    const struct calendar *calendar;
    size_t period_field;  /* the field of --time, or FIELDS_MAX */
    size_t handed_fields; /* those that the handler asked for come first */
    size_t forwarded;     /* for pick_forwarded, or 0 */
    bool reads_in_order;  /* no other thread could have shared the file */

    struct table *table; /* under --column, but for a log */
    struct log log;
    struct row_counts counts;
    struct doubts doubts;
    bool stopped; /* by batch.problem, or by batch.enough */
    bool block_has_nul;
    uint64_t line;
    struct latest_time { /* most rows have the time of the row before */
        char text[64];
        size_t size;
        struct timestamp stamp;
        time_t wall;
    } latest[FIELDS_MAX];
    size_t kept_size;
    uint8_t kept[(WANTED_MAX + 1) *
                 (ELEMENT_MAX + MADE_VALUE_MAX)]; /* the values of the batch's rows */
    struct block block;
};

/* Each of these returns false if the reading must stop. */
bool reader_begin_file(struct reader *reader, const char *source);
bool reader_take_block(struct reader *reader);
bool reader_finish_table(struct reader *reader);

/* Frees what reader_begin_file took, even if that failed. */
void reader_close_file(struct reader *reader);

/* The rest is for table.c. */

/* Whether --missing names this value. */
bool is_missing(const struct input_format *format, hlg_bytes value);

/* Takes the element and the further fields. */
bool take_row(struct reader *reader, const hlg_bytes *values, uint64_t line);

/* Skips the line under --skip-invalid, and otherwise fails. `format` says what to do. */
__attribute__((format(printf, 3, 4))) bool reject_at_line(struct reader *reader, uint64_t line,
                                                          const char *format, ...);

/* Fails, whatever the options. */
__attribute__((format(printf, 3, 4))) bool fail_at_line(struct reader *reader, uint64_t line,
                                                        const char *format, ...);

#endif
