/* Checks the options, and turns them into the readers' settings. */
#include "common/input/reader.h"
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

static bool check_options(const struct input_format *format, struct problem *problem)
{
    const bool is_log = format->log != NULL || format->log_format != NULL;
    const bool has_period = format->since != NULL || format->until != NULL;
    const bool is_for_table = format->separator != NULL || format->header_line != NULL ||
                              format->no_header || format->no_footer || format->no_quotes ||
                              format->ragged;
    const char *layout = format->time_format;
    bool reads_time = format->time != NULL;

    for (size_t i = 1; i <= format->field_count; i++)
        reads_time |= wants_time(format, i);
    if (format->nul && (format->hex || format->column != NULL))
        return bad_input(problem, "-z goes with neither --hex nor --column");
    if (format->log != NULL && format->log_format != NULL)
        return bad_input(problem, "give --log or --log-format, not both");
    if (is_for_table && (is_log || format->column == NULL))
        return bad_input(problem,
                         "--separator, --header-line, --no-header, --no-footer, --no-quotes and "
                         "--ragged are for CSV and TSV, which need --column and no --log");
    if (format->column == NULL && (is_log || format->field_count > 0 || format->time != NULL))
        return bad_input(problem, "name the field that holds the identifier, with --column");
    if (format->no_header && format->header_line != NULL)
        return bad_input(problem, "give --no-header or --header-line, not both");
    if (has_period != (format->time != NULL))
        return bad_input(problem,
                         "a period needs --time, to name its field, and --since or --until");
    if (layout != NULL && !reads_time)
        return bad_input(problem, "--time-format needs --time, or a time in the template of add");
    return layout == NULL || strstr(layout, "%Z") == NULL || strstr(layout, "%z") != NULL ||
           bad_input(problem,
                     "--time-format cannot get an offset from %%Z, since a name such as CST "
                     "has several. Write the name itself in place of %%Z, and give --zone");
}

bool choose_settings(struct settings *settings, struct problem *problem)
{
    static const struct row_kind *const logs[] = {&text_log, &w3c_log, &zeek_log, &json_log, NULL};
    const struct input_format *format = &settings->format;
    const char *which = format->forwarded, *line = format->header_line;

    settings->kind = format->log_format != NULL ? &text_log
                     : format->column != NULL   ? &table_rows
                                                : NULL;
    for (size_t i = 0; logs[i] != NULL && format->log != NULL; i++)
        if (strcmp(format->log, logs[i]->name) == 0)
            settings->kind = logs[i];
    if (format->log != NULL && settings->kind == &table_rows)
        return bad_input(problem,
                         "unknown log \"%s\"; choose from combined, w3c, zeek, json, or give "
                         "the server's own format string to --log-format",
                         format->log);
    if (which != NULL &&
        (settings->forwarded = strcmp(which, "first") == 0  ? SIZE_MAX
                               : strcmp(which, "last") == 0 ? 1
                                                            : ordinal(which, INT32_MAX)) == 0)
        return bad_input(problem, "--forwarded takes first, last, or a number; not \"%s\"", which);
    if (line != NULL && (settings->header_line = ordinal(line, INT32_MAX)) == 0)
        return bad_input(problem, "--header-line takes a whole number from 1; not \"%s\"", line);
    return check_options(format, problem) && set_period(settings, problem);
}
