#include "cli/elements.h"

#include "attack/shape.h"
#include "cli/files.h"
#include "cli/table.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_SIZE = 1 << 17
};

struct reader {
    struct batch batch;
    batch_handler *handle;
    void *context;
    struct table *table; /* under --column */
    uint64_t line;
    uint64_t taken; /* elements that the handler accepted */
    uint8_t buffer[ELEMENT_MAX + 2 + READ_SIZE];
};

int reject_line(struct batch *batch, uint64_t line, const char *format, ...)
{
    char cause[512];
    va_list arguments;

    if (batch->arguments->skip_invalid) {
        batch->skipped++;
        if (batch->first_skipped == 0 || line < batch->first_skipped)
            batch->first_skipped = line;
        return EXIT_DONE;
    }
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(EXIT_USAGE, "%s: line %" PRIu64 ": %s; mend it, or use --skip-invalid",
                batch->source, line, cause);
}

static int flush(struct reader *reader)
{
    const uint64_t skipped = reader->batch.skipped;
    const int code = reader->handle(reader->context, &reader->batch);

    reader->taken += reader->batch.count - (reader->batch.skipped - skipped);
    reader->batch.count = 0;
    reader->batch.starved = false;
    return code;
}

/* The bytes must stay where they are until the next flush. */
static int take_element(struct reader *reader, uint8_t *bytes, size_t size, uint64_t line)
{
    struct batch *batch = &reader->batch;

    if (batch->arguments->hex &&
        sodium_hex2bin(bytes, size, (const char *)bytes, size, NULL, &size, NULL) != 0)
        return reject_line(batch, line, "--hex wants pairs of hex digits, and nothing else");
    batch->elements[batch->count] = (hlg_bytes){bytes, size};
    batch->lines[batch->count++] = line;
    return batch->count < BATCH_MAX ? EXIT_DONE : flush(reader);
}

static int take_cell(void *context, uint8_t *bytes, size_t size, uint64_t line)
{
    const int code = take_element(context, bytes, size, line);

    return code != EXIT_DONE ? code : flush(context);
}

static int too_long(const struct reader *reader)
{
    return fail(EXIT_USAGE,
                "%s: line %" PRIu64 " is longer than 1 MiB, the limit for an element; "
                "is this a list with one element a line?",
                reader->batch.source, reader->line);
}

static bool is_sketch(const uint8_t *bytes, size_t size)
{
    return size > 4 && (memcmp(bytes, "HYLL", 4) == 0 || memcmp(bytes, "HLGK", 4) == 0) &&
           memchr("\1ds", bytes[4], 4) != NULL;
}

static int take_line(struct reader *reader, uint8_t *bytes, size_t size)
{
    const bool nul = reader->batch.arguments->nul;

    reader->line++;
    if (reader->line == 1 && !nul && size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0) {
        bytes += 3;
        size -= 3;
    }
    if (!nul && size > 0 && bytes[size - 1] == '\r')
        size--;
    if (reader->line == 1 && is_sketch(bytes, size))
        note("%s looks like a sketch, but is read as a list; hllguard merge counts a sketch",
             reader->batch.source);
    if (size > ELEMENT_MAX)
        return too_long(reader);
    if (reader->table != NULL)
        return table_feed(reader->table, bytes, size, reader->line);
    return size > 0 || nul ? take_element(reader, bytes, size, reader->line) : EXIT_DONE;
}

/* Takes the whole lines in the buffer. `used` receives how many bytes they were. */
static int take_lines(struct reader *reader, size_t size, size_t *used)
{
    const int ending = reader->batch.arguments->nul ? '\0' : '\n';
    const uint8_t *nul = ending == '\n' ? memchr(reader->buffer, '\0', size) : NULL;
    const uint8_t *end = nul != NULL ? nul : reader->buffer + size;
    uint8_t *start = reader->buffer;
    int code = EXIT_DONE;

    for (uint8_t *stop; code == EXIT_DONE && (stop = memchr(start, ending, (size_t)(end - start)));
         start = stop + 1)
        code = take_line(reader, start, (size_t)(stop - start));
    *used = (size_t)(start - reader->buffer);
    if (code == EXIT_DONE && nul != NULL && reader->line == 0 && is_sketch(reader->buffer, size))
        return fail(EXIT_USAGE, "%s is a sketch, not a list; hllguard merge counts it",
                    reader->batch.source);
    if (code == EXIT_DONE && nul != NULL)
        return fail(EXIT_USAGE,
                    "%s: line %" PRIu64 " has a NUL byte. The likely cause is UTF-16: save it as "
                    "UTF-8. Unpack a compressed file first. For binary elements, use --hex or -z",
                    reader->batch.source, reader->line + 1);
    return code;
}

