#include "cli/sketches/text.h"
#include "common/util/table.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#define GET_HINT                                                                                   \
    "save the value with: redis-cli GET KEY > FILE (on a cluster: redis-cli -c GET KEY > FILE)"
#define PRINTED_FORM "it is a printed form of a value"

static const char blanks[] = " \t\r\n";

struct span {
    const char *text;
    size_t size;
};

static bool starts(struct span span, const char *prefix)
{
    return span.size >= strlen(prefix) && memcmp(span.text, prefix, strlen(prefix)) == 0;
}

static bool is_blank(char character)
{
    return character != '\0' && strchr(blanks, character) != NULL;
}

/* In either case, and with or without blanks between the bytes, as od writes them. */
static bool starts_in_hex(struct span span, const char *digits)
{
    for (size_t i = 0; i < span.size && *digits != '\0'; i++)
        if (!is_blank(span.text[i]) && tolower((uint8_t)span.text[i]) != *digits++)
            return false;
    return *digits == '\0';
}

/* An editor may add a byte-order mark and blank lines to a value that is text. */
static struct span trimmed(struct span span)
{
    if (starts(span, "\xef\xbb\xbf"))
        span = (struct span){span.text + 3, span.size - 3};
    while (span.size > 0 && is_blank(span.text[0]))
        span = (struct span){span.text + 1, span.size - 1};
    while (span.size > 0 && is_blank(span.text[span.size - 1]))
        span.size--;
    return span;
}

/* redis-cli's escapes: \xNN, \n \r \t \a \b, \\ and \". The output never overtakes the input. */
static bool unquote(struct sketch_text *saved, struct span span)
{
    static const char letters[] = "nrtab\\\"", bytes[] = "\n\r\t\a\b\\\"";
    size_t at = 1;

    for (saved->size = 0; at < span.size && span.text[at] != '"'; saved->size++) {
        uint8_t byte = (uint8_t)span.text[at++];
        const char *letter =
            at < span.size ? memchr(letters, span.text[at], sizeof letters - 1) : NULL;

        if (byte == '\\' && letter != NULL) {
            byte = (uint8_t)bytes[letter - letters];
            at++;
        } else if (byte == '\\') {
            if (span.size - at < 3 || span.text[at] != 'x' ||
                sodium_hex2bin(&byte, 1, span.text + at + 1, 2, NULL, NULL, NULL) != 0)
                return false;
            at += 3;
        }
        saved->bytes[saved->size] = byte;
    }
    return at + 1 == span.size;
}

static bool is_accepted(const uint8_t *bytes, size_t size)
{
    hlg_value_info info;

    hlg_value_inspect(bytes, size, &info);
    return info.verdict <= HLG_VERDICT_IRREGULAR;
}

static bool is_quoted(struct span span)
{
    return starts(span, "\"HYLL") || starts(span, "\"HLGK");
}

static bool is_hex(struct span span)
{
    return starts_in_hex(span, "48594c4c") || starts_in_hex(span, "484c474b");
}

static bool is_base64(struct span span)
{
    return starts(span, "SFlMT") || starts(span, "SExHS");
}

bool is_spelt_value(const void *text, size_t size)
{
    const struct span span = {text, size};

    return is_quoted(span) || is_hex(span) || is_base64(span);
}

