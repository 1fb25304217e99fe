/* Finds a table's header among its first rows. */
#include "common/input/table.h"

#include <inttypes.h>

enum {
    TITLE_ROWS = 3, /* above column 1, where a row of one cell may also be data */
    NOT_FOUND = HEAD_ROWS
};

struct names {
    char text[400];
};

hlg_bytes cell_of(const struct row *row, size_t number)
{
    return number >= 1 && number <= row->width ? list_at(&row->cells, number - 1)
                                               : (hlg_bytes){"", 0};
}

static hlg_bytes without_spaces(hlg_bytes cell)
{
    const char *text = cell.data;

    while (cell.size > 0 && text[cell.size - 1] == ' ')
        cell.size--;
    for (; cell.size > 0 && *text == ' '; cell.size--)
        text++;
    return (hlg_bytes){text, cell.size};
}

size_t find_name(const struct row *row, hlg_bytes name, size_t after)
{
    name = without_spaces(name);
    for (size_t number = after + 1; number <= row->width && name.size > 0; number++) {
        const hlg_bytes cell = without_spaces(cell_of(row, number));

        if (cell.size == name.size && strncasecmp(cell.data, name.data, name.size) == 0)
            return number;
    }
    return 0;
}

static struct names names_of(const struct row *row)
{
    struct names names = {""};

    for (size_t number = 1, used = 0; number <= row->width && used + 1 < sizeof names.text;
         number++, used = strlen(names.text)) {
        const hlg_bytes cell = cell_of(row, number);

        snprintf(names.text + used, sizeof names.text - used, "%s\"%.*s\"", used > 0 ? ", " : "",
                 (int)cell.size, (const char *)cell.data);
    }
    return names;
}

/* A common separator, other than the one in use, that a cell contains; or 0. */
static char other_separator(const struct table *table, const struct row *row)
{
    for (const char *other = "\t;,|"; *other != '\0'; other++)
        if (*other != table->separator &&
            memchr(row->cells.bytes.items, *other, row->cells.bytes.count) != NULL)
            return *other;
    return '\0';
}

struct option_value {
    char text[4];
};

static struct option_value spelt(char separator)
{
    return separator == '\t' ? (struct option_value){"tab"}
                             : (struct option_value){{'\'', separator, '\''}};
}

static int blame_separator(const struct table *table, const struct row *row, char other)
{
    return refuse_file(table->batch,
                       "line %" PRIu64 ": cannot find column %s in %s. The likely cause is the "
                       "separator: try --separator %s",
                       row->line, table->batch->format->column, names_of(row).text,
                       spelt(other).text);
}

/* The column is there under either separator, and only the user knows which is right. */
static int doubt_separator(const struct table *table, const struct row *row, char other)
{
    return refuse_file(table->batch,
                       "line %" PRIu64 ": the rows can be split in two ways, and the cells would "
                       "differ. If %s parts the cells, try --separator %s; if it is text in a "
                       "cell, give --separator %s",
                       row->line, other == '\t' ? "a tab" : spelt(other).text, spelt(other).text,
                       spelt(table->separator).text);
}

/* Says why the head has no header: it shows the fullest row, or one that is split otherwise. */
static int no_such_column(struct table *table, const char *column)
{
    const struct row *fullest = table->held;

    if (table->log != NULL)
        return table_blame_log(table);
    for (const struct row *row = table->held; row < table->held + table->held_count; row++) {
        if (other_separator(table, row) != '\0' && table->name != NULL &&
            strcasestr(names_of(row).text, table->name) != NULL && table->columns[0] == 0)
            return blame_separator(table, row, other_separator(table, row));
        fullest = row->filled > fullest->filled ? row : fullest;
    }
    if (other_separator(table, fullest) != '\0' && column == table->batch->format->column)
        return blame_separator(table, fullest, other_separator(table, fullest));
    return refuse_file(table->batch, "there is no column %s; line %" PRIu64 " has %s", column,
                       fullest->line, names_of(fullest).text);
}