static int take_last_line(struct reader *reader, size_t size)
{
    if (reader->line == 0 && !reader->batch.arguments->nul && size > 1 &&
        memchr(reader->buffer, '\r', size - 1) != NULL)
        return fail(EXIT_USAGE, "%s: its lines end in a bare CR; convert it with tr '\\r' '\\n'",
                    reader->batch.source);

    int code = size > 0 ? take_line(reader, reader->buffer, size) : EXIT_DONE;
    if (code == EXIT_DONE && reader->table != NULL)
        code = table_finish(reader->table);
    return code != EXIT_DONE ? code : flush(reader);
}

static int read_lines(struct reader *reader, int descriptor)
{
    size_t held = 0; /* of a line whose end has not been read */

    for (;;) {
        const ssize_t got = read(descriptor, reader->buffer + held, READ_SIZE);
        size_t used;

        if (got < 0)
            return fail(EXIT_USAGE, "%s: cannot read it: %s", reader->batch.source,
                        strerror(errno));
        if (got == 0)
            return take_last_line(reader, held);

        int code = take_lines(reader, held += (size_t)got, &used);
        reader->batch.starved = poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, 0) == 0;
        if (code != EXIT_DONE || (code = flush(reader)) != EXIT_DONE)
            return code;
        memmove(reader->buffer, reader->buffer + used, held -= used);
        if (held > ELEMENT_MAX + 1) {
            reader->line++;
            return too_long(reader);
        }
    }
}

static int read_list(struct reader *reader, const char *path)
{
    struct batch *batch = &reader->batch;
    const uint64_t skipped_before = batch->skipped;
    int descriptor;
    int code = open_input(path, &descriptor);

    batch->source = input_name(path);
    batch->first_skipped = reader->line = 0;
    if (code == EXIT_DONE && batch->arguments->column != NULL)
        code = table_open(&reader->table, batch, take_cell, reader);
    if (code == EXIT_DONE)
        code = read_lines(reader, descriptor);

    const uint64_t skipped = batch->skipped - skipped_before;
    if (code <= EXIT_DONE && skipped > 0)
        note("%s: skipped %s invalid %s, the first on line %" PRIu64, batch->source,
             grouped(skipped).text, skipped == 1 ? "element" : "elements", batch->first_skipped);
    table_close(reader->table);
    reader->table = NULL;
    close_input(descriptor);
    return code;
}

int read_elements(const struct arguments *arguments, char *const *paths, int count,
                  batch_handler *handle, void *context)
{
    int code = EXIT_DONE;

    if (arguments->nul && (arguments->hex || arguments->column != NULL))
        return fail(EXIT_USAGE, "-z goes with neither --hex nor --column");
    if (arguments->column == NULL &&
        (arguments->separator != NULL || arguments->no_header || arguments->no_quotes))
        return fail(EXIT_USAGE, "--separator, --no-header and --no-quotes need --column");

    struct reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL)
        return out_of_memory();
    reader->batch.arguments = arguments;
    reader->handle = handle;
    reader->context = context;
    for (int i = 0; i < (count > 0 ? count : 1) && code == EXIT_DONE; i++)
        code = read_list(reader, count > 0 ? paths[i] : "-");
    if (code == EXIT_DONE && reader->taken == 0 && reader->batch.skipped > 0)
        code = fail(EXIT_USAGE, "every element was invalid; check --canon, --column and --hex");
    free(reader);
    return code == STOP_READING ? EXIT_DONE : code;
}
