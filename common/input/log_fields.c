/* The logs in which a directive names the fields of the rows below it: W3C's and Zeek's. */
#include "common/input/logs.h"

#define NO_PLACE SIZE_MAX
#define DATE_TIME (SIZE_MAX - 1) /* the place of the field that we make of W3C's date and time */

/* A line, of which fields are taken from the front. `rest.data` is NULL after the last. */
struct splitter {
    hlg_bytes rest;
    const char *separator;
};

static bool next_field(struct splitter *splitter, hlg_bytes *field)
{
    const hlg_bytes rest = splitter->rest;
    const size_t gap = strlen(splitter->separator);

    if (rest.data == NULL)
        return false;

    const uint8_t *end = memmem(rest.data, rest.size, splitter->separator, gap);
    *field = (hlg_bytes){rest.data,
                         end != NULL ? (size_t)(end - (const uint8_t *)rest.data) : rest.size};
    splitter->rest =
        end != NULL ? (hlg_bytes){end + gap, rest.size - field->size - gap} : (hlg_bytes){NULL, 0};
    return true;
}

static bool is_name(hlg_bytes field, const char *name)
{
    return field.size == strlen(name) && strncasecmp(field.data, name, field.size) == 0;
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
    char list[512] = "";
    hlg_bytes field;

    log->date_place = place_of(names, "date", &log->width);
    log->time_place = place_of(names, "time", &log->width);
    for (size_t i = 0; i < log->count; i++) {
        const char *name = wanted_name(log->format, i);

        log->places[i] = place_of(names, name, &log->width);
        if (log->places[i] == NO_PLACE && strcmp(name, "date-time") == 0 &&
            log->date_place != NO_PLACE && log->time_place != NO_PLACE)
            log->places[i] = DATE_TIME;
        if (log->places[i] != NO_PLACE)
            continue;
        for (size_t used; next_field(&names, &field) && (used = strlen(list)) + 1 < sizeof list;)
            snprintf(list + used, sizeof list - used, "%s%.*s", used > 0 ? " " : "",
                     quoted_size(field), (const char *)field.data);
        snprintf(log->header_fault, sizeof log->header_fault,
                 "there is no field %.64s, or more than one; the fields are %s", name, list);
        log->width = 0;
        return;
    }
}

static enum log_line take_fields(struct log *log, struct splitter row)
{
    hlg_bytes field, date = {"", 0}, time = {"", 0};
    size_t width = 0;

    if (log->width == 0)
        return log_fault(log, LINE_MISREAD, "%s", log->header_fault);
    for (; next_field(&row, &field); width++) {
        for (size_t i = 0; i < log->count; i++)
            if (log->places[i] == width)
                log->values[i] = field;
        date = width == log->date_place ? field : date;
        time = width == log->time_place ? field : time;
    }
    if (width != log->width)
        return log_fault(log, LINE_BAD, "the row has %zu fields, and the directive above names %zu",
                         width, log->width);
    for (size_t i = 0; i < log->count; i++) {
        char *text = log->spellings[i];

        if (log->places[i] != DATE_TIME)
            continue;
        if (date.size + 1 + time.size >= SPELLING_SIZE)
            return log_fault(log, LINE_BAD, "the date or the time is too long");
        snprintf(text, SPELLING_SIZE, "%.*s %.*s", (int)date.size, (const char *)date.data,
                 (int)time.size, (const char *)time.data);
        log->values[i] =
            (hlg_bytes){text, is_text(date, "-") || is_text(time, "-") ? 0 : strlen(text)};
    }
    return LINE_ROW;
}

static int open_fields(struct log *log)
{
    snprintf(log->header_fault, sizeof log->header_fault,
             "no %s line stands above it. Keep the log's own lines that start with #",
             log->kind == &w3c_log ? "#Fields" : "#fields");
    memcpy(log->separator, "\t", sizeof "\t");
    memcpy(log->unset, "-", sizeof "-");
    memcpy(log->empty, "(empty)", sizeof "(empty)");
    return EXIT_DONE;
}

