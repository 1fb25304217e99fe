/* Backslash escapes, as redis-cli, web servers and Zeek write them. */
#ifndef COMMON_UTIL_ESCAPES_H
#define COMMON_UTIL_ESCAPES_H

#include <hllguard/base.h>

/*
 * A set of escapes lists what may follow a backslash: x for \xNN, C's letters for control
 * characters, and punctuation, which stands for itself. With a * in the set, so does any other
 * character. Without one, a backslash that starts no escape is kept.
 */
#define REDIS_ESCAPES "xabnrt*" /* between the double quotes of redis-cli and MONITOR */

enum {
    NO_QUOTE = -1
};

/* Decodes `text` as far as the first `quote` that is not escaped, and returns the index of that
 * quote, or text.size if there is none. `out` needs room for text.size bytes, and may be the text
 * itself. */
size_t unescape(hlg_bytes text, const char *escapes, int quote, void *out, size_t *out_size);

/* Reads a key's name as redis-cli or a report prints it: in double quotes, with REDIS_ESCAPES; in
 * single quotes, with \' only; or bare, with \xNN only. `name` needs room for strlen(text) bytes.
 * Returns NULL, or what is wrong. */
const char *unquote_name(const char *text, char *name, size_t *size);

#endif
