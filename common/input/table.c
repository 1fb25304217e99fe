#include "common/input/table.h"

#include "common/input/logs.h"
#include "common/util/table.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    COLUMN_MAX = 100000,
    FOOTER_ROWS = 5,    /* more such rows together are data */
    NAMES_COMPARED = 64 /* of a header, with a row that may repeat it */
};

int table_open(struct table *table, struct batch *batch, row_handler *handle, void *context)
{
    const struct input_format *format = batch->format;

    table->batch = batch;
    table->handle = handle;
    table->context = context;
    table->narrowest = SIZE_MAX;
    for (size_t i = 0; i <= format->field_count; i++) {
        const char *column = wanted_name(format, i);
        const bool numbered = column[strspn(column, "0123456789")] == '\0';
        uint64_t number = 0;

        if (numbered && parse_number("column", column, 1, COLUMN_MAX, &number) != EXIT_DONE)
            return EXIT_USAGE;
        if (!numbered && format->no_header)
            return fail(EXIT_USAGE, "without a header, --column takes a number; not \"%s\"",
                        column);
        table->columns[i] = (size_t)number;
    }
    table->name = table->columns[0] == 0 ? format->column : NULL;
    return EXIT_DONE;
}

int table_blame_log(struct table *table)
{
    return refuse_file(
        table->batch, "it looks like a log, which is not read rightly as a table; use --log %s%s",
        table->log->name, table->log == &combined_log ? ", with a field such as --column ip" : "");
}

/* An access log that is split at spaces is read for as long as that works. */
int table_examine_first_line(struct table *table, hlg_bytes line)
{
    table->log = recognise_log(line);
    if (table->log == NULL || (table->log == &combined_log && table->separator == ' '))
        return EXIT_DONE;
    if (table->log->has_directives || !table->separator_is_stated)
        return table_blame_log(table);
    table->log = NULL; /* a log's line may be a cell, under a separator that the user chose */
    return EXIT_DONE;
}

/* Rows with the cells of a header: one that repeats it, and one that is another table's. */
enum likeness {
    UNLIKE,
    SAME_HEADER,
    OTHER_HEADER
};

static enum likeness likeness(const struct table *table, const struct row *row)
{
    const struct row *header = &table->header;
    const size_t compared = (size_t)smaller(header->width, NAMES_COMPARED);
    size_t named = 0, found = 0, in_place = 0;

    if (find_name(row, cell_of(header, table->columns[0]), 0) == 0)
        return UNLIKE;
    for (size_t number = 1; number <= compared; number++) {
        const hlg_bytes name = cell_of(header, number);

        named += name.size > 0;
        found += find_name(row, name, 0) != 0;
        in_place += find_name(row, name, number - 1) == number;
    }
    if (in_place == named && row->filled == header->filled)
        return SAME_HEADER;
    return found >= 2 && 2 * found > named ? OTHER_HEADER : UNLIKE;
}

/* Whether this row, near the top, is as good a header as the one that was taken. */
static bool rivals_header(const struct table *table, const struct row *row)
{
    const struct row *header = &table->header;
    const bool first_gap = row->after_blank && !table->has_gaps && row->filled >= header->filled;

    if (table->batch->format->header_line.given || table->rows > HEAD_ROWS)
        return false;
    if (table->name == NULL)
        return first_gap && row->width > header->width && table->rows <= 3;
    return (row->width > header->width || first_gap) &&
           find_name(row, cell_of(header, table->columns[0]), 0) != 0;
}

/* The dashes that database clients and Markdown put under a header. A client's are as wide as the
 * name, and Markdown's have more than one cell, so a lone "--" is data. */
static bool is_rule(const struct table *table, const struct row *row)
{
    const byte_array *text = &row->cells.bytes;

    if (list_count(&row->cells) == 1 && text->count < cell_of(&table->header, 1).size)
        return false;
    for (size_t i = 0; i < text->count; i++)
        if (strchr("-=+: ", text->items[i]) == NULL)
            return false;
    for (size_t number = 1; number <= list_count(&row->cells); number++)
        if (is_text(cell_of(row, number), "::")) /* an address */
            return false;
    return text->count >= 2 * row->filled &&
           (row->filled == list_count(&row->cells) || row->filled == table->header.filled);
}

static bool starts_with_word(hlg_bytes cell, const char *word)
{
    const char *text = cell.data;
    const size_t size = strlen(word);

    return cell.size >= size && strncasecmp(text, word, size) == 0 &&
           (cell.size == size || strchr(": )", text[size]) != NULL);
}

/* With other words after it, "Total visits" is a label, but "total recall" and "Sum Yi" are data.
 */
