/* The growable array. A zeroed one is empty. */
#ifndef COMMON_UTIL_ARRAY_H
#define COMMON_UTIL_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef ARRAY(char) byte_array;

/* These take an array's address, which they evaluate more than once. The first two return false if
 * memory ran out, and leave the array as it was. */
#define array_reserve(array, more)                                                                 \
    ((more) <= (array)->capacity - (array)->count ||                                               \
     array_grow(&(array)->items, &(array)->capacity, (array)->count + (more),                      \
                sizeof *(array)->items))
#define array_push(array, ...)                                                                     \
    (array_reserve(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))
#define array_free(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* For array_reserve. `items` is the address of the array's pointer. */
bool array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* The spare byte means that even an empty append leaves `items` pointing somewhere. */
static inline bool bytes_append(byte_array *array, const void *bytes, size_t size)
{
    if (size >= array->capacity - array->count &&
        !array_grow(&array->items, &array->capacity, array->count + size + 1, 1))
        return false;
    memcpy(array->items + array->count, bytes, size);
    array->count += size;
    return true;
}

#endif
