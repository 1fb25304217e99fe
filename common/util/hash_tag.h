/* The part of a key's name that decides its slot on a cluster. */
#ifndef COMMON_UTIL_HASH_TAG_H
#define COMMON_UTIL_HASH_TAG_H

#include <hllguard/base.h>

#include <string.h>

/* Returns what lies between the first '{' and the next '}' or, if nothing does, the whole name. */
static inline hlg_bytes hash_tag(hlg_bytes name)
{
    const char *start = name.data, *open = name.size > 0 ? memchr(start, '{', name.size) : NULL;
    const char *close = open != NULL ? memchr(open, '}', name.size - (size_t)(open - start)) : NULL;

    return close != NULL && close > open + 1 ? (hlg_bytes){open + 1, (size_t)(close - open - 1)}
                                             : name;
}

/* Tells whether a cluster hashes the same bytes of both names, and so keeps them in one slot. */
static inline bool same_hash_tag(hlg_bytes first, hlg_bytes second)
{
    first = hash_tag(first);
    second = hash_tag(second);
    return first.size == second.size &&
           (first.size == 0 || memcmp(first.data, second.data, first.size) == 0);
}

#endif