static void decode_text(struct sketch_text *saved, struct span span)
{
    if (is_quoted(span) || starts(span, "\"\\x00")) {
        saved->form = "as redis-cli's quoted string";
        if (!unquote(saved, span))
            saved->problem =
                PRINTED_FORM ", such as JSON, or is redis-cli's quoted string cut short; " GET_HINT;
    } else if (is_hex(span)) {
        saved->form = "as hex";
        if (sodium_hex2bin(saved->bytes, SKETCH_TEXT_MAX, span.text, span.size, blanks,
                           &saved->size, NULL) != 0)
            saved->problem =
                "it starts as hex, but has other characters or an odd digit; " GET_HINT;
    } else if (is_base64(span)) {
        const bool url = memchr(span.text, '-', span.size) || memchr(span.text, '_', span.size);

        saved->form = "as base64";
        if (sodium_base642bin(saved->bytes, SKETCH_TEXT_MAX, span.text, span.size,
                              " \t\r\n=", &saved->size, NULL,
                              url ? sodium_base64_VARIANT_URLSAFE_NO_PADDING
                                  : sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0)
            saved->problem =
                "it starts as base64, but is cut short or has other characters; " GET_HINT;
    } else if ((starts(span, "HYLLs") || starts(span, "HYLLd")) && span.size < saved->size &&
               is_accepted((const uint8_t *)span.text, span.size)) {
        saved->form = "without the line ending or blanks around it";
        memmove(saved->bytes, span.text, saved->size = span.size);
    }
}

/* Every Redis value has NUL bytes; a damaged ASCII one has none, but is text. */
static bool lost_its_nuls(struct span span)
{
    size_t binary = 0;

    for (size_t i = 0; i < span.size; i++)
        binary += (uint8_t)span.text[i] > '~' || (span.text[i] < ' ' && !is_blank(span.text[i]));
    return memchr(span.text, '\0', span.size) == NULL &&
           binary > (starts(span, "HYLLs") || starts(span, "HYLLd") ? span.size / 4 : 0);
}

/* Whether the magic is there, as letters, as numbers or as base64 at any alignment, once all that
 * a printer puts between bytes is left out: punctuation, and prefixes such as 0x and \u00. */
static bool mentions_magic(struct span span)
{
    static const char *const spellings[] = {
        "HYLL", "48594c4c", "48594C4C", "72897676", "110131114114", "SFlMT", "hZTE", "IWUxM",
        "HLGK", "484c474b", "484C474B", "72767175", "110114107113", "SExHS", "hMR0", "ITEdL"};
    static const char *const prefixes[] = {"0x", "\\x", "\\u00"};
    char kept[256];
    size_t size = 0;

    for (size_t at = 0; at < span.size && size < sizeof kept; at++) {
        for (size_t i = 0; i < LENGTH(prefixes); i++)
            if (starts((struct span){span.text + at, span.size - at - 1}, prefixes[i]))
                at += strlen(prefixes[i]);
        if (isalnum((uint8_t)span.text[at]))
            kept[size++] = span.text[at];
    }
    for (size_t i = 0; i < LENGTH(spellings); i++)
        if (memmem(kept, size, spellings[i], strlen(spellings[i])) != NULL)
            return true;
    return false;
}

/* Whether it has bytes above 127, and they all come in the sequences of UTF-8. */
static bool was_decoded_as_text(struct span span)
{
    size_t sequences = 0, owed = 0;

    for (size_t i = 0; i < span.size; i++) {
        const uint8_t byte = (uint8_t)span.text[i];

        if (((byte & 0xc0) == 0x80) != (owed > 0) || byte == 0xc0 || byte == 0xc1 || byte > 0xf4)
            return false;
        sequences += byte >= 0xc0;
        owed = owed > 0 ? owed - 1 : (size_t)(byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    }
    return sequences > 0 && owed == 0;
}

/*
 * One rule for all the ways in which programs print bytes. A stored value starts with the magic,
 * and goes on in binary or as one of the ASCII formats. So a file is a printed form if it has the
 * magic in another place or spelling, or if what follows the magic has been turned into text.
 */
static bool is_printed(struct span span)
{
    if (!starts(span, "HYLL") && !starts(span, "HLGK"))
        return mentions_magic(span);
    return span.size > 16 && !isalnum((uint8_t)span.text[4]) &&
           (memchr(span.text, '\0', span.size) == NULL || was_decoded_as_text(span));
}

static const char *diagnose(struct span span)
{
    if (starts(span, "REDIS0") || starts(span, "VALKEY0"))
        return "it is an RDB file, not one value; run: hllguard audit --rdb FILE";
    if (starts(span, "\xff\xfe") || starts(span, "\xfe\xff"))
        return "it is UTF-16, as PowerShell's > writes, which spoils binary data; from another "
               "shell, " GET_HINT;
    if (span.size > 0 && span.text[0] == '\0' &&
        memmem(span.text, span.size < 20 ? span.size : 20, "HYLL", 4) != NULL)
        return "it is a DUMP payload; " GET_HINT;
    if (starts(span, "\x1f\x8b\x08"))
        return "it is gzip; unpack it first";
    if (starts(span, "HYLL") && lost_its_nuls(span))
        return "it has lost its NUL bytes, as happens in a shell's $(...), or is a printed form "
               "of a value; " GET_HINT;
    return is_printed(span) ? PRINTED_FORM ", and not its bytes; " GET_HINT : NULL;
}

void sketch_text_unwrap(struct sketch_text *saved)
{
    const char *text = (const char *)saved->bytes;

    saved->form = saved->problem = NULL;
    if (saved->size <= SKETCH_TEXT_MAX)
        decode_text(saved, trimmed((struct span){text, saved->size}));
    if (saved->problem != NULL || is_accepted(saved->bytes, saved->size))
        return;
    /* 0x0a is an opcode too, so it goes only where that makes the value whole. */
    if (saved->size > 0 && text[saved->size - 1] == '\n' &&
        is_accepted(saved->bytes, saved->size - 1)) {
        saved->form = "without the line feed that redis-cli adds";
        saved->size--;
        return;
    }
    saved->problem = diagnose((struct span){text, saved->size});
}
