#include "common/input/table.h"

#include "common/util/number.h"
#include "common/util/table.h"

#include <csv.h>
#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>

enum {
    TITLE_ROWS_MAX = 20,
    COLUMN_MAX = 100000
};

struct row {
    struct list cells;
    size_t filled, width; /* the cells that are not empty, and the number of the last of them */
    uint64_t line;
};

struct table {
    struct reader *reader;
    const struct input_format *format;
    uint64_t header_line;       /* as stated, or 0 */
    size_t columns[WANTED_MAX]; /* from 1; 0 until a name is found */
    const char *log_option;     /* if the first line is like a log's */

    struct csv_parser parser;
    char separator;
    bool separator_is_stated, in_quotes, has_begun, stopped;
    size_t row_bytes;
    struct row row;

    bool has_header;
    struct row header; /* under --no-header, the first row; until it is found, the likeliest */
    size_t title_rows;
    struct row footer; /* a row that is held back, because it is a footer if it is the last */
    uint64_t first_repeat, first_joined;
};

static hlg_bytes cell_of(const struct row *row, size_t number)
{
    return number >= 1 && number <= row->width ? list_at(&row->cells, number - 1)
                                               : (hlg_bytes){"", 0};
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

/* Returns the separator that the row's first cells seem to hold, or NULL. */
static const char *other_separator(const struct table *table, const struct row *row, size_t cells,
                                   const char *others)
{
    const char *other = NULL;

    for (size_t number = 1; number <= cells && other == NULL; number++)
        if (memchr(cell_of(row, number).data, table->separator, cell_of(row, number).size) == NULL)
            other = separator_in(cell_of(row, number), others);
    return other;
}

/* Every failure of a file that starts like a log is put down to that. */
static bool blame_log(struct table *table)
{
    return bad_input(&table->reader->batch.problem,
                     "%s: it looks like a log, which is not read rightly as a table; use %s",
                     table->reader->batch.source, table->log_option);
}

static bool no_such_column(struct table *table, const char *column)
{
    const struct row *row = &table->header;
    const char *other = other_separator(table, row, row->width, "\t;,|");
    char names[400] = "";

    if (table->log_option != NULL)
        return blame_log(table);
    for (size_t number = 1; number <= row->width && strlen(names) + 1 < sizeof names; number++)
        snprintf(strchr(names, '\0'), sizeof names - strlen(names), "%s\"%.*s\"",
                 number > 1 ? ", " : "", QUOTED(cell_of(row, number)));
    return bad_input(&table->reader->batch.problem,
                     "%s: there is no column %s; line %" PRIu64 " has %s%s%s",
                     table->reader->batch.source, column, row->line, names,
                     other != NULL ? ". The likely cause is the separator: try --separator " : "",
                     other != NULL ? other : "");
}

static bool take_columns(struct table *table)
{
    const struct input_format *format = table->format;

    for (size_t i = 0; i <= format->field_count; i++) {
        const char *name = wanted_name(format, i);
        const bool is_named = table->columns[i] == 0;

        if (is_named)
            table->columns[i] = find_name(&table->header, name, 0);
        if (table->columns[i] == 0 || (table->columns[i] > list_count(&table->header.cells) &&
                                       !(format->ragged && format->no_header)))
            return no_such_column(table, name);
        if (is_named && find_name(&table->header, name, table->columns[i]) != 0)
            return fail_at_line(table->reader, table->header.line,
                                "two columns are called %s; give its number, with --header-line",
                                name);
    }
    return table->has_header = true;
}

/* Text under a cell that has no name suggests that a title was taken for the header. */
static bool has_header_width(const struct table *table, const struct row *row)
{
    return list_count(&row->cells) == list_count(&table->header.cells) &&
           (row->width <= table->header.width || table->header_line != 0 ||
            table->format->no_header);
}

static bool take_data(struct table *table, const struct row *row)
{
    const struct input_format *format = table->format;
    hlg_bytes values[WANTED_MAX];

    if (!format->ragged && !has_header_width(table, row) && table->log_option != NULL)
        return blame_log(table);
    if (!format->ragged && !has_header_width(table, row))
        return reject_at_line(
            table->reader, row->line, "the row has %zu cells and line %" PRIu64 " has %zu. %s",
            list_count(&row->cells), table->header.line,
            row->width > table->header.width ? table->header.width
                                             : list_count(&table->header.cells),
            row->width > table->header.width
                ? "Quote any cell that holds the separator, or say with --header-line which line "
                  "is "
                  "the header. If the rows are lists of any length, use --ragged"
                : "If rows may differ in their empty last cells, use --ragged; if this one is not "
                  "data, use --skip-invalid");

    /* With no name to prove the separator right, another may be meant. */
    const char *other = table->separator_is_stated || !isdigit((uint8_t)*format->column)
                            ? NULL
                            : other_separator(table, row, table->columns[0], "\t;,");
    if (other != NULL)
        cast_vote(&table->reader->doubts, DOUBT_SEPARATOR, row->line, cell_of(row, 1), other);
    for (size_t i = 0; i <= format->field_count; i++)
        values[i] = cell_of(row, table->columns[i]);
    return take_row(table->reader, values, row->line);
}

static bool look_for_header(struct table *table, struct row *row)
{
    const struct input_format *format = table->format;
    const bool is_header =
        format->no_header || table->header_line != 0 || find_name(row, format->column, 0) != 0;

    if (table->header_line != 0 && row->line != table->header_line)
        return fail_at_line(table->reader, table->header_line,
                            "it is blank, so it is not the header");
    /* For the message: the fullest row, or the first that has the name inside a cell. */
    if (is_header || row->filled > table->header.filled ||
        memmem(row->cells.bytes.items, row->cells.bytes.count, format->column,
               strlen(format->column)))
        swap_rows(row, &table->header);
    if (!is_header)
        return ++table->title_rows < TITLE_ROWS_MAX || no_such_column(table, format->column);
    if (table->title_rows > 0)
        table->reader->input->note("%s: what is above line %" PRIu64 " is taken as a title",
                                   table->reader->batch.source, table->header.line);
    return take_columns(table) && (!format->no_header || take_data(table, &table->header));
}

static bool repeats_header(const struct table *table, const struct row *row)
{
    size_t number = row->width;

    while (number > 0 && same_bytes(cell_of(row, number), cell_of(&table->header, number)))
        number--;
    return number == 0 && row->width == table->header.width;
}

static bool is_known_footer(const struct row *row)
{
    static const char footers[] =
        "@(@(?(grand |sub)total?(s)|sum)?(:)|?(\\()+([0-9]) row?(s)?( affected)?(\\)))";
    hlg_bytes first = cell_of(row, 1);
    char text[32];

    for (size_t number = 2; first.size == 0; number++)
        first = cell_of(row, number);
    if (first.size >= sizeof text || strchr("lLsSmM:w)dD", end_of(first)[-1]) == NULL)
        return false;
    *(char *)mempcpy(text, first.data, first.size) = '\0';
    return (strchr("TtSsGg", *text) != NULL || strstr(text, " row") != NULL) &&
           fnmatch(footers, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool take_filled_row(struct table *table, struct row *row)
{
    const struct input_format *format = table->format;

    if (!table->has_header)
        return look_for_header(table, row);
    if (table->footer.filled > 0 && !take_data(table, &table->footer))
        return false;
    table->footer.filled = 0;
    if (!format->no_header && repeats_header(table, row))
        table->first_repeat = table->first_repeat != 0 ? table->first_repeat : row->line;
    else if (!format->no_header && !format->no_footer && !format->verbatim && is_known_footer(row))
        swap_rows(row, &table->footer);
    else
        return take_data(table, row);
    return true;
}

static void end_cell(void *cell, size_t size, void *context)
{
    struct table *table = context;
    struct row *row = &table->row;

    if (!table->stopped && !list_append(&row->cells, (hlg_bytes){cell, size}))
        table->stopped = !no_memory(&table->reader->batch.problem);
    if (size > 0) {
        row->filled++;
        row->width = list_count(&row->cells);
    }
}

static void end_row(int terminator, void *context)
{
    struct table *table = context;
    struct row *row = &table->row;

    (void)terminator;
    table->stopped = table->stopped || (row->filled > 0 && !take_filled_row(table, row));
    row->cells.bytes.count = row->cells.ends.count = row->filled = row->width = 0;
    table->row_bytes = 0;
}

static int is_line_feed(unsigned char character)
{
    return character == '\n';
}

static int is_never_trimmed(unsigned char character)
{
    (void)character;
    return 0;
}

static bool choose_separator(struct table *table, struct problem *problem)
{
    const char *given = table->format->separator;

    table->separator_is_stated = given != NULL;
    if (given == NULL)
        given =
            fnmatch("*.tsv?(.gz)", table->reader->batch.source, FNM_EXTMATCH | FNM_CASEFOLD) == 0
                ? "\t"
                : ",";
    if (strcmp(given, "tab") == 0 || strcmp(given, "\\t") == 0)
        given = "\t";
    table->separator = *given;
    return (strlen(given) == 1 && strchr("\"\r\n", *given) == NULL) ||
           bad_input(problem, "--separator takes one character, or the word tab; not \"%s\"",
                     given);
}

bool table_open(struct reader *reader)
{
    const struct input_format *format = reader->input->format;
    struct problem *problem = &reader->batch.problem;
    struct table *table = reader->table = calloc(1, sizeof *table);

    if (table == NULL)
        return no_memory(problem);
    *table = (struct table){
        reader, format, format->header_line != NULL ? ordinal(format->header_line, INT32_MAX) : 0};
    csv_init(&table->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_quote(&table->parser, format->no_quotes ? '\0' : '"'); /* no line has a NUL */
    csv_set_space_func(&table->parser, is_never_trimmed);
    csv_set_term_func(&table->parser, is_line_feed);
    for (size_t i = 0; i <= format->field_count; i++) {
        const char *column = wanted_name(format, i);
        const bool is_number = column[strspn(column, "0123456789")] == '\0';

        if (is_number && (table->columns[i] = ordinal(column, COLUMN_MAX)) == 0)
            return bad_input(problem, "a column's number is from 1 to 100,000; not \"%s\"", column);
        if (!is_number && format->no_header)
            return bad_input(problem, "without a header, --column takes a number; not \"%s\"",
                             column);
    }
    if (table->columns[0] != 0 && !format->no_header && table->header_line == 0)
        return bad_input(problem, "a column's number does not show where the data starts. Give "
                                  "--no-header if the first row is data, or else --header-line 1");
    return choose_separator(table, problem);
}

static bool misquoted(struct table *table)
{
    if (table->log_option != NULL)
        return blame_log(table);
    return fail_at_line(table->reader, table->row.line, "a quote is unclosed or out of place. %s",
                        table->has_header
                            ? "Quote the whole cell and double the quotes inside it. If no "
                              "quote in the file encloses a cell, use --no-quotes"
                            : "The likely cause is the separator: see --separator");
}

/* Excel's first line, such as sep=; */
static bool take_stated_separator(struct table *table, hlg_bytes line)
{
    const char *text = line.data;
    const size_t quotes = line.size == 7 && text[0] == '"' && text[6] == '"';

    if (line.size != 5 + 2 * quotes || strncasecmp(text + quotes, "sep=", 4) != 0 ||
        strchr("\"\r", text[quotes + 4]) != NULL)
        return false;
    if (!table->separator_is_stated)
        table->separator = text[quotes + 4];
    return table->separator_is_stated = true;
}

/* Spaces do not keep a log's fields apart: an outsider can move them. */
static bool begin(struct table *table, hlg_bytes line)
{
    const char *option = log_option_for(line);
    const bool is_split_log = table->separator == ' ' && memchr(line.data, '"', line.size) != NULL;

    table->has_begun = true;
    csv_set_delim(&table->parser, (unsigned char)table->separator);
    if (option != NULL &&
        (is_split_log || has_start(line, "{") || has_start(line, "#") || !table->format->no_header))
        table->log_option = option;
    return option == NULL || !is_split_log || table->format->verbatim || blame_log(table);
}

static bool parse(struct table *table, hlg_bytes text)
{
    return csv_parse(&table->parser, text.data, text.size, end_cell, end_row, table) == text.size;
}

bool table_take_line(struct table *table, hlg_bytes line, uint64_t number)
{
    const bool starts_row = table->row_bytes == 0;
    hlg_bytes text = line;

    while (text.size > 0 && end_of(text)[-1] == '\r')
        text.size--;
    if ((number == 1 && take_stated_separator(table, text)) || number < table->header_line ||
        (starts_row && without_spaces(text).size == 0))
        return true;
    if (!table->has_begun && !begin(table, text))
        return false;
    if (starts_row)
        table->row.line = number;
    else if (table->first_joined == 0)
        table->first_joined = table->row.line;

    /* A title's prose need not obey CSV's rules for quotes. */
    if (starts_row && !table->has_header && !has_start(text, "\"") &&
        memchr(text.data, table->separator, text.size) == NULL) {
        end_cell((void *)text.data, text.size, table);
        end_row('\n', table);
        return !table->stopped;
    }
    for (const char *at = text.data;
         !table->format->no_quotes && (at = find_byte(at, end_of(text), '"')) < end_of(text); at++)
        table->in_quotes = !table->in_quotes;
    if (table->in_quotes) /* so the line's ending is text */
        text = line;
    table->row_bytes += text.size + 1;
    if (table->row_bytes > ELEMENT_MAX + 1)
        return fail_at_line(table->reader, table->row.line,
                            "the row is longer than 1 MiB; is a quote unclosed?");

    const bool parsed = parse(table, text) && parse(table, (hlg_bytes){"\n", 1});
    if (table->stopped || parsed)
        return !table->stopped;
    return csv_error(&table->parser) == CSV_EPARSE ? misquoted(table)
                                                   : no_memory(&table->reader->batch.problem);
}

bool table_finish(struct table *table)
{
    struct reader *reader = table->reader;
    const hlg_bytes last = cell_of(&table->footer, table->columns[0]);

    if (table->in_quotes)
        return misquoted(table);
    if (!table->has_header && table->header_line != 0)
        return bad_input(&reader->batch.problem, "%s: it has no header on line %" PRIu64,
                         reader->batch.source, table->header_line);
    if (!table->has_header && table->title_rows > 0)
        return no_such_column(table, table->format->column);
    if (table->first_repeat != 0)
        reader->input->note("%s: line %" PRIu64
                            " repeats the header, and is left out, as are any like it",
                            reader->batch.source, table->first_repeat);
    if (table->first_joined != 0)
        reader->input->note("%s: line %" PRIu64
                            ": a quoted cell runs on to later lines. If each line "
                            "is a row, use --no-quotes",
                            reader->batch.source, table->first_joined);
    return table->footer.filled == 0 || last.size == 0 || is_missing(table->format, last) ||
           reject_at_line(
               reader, table->footer.line,
               "\"%.*s\" looks like part of a footer. If it is, use --skip-invalid; if it "
               "is an identifier, use --no-footer",
               QUOTED(last));
}

bool table_is_between_rows(const struct table *table)
{
    return table->row_bytes == 0;
}

void table_close(struct table *table)
{
    if (table == NULL)
        return;
    csv_free(&table->parser);
    list_free(&table->row.cells);
    list_free(&table->header.cells);
    list_free(&table->footer.cells);
    free(table);
}
