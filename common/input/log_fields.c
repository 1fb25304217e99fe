/* The logs in which a directive names the fields of the rows below it: W3C's and Zeek's. */
#include "common/input/logs.h"

#define NO_PLACE SIZE_MAX
#define DATE_TIME (SIZE_MAX - 1) /* the place of the field that we make of W3C's date and time */

enum {
    MARK_SIZE = 32
};

/* What the latest directives said. */
struct directives {
    size_t width; /* 0 while rows cannot be read, and `fault` then says why */
    char fault[CAUSE_SIZE];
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
    const char *start = splitter->rest.data;
    const size_t gap = strlen(splitter->separator);

    if (start == NULL)
        return false;

    const char *end = end_of(splitter->rest);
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

static void take_names(struct log *log, struct splitter names)
{
    struct directives *known = log->state;

    known->date_place = place_of(names, "date", &known->width);
    known->time_place = place_of(names, "time", &known->width);
    for (size_t i = 0; i < log->count; i++) {
        const char *name = wanted_name(log->format, i);
        const size_t place = known->places[i] = place_of(names, name, &known->width);
        const bool is_half = place == known->date_place || place == known->time_place;

        /* Neither half alone can be moved to the service's zone. */
        if (known->date_place != NO_PLACE && known->time_place != NO_PLACE &&
            (place == NO_PLACE ? strcmp(name, "date-time") == 0
                               : is_half && wants_time(log->format, i)))
            known->places[i] = DATE_TIME;
        if (known->places[i] == NO_PLACE) {
            const hlg_bytes list = without_spaces(names.rest);

            snprintf(known->fault, sizeof known->fault,
                     "there is no field %.64s, or more than one; the fields are %.*s", name,
                     (int)list.size, (const char *)list.data);
            for (char *tab = known->fault; (tab = strchr(tab, '\t')) != NULL;)
                *tab = ' ';
            known->width = 0;
            return;
        }
    }
}

/* Returns the row's width. */
static size_t take_fields(struct log *log, struct splitter row, hlg_bytes *date, hlg_bytes *time)
{
    const struct directives *known = log->state;
    hlg_bytes field;
    size_t width = 0;

    for (; next_field(&row, &field); width++) {
        for (size_t i = 0; i < log->count; i++)
            if (known->places[i] == width)
                log->values[i] = field;
        *date = width == known->date_place ? field : *date;
        *time = width == known->time_place ? field : *time;
    }
    return width;
}

static enum log_line refuse_width(struct log *log, size_t width)
{
    const struct directives *known = log->state;

    if (known->width == 0)
        return log_fault(log, LINE_MISREAD, "%s", known->fault);
    return log_fault(log, LINE_BAD, "the row has %zu fields, and the directive above names %zu",
                     width, known->width);
}

static bool open_fields(struct log *log, struct problem *problem)
{
    struct directives *known = log->state;

    (void)problem;
    *known = (struct directives){.separator = "\t", .unset = "-", .empty = "(empty)"};
    snprintf(known->fault, sizeof known->fault,
             "no %s line stands above it. Keep the log's own lines that start with #",
             log->kind == &w3c_log ? "#Fields" : "#fields");
    return true;
}

/* IIS separates the fields by spaces, and CloudFront by tabs. The first one tells which. */
static struct splitter w3c_splitter(hlg_bytes line)
{
    const char *end = end_of(line), *at = skip_quoted(line.data, end);

    if (find_byte(at, end, '\t') < find_byte(at, end, ' '))
        return (struct splitter){line, "\t"};
    return (struct splitter){without_spaces(line), " "};
}

/* Appends the value to the log's decoded bytes, without its quotes. */
static hlg_bytes put_unquoted(struct log *log, hlg_bytes value)
{
    const char *start = log->decoded_end, *at = value.data, *end = end_of(value);

    if (is_text(value, "-") || is_text(value, "\"-\""))
        return (hlg_bytes){start, 0};
    if (!has_start(value, "\"") || value.size < 2 || end[-1] != '"' || skip_quoted(at, end) != end)
        return log_copy(log, value);
    for (at++; at < end - 1; at += *at == '"' ? 2 : 1)
        *log->decoded_end++ = *at;
    return bytes_between(start, log->decoded_end);
}

/* The format says that its times are in UTC, whatever the service's zone. */
static hlg_bytes put_date_time(struct log *log, size_t index, hlg_bytes date, hlg_bytes time)
{
    date = put_unquoted(log, date);
    log_copy(log, (hlg_bytes){" ", 1});
    time = put_unquoted(log, time);
    log_copy(log, (hlg_bytes){"Z", wants_time(log->format, index)});
    return date.size > 0 && time.size > 0 ? bytes_between(date.data, log->decoded_end)
                                          : (hlg_bytes){"", 0};
}

static enum log_line split_w3c(struct log *log, hlg_bytes line)
{
    const struct directives *known = log->state;
    const size_t label = strlen("#Fields:");
    struct splitter row = w3c_splitter(line);
    hlg_bytes date = {"", 0}, time = {"", 0};