/* IIS parts the fields by spaces, and CloudFront by tabs. Neither lets them into a value. */
static struct splitter w3c_splitter(uint8_t *line, size_t size)
{
    const bool by_tabs = memchr(line, '\t', size) != NULL;

    while (!by_tabs && size > 0 && line[size - 1] == ' ')
        size--;
    return (struct splitter){{line, size}, by_tabs ? "\t" : " "};
}

static enum log_line split_w3c(struct log *log, uint8_t *line, size_t size)
{
    const size_t label = strlen("#Fields:");

    if (size >= label && is_name((hlg_bytes){line, label}, "#Fields:")) {
        for (size_t i = label; i < size; i++)
            line[i] = line[i] == '\t' ? ' ' : line[i];
        take_names(log, w3c_splitter(line + label, size - label));
    }
    if (*line == '#' && !zeek_log.begins((hlg_bytes){line, size}))
        return LINE_DIRECTIVE;

    const enum log_line outcome = take_fields(log, w3c_splitter(line, size));
    for (size_t i = 0; i < log->count && outcome == LINE_ROW; i++)
        if (is_text(log->values[i], "-"))
            log->values[i].size = 0;
    return outcome;
}

static bool begins_w3c(hlg_bytes line)
{
    return has_start(line, "#Software: ") || has_start(line, "#Version: 1.") ||
           has_start(line, "#Fields:");
}

const struct log_kind w3c_log = {"w3c", true, begins_w3c, open_fields, split_w3c};

static enum log_line take_mark(struct log *log, char mark[MARK_SIZE], uint8_t *text, size_t size)
{
    const hlg_bytes value = unescape_field(text, size, "x");

    if (value.size >= MARK_SIZE || memchr(value.data, '\0', value.size) != NULL ||
        (value.size == 0 && mark == log->separator)) {
        log->width = 0;
        return log_fault(log, LINE_BAD, "the mark is empty, too long, or has a NUL byte");
    }
    memcpy(mark, value.data, value.size);
    mark[value.size] = '\0';
    return LINE_DIRECTIVE;
}

static enum log_line take_zeek_directive(struct log *log, uint8_t *line, size_t size)
{
    const size_t label = strlen("#separator ");
    struct splitter words = {{line, size}, log->separator};
    hlg_bytes name = {line, size};

    if (zeek_log.begins(name))
        return take_mark(log, log->separator, line + label, size - label);
    if (w3c_log.begins(name))
        return log_fault(log, LINE_BAD, "it is not one of Zeek's directives");
    next_field(&words, &name);
    if (is_text(name, "#fields"))
        take_names(log, words);
    if (is_text(name, "#unset_field") || is_text(name, "#empty_field"))
        return take_mark(log, is_text(name, "#unset_field") ? log->unset : log->empty,
                         line + size - words.rest.size, words.rest.size);
    return LINE_DIRECTIVE;
}

/* Zeek escapes a value that spells a mark, so the marks are looked for first. */
static enum log_line split_zeek(struct log *log, uint8_t *line, size_t size)
{
    if (*line == '#')
        return take_zeek_directive(log, line, size);

    const enum log_line outcome = take_fields(log, (struct splitter){{line, size}, log->separator});
    for (size_t i = 0; i < log->count && outcome == LINE_ROW; i++) {
        hlg_bytes *value = &log->values[i];
        const size_t first = first_at_place(log, i);

        if (first < i)
            *value = log->values[first];
        else if (is_text(*value, log->unset) || is_text(*value, log->empty))
            value->size = 0;
        else if (log->places[i] != DATE_TIME)
            *value =
                unescape_field(line + ((const uint8_t *)value->data - line), value->size, "\\x");
    }
    return outcome;
}

static bool begins_zeek(hlg_bytes line)
{
    return has_start(line, "#separator ");
}

const struct log_kind zeek_log = {"zeek", true, begins_zeek, open_fields, split_zeek};
