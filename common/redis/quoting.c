#include "common/redis/quoting.h"

#include "common/util/escapes.h"

#include <string.h>

const char *unquote_name(const char *text, char *name, size_t *size)
{
    if (*text != '"' && *text != '\'') {
        unescape((hlg_bytes){text, strlen(text)}, "x", NO_QUOTE, name, size);
        return NULL;
    }

    const hlg_bytes rest = {text + 1, strlen(text + 1)};
    const size_t end = unescape(rest, *text == '"' ? REDIS_ESCAPES : "'", *text, name, size);

    if (end == rest.size)
        return "its closing quote is missing";
    if (end + 1 < rest.size)
        return "text follows its closing quote; a quote in a name needs a backslash before it";
    return NULL;
}
