#include "common/input/rows.h"

#include "common/input/addresses.h"
#include "common/input/table.h"

#include <inttypes.h>
#include <sodium.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define OR_SKIP "; mend it, or use --skip-invalid to leave such lines out"

#define FORMAT_CAUSE(cause, format)                                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(cause, CAUSE_SIZE, format, arguments);                                               \
    va_end(arguments)

bool fail_at_line(struct reader *reader, uint64_t line, const char *format, ...)
{
    char cause[CAUSE_SIZE];

    FORMAT_CAUSE(cause, format);
    return bad_input(&reader->batch.problem, "%s: line %" PRIu64 ": %s", reader->batch.source, line,
                     cause);
}

static bool skip(struct reader *reader, uint64_t line, const char *cause)
{
    struct row_counts *counts = &reader->counts;

    if (counts->skipped++ == 0 || line < counts->first_skipped) {
        counts->first_skipped = line;
        snprintf(counts->first_cause, sizeof counts->first_cause, "%s", cause);
    }
    reader->batch.skipped++;
    return true;
}

static bool reject(struct reader *reader, uint64_t line, const char *cause, const char *hint)
{
    return reader->input->format->skip_invalid ? skip(reader, line, cause)
                                               : fail_at_line(reader, line, "%s%s", cause, hint);
}

bool reject_at_line(struct reader *reader, uint64_t line, const char *format, ...)
{
    char cause[CAUSE_SIZE];

    FORMAT_CAUSE(cause, format);
    return reject(reader, line, cause, "");
}

bool reject_row(struct batch *batch, size_t row, const char *format, ...)
{
    char cause[CAUSE_SIZE];

    FORMAT_CAUSE(cause, format);
    return reject((struct reader *)batch, batch->lines[row], cause, OR_SKIP);
}

bool admit_unparsed(struct batch *batch, size_t row, hlg_canon canon)
{
    struct reader *reader = (struct reader *)batch;

    if (reader->input->format->skip_invalid)
        return !reject_row(batch, row, "\"%.*s\" does not parse under the canonical form %s",
                           QUOTED(batch->elements[row]), hlg_canon_name(canon));
    cast_vote(&reader->doubts, DOUBT_UNPARSED, batch->lines[row], batch->elements[row],
              hlg_canon_name(canon));
    return true;
}

/* A file's first rows are judged before the handler acts on them. */
static bool flush(struct reader *reader)
{
    struct batch *batch = &reader->batch;
    const bool is_early =
        reader->doubts.rows < BATCH_MAX && (reader->reads_in_order || reader->block.number == 0);
    const uint64_t skipped = reader->counts.skipped;

    reader->doubts.rows += batch->count;
    if (is_early &&
        !judge_doubts(&reader->doubts, reader->input->format, batch->source, &batch->problem))
        return false;

    const bool handled = reader->input->handle(reader->context, batch);
    reader->counts.taken += batch->count - (reader->counts.skipped - skipped);
    batch->count = reader->kept_size = 0;
    batch->input_paused = false;
    return handled && !batch->enough;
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
    if (reader->forwarded > 0)
        value = pick_forwarded(value, reader->forwarded);
    return reader->input->format->strip_port ? strip_port(value) : value;
}

/* The bytes must stay where they are until the next flush. */
static bool take_element(struct reader *reader, uint8_t *bytes, size_t size, uint64_t line)
{
    struct batch *batch = &reader->batch;
    const struct input_format *format = reader->input->format;
    hlg_bytes element = {bytes, size};

    if (format->hex && !is_missing(format, element) &&
        sodium_hex2bin(bytes, size, (const char *)bytes, size, NULL, &element.size, NULL) != 0)
        return reject(reader, line, "--hex wants pairs of hex digits, and nothing else", OR_SKIP);
    element = one_address(reader, element);
    if ((element.size == 0 && !format->nul) || is_missing(format, element)) {
        reader->counts.valueless++;
        return true;
    }
    if (!format->hex && !format->nul && !format->verbatim)
        examine_element(&reader->doubts, reader->input, element, line);
    batch->elements[batch->count] = element;
    batch->lines[batch->count++] = line;
    return batch->count < BATCH_MAX || flush(reader);
}

