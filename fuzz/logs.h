/* What the targets of the log formats share. Each reads its input as a log, and then as the values
 * that an outsider puts in a log. Those must be read back as they were, and move no other field. */
#ifndef FUZZ_LOGS_H
#define FUZZ_LOGS_H

#include "common/input/logs.h"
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

static inline hlg_bytes text_bytes(const char *text)
{
    return (hlg_bytes){text, strlen(text)};
}

/* For the formats in which a lone hyphen means "no value". */
static inline hlg_bytes unless_hyphen(hlg_bytes value)
{
    return is_text(value, "-") ? text_bytes("") : value;
}

/* Any line gives a row, a directive or a reason; and a row has no more bytes than its line. */
static inline void read_any_log(const struct input_format *format, struct input input)
{
    struct log log;

    REQUIRE(log_open(&log, format) == EXIT_DONE);
    while (input.size > 0) {
        const hlg_bytes text = take_until(&input, '\n');

        if (text.size == 0 || memchr(text.data, '\0', text.size) != NULL)
            continue;

        uint8_t *line = exact_block(text.size, text.data, text.size);
        log.fault[0] = '\0';

        const enum log_line outcome = log_split(&log, line, text.size);
        REQUIRE((outcome >= LINE_BAD) == (log.fault[0] != '\0'));
        for (size_t i = 0; i < log.count && outcome == LINE_ROW; i++) {
            const hlg_bytes value = log.values[i];

            REQUIRE(value.size <= text.size || value.data == log.spellings[i]);
            free(exact_block(value.size, value.data, value.size));
        }
        free(line);
    }
    log_close(&log);
}

/* The line must be a row with these values; or, if there are none, a directive. It is emptied. */
static inline void require_line(struct log *log, struct line *line, const hlg_bytes *values)
{
    uint8_t *copy = exact_block(line->size, line->text, line->size);

    REQUIRE(log_split(log, copy, line->size) == (values != NULL ? LINE_ROW : LINE_DIRECTIVE));
    for (size_t i = 0; values != NULL && i < log->count; i++)
        REQUIRE(log->values[i].size == values[i].size &&
                (values[i].size == 0 ||
                 memcmp(log->values[i].data, values[i].data, values[i].size) == 0));
    free(copy);
    line->size = 0;
}

#endif
