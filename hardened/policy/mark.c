#include "hardened/policy/mark.h"

#include <sodium.h>
#include <string.h>

enum {
    ENCODING_OFFSET = 4,
    SPARSE = 1 /* dense is 0 */
};

static unsigned load(const uint8_t field[MARK_SIZE])
{
    return (unsigned)field[0] << 16 | (unsigned)field[1] << 8 | field[2];
}

void mark_write(unsigned mark, uint8_t field[MARK_SIZE])
{
    field[0] = (uint8_t)(mark >> 16);
    field[1] = (uint8_t)(mark >> 8);
    field[2] = (uint8_t)mark;
}

unsigned mark_of_key_id(const char key_id[HLG_KEY_ID_LENGTH])
{
    uint8_t field[MARK_SIZE] = {0};

    sodium_hex2bin(field, MARK_SIZE, key_id, (size_t)2 * MARK_SIZE, NULL, NULL, NULL);
    return load(field) != MARK_NONE ? load(field) : 1;
}

struct head head_read(const void *value, size_t size)
{
    const uint8_t *bytes = value;

    if (value == NULL)
        return (struct head){HEAD_ABSENT};
    if (size <= ENCODING_OFFSET || memcmp(bytes, "HYLL", ENCODING_OFFSET) != 0)
        return (struct head){HEAD_OTHER};
    if (bytes[ENCODING_OFFSET] > SPARSE)
        return (struct head){HEAD_UNKNOWN};
    if (size < BODY_OFFSET)
        return (struct head){HEAD_OTHER};
    /* One run of 16,384 empty registers. */
    if (size == BODY_OFFSET + 2 && bytes[ENCODING_OFFSET] == SPARSE &&
        memcmp(bytes + BODY_OFFSET, "\x7f\xff", 2) == 0)
        return (struct head){HEAD_EMPTY};
    return (struct head){HEAD_FILLED, load(bytes + MARK_OFFSET)};
}

unsigned mark_read(const void *value, size_t size)
{
    const struct head head = head_read(value, size);

    return head.state == HEAD_EMPTY ? load((const uint8_t *)value + MARK_OFFSET) : head.mark;
}

unsigned mark_inspect(const void *value, size_t size, hlg_value_info *info)
{
    const unsigned mark = mark_read(value, size);
    uint8_t unmarked[HLG_VALUE_MAX];

    if (mark != MARK_NONE && size <= sizeof unmarked) {
        value = memcpy(unmarked, value, size);
        mark_write(MARK_NONE, unmarked + MARK_OFFSET);
    }
    hlg_value_inspect(value, size, info);
    return mark;
}
