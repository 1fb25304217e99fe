#include "common/input/rows.h"

#include "common/input/spelling.h"

#include <inttypes.h>
#include <sodium.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    EXAMINED_LINES = 1000 /* of a plain list; the rest take the fast path */
};

static int flush(struct reader *reader)
{
    const uint64_t skipped = reader->batch.skipped;
    const int code = reader->handle(reader->context, &reader->batch);

    reader->taken += reader->batch.count - (reader->batch.skipped - skipped);
    reader->batch.count = reader->kept_size = 0;
    reader->batch.starved = false;
    return code;
}

/* The bytes must stay where they are until the next flush. */
static int take_element(struct reader *reader, uint8_t *bytes, size_t size, uint64_t line)
{
    struct batch *batch = &reader->batch;
    const struct input_format *format = batch->format;
    hlg_bytes element = {bytes, size};

    if ((size == 0 && !format->nul) || (format->missing.count > 0 && is_missing(format, element))) {
        reader->valueless++;
        return EXIT_DONE;
    }
    if (format->hex &&
        sodium_hex2bin(bytes, size, (const char *)bytes, size, NULL, &element.size, NULL) != 0)
        return reject_line(batch, line, "--hex wants pairs of hex digits, and nothing else");
    if (!format->hex && !format->nul)
        examine_element(&reader->doubts, element, line);
    batch->elements[batch->count] = format->strip_port ? strip_port(element) : element;
    batch->lines[batch->count++] = line;
    return batch->count < BATCH_MAX ? EXIT_DONE : flush(reader);
}

static uint8_t *keep(struct reader *reader, hlg_bytes value)
{
    uint8_t *copy = reader->kept + reader->kept_size;

    if (value.size > 0)
        memcpy(copy, value.data, value.size);
    reader->kept_size += value.size;
    return copy;
}

static int take_row(void *context, const hlg_bytes *values, uint64_t line)
{
    struct reader *reader = context;
    struct batch *batch = &reader->batch;

    for (size_t i = 0; i < batch->format->field_count; i++) {
        const hlg_bytes value = values[i + 1];

        batch->fields[batch->count][i] =
            (hlg_bytes){keep(reader, value), is_missing(batch->format, value) ? 0 : value.size};
    }

    const int code = take_element(reader, keep(reader, *values), values->size, line);
    return code == EXIT_DONE && reader->kept_size > ELEMENT_MAX ? flush(reader) : code;
}

static int take_log_line(struct reader *reader, uint8_t *bytes, size_t size)
{
    struct batch *batch = &reader->batch;

    if (size > ELEMENT_MAX)
        return reject_line(batch, reader->line, "it is longer than 1 MiB, the limit for a row");
    if (reader->block_has_nul && memchr(bytes, '\0', size) != NULL)
        return reject_line(batch, reader->line, "it has a NUL byte, as a crash leaves in a log");
    while (size > 0 && bytes[size - 1] == '\r')
        size--;
    if (is_only_spaces((hlg_bytes){bytes, size}))
        return EXIT_DONE;
    switch (log_split(&reader->log, bytes, size)) {
    case LINE_ROW:
        return take_row(reader, reader->log.values, reader->line);
    case LINE_DIRECTIVE:
        return EXIT_DONE;
    case LINE_BAD:
        return reject_line(batch, reader->line, "%s", reader->log.fault);
    default:
        return reject_misread_line(batch, reader->line, "%s", reader->log.fault);
    }
}

static int take_line(struct reader *reader, uint8_t *bytes, size_t size)
{
    const struct input_format *format = reader->batch.format;

    reader->line++;
    if (!format->nul && has_start((hlg_bytes){bytes, size}, BYTE_ORDER_MARK) &&
        (reader->table == NULL || csv_is_between_rows(reader->table))) {
        bytes += strlen(BYTE_ORDER_MARK);
        size -= strlen(BYTE_ORDER_MARK);
        if (reader->line > 1 && format->log == NULL)
            record_doubt(&reader->doubts, DOUBT_MARK, reader->line, (hlg_bytes){"", 0});
    }

    const size_t length = size - (!format->nul && size > 0 && bytes[size - 1] == '\r');
    if (format->log != NULL)
        return take_log_line(reader, bytes, length);
    if (reader->line == 1)
        examine_first_line(&reader->batch, (hlg_bytes){bytes, length});
    if (length > ELEMENT_MAX)
        return refuse_file(&reader->batch,
                           "line %" PRIu64 " is longer than 1 MiB, the limit for an element; "
                           "is this a list with one element a line?",
                           reader->line);
    if (reader->table != NULL)
        return csv_feed(reader->table, (hlg_bytes){bytes, size}, reader->line);
    return length > 0 || format->nul ? take_element(reader, bytes, length, reader->line)
                                     : EXIT_DONE;
}

