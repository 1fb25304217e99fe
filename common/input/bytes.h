/* Small questions about a run of bytes. */
#ifndef COMMON_INPUT_BYTES_H
#define COMMON_INPUT_BYTES_H

#include <hllguard/base.h>

#include <stdbool.h>
#include <string.h>

static inline hlg_bytes bytes_between(const char *start, const char *end)
{
    return (hlg_bytes){start, (size_t)(end - start)};
}

static inline hlg_bytes bytes_of(const char *text)
{
    return (hlg_bytes){text, strlen(text)};
}

static inline const char *end_of(hlg_bytes value)
{
    return (const char *)value.data + value.size;
}

/* Returns the first `mark`, or `end`. */
static inline const char *find_byte(const char *at, const char *end, char mark)
{
    const char *found = at < end ? memchr(at, mark, (size_t)(end - at)) : NULL;

    return found != NULL ? found : end;
}

static inline bool same_bytes(hlg_bytes first, hlg_bytes second)
{
    return first.size == second.size &&
           (first.size == 0 || memcmp(first.data, second.data, first.size) == 0);
}

static inline bool has_start(hlg_bytes value, const char *text)
{
    return value.size >= strlen(text) && memcmp(value.data, text, strlen(text)) == 0;
}

static inline bool is_text(hlg_bytes value, const char *text)
{
    return same_bytes(value, bytes_of(text));
}

/* The same, in any letter case. */
static inline bool is_name(hlg_bytes value, const char *name)
{
    return value.size == strlen(name) && strncasecmp(value.data, name, value.size) == 0;
}

static inline hlg_bytes without_spaces(hlg_bytes value)
{
    const char *start = value.data, *end = end_of(value);

    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return bytes_between(start, end);
}

/* The arguments for "%.*s", where a message quotes the start of a value. */
#define QUOTED(value) ((value).size < 64 ? (int)(value).size : 64), (const char *)(value).data

#endif
