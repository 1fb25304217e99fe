#include "common/util/array.h"

#include <string.h>

bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    const size_t wanted = 2 * needed + 64;
    void *block;

    memcpy(&block, items, sizeof block);
    block = wanted > needed ? reallocarray(block, wanted, item_size) : NULL;
    if (block == NULL)
        return false;
    memcpy(items, &block, sizeof block);
    *capacity = wanted;
    return true;
}

/* The spare byte means that even an empty append leaves `items` pointing somewhere. */
bool bytes_append(byte_array *array, const void *bytes, size_t size)
{
    if (!array_reserve(array, size + 1))
        return false;
    memcpy(array->items + array->count, bytes, size);
    array->count += size;
    return true;
}
