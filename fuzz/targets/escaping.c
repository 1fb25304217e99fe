/* Other people's bytes stay text in a terminal, a page and a command, and lose nothing. */
#include "common/util/escapes.h"
#include "fuzz/fuzz.h"
#include "reports/text.h"

#include <locale.h>
#include <wchar.h>

enum writer {
    FOR_TERMINAL,
    FOR_PAGE,
    FOR_SHELL,
    FOR_QUOTED_INPUT
};

static char *written(enum writer writer, const uint8_t *data, size_t size)
{
    char *word = as_string(data, size), *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    REQUIRE(out != NULL);
    if (writer == FOR_SHELL)
        write_shell_word(out, word);
    else if (writer == FOR_QUOTED_INPUT)
        write_quoted(out, data, size);
    else
        write_text(out, data, size, writer == FOR_PAGE ? AS_XML : AS_PLAIN);
    REQUIRE(fclose(out) == 0 && strlen(text) == length);
    REQUIRE(mbstowcs(NULL, text, 0) != (size_t)-1);
    for (const uint8_t *next = (const uint8_t *)text; *next != '\0'; next++)
        REQUIRE(*next >= ' ' && *next != 0x7f && (*next != 0xc2 || next[1] >= 0xa0));
    free(word);
    return text;
}

/* The text spells the bytes in order, each as itself, as \xNN or, in a page, as &#NN; */
static void check_spells(const char *text, const uint8_t *data, size_t size, const char *barred)
{
    for (size_t i = 0; i < size; i++) {
        char escape[8], entity[8];
        const size_t escape_size = (size_t)snprintf(escape, sizeof escape, "\\x%02x", data[i]);
        const size_t entity_size = (size_t)snprintf(entity, sizeof entity, "&#%d;", data[i]);
        const bool is_barred = data[i] == 0 || strchr(barred, data[i]) != NULL;

        if (!is_barred && (uint8_t)*text == data[i]) {
            text++;
        } else if (strncmp(text, escape, escape_size) == 0) {
            text += escape_size;
        } else {
            REQUIRE(*barred == '<' && strncmp(text, entity, entity_size) == 0);
            text += entity_size;
        }
    }
    REQUIRE(*text == '\0');
}

static void check_word(char *word, const uint8_t *data, size_t size)
{
    const size_t opening = *word == '$' ? 2 : *word == '\'';
    char *last = strchr(word, '\0') - 1;

    REQUIRE(last >= word + opening &&
            (opening == 0 || (word[opening - 1] == '\'' && *last == '\'')));
    if (opening > 0)
        *last = '\0';
    REQUIRE(opening == 2 || strlen(word + opening) == size);
    check_spells(word + opening, data, size,
                 opening == 2   ? "'\\"
                 : opening == 1 ? "'"
                                : " !\"#$&'()*;<=>?[\\]^`{|}~");
}

/* A quoted name reads back exactly, and no text at all reads as more bytes than it has. */
static void check_quoting(const uint8_t *data, size_t size)
{
    char *quoted = written(FOR_QUOTED_INPUT, data, size), *text = as_string(data, size);
    char *name = malloc(strlen(quoted));
    size_t length;

    REQUIRE(name != NULL && unquote_name(quoted, name, &length) == NULL);
    REQUIRE(length == size && (size == 0 || memcmp(name, data, size) == 0));
    unquote_name(text, name, &length);
    REQUIRE(length <= strlen(text));
    free(quoted);
    free(text);
    free(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    REQUIRE(setlocale(LC_CTYPE, "C.UTF-8") != NULL);

    uint8_t *bytes = exact_block(size, data, size);
    char *plain = written(FOR_TERMINAL, bytes, size), *page = written(FOR_PAGE, bytes, size);
    char *word = written(FOR_SHELL, bytes, size);

    check_spells(plain, data, size, "");
    check_spells(page, data, size, "<>&\"'");
    check_word(word, data, strnlen((const char *)data, size));
    check_quoting(bytes, size);
    free(bytes);
    free(plain);
    free(page);
    free(word);
    return 0;
}
