/* A list of byte strings, held end to end. It may have repeats. A zeroed one is empty. */
#ifndef COMMON_UTIL_LIST_H
#define COMMON_UTIL_LIST_H

#include "common/util/array.h"

#include <hllguard/base.h>

enum {
    HELD_ELEMENTS_MAX = 50000000, /* of a list that is held in memory, and of an exact count */
    ELEMENT_MAX = 1 << 20,        /* the longest element that is read from a file */
    REPEATS_MAX = 32              /* of an option */
};

/* A few strings that belong to someone else, such as the values of a repeated option. */
struct texts {
    size_t count;
    const char *items[REPEATS_MAX];
};

struct list {
    byte_array bytes;
    ARRAY(size_t) ends;
};

static inline size_t list_count(const struct list *list)
{
    return list->ends.count;
}

/* Returns false if memory ran out. */
bool list_append(struct list *list, hlg_bytes element);
/* The bytes last until the next append. */
hlg_bytes list_at(const struct list *list, size_t index);
void list_free(struct list *list);

#endif
