/* The logs in which a directive names the fields of the rows below it: W3C's and Zeek's. */
#include "common/input/reader.h"

#define NO_PLACE SIZE_MAX
#define DATE_TIME (SIZE_MAX - 1) /* the place of the field that we make of W3C's date and time */

enum {
    MARK_SIZE = 32
};

/* What the latest directives said. */
struct directives {
    size_t width; /* 0 while rows cannot be read */
    size_t places[WANTED_MAX], date_place, time_place;
    char separator[MARK_SIZE], unset[MARK_SIZE], empty[MARK_SIZE];
};

/* A line, of which fields are taken from the front. `rest.data` is NULL after the last. */
struct splitter {
    hlg_bytes rest;
    const char *separator;
    bool obeys_quotes;
};

/* Returns what follows a leading string in quotes, inside which a quote is doubled. */
static const char *skip_quoted(const char *at, const char *end)
{
    while (at < end && *at == '"') {
        at = find_byte(at + 1, end, '"');
        at += at < end;
    }
    return at;
}

static bool next_field(struct splitter *splitter, hlg_bytes *field)
{
    if (splitter->rest.data == NULL)
        return false;

    const size_t gap = strlen(splitter->separator);
    const char *start = splitter->rest.data, *end = end_of(splitter->rest);
    const char *from = splitter->obeys_quotes ? skip_quoted(start, end) : start;
    const char *stop = memmem(from, (size_t)(end - from), splitter->separator, gap);
    *field = bytes_between(start, stop != NULL ? stop : end);
    splitter->rest = stop != NULL ? bytes_between(stop + gap, end) : (hlg_bytes){NULL, 0};
    return true;
}

/* Returns the place of the one field that has this name, or NO_PLACE. */
static size_t place_of(struct splitter names, const char *name, size_t *width)
{
    size_t place = NO_PLACE, matches = 0;
    hlg_bytes field;

    for (*width = 0; next_field(&names, &field); *width += field.size > 0) {
        if (field.size > 0 && is_name(field, name)) {
            place = *width;
            matches++;
        }
    }
    return matches == 1 ? place : NO_PLACE;
}

static bool take_names(struct reader *reader, struct splitter names)
{
    struct directives *known = reader->state;

    known->date_place = place_of(names, "date", &known->width);
    known->time_place = place_of(names, "time", &known->width);
    for (size_t i = 0; i < reader->wanted; i++) {
        const char *name = wanted_name(reader->format, i);
        const size_t place = known->places[i] = place_of(names, name, &known->width);
        const bool is_half = place == known->date_place || place == known->time_place;

        /* Neither half alone can be moved to the service's zone. */
        if (known->date_place != NO_PLACE && known->time_place != NO_PLACE &&
            (place == NO_PLACE ? strcmp(name, "date-time") == 0
                               : is_half && wants_time(reader->format, i)))
            known->places[i] = DATE_TIME;
        if (known->places[i] == NO_PLACE) {
            known->width = 0;
            return refuse(reader, MISREAD, reader->line,
                          "there is no field %s, or more than one; the fields are %.*s", name,
                          (int)names.rest.size, (const char *)names.rest.data);
        }
    }
    return true;
}

/* Returns the row's width. */
static size_t split_row(struct reader *reader, struct splitter row, hlg_bytes date_time[2])
{
    const struct directives *known = reader->state;
    size_t width = 0;

    for (hlg_bytes field; next_field(&row, &field); width++) {
        for (size_t i = 0; i < reader->wanted; i++)
            if (known->places[i] == width)
                reader->values[i] = field;
        if (width == known->date_place || width == known->time_place)
            date_time[width == known->time_place] = field;
    }
    return width;
}

static hlg_bytes keep_unquoted(struct reader *reader, hlg_bytes value)
{
    const char *start = reader->kept + reader->kept_size, *at = value.data, *end = end_of(value);

    if (is_text(value, "-") || is_text(value, "\"-\""))
        return (hlg_bytes){start, 0};
    if (value.size < 2 || end[-1] != '"' || skip_quoted(at, end) != end)
        return keep(reader, value);
    for (at++; at < end - 1; at += *at == '"' ? 2 : 1)
        reader->kept[reader->kept_size++] = *at;
    return bytes_between(start, reader->kept + reader->kept_size);
}

