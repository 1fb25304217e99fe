#include "common/util/array.h"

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
