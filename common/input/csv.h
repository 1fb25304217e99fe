/* CSV or TSV, split into rows of cells by libcsv. table.h decides which rows are data. */
#ifndef COMMON_INPUT_CSV_H
#define COMMON_INPUT_CSV_H

#include "common/input/table.h"

struct csv;

/* The batch supplies the options and the file's name, and counts rejected rows. Each of these
 * returns an exit code, or what the handler returned. */
int csv_open(struct csv **csv, struct batch *batch, row_handler *handle, void *context);
/* Takes one line, without its line feed but with any CR. */
int csv_feed(struct csv *csv, hlg_bytes line, uint64_t number);
int csv_finish(struct csv *csv);

bool csv_is_between_rows(const struct csv *csv);
void csv_close(struct csv *csv);

#endif
