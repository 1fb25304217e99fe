/* Whatever an outsider puts in a field, it moves no other: in the combined format as Apache and
 * nginx write it, and in layouts that are made from the input. Any format string is safe to use. */
#include "common/util/table.h"
#include "fuzz/logs.h"

static const struct input_format combined = {
    .log = "combined",
    .column = "ip",
    .fields = {"user", "path", "status", "referer", "agent"},
    .field_count = 5};

/* The value of an outsider's variable is NULL here. */
static const struct variable {
    const char *name, *value;
} variables[] = {{"remote_addr", "2001:db8::5"},
                 {"status", "200"},
                 {"request_time", "0.003"},
                 {"time_local", "01/Dec/2026:10:00:00 +0000"},
                 {"host", "shop.example"},
                 {"http_a", NULL},
                 {"http_b", NULL},
                 {"request", NULL}};

static void put_escaped(struct line *line, hlg_bytes value, bool apache)
{
    static const char named[] = "\"\\\b\n\r\t\v", letters[] = "\"\\bnrtv";

    for (const uint8_t *at = value.data, *end = at + value.size; at < end; at++) {
        const char *name = *at != 0 ? strchr(named, *at) : NULL;

        if (name != NULL && apache)
            PUT_BYTE(line, "\\%c", letters[name - named]);
        else if (name != NULL || *at < ' ' || *at > '~')
            PUT_BYTE(line, apache ? "\\x%02x" : "\\x%02X", *at);
        else
            PUT_BYTE(line, "%c", *at);
    }
}

static void check_combined(struct input input, bool apache)
{
    const hlg_bytes user = take_until(&input, '\f'), path = take_until(&input, '\f');
    const hlg_bytes referer = take_until(&input, '\f'), agent = take_bytes(&input, SIZE_MAX);
    static struct line line;

    put(&line, "192.0.2.1 - ");
    put_escaped(&line, user, apache);
    put(&line, user.size > 0 ? "" : apache ? "\"\"" : "-");
    put(&line, " [01/Dec/2026:10:00:00 +0000] \"GET ");
    put_escaped(&line, path, apache);
    put(&line, " HTTP/1.1\" 200 5 \"");
    put_escaped(&line, referer, apache);
    put(&line, "\" \"");
    put_escaped(&line, agent, apache);
    put(&line, "\"");
    require_line(open_log(&combined), &line,
                 (hlg_bytes[WANTED_MAX]){bytes_of("192.0.2.1"), unless_hyphen(without_spaces(user)),
                                         unless_hyphen(path), bytes_of("200"),
                                         unless_hyphen(referer), unless_hyphen(agent)});
}

static void put_both(struct line *format, struct line *line, const char *text)
{
    put(format, text);
    put(line, text);
}

/* The line may be refused only for two readings, and if an outsider's text is outside quotes. */
static void check_layout(struct input input, bool apache)
{
    static const char *const gaps[] = {" ", " - ", "  ", " | "},
                             *const opening[] = {"", "", "\"", "["},
                             *const closing[] = {"", "", "\"", "]"};
    static struct line format, line;
    const uint64_t choice = take_number(&input, 1);
    const size_t count = 1 + choice % 6, wanted = choice / 8 % count;
    const char *column = NULL;
    hlg_bytes right = {0};
    unsigned used = 0;
    bool has_bare_text = false;

    format.size = line.size = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t kind = take_number(&input, 1);
        size_t index = kind % LENGTH(variables);

        while (used >> index & 1)
            index = (index + 1) % LENGTH(variables);
        used |= 1U << index;

        const struct variable *variable = &variables[index];
        const bool is_quoted = *opening[kind / 8 % 4] == '"';
        hlg_bytes value =
            variable->value != NULL ? bytes_of(variable->value) : take_until(&input, '\f');
        if (kind >= 128 && strcmp(variable->name, "host") == 0)
            value.size = 0;
        put_both(&format, &line, i == 0 ? "> " : choice >= 192 ? "\t" : gaps[kind / 32 % 4]);
        put_both(&format, &line, opening[kind / 8 % 4]);
        put(&format, "$");
        put(&format, variable->name);
        put_escaped(&line, value, apache);
        put_both(&format, &line, closing[kind / 8 % 4]);
        has_bare_text |= variable->value == NULL && !is_quoted;
        if (i == wanted) {
            column = variable->name;
            right = value;
        }
    }

    /* Outside quotes, the spaces around an outsider's own value are a matter of layout. */
    const bool is_padded = has_bare_text && without_spaces(right).size < right.size;
    struct reader *log =
        open_log(&(struct input_format){.log_format = format.text, .column = column});
    REQUIRE(log != NULL);

    const enum outcome outcome =
        read_line(log, (hlg_bytes){line.text, line.size},
                  is_padded ? NULL : (hlg_bytes[WANTED_MAX]){unless_hyphen(right)});
    REQUIRE(outcome == ROW || (outcome == REFUSED && has_bare_text &&
                               strstr(log->batch.problem.text, "two ways") != NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};

    if (size > LOG_INPUT_MAX)
        return 0;
    read_any_log(&combined, input);
    check_combined(input, size % 2 == 0);
    check_layout(input, size % 2 == 1);

    char *format = as_string(data, take_until(&input, '\n').size);
    read_any_log(&(struct input_format){.log_format = format, .column = "ip"}, input);
    free(format);
    return 0;
}
