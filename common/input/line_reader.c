#include "common/input/line_reader.h"

#include <string.h>

void line_reader_open(struct line_reader *reader, int descriptor, uint8_t ending)
{
    stream_open(&reader->stream, descriptor);
    reader->ending = ending;
    reader->ended = reader->in_long_line = false;
    reader->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    reader->lines = reader->blocks = reader->held = 0;
}

static uint64_t count_endings(const uint8_t *bytes, size_t size, uint8_t ending)
{
    const size_t span = 128 * sizeof(byte_vector); /* too little to overflow a byte */
    uint64_t count = 0;

    for (; size >= span; bytes += span, size -= span) {
        byte_vector sums = {0}, next;

#pragma GCC unroll 4
        for (size_t at = 0; at < span; at += sizeof next) {
            memcpy(&next, bytes + at, sizeof next);
            sums -= (byte_vector)(next == ending);
        }
        for (size_t i = 0; i < sizeof sums; i++)
            count += sums[i];
    }
    while (size > 0)
        count += bytes[--size] == ending;
    return count;
}

/* Returns how many bytes are left, once those of the long line are gone. */
static size_t drop_long_line(struct line_reader *reader, uint8_t *bytes, size_t size)
{
    const uint8_t *end = memchr(bytes, reader->ending, size);
    const size_t dropped = end != NULL ? (size_t)(end + 1 - bytes) : size;

    reader->in_long_line = end == NULL;
    memmove(bytes, bytes + dropped, size - dropped);
    return size - dropped;
}

/* Reads until a line has ended. Returns the bytes that belong to this block. */
static size_t fill(struct line_reader *reader, struct block *block)
{
    struct stream *stream = &reader->stream;

    while (block->size <= LINE_SIZE_MAX) {
        uint8_t *fresh = block->bytes + block->size;
        size_t got = stream_read(stream, fresh, READ_SIZE);

        if (reader->in_long_line)
            got = drop_long_line(reader, fresh, got);
        block->size += got;
        block->input_paused = stream->input_paused;
        if (stream->ended) {
            block->fault = stream->fault[0] != '\0' ? stream->fault : NULL;
            reader->ended = true;
            return block->size;
        }

        const uint8_t *last = memrchr(fresh, reader->ending, got);
        if (last != NULL)
            return (size_t)(last + 1 - block->bytes);
        if (block->input_paused && block->size <= LINE_SIZE_MAX)
            return 0;
    }
    reader->in_long_line = true;
    reader->lines++;
    return block->size;
}

bool next_block(struct line_reader *reader, struct block *block)
{
    pthread_mutex_lock(&reader->lock);

    const bool more = !reader->ended;
    if (more) {
        block->number = reader->blocks++;
        block->lines_before = reader->lines;
        block->fault = NULL;
        memcpy(block->bytes, reader->rest, block->size = reader->held);

        const size_t whole = fill(reader, block);
        memcpy(reader->rest, block->bytes + whole, reader->held = block->size - whole);
        reader->lines += count_endings(block->bytes, block->size = whole, reader->ending);
    }
    pthread_mutex_unlock(&reader->lock);
    return more;
}
