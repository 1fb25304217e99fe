/* The bytes of a file or a pipe, unpacked by zlib if they are gzip. */
#ifndef COMMON_INPUT_GZIP_H
#define COMMON_INPUT_GZIP_H

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

enum {
    PACKED_READ_SIZE = 1 << 15
};

struct stream {
    int descriptor;
    enum {
        STREAM_UNREAD,
        STREAM_PLAIN,
        STREAM_IN_MEMBER,
        STREAM_AFTER_MEMBER
    } state;
    bool ended, can_pause;
    bool input_paused; /* a pipe has paused, or has flowed for a second since this was last set */
    double last_pause;
    char fault[160]; /* empty, or why it ended early */
    z_stream zlib;
    uint8_t packed[PACKED_READ_SIZE];
};

void stream_open(struct stream *stream, int descriptor);
void stream_close(struct stream *stream);

/* Returns the number of bytes, which may be 0 before the end. `capacity` is at least
 * PACKED_READ_SIZE. Unlike gzread, it does not wait for a pipe to fill `capacity`, and does not
 * ignore what follows the last member. */
size_t stream_read(struct stream *stream, uint8_t *bytes, size_t capacity);

#endif
