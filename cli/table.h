/* One column of CSV or TSV, through libcsv. */
#ifndef CLI_TABLE_H
#define CLI_TABLE_H

#include "cli/elements.h"

struct table;

typedef int cell_handler(void *context, uint8_t *bytes, size_t size, uint64_t line);

/* The batch supplies the options and the file's name, and counts rejected rows. Each of these
 * returns an exit code, or what the handler returned. */
int table_open(struct table **table, struct batch *batch, cell_handler *handle, void *context);
int table_feed(struct table *table, const uint8_t *line, size_t size, uint64_t number);
int table_finish(struct table *table);
void table_close(struct table *table);

#endif