    if (line.size >= label && is_name((hlg_bytes){line.data, label}, "#Fields:"))
        take_names(log, w3c_splitter(without_spaces(
                            bytes_between((const char *)line.data + label, end_of(line)))));
    if (has_start(line, "#") && !has_start(line, "#separator "))
        return LINE_DIRECTIVE;

    /* IIS quotes nothing, and lets an outsider's quotes into a value. So quotes group words only
     * in a row that has too many. */
    size_t width = take_fields(log, row, &date, &time);
    if (width > known->width) {
        row.obeys_quotes = true;
        width = take_fields(log, row, &date, &time);
    }
    if (width != known->width)
        return refuse_width(log, width);
    for (size_t i = 0; i < log->count; i++)
        log->values[i] = known->places[i] == DATE_TIME ? put_date_time(log, i, date, time)
                                                       : put_unquoted(log, log->values[i]);
    return LINE_ROW;
}

const struct log_kind w3c_log = {"w3c", true, sizeof(struct directives), open_fields, split_w3c};

static enum log_line take_mark(struct log *log, char mark[MARK_SIZE], hlg_bytes text)
{
    struct directives *known = log->state;
    const hlg_bytes value = text.data != NULL ? log_unescape(log, text, "x") : (hlg_bytes){"", 0};

    if (value.size >= MARK_SIZE || memchr(value.data, '\0', value.size) != NULL ||
        (value.size == 0 && mark == known->separator)) {
        known->width = 0;
        return log_fault(log, LINE_BAD, "the mark is empty, too long, or has a NUL byte");
    }
    *(char *)mempcpy(mark, value.data, value.size) = '\0';
    return LINE_DIRECTIVE;
}

static enum log_line take_zeek_directive(struct log *log, hlg_bytes line)
{
    struct directives *known = log->state;
    struct splitter words = {line, has_start(line, "#separator ") ? " " : known->separator};
    hlg_bytes name = line;

    next_field(&words, &name);
    if (has_start(line, "#Fields:"))
        return log_fault(log, LINE_BAD, "it is not one of Zeek's directives");
    if (is_text(name, "#fields") && words.rest.data != NULL)
        take_names(log, words);
    return is_text(name, "#separator")     ? take_mark(log, known->separator, words.rest)
           : is_text(name, "#unset_field") ? take_mark(log, known->unset, words.rest)
           : is_text(name, "#empty_field") ? take_mark(log, known->empty, words.rest)
                                           : LINE_DIRECTIVE;
}

/* Zeek escapes a value that spells a mark, so the marks are looked for first. */
static enum log_line split_zeek(struct log *log, hlg_bytes line)
{
    const struct directives *known = log->state;
    hlg_bytes date = {"", 0}, time = {"", 0};

    if (has_start(line, "#"))
        return take_zeek_directive(log, line);

    const size_t width = take_fields(log, (struct splitter){line, known->separator}, &date, &time);
    if (width != known->width)
        return refuse_width(log, width);
    for (size_t i = 0; i < log->count; i++) {
        hlg_bytes *value = &log->values[i];

        if (known->places[i] == DATE_TIME)
            *value = put_date_time(log, i, date, time);
        else if (is_text(*value, known->unset) || is_text(*value, known->empty))
            value->size = 0;
        else
            *value = log_unescape(log, *value, "x\\");
    }
    return LINE_ROW;
}

const struct log_kind zeek_log = {"zeek", true, sizeof(struct directives), open_fields, split_zeek};