/* W3C's times are in UTC, whatever the service's zone. */
static hlg_bytes keep_date_time(struct reader *reader, size_t index, const hlg_bytes date_time[2])
{
    const hlg_bytes date = keep_unquoted(reader, date_time[0]), space = keep(reader, bytes_of(" "));
    const hlg_bytes time = keep_unquoted(reader, date_time[1]);
    const hlg_bytes zone = keep(reader, bytes_of(wants_time(reader->format, index) ? "Z" : ""));

    return bytes_between(date.size > 0 && time.size > 0 ? date.data : space.data,
                         date.size > 0 && time.size > 0 ? end_of(zone) : space.data);
}

static bool take_fields(struct reader *reader, struct splitter row)
{
    const struct directives *known = reader->state;
    const bool is_w3c = reader->settings->kind == &w3c_log;
    hlg_bytes date_time[2] = {{"", 0}, {"", 0}};
    size_t width = split_row(reader, row, date_time);

    /* IIS quotes nothing, and lets an outsider's quotes into a value. So quotes group words only
     * in a row that has too many. */
    if ((row.obeys_quotes = is_w3c && width > known->width))
        width = split_row(reader, row, date_time);
    if (known->width == 0)
        return refuse(reader, MISREAD, reader->line,
                      "no %s line stands above it. Keep the lines that start with #",
                      is_w3c ? "#Fields" : "#fields");
    if (width != known->width)
        return refuse(reader, INVALID, reader->line,
                      "the row has %zu fields, and the directive above names %zu", width,
                      known->width);
    for (size_t i = 0; i < reader->wanted; i++) {
        hlg_bytes *value = &reader->values[i];

        if (known->places[i] == DATE_TIME)
            *value = keep_date_time(reader, i, date_time);
        else if (is_w3c)
            *value = keep_unquoted(reader, *value);
        else if (is_text(*value, known->unset) || is_text(*value, known->empty))
            value->size = 0; /* Zeek escapes a value that spells a mark */
        else
            *value = keep_unescaped(reader, *value, "x\\");
    }
    return take_row(reader, reader->line);
}

/* IIS separates the fields by spaces, and CloudFront by tabs. The first one tells which. */
static bool take_w3c_line(struct reader *reader, hlg_bytes line)
{
    const size_t label = strlen("#Fields:");
    const bool has_names = line.size >= label && is_name((hlg_bytes){line.data, label}, "#Fields:");
    const hlg_bytes rest = without_spaces(
        bytes_between((const char *)line.data + (has_names ? label : 0), end_of(line)));
    const char *end = end_of(rest), *at = skip_quoted(rest.data, end);
    const struct splitter fields = {rest, find_byte(at, end, '\t') < find_byte(at, end, ' ') ? "\t"
                                                                                             : " "};

    return has_names ? take_names(reader, fields)
                     : has_start(line, "#") || take_fields(reader, fields);
}

static bool take_zeek_line(struct reader *reader, hlg_bytes line)
{
    struct directives *known = reader->state;
    hlg_bytes name = line;

    if (*known->separator == '\0')
        *known = (struct directives){.separator = "\t", .unset = "-", .empty = "(empty)"};

    struct splitter words = {line, has_start(line, "#separator ") ? " " : known->separator};
    if (!has_start(line, "#"))
        return take_fields(reader, words);
    next_field(&words, &name);

    char *mark = is_text(name, "#separator")     ? known->separator
                 : is_text(name, "#unset_field") ? known->unset
                 : is_text(name, "#empty_field") ? known->empty
                                                 : NULL;
    if (words.rest.data == NULL || mark == NULL)
        return words.rest.data == NULL || !is_text(name, "#fields") || take_names(reader, words);

    const hlg_bytes value = keep_unescaped(reader, words.rest, "x");
    if (value.size >= MARK_SIZE || memchr(value.data, '\0', value.size) != NULL ||
        (value.size == 0 && mark == known->separator))
        return refuse(reader, FATAL, reader->line,
                      "the mark is empty, too long, or has a NUL byte");
    *(char *)mempcpy(mark, value.data, value.size) = '\0';
    return true;
}

const struct row_kind w3c_log = {"w3c", true, sizeof(struct directives), NULL, take_w3c_line};
const struct row_kind zeek_log = {"zeek", true, sizeof(struct directives), NULL, take_zeek_line};
