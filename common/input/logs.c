#include "common/input/logs.h"

#include "common/input/addresses.h"
#include "common/util/escapes.h"
#include "common/util/table.h"
#include "common/util/timestamp.h"

#include <ctype.h>

bool log_open(struct log *log, const struct input_format *format, struct problem *problem)
{
    static const struct log_kind *const kinds[] = {&text_log, &w3c_log, &zeek_log, &json_log};
    size_t index = 0;

    while (format->log != NULL && strcmp(format->log, kinds[index]->name) != 0)
        if (++index == LENGTH(kinds))
            return bad_input(problem,
                             "unknown log \"%s\"; choose from combined, w3c, zeek, json, or give "
                             "the server's own format string to --log-format",
                             format->log);
    *log = (struct log){kinds[index], format, 1 + format->field_count};
    log->state = calloc(1, log->kind->state_size);
    log->decoded = malloc(log->count * (ELEMENT_MAX + MADE_VALUE_MAX));
    if (log->state == NULL || log->decoded == NULL)
        return no_memory(problem);
    return log->kind->open(log, problem);
}

void log_close(struct log *log)
{
    free(log->state);
    free(log->decoded);
    *log = (struct log){0};
}

/* The kinds that a line's first bytes give away. */
static const char *option_by_start(hlg_bytes line)
{
    if ((has_start(line, "{\"") || has_start(line, "{ \"")) && memchr(line.data, '}', line.size))
        return "--log json";
    if (has_start(line, "#Software: ") || has_start(line, "#Version: 1.") ||
        has_start(line, "#Date: ") || has_start(line, "#Fields:"))
        return "--log w3c";
    return has_start(line, "#separator ") ? "--log zeek" : NULL;
}

/* A line of a text log has several words, among them a time of day or an address. */
const char *log_option_for(hlg_bytes line)
{
    const char *text = line.data;
    struct timestamp time;
    size_t spaces = 0;
    bool has_clock = false;

    if (option_by_start(line) != NULL)
        return option_by_start(line);
    for (size_t i = 0; i < line.size; i++) {
        spaces += text[i] == ' ';
        has_clock |= i >= 4 && text[i - 4] == ':' && text[i - 1] == ':' &&
                     isdigit((uint8_t)text[i - 2]) && isdigit((uint8_t)text[i]);
    }
    if (spaces < 3 || !(has_clock || has_address(line)) || read_timestamp(line, NULL, &time))
        return NULL;
    return "--log combined or --log-format";
}

enum log_line log_split(struct log *log, hlg_bytes line)
{
    log->decoded_end = log->decoded;

    const enum log_line outcome = log->kind->split(log, line);
    if (outcome != LINE_BAD && outcome != LINE_MISREAD)
        return outcome;

    const char *option = log->kind == &json_log ? log_option_for(line) : option_by_start(line);
    if (option == NULL || strstr(option, log->kind->name) != NULL ||
        (log->kind == &json_log && has_start(line, "{")))
        return outcome;
    return log_fault(log, LINE_MISREAD, "it looks like a line of another kind of log; try %s",
                     option);
}

enum log_line log_fault(struct log *log, enum log_line outcome, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(log->fault, sizeof log->fault, format, arguments);
    va_end(arguments);
    return outcome;
}

hlg_bytes log_copy(struct log *log, hlg_bytes value)
{
    const char *start = log->decoded_end;

    log->decoded_end = mempcpy(log->decoded_end, value.data, value.size);
    return (hlg_bytes){start, value.size};
}

hlg_bytes log_unescape(struct log *log, hlg_bytes value, const char *escapes)
{
    hlg_bytes plain = {log->decoded_end, 0};

    if (memchr(value.data, '\\', value.size) == NULL)
        return value;
    unescape(value, escapes, NO_QUOTE, log->decoded_end, &plain.size);
    log->decoded_end += plain.size;
    return plain;
}
