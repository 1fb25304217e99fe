#include "common/input/logs.h"

#include "common/util/escapes.h"

#include <stdarg.h>

/* A line of JSON may hold a line of an access log, so JSON is tried first. */
static const struct log_kind *const kinds[] = {&json_log, &w3c_log, &zeek_log, &combined_log, NULL};

static const char *kind_name(int index)
{
    return kinds[index] != NULL ? kinds[index]->name : NULL;
}

int log_open(struct log *log, const struct input_format *format)
{
    const int index = parse_choice("log", format->log, kind_name);

    if (index < 0)
        return EXIT_USAGE;
    *log = (struct log){kinds[index], format, 1 + format->field_count};
    return log->kind->open(log);
}

void log_close(struct log *log)
{
    json_decref(log->object);
    log->object = NULL;
}

const struct log_kind *recognise_log(hlg_bytes line)
{
    for (size_t i = 0; kinds[i] != NULL; i++)
        if (kinds[i]->begins(line))
            return kinds[i];
    return NULL;
}

enum log_line log_split(struct log *log, uint8_t *line, size_t size)
{
    const enum log_line outcome = log->kind->split(log, line, size);
    const struct log_kind *likely =
        outcome >= LINE_BAD ? recognise_log((hlg_bytes){line, size}) : NULL;

    if (likely == NULL || likely == log->kind)
        return outcome;
    return log_fault(log, LINE_MISREAD,
                     "it is not a line of --log %s, but looks like one of --log %s",
                     log->kind->name, likely->name);
}

enum log_line log_fault(struct log *log, enum log_line outcome, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(log->fault, sizeof log->fault, format, arguments);
    va_end(arguments);
    return outcome;
}

hlg_bytes unescape_field(uint8_t *bytes, size_t size, const char *letters)
{
    unescape((hlg_bytes){bytes, size}, letters, NO_QUOTE, bytes, &size);
    return (hlg_bytes){bytes, size};
}

size_t first_at_place(const struct log *log, size_t index)
{
    size_t first = 0;

    while (log->places[first] != log->places[index])
        first++;
    return first;
}
