#include "common/redis/quoting.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

/* Reads one byte of the name, and returns what follows its spelling. */
static const char *take_byte(const char *text, char quote, char *byte)
{
    static const char letters[] = "nrtab", controls[] = "\n\r\t\a\b";

    *byte = *text;
    if (text[0] != '\\' || text[1] == '\0')
        return text + 1;
    if (quote != '\'' && text[1] == 'x' && isxdigit((uint8_t)text[2]) &&
        isxdigit((uint8_t)text[3])) {
        sodium_hex2bin((uint8_t *)byte, 1, text + 2, 2, NULL, NULL, NULL);
        return text + 4;
    }
    if (quote != '"' && text[1] != quote)
        return text + 1;

    const char *letter = strchr(letters, text[1]);
    *byte = *(letter != NULL ? &controls[letter - letters] : &text[1]);
    return text + 2;
}

const char *unquote_name(const char *text, char *name, size_t *size)
{
    char quote = '\0';

    if (*text == '"' || *text == '\'')
        quote = *text++;
    for (*size = 0; *text != quote && *text != '\0'; ++*size)
        text = take_byte(text, quote, &name[*size]);
    if (*text != quote)
        return "its closing quote is missing";
    if (quote != '\0' && text[1] != '\0')
        return "text follows its closing quote; a quote in a name needs a backslash before it";
    return NULL;
}
