/* Identifiers from lists, tables and logs, read alike by every command, in constant memory. */
#ifndef COMMON_INPUT_INPUT_H
#define COMMON_INPUT_INPUT_H

#include "common/input/bytes.h"
#include "common/util/list.h"
#include "common/util/problem.h"

#include <hllguard/key.h>

#include <time.h>

enum {
    BATCH_MAX = 1024,
    READERS_MAX = 16,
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

/* Rows of the period that have an identifier. Their bytes last until the handler returns. */
struct batch {
    const char *source; /* the file's name */
    size_t count;       /* may be 0 */
    hlg_bytes elements[BATCH_MAX];
    uint64_t lines[BATCH_MAX];
    /* The fields of format_add_field: a FIELD_TEXT, of size 0 where the row has no value, or a
     * time. A time is the service's wall clock, so gmtime_r gives its day and hour. */
    hlg_bytes fields[BATCH_MAX][FIELDS_MAX];
    time_t times[BATCH_MAX][FIELDS_MAX];
    bool input_paused; /* a pipe has paused, or has flowed for a second: keep no row waiting */
    bool enough;       /* set by the handler, to end the reading early without a failure */
    struct problem problem;
};

/* Returns false after filling batch->problem. */
typedef bool input_handler(void *context, struct batch *batch);

struct input_job {
    const struct input_format *format;
    char *const *paths; /* none, or "-", is stdin */
    int path_count;
    hlg_canon canon; /* that the handler will apply. A file that mostly fails it is refused */
    input_handler *handle;

    /* A context for each of up to READERS_MAX threads; 0 threads means 1. Several threads get the
     * batches in no order, but notes and errors are the same as with one. */
    void *const *contexts;
    unsigned threads;
    /* Optional, for work that needs the file's order. Each thread calls it after a few batches,
     * one thread at a time, in the order of the file. */
    bool (*take_turn)(void *context, struct problem *problem);

    /* Receives each note and warning. NULL drops them, as for a second reading. */
    __attribute__((format(printf, 1, 2))) void (*note)(const char *format, ...);

    /* Results: numbers of rows in all the files. */
    uint64_t skipped;        /* as invalid */
    uint64_t outside_period; /* before --since, or from --until on */
};

/* Reads each file in turn. A doubt about a file's first rows is raised before the handler sees any
 * of them. */
bool read_input(struct input_job *input, struct problem *problem);

/* For a handler. Under --skip-invalid it counts the row as skipped and returns true; otherwise it
 * fails with a problem that names the line. */
__attribute__((format(printf, 3, 4))) bool reject_row(struct batch *batch, size_t row,
                                                      const char *format, ...);

/* For a handler, when a row's element does not parse under `canon`. It never stops the run, and
 * returns whether to count the element as it stands, which is so unless --skip-invalid was given.
 * The reader reports these rows either way. */
bool admit_unparsed(struct batch *batch, size_t row, hlg_canon canon);

#endif
