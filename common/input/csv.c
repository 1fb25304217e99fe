#include "common/input/csv.h"

#include <csv.h>
#include <inttypes.h>

struct csv {
    struct csv_parser parser;
    struct table table;
    struct row row;
    size_t row_bytes;
    bool begun;
    bool inside_line;      /* so a row that ends now is ended by a bare CR */
    bool cr_ends_rows;     /* as it ended the first */
    bool spoilt;           /* this line has a bare CR, and is rejected */
    uint64_t last_line;    /* of the latest row that was not blank */
    uint64_t line;         /* that is being fed */
    uint64_t first_joined; /* the first line on which a row of several lines starts */
};

static void end_cell(void *cell, size_t size, void *context)
{
    struct csv *csv = context;
    struct row *row = &csv->row;

    if (!list_append(&row->cells, (hlg_bytes){cell, size}) && csv->table.code == EXIT_DONE)
        csv->table.code = out_of_memory();
    if (size > 0) {
        row->filled++;
        row->width = list_count(&row->cells);
    }
}

static void end_row(int terminator, void *context)
{
    struct csv *csv = context;
    struct row *row = &csv->row;

    (void)terminator;
    csv->cr_ends_rows |= csv->inside_line && csv->last_line == 0;
    csv->spoilt |= csv->inside_line && !csv->cr_ends_rows;
    if (row->filled > 0 && !csv->spoilt) {
        row->after_blank = csv->last_line > 0 && row->line > csv->last_line + 1;
        csv->last_line = csv->line;
        table_take(&csv->table, row);
    }
    row->cells.bytes.count = row->cells.ends.count = row->filled = row->width = 0;
    csv->row_bytes = 0;
}

static int never(unsigned char character)
{
    (void)character;
    return 0;
}

static bool has_extension(const char *name, const char *extension)
{
    return strlen(name) >= strlen(extension) &&
           strcasecmp(name + strlen(name) - strlen(extension), extension) == 0;
}

static int choose_separator(const struct batch *batch)
{
    const char *given = batch->format->separator;

    if (given == NULL)
        return has_extension(batch->source, ".tsv") || has_extension(batch->source, ".tsv.gz")
                   ? '\t'
                   : ',';
    if (strcmp(given, "tab") == 0 || strcmp(given, "\\t") == 0)
        return '\t';
    if (strlen(given) == 1 && strchr("\"\r\n", *given) == NULL)
        return (unsigned char)*given;
    return fail(-1, "--separator takes one character, or the word tab; not \"%s\"", given);
}

static void use_separator(struct csv *csv, uint8_t separator, bool stated)
{
    csv_set_delim(&csv->parser, separator);
    csv->table.separator = (char)separator;
    csv->table.separator_is_stated = stated;
}

int csv_open(struct csv **csv, struct batch *batch, row_handler *handle, void *context)
{
    const int separator = choose_separator(batch);

    if (separator < 0)
        return EXIT_USAGE;
    *csv = calloc(1, sizeof **csv);
    if (*csv == NULL)
        return out_of_memory();
    csv_init(&(*csv)->parser, CSV_STRICT | CSV_STRICT_FINI);
    use_separator(*csv, (uint8_t)separator, batch->format->separator != NULL);
    if (batch->format->no_quotes)
        csv_set_quote(&(*csv)->parser, '\0');   /* which no line has */
    csv_set_space_func(&(*csv)->parser, never); /* nothing is trimmed */
    return table_open(&(*csv)->table, batch, handle, context);
}

static int misquoted(struct csv *csv)
{
    if (csv->table.log != NULL)
        return table_blame_log(&csv->table);
    return refuse_file(csv->table.batch,
                       "line %" PRIu64 ": a quote is unclosed or out of place. %s", csv->row.line,
                       csv->table.settled
                           ? "Quote the whole cell and double the quotes inside it. If no quote in "
                             "the file encloses a cell, use --no-quotes"
                           : "The likely cause is the separator: see --separator");
}

/* Excel's first line, such as sep=; */
static bool take_stated_separator(struct csv *csv, hlg_bytes line)
{
    const uint8_t *text = line.data;
    const size_t quotes = line.size == 7 && text[0] == '"' && text[6] == '"';

    if (line.size != 5 + 2 * quotes || strncasecmp((const char *)text + quotes, "sep=", 4) != 0 ||
        strchr("\"\r", text[quotes + 4]) != NULL)
        return false;
    if (!csv->table.separator_is_stated)
        use_separator(csv, text[quotes + 4], true);
    return true;
}