static bool is_plain_list(const struct input_format *format)
{
    return !format->nul && !format->hex && format->column == NULL && !format->strip_port &&
           format->missing.count == 0;
}

/*
 * Takes the lines that end in the block's first `size` bytes, and moves `*rest` past them. A line
 * with nothing special about it is taken here, without the calls.
 */
static int take_lines(struct reader *reader, size_t size, uint8_t **rest)
{
    struct batch *batch = &reader->batch;
    const uint8_t ending = batch->format->nul ? '\0' : '\n';
    /* How many lengths, from 3 up, are plain. A shorter line may be a CR, or a mark such as \N. */
    const size_t plain = is_plain_list(batch->format) ? ELEMENT_MAX - 2 : 0;
    uint8_t *bytes = reader->block.bytes, *start = bytes;
    uint64_t line = reader->line;
    size_t count = batch->count;

    memset(bytes + size, ~ending, STRIDE);
    for (size_t at = 0; at < size; at += STRIDE) {
        for (uint64_t found = find_endings(bytes + at, ending); found != 0; found &= found - 1) {
            uint8_t *stop = bytes + at + (unsigned)__builtin_ctzll(found);
            const size_t length = (size_t)(stop - start);

            if (length - 3 < plain && line >= EXAMINED_LINES && count < BATCH_MAX - 1 &&
                *start != (uint8_t)*BYTE_ORDER_MARK) {
                batch->elements[count] = (hlg_bytes){start, length - (stop[-1] == '\r')};
                batch->lines[count++] = ++line;
            } else {
                batch->count = count;
                reader->line = line++;

                const int code = take_line(reader, start, length);
                if (code != EXIT_DONE)
                    return code;
                count = batch->count;
            }
            start = stop + 1;
        }
    }
    batch->count = count;
    reader->line = line;
    *rest = start;
    return EXIT_DONE;
}

int reader_take_block(struct reader *reader)
{
    struct batch *batch = &reader->batch;
    struct block *block = &reader->block;
    const bool by_lines = !batch->format->nul;
    const uint8_t *nul = by_lines ? memchr(block->bytes, '\0', block->size) : NULL;
    uint8_t *rest;

    reader->line = block->lines_before;
    reader->block_has_nul = nul != NULL;
    if (batch->format->log != NULL)
        nul = NULL; /* it spoils only its line */
    if (block->fault != NULL)
        return refuse_file(batch, "%s", block->fault);

    int code = reader->line == 0 ? examine_start(batch, (hlg_bytes){block->bytes, block->size})
                                 : EXIT_DONE;
    if (code == EXIT_DONE)
        code = take_lines(reader, nul != NULL ? (size_t)(nul - block->bytes) : block->size, &rest);
    if (code != EXIT_DONE)
        return code;
    if (nul != NULL)
        return refuse_file(batch,
                           "line %" PRIu64 " has a NUL byte. The likely cause is UTF-16: save it "
                           "as UTF-8. Binary elements can be given in hex, with --hex",
                           reader->line + 1);

    const size_t left = block->size - (size_t)(rest - block->bytes);
    if (reader->line == 0 && by_lines && left > 1 && memchr(rest, '\r', left - 1) != NULL)
        return refuse_file(batch, "its lines end in a bare CR; convert it with tr '\\r' '\\n'");
    if (reader->line == 0 && !by_lines && memchr(rest, '\n', left) != NULL)
        note("warning: %s has no NUL byte, so -z takes all its lines for one element",
             batch->source);
    code = left > 0 ? take_line(reader, rest, left) : EXIT_DONE;
    batch->starved = block->starved;
    return code != EXIT_DONE ? code : flush(reader);
}

int reader_begin_file(struct reader *reader, const char *source)
{
    const struct input_format *format = reader->batch.format;

    reader->batch.source = source;
    reader->batch.first_skipped = reader->valueless = 0;
    reader->doubts = (struct doubts){0};
    if (format->log != NULL)
        return log_open(&reader->log, format);
    return format->column != NULL ? csv_open(&reader->table, &reader->batch, take_row, reader)
                                  : EXIT_DONE;
}

int reader_finish_file(struct reader *reader)
{
    const int code = reader->table != NULL ? csv_finish(reader->table) : EXIT_DONE;

    return code == EXIT_DONE && reader->batch.count > 0 ? flush(reader) : code;
}

void reader_close_file(struct reader *reader)
{
    csv_close(reader->table);
    reader->table = NULL;
    log_close(&reader->log);
}
