/*
 * CSV or TSV, which libcsv splits into cells. The header is found by the column's name. After it,
 * an outsider's text is never structure: every row of its width is data, except an exact repeat of
 * the header, and a last row that is exactly a known footer.
 */
#include "common/util/table.h"
#include "common/input/reader.h"

#include <csv.h>
#include <fnmatch.h>
#include <inttypes.h>

enum {
    TITLE_ROWS_MAX = 20,
    COLUMN_MAX = 100000
};

struct row {
    struct list cells;
    size_t width; /* up to the last cell that is not empty */
    uint64_t line;
};

struct table {
    size_t columns[WANTED_MAX]; /* from 1; 0 until a name is found */
    struct csv_parser parser;
    bool separator_is_known; /* stated, or to be proved by the column's name */
    bool in_quotes, has_header, stopped;
    size_t row_bytes, title_rows;
    struct row row;
    struct row header; /* under --no-header, the first row; until it is found, the likeliest */
    struct row footer; /* a row that is held back, because it is a footer if it is the last */
};

static hlg_bytes cell_of(const struct row *row, size_t number)
{
    return number >= 1 && number <= row->width ? list_at(&row->cells, number - 1) : bytes_of("");
}

static void swap_rows(struct row *first, struct row *second)
{
    const struct row held = *first;

    *first = *second;
    *second = held;
}

/* The number of the first cell after `after` that has this name, or 0. */
static size_t find_name(const struct row *row, const char *name, size_t after)
{
    for (size_t number = after + 1; number <= row->width; number++)
        if (is_name(without_spaces(cell_of(row, number)), name) ||
            is_name(cell_of(row, number), name))
            return number;
    return 0;
}

/* Returns another separator that the row's first cells seem to hold, or NULL. */
static const char *other_separator(const struct table *table, const struct row *row, size_t cells)
{
    const char *other = NULL;

    for (size_t number = 1; number <= cells && other == NULL; number++)
        other = separator_in(cell_of(row, number), table->parser.delim_char == ',' ? "\t;|" : ",;");
    return other;
}

static bool no_such_column(struct reader *reader, const char *column)
{
    const struct table *table = reader->state;
    const struct row *row = &table->header;
    const char *other = other_separator(table, row, row->width);
    char names[400] = "";

    for (size_t number = 1; number <= row->width; number++)
        snprintf(strchr(names, '\0'), sizeof names - strlen(names), "%s\"%.*s\"",
                 number > 1 ? ", " : "", QUOTED(cell_of(row, number)));
    return refuse(reader, FATAL, 0, "there is no column %s; line %" PRIu64 " has %s%s%s", column,
                  row->line, names,
                  other != NULL ? ". The likely cause is the separator: try --separator " : "",
                  other != NULL     ? other
                  : row->width == 1 ? ". Check --column and --separator"
                                    : "");
}

static bool take_data(struct reader *reader, const struct row *row)
{
    const struct table *table = reader->state;
    const struct row *header = &table->header;
    /* Text under a cell that has no name suggests that a title was taken for the header. */
    const bool is_wider =
        row->width > (reader->settings->header_line != 0 || reader->format->no_header
                          ? list_count(&header->cells)
                          : header->width);
    const char *other =
        table->separator_is_known ? NULL : other_separator(table, row, table->columns[0]);

    if (!reader->format->ragged &&
        (is_wider || list_count(&row->cells) != list_count(&header->cells)))
        return refuse(reader, MISREAD, row->line,
                      "the row has %zu cells and line %" PRIu64 " has %zu. %s",
                      list_count(&row->cells), header->line,
                      is_wider ? header->width : list_count(&header->cells),
                      is_wider ? "Quote a cell that holds the separator, or name the header with "
                                 "--header-line. If the rows are lists of any length, use --ragged"
                               : "If rows may differ in their empty last cells, use --ragged; if "
                                 "this one is not data, use --skip-invalid");
    if (other != NULL)
        count_odd(reader, ODD_WHOLE_ROW, row->line, cell_of(row, 1),
                  "the row splits in two ways. Give --separator %s, or else the one in use", other);
    if (!make_room(reader))
        return false;
    for (size_t i = 0; i < reader->wanted; i++)
        reader->values[i] = keep(reader, cell_of(row, table->columns[i]));
    return take_row(reader, row->line);
}

/* The likeliest header has the name, and another separator; or else it is the widest row. */
static size_t likeness(const struct reader *reader, const struct row *row)
{
    const char *name = reader->format->column;

    return other_separator(reader->state, row, row->width) != NULL &&
                   memmem(row->cells.bytes.items, row->cells.bytes.count, name, strlen(name)) !=
                       NULL
               ? SIZE_MAX
               : row->width;
}

