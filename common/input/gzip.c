#include "common/input/gzip.h"
#include "common/util/clock.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    PAUSE_MILLISECONDS = 20, /* a busy writer leaves a pipe empty for less */
    TRICKLE_SECONDS = 1
};

static const uint8_t magic[] = {0x1f, 0x8b, Z_DEFLATED};

void stream_open(struct stream *stream, int descriptor)
{
    struct stat status;

    *stream = (struct stream){.descriptor = descriptor, .last_pause = monotonic_seconds()};
    stream->can_pause = fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode);
}

void stream_close(struct stream *stream)
{
    if (stream->state >= STREAM_IN_MEMBER)
        inflateEnd(&stream->zlib);
}

static void give_up(struct stream *stream, const char *fault, const char *detail)
{
    snprintf(stream->fault, sizeof stream->fault, "%s: %s", fault, detail);
    stream->ended = true;
}

static size_t read_some(struct stream *stream, uint8_t *bytes, size_t capacity)
{
    const ssize_t got = read(stream->descriptor, bytes, capacity);

    if (got < 0)
        give_up(stream, "cannot read it", strerror(errno));
    stream->ended = got <= 0;
    return got > 0 ? (size_t)got : 0;
}

static bool has_paused(const struct stream *stream)
{
    return stream->can_pause && !stream->ended &&
           poll(&(struct pollfd){stream->descriptor, POLLIN, 0}, 1, PAUSE_MILLISECONDS) == 0;
}

/* Returns how many plain bytes were read. A pipe may give the magic a byte at a time. */
static size_t read_start(struct stream *stream, uint8_t *bytes, size_t capacity)
{
    size_t size = 0;

    while (!stream->ended && size < sizeof magic && memcmp(bytes, magic, size) == 0)
        size += read_some(stream, bytes + size, capacity - size);
    stream->state = STREAM_PLAIN;
    if (size < 2 || memcmp(bytes, magic, size < sizeof magic ? size : sizeof magic) != 0)
        return size;
    stream->zlib.next_in = memcpy(stream->packed, bytes, size);
    stream->zlib.avail_in = (uInt)size;
    stream->ended = false;
    if (inflateInit2(&stream->zlib, GZIP_WINDOW_BITS) == Z_OK)
        stream->state = STREAM_IN_MEMBER;
    else
        give_up(stream, "cannot unpack it", "out of memory");
    return 0;
}

static size_t unpack(struct stream *stream, uint8_t *bytes, size_t capacity)
{
    z_stream *zlib = &stream->zlib;

    zlib->next_out = bytes;
    zlib->avail_out = (uInt)capacity;
    if (stream->state == STREAM_AFTER_MEMBER) {
        for (; zlib->avail_in > 0 && *zlib->next_in == 0; zlib->avail_in--)
            zlib->next_in++; /* padding, which gzip(1) allows too */
        if (zlib->avail_in == 0)
            return 0;
        if (*zlib->next_in != magic[0]) { /* zlib would wait for a second byte */
            give_up(stream, "the gzip data is whole, but something else follows it",
                    "take that off, or give it as a file of its own");
            return 0;
        }
        inflateReset(zlib);
        stream->state = STREAM_IN_MEMBER;
    }

    const int status = inflate(zlib, Z_NO_FLUSH);
    if (status == Z_STREAM_END)
        stream->state = STREAM_AFTER_MEMBER;
    else if (status != Z_OK && status != Z_BUF_ERROR)
        give_up(stream, "the gzip data is damaged, or something else follows it",
                zlib->msg != NULL ? zlib->msg : zError(status));
    return capacity - zlib->avail_out;
}

static size_t read_packed(struct stream *stream, uint8_t *bytes, size_t capacity)
{
    z_stream *zlib = &stream->zlib;
    const size_t size = unpack(stream, bytes, capacity);

    /* The caller hears of a pause before the pipe is waited on. */
    if (size > 0 || stream->ended || zlib->avail_in > 0 ||
        (!stream->input_paused && has_paused(stream)))
        return size;
    zlib->avail_in = (uInt)read_some(stream, zlib->next_in = stream->packed, PACKED_READ_SIZE);
    if (stream->ended && stream->fault[0] == '\0' && stream->state == STREAM_IN_MEMBER)
        give_up(stream, "the gzip data is cut short", "get a whole copy of the file");
    return 0;
}

size_t stream_read(struct stream *stream, uint8_t *bytes, size_t capacity)
{
    const size_t size = stream->state == STREAM_UNREAD ? read_start(stream, bytes, PACKED_READ_SIZE)
                        : stream->state == STREAM_PLAIN ? read_some(stream, bytes, capacity)
                                                        : read_packed(stream, bytes, capacity);

    stream->input_paused =
        (stream->zlib.avail_in == 0 && has_paused(stream)) ||
        (stream->can_pause && monotonic_seconds() > stream->last_pause + TRICKLE_SECONDS);
    if (stream->input_paused)
        stream->last_pause = monotonic_seconds();
    return size;
}
