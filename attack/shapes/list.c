#include "attack/shape.h"

#include <stdlib.h>
#include <string.h>

static size_t start_of(const struct list *list, size_t index)
{
    return index > 0 ? list->ends[index - 1] : 0;
}

bool list_append(struct list *list, hlg_bytes element)
{
    const size_t start = start_of(list, list->count);
    const size_t end = start + element.size;

    if (end >= list->byte_capacity) {
        uint8_t *bytes = realloc(list->bytes, 2 * end + 4096);

        if (bytes == NULL)
            return false;
        list->bytes = bytes;
        list->byte_capacity = 2 * end + 4096;
    }
    if (list->count == list->end_capacity) {
        size_t *ends = reallocarray(list->ends, 2 * list->count + 256, sizeof *ends);

        if (ends == NULL)
            return false;
        list->ends = ends;
        list->end_capacity = 2 * list->count + 256;
    }
    memcpy(list->bytes + start, element.data, element.size);
    list->ends[list->count++] = end;
    return true;
}

hlg_bytes list_at(const struct list *list, size_t index)
{
    const size_t start = start_of(list, index);

    return (hlg_bytes){list->bytes + start, list->ends[index] - start};
}

void list_free(struct list *list)
{
    free(list->bytes);
    free(list->ends);
    *list = (struct list){0};
}
