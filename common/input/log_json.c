/* A JSON object on each line. YAJL hands over each value as it passes, a number as its digits, so
 * a field that was not asked for is neither kept nor judged. */
#include "common/input/reader.h"

#include <sodium.h>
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
        size_t list; /* the wanted field, from 1, whose addresses are its items; or 0 */
    } open[DEPTH_MAX];
    struct path next;               /* of the value that is about to come */
    size_t taken;                   /* the field, from 1, that was found last */
    size_t found_at[WANTED_MAX];    /* the depth of each field's value, or 0 */
    const char *faults[WANTED_MAX]; /* why it is no use, or NULL */
};

static int take_key(void *context, const unsigned char *key, size_t size)
{
    struct reader *reader = context;
    struct walk *walk = reader->state;
    const struct path parent =
        walk->depth <= DEPTH_MAX ? walk->open[walk->depth - 1].path : (struct path){0};

    walk->next = (struct path){0, parent.length + size};
    for (unsigned rest = parent.fields; rest != 0; rest &= rest - 1) {
        const unsigned i = (unsigned)__builtin_ctz(rest);
        const char *name = wanted_name(reader->format, i) + parent.length;

        if (strlen(name) >= size && memcmp(name, key, size) == 0 &&
            (name[size] == '\0' || name[size] == '.'))
            walk->next.fields |= 1U << i;
    }
    return 1;
}

/* A key may have dots of its own, so two values can have one name; the outer one is taken. Returns
 * the wanted fields that lie inside the value. */
static unsigned take_value(struct reader *reader, hlg_bytes value, const char *fault)
{
    struct walk *walk = reader->state;
    struct container *parent = walk->depth - 1 < DEPTH_MAX ? &walk->open[walk->depth - 1] : NULL;
    unsigned inside = 0;
    char index[24];

    if (parent != NULL && parent->list != 0) {
        reader->values[parent->list - 1].size +=
            keep(reader, (hlg_bytes){",", parent->items++ > 0}).size;
        reader->values[parent->list - 1].size += keep(reader, value).size;
        if (fault != NULL)
            walk->faults[parent->list - 1] = "has an item that is not one value";
    } else if (parent != NULL && parent->is_array) {
        take_key(reader, (const unsigned char *)index,
                 (size_t)snprintf(index, sizeof index, "%zu", parent->items++));
    }
    for (unsigned rest = walk->next.fields; rest != 0; rest &= rest - 1) {
        const unsigned i = (unsigned)__builtin_ctz(rest);

        if (wanted_name(reader->format, i)[walk->next.length] != '\0') {
            inside |= 1U << i;
        } else if (walk->found_at[i] == 0 || walk->depth < walk->found_at[i]) {
            walk->found_at[i] = walk->depth;
            walk->faults[i] = fault;
            walk->taken = i + 1;
            reader->values[i] = keep(reader, value);
        } else if (walk->depth == walk->found_at[i] &&
                   (fault != NULL || !same_bytes(value, reader->values[i]))) {
            walk->faults[i] = "has two values; take out the one that the logger did not write";
        }
    }
    walk->next.fields = 0;
    return inside;
}

static int take_number(void *reader, const char *digits, size_t size)
{
    take_value(reader, (hlg_bytes){digits, size}, NULL);
    return 1;
}

static int take_string(void *reader, const unsigned char *text, size_t size)
{
    return take_number(reader, (const char *)text, size);
}

static int take_null(void *reader)
{
    return take_number(reader, "", 0);
}

static int take_boolean(void *reader, int is_true)
{
    return is_true ? take_number(reader, "true", 4) : take_number(reader, "false", 5);
}

static int enter(struct reader *reader, bool is_array, const char *fault)
{
    struct walk *walk = reader->state;

    walk->taken = 0;

    const unsigned inside = take_value(reader, bytes_of(""), fault);
    const size_t list =
        is_array && reader->settings->forwarded > 0 && walk->depth < DEPTH_MAX ? walk->taken : 0;

    if (list != 0)
        walk->faults[list - 1] = NULL;
    if (walk->depth == 0)
        walk->open[0] = (struct container){{(1U << reader->wanted) - 1, 0}};
    else if (walk->depth < DEPTH_MAX)
        walk->open[walk->depth] =
            (struct container){{inside, walk->next.length + 1}, is_array && inside != 0, 0, list};
    walk->depth++;
    return 1;
}

