/* One thread's work on a file: blocks become lines, lines become rows, and rows go to the handler.
 */
#ifndef COMMON_INPUT_ROWS_H
#define COMMON_INPUT_ROWS_H

#include "common/input/csv.h"
#include "common/input/doubts.h"
#include "common/input/elements.h"
#include "common/input/line_reader.h"
#include "common/input/logs.h"

struct reader {
    struct batch batch;
    batch_handler *handle;
    void *context;
    struct csv *table; /* under --column without --log */
    struct log log;    /* under --log */
    uint64_t line;
    uint64_t taken;     /* elements that the handler accepted, in all the files */
    uint64_t valueless; /* rows of this file that have no element */
    struct doubts doubts;
    int code;
    bool block_has_nul;
    size_t kept_size;
    uint8_t kept[(WANTED_MAX + 1) * ELEMENT_MAX]; /* the values of the batch's rows */
    struct block block;
};

/* Each of these returns an exit code, or what the handler returned. */
int reader_begin_file(struct reader *reader, const char *source);
int reader_take_block(struct reader *reader);
/* Hands over the rows that a table has held back. */
int reader_finish_file(struct reader *reader);

/* Frees what reader_begin_file took, even if that failed. */
void reader_close_file(struct reader *reader);

#endif
