#include "hardened/policy/mark.h"

#include <sodium.h>
#include <string.h>

enum {
    HEADER_SIZE = 16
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

void mark_life(unsigned mark, char suffix[MARK_LIFE_SIZE])
{
    uint8_t field[MARK_SIZE];
    char text[MARK_LIFE_SIZE + 1] = "#";

    mark_write(mark, field);
    sodium_bin2hex(text + 1, sizeof text - 1, field, MARK_SIZE);
    memcpy(suffix, text, MARK_LIFE_SIZE);
}

unsigned mark_read(const void *value, size_t size)
{
    const uint8_t *bytes = value;

    /* Byte 4 is 0 for dense and 1 for sparse. The ASCII formats have no room for a mark. */
    if (size < HEADER_SIZE || memcmp(bytes, "HYLL", 4) != 0 || bytes[4] > 1)
        return MARK_NONE;
    return load(bytes + MARK_OFFSET);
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
