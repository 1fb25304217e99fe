/* Cuts a block into lines, and gathers their rows into batches. */
#include "common/input/addresses.h"
#include "common/input/reader.h"
#include "common/util/escapes.h"
#include "common/util/utf8.h"

#include <inttypes.h>
#include <sodium.h>

bool refuse(struct reader *reader, enum severity severity, uint64_t line, const char *format, ...)
{
    char cause[CAUSE_SIZE], place[32] = "";
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (severity != FATAL && reader->format->skip_invalid) {
        count_odd(reader, ODD_SKIPPED, line, bytes_of(""), "%s", cause);
        return true;
    }

    const char *option = likely_option(reader);
    if (line > 0)
        snprintf(place, sizeof place, "line %" PRIu64 ": ", line);
    return bad_input(&reader->batch.problem, "%s: %s%s%s%s", reader->batch.source, place, cause,
                     option != NULL ? ". The file looks like a log: use "
                     : severity == INVALID
                         ? "; mend it, or use --skip-invalid to leave such lines out"
                         : "",
                     option != NULL ? option : "");
}

bool reject_row(struct batch *batch, size_t row, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return refuse((struct reader *)batch, INVALID, batch->lines[row], "%s", cause);
}

/* A file's first rows are judged before the handler acts on them. */
static bool flush_batch(struct reader *reader)
{
    struct batch *batch = &reader->batch;
    const uint64_t *skipped = &reader->tally.odd[ODD_SKIPPED].count, skipped_before = *skipped;
    const bool is_early =
        reader->tally.rows < BATCH_MAX && (reader->reads_in_order || reader->block.number == 0);

    reader->tally.rows += batch->count;
    if (is_early && !judge_tally(reader))
        return false;

    const bool handled = reader->input->handle(reader->context, batch);
    reader->taken += batch->count - (*skipped - skipped_before);
    batch->count = reader->kept_size = 0;
    batch->input_paused = false;
    return handled && !batch->enough;
}

bool make_room(struct reader *reader)
{
    return reader->kept_size <= ELEMENT_MAX || flush_batch(reader);
}

hlg_bytes keep(struct reader *reader, hlg_bytes value)
{
    value.data = memcpy(reader->kept + reader->kept_size, value.data, value.size);
    reader->kept_size += value.size;
    return value;
}

hlg_bytes keep_unescaped(struct reader *reader, hlg_bytes value, const char *escapes)
{
    char *plain = reader->kept + reader->kept_size;

    if (memchr(value.data, '\\', value.size) == NULL)
        return value;
    unescape(value, escapes, NO_QUOTE, plain, &value.size);
    reader->kept_size += value.size;
    return (hlg_bytes){plain, value.size};
}

bool is_missing(const struct input_format *format, hlg_bytes value)
{
    for (size_t i = 0; i < format->missing.count; i++)
        if (is_text(value, format->missing.items[i]))
            return true;
    return false;
}

static hlg_bytes one_address(const struct reader *reader, hlg_bytes value)
{
    if (reader->settings->forwarded > 0)
        value = pick_forwarded(value, reader->settings->forwarded);
    return reader->format->strip_port ? strip_port(value) : value;
}

bool take_row(struct reader *reader, uint64_t line)
{
    struct batch *batch = &reader->batch;
    const struct input_format *format = reader->format;
    hlg_bytes element = format->hex ? reader->values[0] : one_address(reader, reader->values[0]);
    bool is_wanted = true;

    if ((element.size == 0 && !format->nul) || is_missing(format, element)) {
        reader->tally.odd[ODD_VALUELESS].count++;
        return true;
    }
    if (!format->hex && !format->nul && !format->verbatim)
        examine_element(reader, element, line);
    if (format->field_count > 0 && !take_times(reader, line, &is_wanted))
        return false;
    if (!is_wanted)
        return true;
    for (size_t i = 0; i < format->field_count; i++) {
        const hlg_bytes value = reader->values[i + 1];

        if (format->kinds[i] == FIELD_TEXT)
            batch->fields[batch->count][i] =
                is_missing(format, value) ? bytes_of("") : one_address(reader, value);
    }
    if (format->hex) {
        element = keep(reader, element);
        if (sodium_hex2bin((void *)element.data, element.size, element.data, element.size, NULL,
                           &element.size, NULL) != 0)
            return refuse(reader, INVALID, line,
                          "--hex wants pairs of hex digits, and nothing else");
    }
    batch->elements[batch->count] = element;
    batch->lines[batch->count++] = line;
    return batch->count < BATCH_MAX || flush_batch(reader);
}