static bool is_label(hlg_bytes cell, const char *word)
{
    const uint8_t *text = cell.data;
    const size_t size = strlen(word);
    const bool is_phrase = cell.size > size + 1 && text[size] == ' ' && isalpha(text[size + 1]) &&
                           memchr(text, ':', cell.size) == NULL;

    return starts_with_word(cell, word) &&
           (!is_phrase || (isupper(*text) && strcmp(word, "sum") != 0));
}

/* Such as "Total:", "(3 rows)" or "3 rows affected". */
static bool is_summary(hlg_bytes cell)
{
    static const char *const words[] = {"total",    "totals", "grand total",
                                        "subtotal", "sum",    "sum of"};
    const uint8_t *text = cell.data;
    size_t end = *text == '(';

    while (end < cell.size && isdigit(text[end]))
        end++;
    if (end > 0 && isdigit(text[end - 1])) {
        const hlg_bytes rest = {text + end, cell.size - end};

        return has_start(rest, " r") &&
               (starts_with_word(rest, " rows") || starts_with_word(rest, " row"));
    }
    for (size_t i = 0; i < LENGTH(words) && strchr("TtGgSs", *text) != NULL; i++)
        if (is_label(cell, words[i]))
            return true;
    return false;
}

/* A summary, or prose that does not have the shape of the rows above it. */
static bool may_be_footer(const struct table *table, const struct row *row)
{
    const struct input_format *format = table->batch->format;
    hlg_bytes first = cell_of(row, 1);

    if (format->no_footer || format->no_header)
        return false;
    for (size_t number = 2; first.size == 0; number++)
        first = cell_of(row, number);

    const bool narrow = list_count(&row->cells) < list_count(&table->header.cells) &&
                        list_count(&row->cells) < table->narrowest && !format->ragged;
    const bool apart = row->after_blank && !table->has_gaps && row->filled < table->header.filled;
    return is_summary(first) || ((narrow || apart || table->held_count > 0) && row->filled == 1 &&
                                 table->rows > 1 && memchr(first.data, ' ', first.size) != NULL);
}

static int reject_uneven(struct table *table, const struct row *row)
{
    const size_t cells = list_count(&row->cells), expected = list_count(&table->header.cells);
    /* A cell too many may have moved any column but the first. */
    const bool may_be_ragged = table->columns[0] == 1 && table->batch->format->field_count == 0 &&
                               !table->has_title &&
                               (table->batch->format->no_header || table->narrowest != SIZE_MAX);

    if (table->log != NULL)
        return table_blame_log(table);
    if (cells < table->columns[0])
        return reject_misread_line(table->batch, row->line,
                                   "the row ends before column %zu. If such a row has no "
                                   "identifier, use --ragged",
                                   table->columns[0]);
    return reject_misread_line(
        table->batch, row->line,
        "the row has %zu cells and line %" PRIu64 " has %zu, so a separator in a cell may lack its "
        "quotes, or %s",
        row->width, table->header.line, expected,
        may_be_ragged ? "the rows are lists; for those, --ragged reads the first cell of each"
                      : "that line is not the header, whose number --header-line takes");
}

static void take_data(struct table *table, const struct row *row)
{
    const struct input_format *format = table->batch->format;
    const size_t cells = list_count(&row->cells), expected = list_count(&table->header.cells);
    /* A row of one cell shows that those above the header may have been data too. */
    const bool doubts_title =
        table->has_title && table->name == NULL && table->columns[0] == 1 && cells == 1;
    hlg_bytes values[WANTED_MAX];

    if (table->code != EXIT_DONE)
        return;
    if (doubts_title || (!format->ragged && (cells < table->columns[0] || row->width > expected))) {
        table->code = reject_uneven(table, row);
        return;
    }
    if (!format->ragged && cells > expected && table->first_wider == 0)
        table->first_wider = row->line;
    if (!format->ragged && cells < table->header.width && table->first_narrower == 0)
        table->first_narrower = row->line;
    table->narrowest = (size_t)smaller(table->narrowest, cells);
    table->has_gaps |= row->after_blank;
    for (size_t i = 0; i <= format->field_count; i++)
        values[i] = cell_of(row, table->columns[i]);
    table->code = table->handle(table->context, values, row->line);
}

static void hold(struct table *table, struct row *row)
{
    table->held[table->held_count++] = *row;
    row->cells = (struct list){0};
}

/* `at_foot` says that no data follows the held rows. One with no identifier does no harm. */
static void release(struct table *table, bool at_foot)
{
    for (size_t i = 0; i < table->held_count; i++) {
        struct row *row = &table->held[i];
        const hlg_bytes cell = cell_of(row, table->columns[0]);

        if (!at_foot)
            take_data(table, row);
        else if (table->code == EXIT_DONE && cell.size > 0 &&
                 !is_missing(table->batch->format, cell))
            table->code = reject_misread_line(
                table->batch, row->line,
                "\"%.*s\" looks like part of a footer. If it is, use --skip-invalid; if it is an "
                "identifier, use --no-footer",
                quoted_size(cell), (const char *)cell.data);
        list_free(&row->cells);
    }
    table->held_count = 0;
}

