/*
 * Which rows of a table are its title, its header, its data and its footer. Where a table has two
 * readings, it is refused, and the error names the option that decides. docs/input.md has the
 * rules.
 */
#ifndef COMMON_INPUT_TABLE_H
#define COMMON_INPUT_TABLE_H

#include "common/input/batch.h"
#include "common/util/list.h"

enum {
    HEAD_ROWS = 20 /* in which the header is looked for */
};

/* A row that has at least one filled cell. */
struct row {
    struct list cells;
    size_t filled;
    size_t width; /* up to the last filled cell */
    uint64_t line;
    bool after_blank;
    char rival; /* another separator that it may have been written with, or 0 */
};

/* Takes the element and the further fields, whose bytes last until it returns. */
typedef int row_handler(void *context, const hlg_bytes *values, uint64_t line);

struct table {
    struct batch *batch;
    row_handler *handle;
    void *context;
    int code;
    char separator;
    bool separator_is_stated;
    const struct log_kind *log; /* that the file seems to be, or NULL */
    const char *name;           /* NULL if the column was given by number */
    size_t columns[WANTED_MAX]; /* from 1; 0 until the name is found */

    bool settled;      /* the header is known */
    struct row header; /* under --no-header, the first row */
    bool has_title;
    /* Until it is settled, the first rows; from then on, those that may be a footer. */
    struct row held[HEAD_ROWS];
    size_t held_count;

    uint64_t rows;    /* below the header */
    size_t narrowest; /* the fewest cells that a row of data has had */
    bool has_gaps;    /* blank rows have stood between rows of data */
    /* The first line of each, or 0. */
    uint64_t first_wider, first_narrower, first_repeat;
};

/* These return an exit code, or what the handler returned. The others leave it in `code`. */
int table_open(struct table *table, struct batch *batch, row_handler *handle, void *context);
int table_examine_first_line(struct table *table, hlg_bytes line);
int table_blame_log(struct table *table);
int table_finish(struct table *table);

/* May swap the row's cells for an empty list. */
void table_take(struct table *table, struct row *row);
void table_close(struct table *table);

/* The rest is between table.c and header.c. */

/* Looks for the header among the held rows, and sets `columns`. Returns its index, or HEAD_ROWS if
 * it needs another row, or has failed. `last` says that no more rows will be held. */
size_t find_header(struct table *table, bool last);

/* Cell `number`, from 1. It is empty past the row's end, and for 0, a column that was not found. */
hlg_bytes cell_of(const struct row *row, size_t number);
/* The number of the first cell after `after` that has this name, or 0. Letter case and outer spaces
 * do not count. */
size_t find_name(const struct row *row, hlg_bytes name, size_t after);

#endif
