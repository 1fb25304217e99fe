#include "reports/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static bool is_visible(wchar_t character)
{
    return iswprint((wint_t)character) && character != 0x061c && character != 0xfeff &&
           (character < 0x200b || character > 0x200f) &&
           (character < 0x2028 || character > 0x202e) && (character < 0x2060 || character > 0x206f);
}

void write_text(FILE *out, const void *bytes, size_t size, enum markup markup)
{
    for (const char *next = bytes; size > 0;) {
        mbstate_t state = {0};
        wchar_t character;
        size_t length = mbrtowc(&character, next, size, &state);

        if (length == 0 || length > size || !is_visible(character)) {
            fprintf(out, "\\x%02x", (unsigned char)*next);
            length = 1;
        } else if (markup == AS_XML && strchr("<>&\"'", *next) != NULL) {
            fprintf(out, "&#%d;", *next);
        } else {
            fwrite(next, 1, length, out);
        }
        next += length;
        size -= length;
    }
}

void write_string(FILE *out, const char *string, enum markup markup)
{
    write_text(out, string, strlen(string), markup);
}

void write_quoted(FILE *out, const void *bytes, size_t size)
{
    const char *start = bytes, *const end = start + size;

    fputc('"', out);
    for (const char *next = start; next < end; next++) {
        if (*next == '"' || *next == '\\') {
            write_text(out, start, (size_t)(next - start), AS_PLAIN);
            fputc('\\', out);
            start = next;
        }
    }
    write_text(out, start, (size_t)(end - start), AS_PLAIN);
    fputc('"', out);
}

void append_text(char *list, size_t capacity, const char *separator, const char *item)
{
    const size_t used = strlen(list);

    snprintf(list + used, capacity - used, "%s%s", used > 0 ? separator : "", item);
}

void write_shell_word(FILE *out, const char *word)
{
    static const char bare[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+,-./:@_";
    bool simple = true;

    if (*word != '\0' && word[strspn(word, bare)] == '\0') {
        fputs(word, out);
        return;
    }
    for (const char *next = word; *next != '\0'; next++)
        simple &= *next >= ' ' && *next <= '~' && *next != '\'';
    fputs(simple ? "'" : "$'", out);
    for (; *word != '\0'; word++) {
        if (simple || strchr(bare, *word) != NULL)
            fputc(*word, out);
        else
            fprintf(out, "\\x%02x", (unsigned char)*word);
    }
    fputc('\'', out);
}

json_t *json_text(const void *bytes, size_t size)
{
    char *text = calloc(size + 1, 4); /* a byte becomes four at most */
    FILE *out = text != NULL ? fmemopen(text, 4 * size + 1, "w") : NULL;

    if (out != NULL)
        write_text(out, bytes, size, AS_PLAIN);

    json_t *string = out != NULL && fclose(out) == 0 ? json_string(text) : NULL;
    free(text);
    return string;
}

json_t *json_phrase(const char *string)
{
    return json_text(string, strlen(string));
}

json_t *json_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_null();
}

json_t *json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

bool write_json_part(FILE *out, json_t *part, size_t flags)
{
    char *text = json_dumps(part, flags | JSON_REAL_PRECISION(10));

    if (text != NULL)
        fputs(text, out);
    free(text);
    json_decref(part);
    return text != NULL;
}

bool write_json(FILE *out, json_t *document)
{
    return write_json_part(out, document, JSON_INDENT(2)) && fputc('\n', out);
}
