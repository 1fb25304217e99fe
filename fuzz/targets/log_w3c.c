/* A field is read from the place that the latest #Fields line gives it, by spaces or by tabs. */
#include "fuzz/logs.h"

enum {
    NAMES = 4
};

static const struct input_format format = {
    .log = "w3c", .column = "c-ip", .fields = {"cs(User-Agent)", "date-time"}, .field_count = 2};

/* Writes a value in quotes, or else with a + for each byte that may not stand in a field. Returns
 * what must be read back. */
static hlg_bytes written(struct line *into, struct line *plain, hlg_bytes value, char separator,
                         bool quotes)
{
    const char *text = value.data;

    into->size = plain->size = 0;
    put(into, quotes ? "\"" : value.size > 0 ? "" : "-");
    for (size_t i = 0; i < value.size; i++) {
        const bool is_barred = (uint8_t)text[i] < ' ' || (!quotes && text[i] == separator);

        PUT_BYTE(plain, "%c", is_barred ? '+' : text[i]);
        PUT_BYTE(into, quotes && text[i] == '"' ? "\"%c" : "%c", is_barred ? '+' : text[i]);
    }
    put(into, quotes ? "\"" : "");
    return unless_hyphen((hlg_bytes){plain->text, plain->size});
}

static void check_section(struct reader *log, struct input *input)
{
    static const char *const names[NAMES] = {"c-ip", "cs(User-Agent)", "time", "cs-uri-stem"};
    static struct line line, cells[NAMES], plain[NAMES];
    const uint64_t choice = take_number(input, 1);
    const char separator = choice < 128 ? ' ' : '\t';
    const bool quotes = choice / NAMES % 2 == 1;
    hlg_bytes values[NAMES];

    for (size_t i = 0; i < NAMES; i++) {
        hlg_bytes value = i == 2 ? bytes_of("10:00:00") : take_until(input, '\f');

        /* A bare value can lose its own outer spaces, and its own quotes. */
        value = quotes ? value : without_spaces(value);
        if (i < 2 && !quotes && value.size > 0 && end_of(value)[-1] == '"' &&
            has_start(value, "\""))
            value = bytes_of("\"");
        values[i] = written(&cells[i], &plain[i], value, separator, quotes);
    }
    put(&line, "#Fields: date");
    for (size_t i = 0; i < NAMES; i++) {
        put(&line, " ");
        put(&line, names[(choice + i) % NAMES]);
    }
    require_line(log, &line, NULL);
    put(&line, "2026-12-01");
    for (size_t i = 0; i < NAMES; i++) {
        PUT_BYTE(&line, "%c", separator);
        put(&line, cells[(choice + i) % NAMES].text);
    }
    require_line(log, &line,
                 (hlg_bytes[WANTED_MAX]){values[0], values[1], bytes_of("2026-12-01 10:00:00")});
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