static int enter_object(void *reader)
{
    return enter(reader, false, "is not one value but an object; add a dot and one of its keys");
}

static int enter_array(void *reader)
{
    return enter(reader, true,
                 "is not one value but an array; add .0 for its first item, or give --forwarded "
                 "for a list of addresses");
}

static int leave(void *context)
{
    ((struct walk *)((struct reader *)context)->state)->depth--;
    return 1;
}

/* Some loggers write seconds as 1.7982432e+09. */
static hlg_bytes without_exponent(struct reader *reader, hlg_bytes time)
{
    char text[MADE_VALUE_MAX], *end;

    snprintf(text, sizeof text, "%.*s", QUOTED(time));

    const double number = strtod(text, &end);
    if (*end != '\0' || strpbrk(text, "eE") == NULL || time.size < 10)
        return time;
    return keep(reader, (hlg_bytes){text, (size_t)snprintf(text, sizeof text, "%.19g", number)});
}

/* The value of an escape such as \ud83d at the start of `text`, or 0. */
static unsigned unit_at(hlg_bytes text)
{
    uint8_t unit[2];

    return text.size >= 6 && has_start(text, "\\u") &&
                   sodium_hex2bin(unit, 2, (const char *)text.data + 2, 4, NULL, NULL, NULL) == 0
               ? (unsigned)(unit[0] << 8 | unit[1])
               : 0;
}

/* YAJL gives a lone low surrogate the three bytes of its number in UTF-8, but loses a lone high one
 * and what follows. So that is put in those three bytes beforehand. */
static hlg_bytes without_lone_surrogates(struct reader *reader, hlg_bytes line)
{
    const char *start = reader->kept + reader->kept_size, *from = line.data, *end = end_of(line);

    for (const char *at = from; end - (at = find_byte(at, end, '\\')) > 6; at += 2) {
        const unsigned unit = unit_at(bytes_between(at, end));

        if (unit >> 10 == 0x36 && unit_at(bytes_between(at + 6, end)) >> 10 != 0x37) {
            keep(reader, bytes_between(from, at));
            keep(reader, (hlg_bytes){(uint8_t[]){0xed, (uint8_t)(0x80 | (unit >> 6 & 63)),
                                                 (uint8_t)(0x80 | (unit & 63))},
                                     3});
            from = at + 6;
        }
    }
    return from == line.data ? line
                             : bytes_between(start, end_of(keep(reader, bytes_between(from, end))));
}

static bool take_json_line(struct reader *reader, hlg_bytes line)
{
    static const yajl_callbacks callbacks = {take_null,   take_boolean, NULL,         NULL,
                                             take_number, take_string,  enter_object, take_key,
                                             leave,       enter_array,  leave};
    struct walk *walk = reader->state;
    yajl_handle parser = yajl_alloc(&callbacks, NULL, reader);

    line = without_lone_surrogates(reader, line);
    walk->depth = walk->next.fields = 0;
    memset(walk->found_at, 0, sizeof walk->found_at);
    yajl_config(parser, yajl_dont_validate_strings, 1);

    const bool is_json = yajl_parse(parser, line.data, line.size) == yajl_status_ok &&
                         yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    line = without_spaces(line);
    if (has_start(line, "[") || is_text(line, "{"))
        return refuse(reader, MISREAD, reader->line,
                      "--log json wants one whole object on each line. jq -c . writes that from "
                      "objects, and jq -c '.[]' from an array");
    if (!is_json && memmem(line.data, line.size, "\\x", 2) != NULL)
        return refuse(reader, MISREAD, reader->line,
                      "it has nginx's \\x escapes, which are not JSON. Put escape=json in the "
                      "log_format; to read this log, give that format's string to --log-format");
    if (!is_json || !has_start(line, "{"))
        return refuse(reader, INVALID, reader->line, "it is not a JSON object");
    for (size_t i = 0; i < reader->wanted; i++) {
        if (walk->found_at[i] == 0)
            reader->values[i] = bytes_of("");
        else if (walk->faults[i] != NULL)
            return refuse(reader, MISREAD, reader->line, "%s %s", wanted_name(reader->format, i),
                          walk->faults[i]);
        else if (wants_time(reader->format, i))
            reader->values[i] = without_exponent(reader, reader->values[i]);
        reader->present |= (unsigned)(walk->found_at[i] != 0) << i;
    }
    return take_row(reader, reader->line);
}

const struct row_kind json_log = {"json", false, sizeof(struct walk), NULL, take_json_line};