/* Prose above the header, whose quotes are not those of CSV. */
static bool is_prose(const struct csv *csv, hlg_bytes line)
{
    return !csv->table.settled && csv->row_bytes == 0 && line.size > 0 && !has_start(line, "\"") &&
           memchr(line.data, csv->table.separator, line.size) == NULL &&
           memchr(line.data, '\r', line.size) == NULL;
}

/* A semicolon or tab, outside quotes, that would move or split the wanted cell if it were the
 * separator. A semicolon before a space is prose. */
static char rival_separator(const struct csv *csv, hlg_bytes line)
{
    const char *text = line.data;
    bool quoted = false;

    for (size_t i = 0, cell = 1; i < line.size && cell <= csv->table.columns[0]; i++) {
        quoted ^= text[i] == '"';
        if (!quoted && text[i] == csv->table.separator)
            cell++;
        else if (!quoted && (text[i] == '\t' ||
                             (text[i] == ';' && (i + 1 == line.size || text[i + 1] != ' '))))
            return text[i];
    }
    return '\0';
}

static bool parse(struct csv *csv, const void *bytes, size_t size)
{
    return csv_parse(&csv->parser, bytes, size, end_cell, end_row, csv) == size;
}

/* The CRs at the line's end are fed apart: in quotes they are text, and outside they end the row.
 */
static int parse_line(struct csv *csv, hlg_bytes text, size_t final_crs)
{
    csv->inside_line = true;

    bool parsed = parse(csv, text.data, text.size);
    csv->inside_line = false;
    parsed =
        parsed && parse(csv, (const char *)text.data + text.size, final_crs) && parse(csv, "\n", 1);
    if (csv->table.code != EXIT_DONE)
        return csv->table.code;
    if (!parsed)
        return csv_error(&csv->parser) == CSV_EPARSE ? misquoted(csv) : out_of_memory();
    if (!csv->spoilt || csv->row_bytes > 0)
        return EXIT_DONE;
    csv->spoilt = false;
    return reject_misread_line(
        csv->table.batch, csv->line,
        "it has a bare CR outside quotes, which may be text in a cell or the "
        "end of a row; quote the cell, or make the CR a line feed");
}

int csv_feed(struct csv *csv, hlg_bytes line, uint64_t number)
{
    const struct number header_line = csv->table.batch->format->header_line;
    hlg_bytes text = line;

    while (text.size > 0 && ((const char *)text.data)[text.size - 1] == '\r')
        text.size--;
    if ((number == 1 && take_stated_separator(csv, text)) || number < number_or(header_line, 0))
        return EXIT_DONE;
    if (csv->row_bytes == 0 && csv->table.header.filled > 1 && is_only_spaces(text))
        return EXIT_DONE;
    if (!csv->begun && text.size > 0) {
        csv->begun = true;
        if (table_examine_first_line(&csv->table, text) != EXIT_DONE)
            return EXIT_USAGE;
    }
    csv->line = number;
    if (csv->row_bytes == 0) {
        csv->row.line = number;
        csv->row.rival = (char)(csv->table.settled ? '\0' : rival_separator(csv, text));
    } else if (csv->first_joined == 0) {
        csv->first_joined = csv->row.line;
    }
    if (is_prose(csv, text)) {
        end_cell((void *)text.data, text.size, csv);
        end_row('\n', csv);
        return csv->table.code;
    }
    csv->row_bytes += csv->row_bytes > 0 ? line.size : text.size;
    if (csv->row_bytes > ELEMENT_MAX)
        return refuse_file(csv->table.batch,
                           "line %" PRIu64 ": the row is longer than 1 MiB; is a quote unclosed?",
                           csv->row.line);
    csv->row_bytes += csv->row_bytes > 0; /* a line feed inside quotes takes room too */
    return parse_line(csv, text, line.size - text.size);
}

int csv_finish(struct csv *csv)
{
    if (csv_fini(&csv->parser, end_cell, end_row, csv) != 0)
        return misquoted(csv);

    const int code = table_finish(&csv->table);
    if (code == EXIT_DONE && csv->first_joined > 0)
        note("%s: line %" PRIu64 ": a quoted cell runs on to later lines. If each line is a row, "
             "use --no-quotes",
             csv->table.batch->source, csv->first_joined);
    return code;
}

bool csv_is_between_rows(const struct csv *csv)
{
    return csv->row_bytes == 0;
}

void csv_close(struct csv *csv)
{
    if (csv == NULL)
        return;
    csv_free(&csv->parser);
    table_close(&csv->table);
    list_free(&csv->row.cells);
    free(csv);
}