static bool take_line(struct reader *reader, const uint8_t *bytes, size_t size)
{
    const struct row_kind *kind = reader->settings->kind;
    const bool is_log = kind != NULL && kind != &table_rows, by_lines = !reader->format->nul;
    const hlg_bytes whole = {bytes, size};
    const size_t mark = by_lines ? byte_order_mark_size(bytes, size) : 0;
    hlg_bytes line = {bytes + mark,
                      size - mark - (by_lines && size > mark && bytes[size - 1] == '\r')};

    reader->line++;
    if (line.size > ELEMENT_MAX)
        return refuse(reader, is_log ? INVALID : FATAL, reader->line,
                      "it is longer than 1 MiB, the limit");
    if (reader->block_has_nul && memchr(bytes, '\0', size) != NULL)
        return refuse(reader, is_log ? INVALID : FATAL, reader->line, "it has a NUL byte%s",
                      is_log ? ", as a crash leaves in a log"
                             : ". Binary elements need --hex or -z");
    if (!make_room(reader))
        return false;
    if (kind == NULL) {
        reader->values[0] = line;
        return (line.size == 0 && by_lines) || take_row(reader, reader->line);
    }
    while (line.size > 0 && end_of(line)[-1] == '\r')
        line.size--;
    reader->whole_line = whole;
    return (is_log && without_spaces(line).size == 0) || kind->take_line(reader, line);
}

/* Takes the lines that end in the block's first `size` bytes, and moves `*rest` past them. After a
 * plain list's first lines, an ordinary one is taken here, with no call and no examination. */
static bool take_lines(struct reader *reader, size_t size, uint8_t **rest)
{
    struct batch *batch = &reader->batch;
    const struct input_format *format = reader->format;
    const bool is_plain_list = !format->nul && !format->hex && format->column == NULL &&
                               !format->strip_port && format->forwarded == NULL &&
                               format->missing.count == 0;
    const uint8_t ending = format->nul ? '\0' : '\n';
    const size_t longest = is_plain_list && !reader->block_has_nul ? ELEMENT_MAX : 0;
    uint8_t *bytes = reader->block.bytes, *start = bytes;
    uint64_t line = reader->line;
    size_t count = batch->count;

    memset(bytes + size, ~ending, STRIDE);
    for (size_t at = 0; at < size; at += STRIDE) {
        for (uint64_t found = find_endings(bytes + at, ending); found != 0; found &= found - 1) {
            uint8_t *stop = bytes + at + (unsigned)__builtin_ctzll(found);
            const size_t length = (size_t)(stop - start);

            /* A line of under 3 bytes may be only a CR, or a mark such as \N. */
            if (length >= 3 && length <= longest && line >= BATCH_MAX && count < BATCH_MAX - 1 &&
                *start != (uint8_t)*BYTE_ORDER_MARK) {
                batch->elements[count] = (hlg_bytes){start, length - (stop[-1] == '\r')};
                batch->lines[count++] = ++line;
            } else {
                batch->count = count;
                reader->line = line++;
                if (!take_line(reader, start, length))
                    return false;
                count = batch->count;
            }
            start = stop + 1;
        }
    }
    batch->count = count;
    reader->line = line;
    *rest = start;
    return true;
}

bool take_block(struct reader *reader)
{
    struct block *block = &reader->block;
    uint8_t *rest;

    reader->line = block->lines_before;
    reader->block_has_nul = !reader->format->nul && memchr(block->bytes, '\0', block->size) != NULL;
    if (block->fault != NULL)
        return refuse(reader, FATAL, 0, "%s", block->fault);
    if ((reader->line == 0 && !examine_start(reader)) || !take_lines(reader, block->size, &rest))
        return false;

    const size_t left = block->size - (size_t)(rest - block->bytes);
    if (left > 0 && !take_line(reader, rest, left))
        return false;
    reader->batch.input_paused = block->input_paused;
    return flush_batch(reader);
}
