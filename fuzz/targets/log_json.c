/* A string of any characters, and a number of any length, are read back exactly from their paths.
 * No MSan: it reaches YAJL. */
#include "fuzz/logs.h"

#include <inttypes.h>

static const struct input_format format = {
    .log = "json", .column = "user.id", .fields = {"id.orig_h", "tags.1"}, .field_count = 2};

/* Each byte is taken as a code point. `utf8` gets the text that the string stands for. */
static void put_string(struct line *line, struct line *utf8, hlg_bytes value)
{
    utf8->size = 0;
    put(line, "\"");
    for (const uint8_t *at = value.data, *end = at + value.size; at < end; at++) {
        PUT_BYTE(line, *at < ' ' || *at > '~' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
        if (*at >= 0x80)
            PUT_BYTE(utf8, "%c", 0xc0 | *at >> 6);
        PUT_BYTE(utf8, "%c", *at >= 0x80 ? *at & 0xbf : *at);
    }
    put(line, "\"");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct line line, user, host;
    struct input input = {data, size};
    char number[48];

    if (size > LOG_INPUT_MAX)
        return 0;
    read_any_log(&format, input);
    snprintf(number, sizeof number, "%" PRId64 "1%" PRIu64, (int64_t)(take_number(&input, 8) | 1),
             (uint64_t)size << 50);
    put(&line, "{\"id\": {\"orig_h\": 0}, \"user\": {\"id\": ");
    put_string(&line, &user, take_until(&input, '\f'));
    put(&line, "}, \"id.orig_h\": ");
    put_string(&line, &host, take_bytes(&input, SIZE_MAX));
    put(&line, ", \"tags\": [null, ");
    put(&line, number);
    put(&line, "]}");
    require_line(
        open_log(&format), &line,
        (hlg_bytes[WANTED_MAX]){{user.text, user.size}, {host.text, host.size}, bytes_of(number)});
    return 0;
}
