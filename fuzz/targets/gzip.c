/* Any file is read safely. Packed as two members, it reads as itself; cut anywhere but between
 * members, or with a wrong checksum, it is an error. No MSan: it reaches zlib. */
#include "common/input/gzip.h"
#include "fuzz/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    PLAIN_MAX = 4096,
    TRAILER_SIZE = 8
};

/* Returns whether it ended well. `sum` is the CRC of what was read. */
static bool read_stream(const uint8_t *bytes, size_t size, uLong *sum)
{
    static struct stream stream;
    static uint8_t buffer[PACKED_READ_SIZE];
    const int file = memfd_create("gzip", 0);

    REQUIRE(file >= 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    stream_open(&stream, file);
    for (*sum = 0; !stream.ended;)
        *sum = crc32_z(*sum, buffer, stream_read(&stream, buffer, sizeof buffer));
    stream_close(&stream);
    close(file);
    return stream.fault[0] == '\0';
}

static size_t pack(uint8_t *out, hlg_bytes plain, int level)
{
    z_stream zlib = {.next_in = (Bytef *)plain.data, .avail_in = (uInt)plain.size};

    zlib.next_out = out;
    zlib.avail_out = 2 * PLAIN_MAX;
    REQUIRE(deflateInit2(&zlib, level, Z_DEFLATED, 16 + 9, 1, Z_DEFAULT_STRATEGY) == Z_OK &&
            deflate(&zlib, Z_FINISH) == Z_STREAM_END && deflateEnd(&zlib) == Z_OK);
    return zlib.total_out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t packed[4 * PLAIN_MAX];
    struct input input = {data, size};
    uLong sum;

    if (size > PLAIN_MAX)
        return 0;

    const bool read = read_stream(data, size, &sum);
    if (size < 2 || data[0] != 0x1f || data[1] != 0x8b)
        REQUIRE(read && sum == crc32_z(0, data, size));

    const uint64_t split = take_number(&input, 1), place = take_number(&input, 2);
    const uLong expected = crc32_z(0, input.data, input.size);
    const size_t first = pack(packed, take_bytes(&input, split), 0);
    const size_t whole = first + pack(packed + first, take_bytes(&input, SIZE_MAX), 6);
    const size_t cut = 2 + place % (whole - 2); /* one byte of the magic is plain text */

    REQUIRE(read_stream(packed, whole, &sum) && sum == expected);
    REQUIRE(read_stream(packed, cut, &sum) == (cut == first));
    packed[(split % 2 == 0 ? first : whole) - 1 - place % TRAILER_SIZE] ^= 1;
    REQUIRE(!read_stream(packed, whole, &sum));
    return 0;
}