/* Returns NULL after filling reader->latest, or else why the value is no use. */
static const char *read_time(struct reader *reader, size_t field, hlg_bytes value)
{
    const struct input_format *format = reader->input->format;
    struct latest_time *latest = &reader->latest[field];

    if (value.size > 0 && same_bytes(value, (hlg_bytes){latest->text, latest->size}))
        return NULL;
    latest->size = 0;
    if (!read_timestamp(value, format->time_format, &latest->stamp))
        return format->time_format != NULL
                   ? "is not a date, with its year, in the form of --time-format"
                   : "is not a time in a known form (--time-format can describe it, as in "
                     "'%m/%d/%Y %H:%M')";
    /* Without a date, daylight saving is unknown too. */
    if (!latest->stamp.has_date &&
        (format->kinds[field] == FIELD_DATE || (latest->stamp.has_offset && format->zone != NULL)))
        return "has no date";
    latest->wall = service_time(reader->calendar, latest->stamp);
    if (value.size <= sizeof latest->text)
        memcpy(latest->text, value.data, latest->size = value.size);
    return NULL;
}

static bool needs_zone(const struct reader *reader, size_t field)
{
    const struct timestamp time = reader->latest[field].stamp;

    return !reader->calendar->has_zone &&
           ((field < reader->handed_fields && time.offset != 0) ||
            (field == reader->period_field && period_depends_on_zone(reader->calendar, time)));
}

static uint8_t *keep(struct reader *reader, hlg_bytes value)
{
    uint8_t *copy = reader->kept + reader->kept_size;

    memcpy(copy, value.data, value.size);
    reader->kept_size += value.size;
    return copy;
}

bool take_row(struct reader *reader, const hlg_bytes *values, uint64_t line)
{
    struct batch *batch = &reader->batch;
    const struct input_format *format = reader->input->format;
    const bool has_element = values->size > 0 && !is_missing(format, *values);
    const char *fault;
    char cause[CAUSE_SIZE];

    for (size_t i = 0; i < format->field_count && has_element; i++) {
        const hlg_bytes value = values[i + 1];

        if (format->kinds[i] == FIELD_TEXT)
            continue;
        if ((fault = read_time(reader, i, value)) != NULL) {
            if (value.size == 0 || is_missing(format, value))
                snprintf(cause, sizeof cause, "<%.64s> has no value", format->fields[i]);
            else
                snprintf(cause, sizeof cause, "<%.64s> is \"%.*s\", which %s", format->fields[i],
                         QUOTED(value), fault);
            return reject(reader, line, cause, OR_SKIP);
        }
        if (needs_zone(reader, i))
            return fail_at_line(reader, line,
                                "not every time is in UTC, so the day of \"%.*s\" depends on the "
                                "service's zone. Name it with --zone, as in --zone Asia/Shanghai, "
                                "--zone +08:00 or --zone UTC",
                                QUOTED(value));
        if (i == reader->period_field && !is_in_period(reader->calendar, reader->latest[i].stamp)) {
            reader->counts.outside_period++;
            return true;
        }
        batch->times[batch->count][i] = reader->latest[i].wall;
    }
    for (size_t i = 0; i < reader->handed_fields; i++) {
        const hlg_bytes value = one_address(reader, values[i + 1]);

        if (format->kinds[i] == FIELD_TEXT)
            batch->fields[batch->count][i] =
                (hlg_bytes){keep(reader, value), is_missing(format, value) ? 0 : value.size};
    }
    return take_element(reader, keep(reader, *values), values->size, line) &&
           (reader->kept_size <= ELEMENT_MAX || flush(reader));
}

static bool take_log_line(struct reader *reader, hlg_bytes line)
{
    const char *fault = reader->log.fault;

    if (line.size > ELEMENT_MAX)
        return reject(reader, reader->line, "it is longer than 1 MiB, the limit for a row",
                      OR_SKIP);
    if (reader->block_has_nul && memchr(line.data, '\0', line.size) != NULL)
        return reject(reader, reader->line, "it has a NUL byte, as a crash leaves in a log",
                      OR_SKIP);
    while (line.size > 0 && end_of(line)[-1] == '\r')
        line.size--;
    if (without_spaces(line).size == 0)
        return true;
    switch (log_split(&reader->log, line)) {
    case LINE_ROW:
        return take_row(reader, reader->log.values, reader->line);
    case LINE_DIRECTIVE:
        return true;
    case LINE_AMBIGUOUS:
        reader->doubts.rows++;
        cast_vote(&reader->doubts, DOUBT_AMBIGUOUS, reader->line, line, fault);
        return skip(reader, reader->line, fault);
    case LINE_BAD:
        return reject(reader, reader->line, fault, OR_SKIP);
    default:
        return reject(reader, reader->line, fault, "");
    }
}