static bool look_for_header(struct reader *reader, struct row *row)
{
    struct table *table = reader->state;
    const struct input_format *format = reader->format;
    const bool is_header = format->no_header || reader->settings->header_line != 0 ||
                           find_name(row, format->column, 0) != 0;

    if (reader->settings->header_line != 0 && row->line != reader->settings->header_line)
        return refuse(reader, FATAL, reader->settings->header_line,
                      "it is blank, so it is not the header");
    if (!is_header)
        count_odd(reader, ODD_TITLE, row->line, bytes_of(""), "taken as a title");
    if (is_header || likeness(reader, row) > likeness(reader, &table->header))
        swap_rows(row, &table->header);
    if (!is_header)
        return ++table->title_rows < TITLE_ROWS_MAX || no_such_column(reader, format->column);
    for (size_t i = 0; i < reader->wanted; i++) {
        const char *name = wanted_name(format, i);
        size_t *column = &table->columns[i];

        if (*column == 0 && (*column = find_name(&table->header, name, 0)) != 0 &&
            find_name(&table->header, name, *column) != 0)
            return refuse(reader, FATAL, table->header.line,
                          "two columns are called %s; give its number", name);
        if (*column == 0 || (*column > list_count(&table->header.cells) && !format->ragged))
            return no_such_column(reader, name);
    }
    if (!format->no_header && !format->verbatim &&
        has_start(cell_of(&table->header, table->columns[0]), " "))
        return refuse(
            reader, FATAL, table->header.line,
            "the cells are padded. Export the table without padding, as psql --csv and mysql "
            "--batch do. If the spaces are part of each identifier, use --verbatim");
    table->has_header = true;
    return !format->no_header || take_data(reader, &table->header);
}

static bool repeats_header(const struct table *table, const struct row *row)
{
    size_t number = row->width;

    while (number > 0 && same_bytes(cell_of(row, number), cell_of(&table->header, number)))
        number--;
    return number == 0 && row->width == table->header.width;
}

/* By its first filled cell: a word such as Total, or a count such as (3 rows). */
static bool is_known_footer(const struct row *row)
{
    static const char *const words[] = {"total", "totals", "grand total", "subtotal", "sum"};
    hlg_bytes first = cell_of(row, 1);
    char text[32];

    for (size_t number = 2; first.size == 0; number++)
        first = cell_of(row, number);
    for (size_t i = 0; i < LENGTH(words); i++)
        if (is_name((hlg_bytes){first.data, first.size - (end_of(first)[-1] == ':')}, words[i]))
            return true;
    return has_start(first, "(") && snprintf(text, sizeof text, "%.*s", QUOTED(first)) > 0 &&
           fnmatch("\\(+([0-9]) row?(s)?( affected))", text, FNM_EXTMATCH) == 0;
}

static bool take_filled_row(struct reader *reader, struct row *row)
{
    struct table *table = reader->state;
    const struct input_format *format = reader->format;

    if (!table->has_header)
        return look_for_header(reader, row);
    if (table->footer.width > 0 && !take_data(reader, &table->footer))
        return false;
    table->footer.width = 0;
    if (!format->no_header && repeats_header(table, row))
        count_odd(reader, ODD_REPEAT, row->line, bytes_of(""),
                  "left out, as a repeat of the header");
    else if (!format->no_footer && !format->verbatim && is_known_footer(row))
        swap_rows(row, &table->footer);
    else
        return take_data(reader, row);
    return true;
}

static void end_cell(void *cell, size_t size, void *context)
{
    struct reader *reader = context;
    struct table *table = reader->state;

    if (!list_append(&table->row.cells, (hlg_bytes){cell, size}))
        table->stopped = !no_memory(&reader->batch.problem);
    else if (size > 0)
        table->row.width = list_count(&table->row.cells);
}

static void end_row(int terminator, void *context)
{
    struct table *table = ((struct reader *)context)->state;
    struct row *row = &table->row;

    (void)terminator;
    table->stopped = table->stopped || (row->width > 0 && !take_filled_row(context, row));
    row->cells.bytes.count = row->cells.ends.count = row->width = table->row_bytes = 0;
}

/* These tell libcsv that a bare CR is text, and that nothing is trimmed. */
static int is_line_feed(unsigned char character)
{
    return character == '\n';
}

static int is_nul(unsigned char character)
{
    return character == '\0';
}

