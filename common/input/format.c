#include "common/input/format.h"

#include "common/util/number.h"

bool format_add_field(struct input_format *format, const char *name, enum field_kind kind,
                      size_t *index, struct problem *problem)
{
    size_t at = 0;

    while (at < format->field_count && (strcmp(format->fields[at], name) != 0 ||
                                        (format->kinds[at] == FIELD_TEXT) != (kind == FIELD_TEXT)))
        at++;
    if (at == FIELDS_MAX)
        return bad_input(problem, "more than %d fields are named besides --column", FIELDS_MAX);
    format->field_count += at == format->field_count;
    format->fields[at] = name;
    format->kinds[at] = kind > format->kinds[at] ? kind : format->kinds[at];
    *index = at;
    return true;
}

size_t ordinal(const char *text, size_t highest)
{
    uint64_t number;
    const char *end = parse_decimal(text, highest, &number);

    return end != NULL && *end == '\0' ? (size_t)number : 0;
}

bool is_missing(const struct input_format *format, hlg_bytes value)
{
    for (size_t i = 0; i < format->missing.count; i++)
        if (is_text(value, format->missing.items[i]))
            return true;
    return false;
}

static const char *table_option(const struct input_format *format)
{
    return format->separator != NULL     ? "--separator"
           : format->no_header           ? "--no-header"
           : format->header_line != NULL ? "--header-line"
           : format->no_footer           ? "--no-footer"
           : format->no_quotes           ? "--no-quotes"
           : format->ragged              ? "--ragged"
                                         : NULL;
}

static bool check_time_options(const struct input_format *format, struct problem *problem)
{
    const char *layout = format->time_format;
    bool reads_time = format->time != NULL;

    for (size_t i = 1; i <= format->field_count; i++)
        reads_time |= wants_time(format, i);
    if (format->time == NULL && (format->since != NULL || format->until != NULL))
        return bad_input(problem, "--since and --until need --time, to name the time's field");
    if (format->time != NULL && format->since == NULL && format->until == NULL)
        return bad_input(problem, "--time needs --since or --until");
    if (layout != NULL && !reads_time)
        return bad_input(problem, "--time-format needs --time, or a time in the template of add");
    if (layout != NULL && strstr(layout, "%Z") != NULL && strstr(layout, "%z") == NULL)
        return bad_input(problem,
                         "--time-format cannot get an offset from %%Z, since a name such as CST "
                         "has several. Write the name itself in place of %%Z, and give --zone");
    return true;
}

bool format_check(const struct input_format *format, struct problem *problem)
{
    const char *option = table_option(format);
    const bool is_log = format->log != NULL || format->log_format != NULL;

    if (format->nul && (format->hex || format->column != NULL))
        return bad_input(problem, "-z goes with neither --hex nor --column");
    if (format->log != NULL && format->log_format != NULL)
        return bad_input(problem, "give --log or --log-format, not both");
    if (option != NULL && is_log)
        return bad_input(problem, "%s is for CSV and TSV, not for a log", option);
    if (option != NULL && format->column == NULL)
        return bad_input(problem, "%s and the other options of a table need --column", option);
    if (format->column == NULL && (is_log || format->field_count > 0 || format->time != NULL))
        return bad_input(problem, "name the field that holds the identifier, with --column");
    if (format->no_header && format->header_line != NULL)
        return bad_input(problem, "give --no-header or --header-line, not both");
    if (format->header_line != NULL && ordinal(format->header_line, INT32_MAX) == 0)
        return bad_input(problem, "--header-line takes a whole number from 1; not \"%s\"",
                         format->header_line);
    return check_time_options(format, problem);
}
