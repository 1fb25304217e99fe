/* A file, handed out in order as blocks of whole lines, to any number of threads. */
#ifndef COMMON_INPUT_LINE_READER_H
#define COMMON_INPUT_LINE_READER_H

#include "common/input/gzip.h"
#include "common/util/list.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    READ_SIZE = 1 << 17,
    LINE_SIZE_MAX = 3 + ELEMENT_MAX + 1, /* with a byte-order mark and a CR */
    STRIDE = 64
};

struct line_reader {
    struct stream stream;
    uint8_t ending;
    atomic_bool ended; /* anyone may set it */
    pthread_mutex_t lock;
    uint64_t lines, blocks;
    bool in_long_line; /* whose start was handed out, and whose rest is dropped */
    size_t held;       /* of a line whose end has not been read */
    uint8_t rest[LINE_SIZE_MAX];
};

/* Bytes after the last ending are the file's last line, or the start of one that is too long. */
struct block {
    uint64_t number; /* from 0 */
    uint64_t lines_before;
    size_t size;
    bool input_paused; /* as for the stream */
    const char *fault; /* why the file cannot be read, or NULL */
    _Alignas(16) uint8_t bytes[LINE_SIZE_MAX + READ_SIZE + STRIDE];
};

/* The caller closes the stream. */
void line_reader_open(struct line_reader *reader, int descriptor, uint8_t ending);

/* Returns false once the reader has ended. A block may be empty. */
bool next_block(struct line_reader *reader, struct block *block);

typedef uint8_t byte_vector __attribute__((vector_size(16)));

/* Bit i says whether bytes[i] is `ending`, for STRIDE bytes. Multiplying sums a word's bytes. */
static inline uint64_t find_endings(const uint8_t *bytes, uint8_t ending)
{
    const byte_vector bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint64_t found = 0;

#pragma GCC unroll 4
    for (size_t at = 0; at < STRIDE; at += sizeof bits) {
        union {
            byte_vector bytes;
            uint64_t words[2];
        } next;

        __builtin_memcpy(&next, bytes + at, sizeof next);
        next.bytes = (byte_vector)(next.bytes == ending) & bits;
        found |= next.words[0] * UINT64_C(0x0101010101010101) >> 56 << at;
        found |= next.words[1] * UINT64_C(0x0101010101010101) >> 56 << (at + 8);
    }
    return found;
}

#endif
