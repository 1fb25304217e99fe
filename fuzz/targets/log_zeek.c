/* Values of any bytes are read back under each header, even those that spell one of its marks. */
#include "common/util/table.h"
#include "fuzz/logs.h"

static const struct input_format format = {
    .log = "zeek", .column = "user", .fields = {"id.orig_h", "user"}, .field_count = 2};

static const struct header {
    const char *separator, *spelt, *unset, *empty;
} headers[] = {
    {"\t", "\\x09", "-", "(empty)"}, {",", ",", "NONE", "-"}, {";;", ";\\x3b", "?", "E"}};

static void put_directive(struct reader *log, struct line *line, const char *name,
                          const char *separator, const char *value)
{
    put(line, name);
    put(line, separator);
    put(line, value);
    require_line(log, line, NULL);
}

static void put_value(struct line *line, const struct header *header, hlg_bytes value)
{
    const uint8_t *bytes = value.data;
    const bool misleads =
        is_text(value, header->unset) || is_text(value, header->empty) || has_start(value, "#");

    put(line, value.size > 0 ? "" : line->size % 2 == 0 ? header->unset : header->empty);
    for (size_t i = 0; i < value.size; i++) {
        if (bytes[i] < ' ' || bytes[i] > '~' || bytes[i] == (uint8_t)*header->separator ||
            (i == 0 && misleads))
            PUT_BYTE(line, "\\x%02x", bytes[i]);
        else
            PUT_BYTE(line, bytes[i] == '\\' ? "\\%c" : "%c", bytes[i]);
    }
}

static void check_section(struct reader *log, struct input *input)
{
    const struct header *header = &headers[take_number(input, 1) % LENGTH(headers)];
    const hlg_bytes user = take_until(input, '\f'), host = take_until(input, '\f');
    static struct line line;

    put_directive(log, &line, "#separator", " ", header->spelt);
    put_directive(log, &line, "#unset_field", header->separator, header->unset);
    put_directive(log, &line, "#empty_field", header->separator, header->empty);
    put(&line, "#fields");
    put(&line, header->separator);
    put_directive(log, &line, "user", header->separator, "id.orig_h");
    put_value(&line, header, user);
    put(&line, header->separator);
    put_value(&line, header, host);
    require_line(log, &line, (hlg_bytes[WANTED_MAX]){user, host, user});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};

    if (size > LOG_INPUT_MAX)
        return 0;
    read_any_log(&format, input);
    for (struct reader *log = open_log(&format); input.size > 0;)
        check_section(log, &input);
    return 0;
}
