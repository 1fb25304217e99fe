#include "common/util/list.h"

bool list_append(struct list *list, hlg_bytes element)
{
    return array_reserve(&list->ends, 1) &&
           bytes_append(&list->bytes, element.data, element.size) &&
           array_push(&list->ends, list->bytes.count);
}

hlg_bytes list_at(const struct list *list, size_t index)
{
    const size_t start = index > 0 ? list->ends.items[index - 1] : 0;

    return (hlg_bytes){list->bytes.items + start, list->ends.items[index] - start};
}

void list_free(struct list *list)
{
    array_free(&list->bytes);
    array_free(&list->ends);
}