static bool open_table(struct reader *reader)
{
    struct table *table = reader->state;
    const struct input_format *format = reader->format;
    struct problem *problem = &reader->batch.problem;
    const char *separator = format->separator;

    if (separator == NULL)
        separator =
            fnmatch("*.tsv?(.gz)", reader->batch.source, FNM_EXTMATCH | FNM_CASEFOLD) ? "," : "\t";
    if (strcmp(separator, "tab") == 0 || strcmp(separator, "\\t") == 0)
        separator = "\t";
    if (strlen(separator) != 1 || strchr("\"\r\n", *separator) != NULL)
        return bad_input(problem, "--separator takes one character, or tab; not \"%s\"", separator);
    csv_init(&table->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&table->parser, (unsigned char)*separator);
    csv_set_space_func(&table->parser, is_nul);
    csv_set_term_func(&table->parser, is_line_feed);
    for (size_t i = 0; i < reader->wanted; i++)
        if ((table->columns[i] = ordinal(wanted_name(format, i), COLUMN_MAX)) == 0 &&
            format->no_header)
            return bad_input(problem, "without a header, a column is a number from 1; not \"%s\"",
                             wanted_name(format, i));
    table->separator_is_known = format->separator != NULL || table->columns[0] == 0;
    return table->columns[0] == 0 || format->no_header || reader->settings->header_line != 0 ||
           bad_input(problem, "a column's number does not show where the data starts. Give "
                              "--no-header if the first row is data, or else --header-line 1");
}

static bool misquoted(struct reader *reader)
{
    const struct table *table = reader->state;

    return refuse(reader, FATAL, table->row.line, "a quote is unclosed or out of place. %s",
                  table->has_header ? "Quote the whole cell and double the quotes inside it. If "
                                      "no quote in the file encloses a cell, use --no-quotes"
                                    : "The likely cause is the separator: see --separator");
}

/* Excel's first line, such as sep=; */
static bool take_stated_separator(struct reader *reader, hlg_bytes line)
{
    struct table *table = reader->state;
    const char *text = line.data;
    const size_t quotes = line.size == 7 && text[0] == '"' && text[6] == '"';

    if (line.size != 5 + 2 * quotes || strncasecmp(text + quotes, "sep=", 4) != 0 ||
        text[quotes + 4] == '"')
        return false;
    if (reader->format->separator == NULL)
        csv_set_delim(&table->parser, (unsigned char)text[quotes + 4]);
    return table->separator_is_known = true;
}

static bool take_table_line(struct reader *reader, hlg_bytes line)
{
    struct table *table = reader->state;

    if (table->in_quotes) {
        line = bytes_between(reader->whole_line.data, end_of(line));
        count_odd(reader, ODD_JOINED, reader->line, bytes_of(""),
                  "a quoted cell runs on to it. If each line is a row, use --no-quotes");
    } else if ((reader->line == 1 && take_stated_separator(reader, line)) ||
               reader->line < reader->settings->header_line || without_spaces(line).size == 0) {
        return true;
    } else {
        table->row.line = reader->line;
    }
    /* libcsv is slow, and is needed only for quotes; and a title's prose need not obey its rules.
     */
    const char *end = end_of(line), separator = (char)table->parser.delim_char;
    if (!table->in_quotes && (reader->format->no_quotes || find_byte(line.data, end, '"') == end ||
                              (!table->has_header && !has_start(line, "\"") &&
                               find_byte(line.data, end, separator) == end))) {
        for (const char *at = line.data, *stop; at <= end; at = stop + 1)
            end_cell((void *)at, (size_t)((stop = find_byte(at, end, separator)) - at), reader);
        end_row('\n', reader);
        return !table->stopped;
    }
    for (const char *at = line.data; (at = find_byte(at, end, '"')) < end; at++)
        table->in_quotes = !table->in_quotes;
    if (table->in_quotes)
        line = bytes_between(line.data, end_of(reader->whole_line));
    if ((table->row_bytes += line.size + 1) > ELEMENT_MAX + 1)
        return refuse(reader, FATAL, table->row.line,
                      "the row is longer than 1 MiB; is a quote unclosed?");
    if (csv_parse(&table->parser, line.data, line.size, end_cell, end_row, reader) == line.size &&
        csv_parse(&table->parser, "\n", 1, end_cell, end_row, reader) == 1)
        return !table->stopped;
    return csv_error(&table->parser) == CSV_EPARSE ? misquoted(reader)
                                                   : no_memory(&reader->batch.problem);
}

static bool finish_table(struct reader *reader)
{
    const struct table *table = reader->state;
    const hlg_bytes last = cell_of(&table->footer, table->columns[0]);

    if (table->in_quotes)
        return misquoted(reader);
    if (!table->has_header && reader->settings->header_line != 0)
        return refuse(reader, FATAL, 0, "it has no header on line %" PRIu64,
                      reader->settings->header_line);
    if (!table->has_header && table->title_rows > 0)
        return no_such_column(reader, reader->format->column);
    return last.size == 0 || is_missing(reader->format, last) ||
           refuse(reader, MISREAD, table->footer.line,
                  "\"%.*s\" looks like part of a footer. If it is, use --skip-invalid; if it is an "
                  "identifier, use --no-footer",
                  QUOTED(last));
}

static void close_table(struct reader *reader)
{
    struct table *table = reader->state;

    csv_free(&table->parser);
    list_free(&table->row.cells);
    list_free(&table->header.cells);
    list_free(&table->footer.cells);
}

const struct row_kind table_rows = {"table",         true,         sizeof(struct table), open_table,
                                    take_table_line, finish_table, close_table};
