/*
 * CSV or TSV, which libcsv splits into cells. The header is found by the column's name. After it,
 * an outsider's text is never structure: every row of its width is data, except an exact repeat of
 * the header, and a last row that is exactly a known footer.
 */
#ifndef COMMON_INPUT_TABLE_H
#define COMMON_INPUT_TABLE_H

#include "common/input/rows.h"

/* Sets reader->table, and from then on hands rows and problems to that reader. */
bool table_open(struct reader *reader);
/* Takes one line, without its line feed but with any CR. */
bool table_take_line(struct table *table, hlg_bytes line, uint64_t number);
bool table_finish(struct table *table);

bool table_is_between_rows(const struct table *table);
void table_close(struct table *table);

#endif
