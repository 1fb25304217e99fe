/* A JSON object on each line. YAJL hands over each value as it passes, a number as its digits, so
 * a field that was not asked for is neither kept nor judged. */
#include "common/input/logs.h"

#include <yajl/yajl_parse.h>

enum {
    DEPTH_MAX = 64 /* of a wanted field */
};

/* A value's place: the wanted fields whose dotted names start with its path, of `length` bytes. */
struct path {
    unsigned fields;
    size_t length;
};

struct walk {
    size_t depth; /* the containers that are open */
    struct container {
        struct path path;
        bool is_array;
        size_t items;
    } open[DEPTH_MAX];
    struct path next;               /* of the value that is about to come */
    size_t found_at[WANTED_MAX];    /* the depth of each field's value, or 0 */
    const char *faults[WANTED_MAX]; /* why it is no use, or NULL */
    bool is_object;
};

static bool open_json(struct log *log, struct problem *problem)
{
    (void)problem;
    log->absent = (1U << log->count) - 1;
    return true;
}

static int take_key(void *context, const unsigned char *key, size_t size)
{
    struct log *log = context;
    struct walk *walk = log->state;
    const struct path parent =
        walk->depth <= DEPTH_MAX ? walk->open[walk->depth - 1].path : (struct path){0};

    walk->next = (struct path){0, parent.length + size};
    for (unsigned rest = parent.fields; rest != 0; rest &= rest - 1) {
        const unsigned i = (unsigned)__builtin_ctz(rest);
        const char *name = wanted_name(log->format, i) + parent.length;

        if (strlen(name) >= size && memcmp(name, key, size) == 0 &&
            (name[size] == '\0' || name[size] == '.'))
            walk->next.fields |= 1U << i;
    }
    return 1;
}

/* A key may have dots of its own, so two values can have one name; the outer one is taken. Returns
 * the wanted fields that lie inside the value. */
static unsigned take_value(struct log *log, hlg_bytes value, const char *fault)
{
    struct walk *walk = log->state;
    unsigned inside = 0;
    char index[24];

    if (walk->depth >= 1 && walk->depth <= DEPTH_MAX && walk->open[walk->depth - 1].is_array)
        take_key(log, (const unsigned char *)index,
                 (size_t)snprintf(index, sizeof index, "%zu", walk->open[walk->depth - 1].items++));
    for (unsigned rest = walk->next.fields; rest != 0; rest &= rest - 1) {
        const unsigned i = (unsigned)__builtin_ctz(rest);

        if (wanted_name(log->format, i)[walk->next.length] != '\0') {
            inside |= 1U << i;
        } else if (walk->found_at[i] == 0 || walk->depth < walk->found_at[i]) {
            walk->found_at[i] = walk->depth;
            walk->faults[i] = fault;
            log->values[i] = log_copy(log, value);
        } else if (walk->depth == walk->found_at[i] && !same_bytes(value, log->values[i])) {
            walk->faults[i] = "has two values; take out the one that the logger did not write";
        }
    }
    walk->next.fields = 0;
    return inside;
}

static int take_number(void *log, const char *digits, size_t size)
{
    take_value(log, (hlg_bytes){digits, size}, NULL);
    return 1;
}

static int take_string(void *log, const unsigned char *text, size_t size)
{
    return take_number(log, (const char *)text, size);
}

static int take_null(void *log)
{
    return take_number(log, "", 0);
}

static int take_boolean(void *log, int is_true)
{
    return is_true ? take_number(log, "true", 4) : take_number(log, "false", 5);
}

static int enter(struct log *log, bool is_array, const char *fault)
{
    struct walk *walk = log->state;
    const unsigned inside = take_value(log, (hlg_bytes){"", 0}, fault);

    if (walk->depth == 0) {
        walk->is_object = !is_array;
        walk->open[0] = (struct container){{is_array ? 0 : (1U << log->count) - 1, 0}};
    } else if (walk->depth < DEPTH_MAX) {
        walk->open[walk->depth] =
            (struct container){{inside, walk->next.length + 1}, is_array && inside != 0};
    }
    walk->depth++;
    return 1;
}

static int enter_object(void *log)
{
    return enter(log, false, "is not one value but an object; add a dot and one of its keys");
}

static int enter_array(void *log)
{
    return enter(log, true, "is not one value but an array; add .0 for its first item");
}

static int leave(void *context)
{
    ((struct walk *)((struct log *)context)->state)->depth--;
    return 1;
}

static enum log_line refuse_syntax(struct log *log, yajl_handle parser, hlg_bytes line)
{
    if (memmem(line.data, line.size, "\\x", 2) != NULL)
        return log_fault(log, LINE_MISREAD,
                         "it has nginx's \\x escapes, which are not JSON. Put escape=json in the "
                         "log_format; to read this log, give that format's string to --log-format");

    unsigned char *error = yajl_get_error(parser, 0, NULL, 0);
    const char *text = error != NULL ? (const char *)error : "";
    log_fault(log, LINE_BAD, "it is not JSON (%.*s)", (int)strcspn(text, ".\n"), text);
    yajl_free_error(parser, error);
    return LINE_BAD;
}

/* Some loggers write seconds as 1.7982432e+09. */
static hlg_bytes without_exponent(struct log *log, hlg_bytes time)
{
    char text[MADE_VALUE_MAX], *end;

    snprintf(text, sizeof text, "%.*s", QUOTED(time));

    const double number = strtod(text, &end);
    if (*end != '\0' || strpbrk(text, "eE") == NULL || time.size < 10)
        return time;
    return log_copy(log, (hlg_bytes){text, (size_t)snprintf(text, sizeof text, "%.19g", number)});
}

static enum log_line split_json(struct log *log, hlg_bytes line)
{
    static const yajl_callbacks callbacks = {take_null,   take_boolean, NULL,         NULL,
                                             take_number, take_string,  enter_object, take_key,
                                             leave,       enter_array,  leave};
    struct walk *walk = log->state;
    yajl_handle parser = yajl_alloc(&callbacks, NULL, log);
    enum log_line outcome = LINE_ROW;

    walk->depth = walk->next.fields = 0;
    walk->is_object = false;
    memset(walk->found_at, 0, sizeof walk->found_at);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    if (yajl_parse(parser, line.data, line.size) != yajl_status_ok ||
        yajl_complete_parse(parser) != yajl_status_ok)
        outcome = refuse_syntax(log, parser, line);
    yajl_free(parser);
    if (has_start(line, "[") || is_text(line, "{"))
        return log_fault(log, LINE_MISREAD,
                         "--log json wants one whole object on each line. jq -c . writes that from "
                         "objects, and jq -c '.[]' from an array");
    if (outcome == LINE_ROW && !walk->is_object)
        return log_fault(log, LINE_BAD, "it is not a JSON object");
    for (size_t i = 0; i < log->count && outcome == LINE_ROW; i++) {
        if (walk->found_at[i] == 0)
            log->values[i] = (hlg_bytes){"", 0};
        else if (walk->faults[i] != NULL)
            return log_fault(log, LINE_MISREAD, "%s %s", wanted_name(log->format, i),
                             walk->faults[i]);
        else if (wants_time(log->format, i))
            log->values[i] = without_exponent(log, log->values[i]);
        log->absent &= ~((unsigned)(walk->found_at[i] != 0) << i);
    }
    return outcome;
}

const struct log_kind json_log = {"json", false, sizeof(struct walk), open_json, split_json};