static void take_repeat(struct table *table, const struct row *row)
{
    const hlg_bytes name = cell_of(row, table->columns[0]);

    release(table, true);
    if (table->header.filled > 1 && table->first_repeat == 0)
        table->first_repeat = row->line;
    if (table->header.filled == 1 && table->code == EXIT_DONE &&
        !is_missing(table->batch->format, name))
        table->code = reject_misread_line(
            table->batch, row->line,
            "it repeats the header. If files were joined there, use --missing '%.*s'; if it is an "
            "identifier, give the column by number, with --no-header",
            quoted_size(name), (const char *)name.data);
}

static void take_below_header(struct table *table, struct row *row)
{
    const bool has_header = !table->batch->format->no_header;
    const enum likeness like = has_header ? likeness(table, row) : UNLIKE;

    table->rows++;
    if (like == SAME_HEADER) {
        take_repeat(table, row);
    } else if (has_header && rivals_header(table, row)) {
        table->code = refuse_file(table->batch,
                                  "line %" PRIu64 " and line %" PRIu64 " could each be the header. "
                                  "If the first is a title, that line is not the header; say which "
                                  "is with --header-line",
                                  table->header.line, row->line);
    } else if (like == OTHER_HEADER) {
        table->code =
            refuse_file(table->batch,
                        "line %" PRIu64 " is a header with other columns than line %" PRIu64
                        "; give each table as a file of its own",
                        row->line, table->header.line);
    } else if (has_header && table->rows == 1 && is_rule(table, row)) {
        note("%s: line %" PRIu64 " is taken as a rule under the header", table->batch->source,
             row->line);
    } else if (table->held_count < FOOTER_ROWS && may_be_footer(table, row)) {
        hold(table, row);
    } else {
        release(table, false);
        take_data(table, row);
    }
}

static void settle(struct table *table, bool last)
{
    const struct input_format *format = table->batch->format;
    const size_t header = find_header(table, last), count = table->held_count;
    struct row head[HEAD_ROWS];

    if (header == HEAD_ROWS)
        return;
    memcpy(head, table->held, sizeof head);
    table->held_count = 0;
    table->header = head[header];
    table->settled = true;
    table->has_title = header > 0;
    if (table->has_title)
        note("%s: what is above line %" PRIu64 " is taken as a title", table->batch->source,
             table->header.line);
    if (table->name == NULL && !format->no_header && !format->header_line.given)
        note("%s: line %" PRIu64 " is taken as the header; if it is data, use --no-header",
             table->batch->source, table->header.line);
    if (format->no_header)
        take_data(table, &table->header);
    for (size_t i = 0; i < count; i++) {
        if (i > header && table->code == EXIT_DONE)
            take_below_header(table, &head[i]);
        if (i != header)
            list_free(&head[i].cells);
    }
}

static bool head_is_full(const struct table *table)
{
    size_t size = 0;

    for (size_t i = 0; i < table->held_count; i++)
        size += table->held[i].cells.bytes.count + list_count(&table->held[i].cells);
    return table->held_count == HEAD_ROWS || size > (size_t)2 * ELEMENT_MAX;
}

void table_take(struct table *table, struct row *row)
{
    if (table->code != EXIT_DONE)
        return;
    if (table->settled) {
        take_below_header(table, row);
    } else {
        hold(table, row);
        settle(table, head_is_full(table));
    }
}

int table_finish(struct table *table)
{
    const char *source = table->batch->source;
    const struct number header_line = table->batch->format->header_line;

    if (table->code == EXIT_DONE && !table->settled && table->held_count > 0)
        settle(table, true);
    if (table->code == EXIT_DONE && !table->settled && header_line.given)
        return refuse_file(table->batch, "it has no header on line %" PRIu64, header_line.value);
    release(table, true);
    if (table->code != EXIT_DONE)
        return table->code;
    if (table->first_repeat > 0)
        note("%s: line %" PRIu64 " repeats the header, and is left out, as are any like it", source,
             table->first_repeat);
    if (table->first_wider > 0)
        note("warning: %s: line %" PRIu64 " has more cells than the header. If a separator in a "
             "cell lacks its quotes, the wrong column was read",
             source, table->first_wider);
    if (table->first_narrower > 0)
        note("warning: %s: line %" PRIu64 " has fewer cells than line %" PRIu64 ", and is counted "
             "as data",
             source, table->first_narrower, table->header.line);
    return EXIT_DONE;
}

void table_close(struct table *table)
{
    list_free(&table->header.cells);
    while (table->held_count > 0)
        list_free(&table->held[--table->held_count].cells);
}