static bool take_line(struct reader *reader, uint8_t *bytes, size_t size)
{
    const struct input_format *format = reader->input->format;

    reader->line++;
    if (!format->nul && has_start((hlg_bytes){bytes, size}, BYTE_ORDER_MARK) &&
        (reader->table == NULL || table_is_between_rows(reader->table))) {
        bytes += strlen(BYTE_ORDER_MARK);
        size -= strlen(BYTE_ORDER_MARK);
    }

    const size_t length = size - (!format->nul && size > 0 && bytes[size - 1] == '\r');
    if (reader->log.kind != NULL)
        return take_log_line(reader, (hlg_bytes){bytes, length});
    if (length > ELEMENT_MAX)
        return bad_input(&reader->batch.problem,
                         "%s: line %" PRIu64 " is longer than 1 MiB, the limit for an element; "
                         "is this a list with one element a line?",
                         reader->batch.source, reader->line);
    if (reader->table != NULL)
        return table_take_line(reader->table, (hlg_bytes){bytes, size}, reader->line);
    return (length == 0 && !format->nul) || take_element(reader, bytes, length, reader->line);
}

static bool is_plain_list(const struct input_format *format)
{
    return !format->nul && !format->hex && format->column == NULL && !format->strip_port &&
           format->forwarded == NULL && format->missing.count == 0;
}

/* Takes the lines that end in the block's first `size` bytes, and moves `*rest` past them. After a
 * plain list's first lines, an ordinary one is taken here, with no call and no examination. */
static bool take_lines(struct reader *reader, size_t size, uint8_t **rest)
{
    struct batch *batch = &reader->batch;
    const uint8_t ending = reader->input->format->nul ? '\0' : '\n';
    const size_t longest = is_plain_list(reader->input->format) ? ELEMENT_MAX : 0;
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

bool reader_take_block(struct reader *reader)
{
    struct batch *batch = &reader->batch;
    struct block *block = &reader->block;
    const struct input_format *format = reader->input->format;
    const uint8_t *nul = format->nul ? NULL : memchr(block->bytes, '\0', block->size);
    uint8_t *rest;

    reader->line = block->lines_before;
    reader->block_has_nul = nul != NULL;
    if (is_log(format))
        nul = NULL; /* it spoils only its line */
    if (block->fault != NULL)
        return bad_input(&batch->problem, "%s: %s", batch->source, block->fault);
    if ((reader->line == 0 &&
         !examine_start(format, batch->source, (hlg_bytes){block->bytes, block->size},
                        &batch->problem)) ||
        !take_lines(reader, nul != NULL ? (size_t)(nul - block->bytes) : block->size, &rest))
        return false;
    if (nul != NULL)
        return bad_input(&batch->problem,
                         "%s: line %" PRIu64 " has a NUL byte. The likely cause is UTF-16: save it "
                         "as UTF-8. Binary elements can be given in hex, with --hex",
                         batch->source, reader->line + 1);

    const size_t left = block->size - (size_t)(rest - block->bytes);
    if (left > 0 && !take_line(reader, rest, left))
        return false;
    batch->input_paused = block->input_paused;
    return flush(reader);
}

bool reader_begin_file(struct reader *reader, const char *source)
{
    const struct input_format *format = reader->input->format;

    reader->batch.source = source;
    reader->batch.format = format;
    reader->counts = (struct row_counts){0};
    reader->doubts = (struct doubts){0};
    if (is_log(format))
        return log_open(&reader->log, format, &reader->batch.problem);
    return format->column == NULL || table_open(reader);
}

bool reader_finish_table(struct reader *reader)
{
    return table_finish(reader->table) && (reader->batch.count == 0 || flush(reader));
}

void reader_close_file(struct reader *reader)
{
    table_close(reader->table);
    reader->table = NULL;
    log_close(&reader->log);
}
