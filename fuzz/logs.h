/* What the targets of the log formats share. Each reads its input as a log, and then as the values
 * that an outsider puts in a log. Those must be read back as they were, and move no other field. */
#ifndef FUZZ_LOGS_H
#define FUZZ_LOGS_H

#include "common/input/reader.h"
#include "fuzz/fuzz.h"

enum {
    LOG_INPUT_MAX = 4096
};

struct line {
    size_t size;
    char text[8 * LOG_INPUT_MAX];
};

static inline void put(struct line *line, const char *text)
{
    line->size = (size_t)(stpcpy(line->text + line->size, text) - line->text);
}

/* `format` takes the byte as an unsigned. */
#define PUT_BYTE(line, format, byte)                                                               \
    ((line)->size += (size_t)sprintf((line)->text + (line)->size, format, (unsigned)(byte)))

/* The input up to the next `mark`, which is taken too. */
static inline hlg_bytes take_until(struct input *input, uint8_t mark)
{
    const uint8_t *end = memchr(input->data, mark, input->size);
    const hlg_bytes taken = take_bytes(input, end != NULL ? (size_t)(end - input->data) : SIZE_MAX);

    take_bytes(input, 1);
    return taken;
}

/* For the formats in which a lone hyphen means "no value". */
static inline hlg_bytes unless_hyphen(hlg_bytes value)
{
    return is_text(value, "-") ? bytes_of("") : value;
}

/* A reader with no file. It gets each line in a block of its own, so that a sanitizer sees any
 * access past the line's end. It is too large to clear, so there is one, and it is used again. */
static inline struct reader *open_log(const struct input_format *format)
{
    static const struct input_job job;
    static struct settings settings;
    static struct reader reader;

    settings = (struct settings){*format};
    REQUIRE(choose_settings(&settings, &reader.batch.problem));
    reader.input = &job;
    reader.settings = &settings;
    reader.format = &settings.format;
    reader.wanted = 1 + settings.format.field_count;
    reader.batch.source = "log";
    reader.line = reader.batch.count = reader.kept_size = 0;
    reader.tally = (struct tally){0};
    if (settings.kind == NULL)
        return &reader;
    free(reader.state);
    REQUIRE((reader.state = calloc(1, settings.kind->state_size)) != NULL);
    return settings.kind->open == NULL || settings.kind->open(&reader) ? &reader : NULL;
}

enum outcome {
    ROW,
    DIRECTIVE,
    REFUSED
};

/* A row must have these values, unless they are NULL. */
static inline enum outcome read_line(struct reader *log, hlg_bytes text, const hlg_bytes *values)
{
    uint8_t *line = exact_block(text.size, text.data, text.size);
    struct odd_rows *odd = log->tally.odd;

    log->line++;
    log->batch.count = log->kept_size = odd[ODD_VALUELESS].count = 0;

    const bool goes_on = log->settings->kind->take_line(log, (hlg_bytes){line, text.size});
    const bool is_row = log->batch.count + odd[ODD_VALUELESS].count > 0;
    for (size_t i = 0; is_row && i < log->wanted; i++) {
        free(exact_block(log->values[i].size, log->values[i].data, log->values[i].size));
        REQUIRE(log->values[i].size <= text.size + MADE_VALUE_MAX);
        REQUIRE(values == NULL || same_bytes(log->values[i], values[i]));
    }
    free(line);
    return !goes_on ? REFUSED : is_row ? ROW : DIRECTIVE;
}

static inline void read_any_log(const struct input_format *format, struct input input)
{
    struct reader *log = open_log(format);

    while (log != NULL && input.size > 0) {
        const hlg_bytes text = take_until(&input, '\n');

        if (without_spaces(text).size > 0 && memchr(text.data, '\0', text.size) == NULL)
            read_line(log, text, NULL);
    }
}

/* The line must be a row with these values; or, if there are none, a directive. It is emptied. */
static inline void require_line(struct reader *log, struct line *line, const hlg_bytes *values)
{
    REQUIRE(log != NULL && read_line(log, (hlg_bytes){line->text, line->size}, values) ==
                               (values != NULL ? ROW : DIRECTIVE));
    line->size = 0;
}

#endif