static int take_columns(struct table *table, const struct row *header)
{
    const struct input_format *format = table->batch->format;

    for (size_t i = 0; i <= format->field_count; i++) {
        const char *column = wanted_name(format, i);
        const hlg_bytes name = {column, strlen(column)};
        const bool by_name = table->columns[i] == 0;

        if (by_name)
            table->columns[i] = find_name(header, name, 0);
        if (table->columns[i] == 0 || (table->columns[i] > list_count(&header->cells) &&
                                       !(format->ragged && format->no_header)))
            return no_such_column(table, column);
        if (by_name && find_name(header, name, table->columns[i]) != 0)
            return refuse_file(table->batch,
                               "line %" PRIu64
                               ": two columns are called %s; give its number instead",
                               header->line, column);
    }
    return EXIT_DONE;
}

static size_t by_name(const struct table *table, bool last)
{
    const hlg_bytes name = {table->name, strlen(table->name)};

    for (size_t i = 0; i < table->held_count; i++)
        if (find_name(&table->held[i], name, 0) != 0)
            return i;
    return last ? 0 : NOT_FOUND;
}

static size_t stop_at_two_headers(struct table *table, const struct row *first)
{
    table->code = refuse_file(table->batch,
                              "the header may be line %" PRIu64 ", with a column that has no name, "
                              "or line %" PRIu64 ", under a title; say which with --header-line",
                              first[0].line, first[1].line);
    return NOT_FOUND;
}

/*
 * The header is the first row with two filled cells, or else the first row. A row of two cells, of
 * which one is empty, is in doubt if a full row comes straight after it. If the first is empty, it
 * is a header with an unnamed index, as pandas writes. If the second is, only prose is a title.
 */
static size_t by_number(struct table *table, bool last)
{
    const struct row *rows = table->held;
    size_t full = 0;

    while (full < table->held_count && rows[full].filled < 2)
        full++;
    if (full == table->held_count)
        return last || (table->columns[0] == 1 && full > TITLE_ROWS) ? 0 : NOT_FOUND;

    size_t first = full;
    while (first > 0 && list_count(&rows[first - 1].cells) == 2 && !rows[first].after_blank)
        first--;
    for (; first < full; first++) {
        const hlg_bytes cell = cell_of(&rows[first], 1);

        if (cell.size == 0)
            return first;
        if (memchr(cell.data, ' ', cell.size) == NULL)
            return stop_at_two_headers(table, &rows[first]);
    }
    return full;
}

/* With no name to show that the separator is right, each of the first rows must allow another
 * before it is doubted. Returns whether the rows can be read. */
static bool check_separator(struct table *table, size_t header, bool last)
{
    const struct row *row = &table->held[header], *latest = &table->held[table->held_count - 1];
    const char other = other_separator(table, latest);

    if (other != '\0' && (list_count(&row->cells) == 1 ||
                          (header > 0 && other_separator(table, row - 1) != '\0' &&
                           other_separator(table, row - 1) == other_separator(table, row)))) {
        table->code = table->columns[0] > list_count(&row->cells)
                          ? blame_separator(table, latest, other)
                          : doubt_separator(table, latest, other);
        return false;
    }
    for (const struct row *next = row; next <= latest; next++)
        if (next->rival == '\0' || next->rival != row->rival)
            return true;
    if (last)
        table->code = doubt_separator(table, row, row->rival);
    return false;
}

size_t find_header(struct table *table, bool last)
{
    const struct input_format *format = table->batch->format;
    const size_t header = format->no_header || format->header_line.given ? 0
                          : table->name != NULL                          ? by_name(table, last)
                                                                         : by_number(table, last);

    if (format->header_line.given && table->held->line != format->header_line.value)
        table->code =
            refuse_file(table->batch, "line %" PRIu64 " is blank, so it is not the header",
                        format->header_line.value);
    if (header == NOT_FOUND || table->code != EXIT_DONE ||
        (table->name == NULL && !table->separator_is_stated &&
         !check_separator(table, header, last)))
        return NOT_FOUND;
    table->code = take_columns(table, &table->held[header]);
    return table->code == EXIT_DONE ? header : NOT_FOUND;
}
