/* The byte-order mark that Windows programs put before UTF-8 text. */
#ifndef COMMON_UTIL_UTF8_H
#define COMMON_UTIL_UTF8_H

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Returns 0 if the text does not start with one. */
static inline size_t byte_order_mark_size(const void *text, size_t size)
{
    const size_t mark = strlen(BYTE_ORDER_MARK);

    return size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
}

#endif
