/* A JSON object on each line, through jansson. */
#include "common/input/logs.h"

#include <math.h>

/* A repeated key has two readings, and is how an outsider would add a field to a careless log. */
#define FLAGS (JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_ANY)

static int open_json(struct log *log)
{
    json_object_seed(0); /* before there are threads */
    log->absent = (1U << log->count) - 1;
    return EXIT_DONE;
}

static const json_t *member(const json_t *parent, const char *name, size_t size)
{
    uint64_t index;

    if (json_is_array(parent) && parse_decimal(name, UINT32_MAX, &index) == name + size)
        return json_array_get(parent, (size_t)index);
    return json_object_getn(parent, name, size);
}

/* A key may have dots of its own, as Zeek's id.orig_h has. The longest key that fits is taken. */
static const json_t *look_up(const json_t *node, const char *path)
{
    for (size_t size = strlen(path);;) {
        const json_t *child = member(node, path, size);
        const char *dot = memrchr(path, '.', size);

        if (child != NULL && path[size] == '\0')
            return child;
        if (json_is_object(child) || json_is_array(child)) {
            node = child;
            path += size + 1;
            size = strlen(path);
        } else if (dot != NULL) {
            size = (size_t)(dot - path);
        } else {
            return NULL;
        }
    }
}

/* jansson keeps a number's value and not its digits. That is enough for a time, but an identifier
 * must be exact. `rounded` says that whole numbers were read as doubles too. */
static enum log_line take_value(struct log *log, size_t index, const json_t *value, bool rounded)
{
    const char *name = wanted_name(log->format, index);
    const double real = json_real_value(value);
    const bool whole = real == floor(real);
    char *text = log->spellings[index];

    *text = '\0';
    if (json_is_object(value) || json_is_array(value))
        return log_fault(log, LINE_MISREAD, "%s is not one value; name a part of it, as in %s.%s",
                         name, name, json_is_array(value) ? "0" : "KEY");
    if (json_is_real(value) && (fabs(real) >= 0x1p53 || (index == 0 && !(rounded && whole))))
        return log_fault(log, LINE_MISREAD,
                         "%s is a number whose digits cannot be read exactly; log it as a string",
                         name);
    if (json_is_real(value))
        snprintf(text, SPELLING_SIZE, "%.16g", real);
    else if (json_is_integer(value))
        snprintf(text, SPELLING_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_boolean(value))
        snprintf(text, SPELLING_SIZE, "%s", json_is_true(value) ? "true" : "false");
    log->values[index] = json_is_string(value)
                             ? (hlg_bytes){json_string_value(value), json_string_length(value)}
                             : (hlg_bytes){text, strlen(text)};
    log->absent &= ~((unsigned)(value != NULL) << index);
    return LINE_ROW;
}

/* An outsider can put these in any field of a whole row, so to skip such rows would hide its
 * identifiers. Returns NULL for another fault. */
static const char *misread_advice(const json_error_t *error)
{
    if (json_error_code(error) == json_error_invalid_utf8)
        return "it has bytes that are not UTF-8. If no identifier has them, iconv -c -f UTF-8 -t "
               "UTF-8 takes them out";
    if (strstr(error->text, "invalid Unicode") == error->text)
        return "it has half of a surrogate pair, as where a string was cut; mend that escape";
    if (json_error_code(error) == json_error_duplicate_key)
        return "take out the one that the logger did not write";
    return NULL;
}

static enum log_line split_json(struct log *log, uint8_t *line, size_t size)
{
    enum log_line outcome = LINE_ROW;
    json_error_t error;

    json_decref(log->object);
    log->object = json_loadb((const char *)line, size, FLAGS, &error);

    /* A number above 2^63 in another field need not spoil the row. */
    const bool rounded =
        log->object == NULL && json_error_code(&error) == json_error_numeric_overflow;
    if (rounded)
        log->object = json_loadb((const char *)line, size, FLAGS | JSON_DECODE_INT_AS_REAL, &error);
    if (json_is_array(log->object) || (size == 1 && (*line == '[' || *line == '{')))
        return log_fault(log, LINE_MISREAD,
                         "--log json wants one whole object on each line. jq -c . writes that from "
                         "objects, and jq -c '.[]' from an array");
    if (log->object == NULL && *line == '{' && misread_advice(&error) != NULL)
        return log_fault(log, LINE_MISREAD, "%s: %s", error.text, misread_advice(&error));
    if (log->object == NULL)
        return log_fault(log, LINE_BAD, "it is not JSON: %s", error.text);
    if (!json_is_object(log->object))
        return log_fault(log, LINE_BAD, "it is not a JSON object");
    for (size_t i = 0; i < log->count && outcome == LINE_ROW; i++)
        outcome = take_value(log, i, look_up(log->object, wanted_name(log->format, i)), rounded);
    return outcome;
}

static bool begins_json(hlg_bytes line)
{
    return (has_start(line, "{\"") || has_start(line, "{ \"")) &&
           ((const char *)line.data)[line.size - 1] == '}';
}

const struct log_kind json_log = {"json", false, begins_json, open_json, split_json};
