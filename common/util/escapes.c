#include "common/util/escapes.h"

#include <sodium.h>
#include <stdbool.h>
#include <string.h>

/* `text` starts with a backslash. Returns the length of its escape, or 1 if it starts none. */
static size_t read_escape(const char *text, size_t size, const char *escapes, uint8_t *byte)
{
    static const char letters[] = "abfnrtv", controls[] = "\a\b\f\n\r\t\v";

    if (size < 2 || text[1] == '\0')
        return 1;

    const bool listed = text[1] != '*' && strchr(escapes, text[1]) != NULL;
    const char *letter = listed ? strchr(letters, text[1]) : NULL;
    uint8_t decoded;

    if (listed && text[1] == 'x' && size >= 4 &&
        sodium_hex2bin(&decoded, 1, text + 2, 2, NULL, NULL, NULL) == 0) {
        *byte = decoded;
        return 4;
    }
    if ((!listed || text[1] == 'x') && strchr(escapes, '*') == NULL)
        return 1;
    *byte = (uint8_t)(letter != NULL ? controls[letter - letters] : text[1]);
    return 2;
}

size_t unescape(hlg_bytes text, const char *escapes, int quote, void *out, size_t *out_size)
{
    const char *bytes = text.data;
    size_t at = 0, size = 0;

    while (at < text.size && (uint8_t)bytes[at] != quote) {
        uint8_t byte = (uint8_t)bytes[at];

        at += byte == '\\' ? read_escape(bytes + at, text.size - at, escapes, &byte) : 1;
        ((uint8_t *)out)[size++] = byte;
    }
    *out_size = size;
    return at;
}

const char *unquote_name(const char *text, char *name, size_t *size)
{
    const bool quoted = *text == '"' || *text == '\'';
    const hlg_bytes rest = {text + quoted, strlen(text + quoted)};
    const char *escapes = !quoted ? "x" : *text == '"' ? REDIS_ESCAPES : "'";
    const size_t end = unescape(rest, escapes, quoted ? *text : NO_QUOTE, name, size);

    if (!quoted || end + 1 == rest.size)
        return NULL;
    return end == rest.size
               ? "its closing quote is missing"
               : "text follows its closing quote; a quote in a name needs a backslash before it";
}
