#include "cli/sketches/text.h"

#include "common/input/bytes.h"
#include "common/util/escapes.h"
#include "common/util/utf8.h"

#include <ctype.h>
#include <jansson.h>
#include <sodium.h>

#define BLANKS " \t\r\n"
#define GET_HINT                                                                                   \
    "save the value with: redis-cli GET KEY > FILE (on a cluster: redis-cli -c GET KEY > FILE)"

static bool is_blank(char character)
{
    return character != '\0' && strchr(BLANKS, character) != NULL;
}

/* In either case, and with or without blanks between the bytes, as od writes them. */
static bool starts_in_hex(hlg_bytes text, const char *digits)
{
    for (const char *at = text.data; at < end_of(text) && *digits != '\0'; at++)
        if (!is_blank(*at) && tolower((uint8_t)*at) != *digits++)
            return false;
    return *digits == '\0';
}

/* An editor may add a byte-order mark and blank lines to a value that is text. */
static hlg_bytes trimmed(hlg_bytes text)
{
    const char *start = text.data, *end = end_of(text);

    start += byte_order_mark_size(text.data, text.size);
    while (start < end && is_blank(*start))
        start++;
    while (start < end && is_blank(end[-1]))
        end--;
    return bytes_between(start, end);
}

static bool is_accepted(const void *bytes, size_t size)
{
    hlg_value_info info;

    hlg_value_inspect(bytes, size, &info);
    return info.verdict <= HLG_VERDICT_IRREGULAR;
}

static bool is_ascii_form(hlg_bytes value)
{
    return has_start(value, "HYLLs") || has_start(value, "HYLLd");
}

/* Returns false if the text starts in one of these forms, but does not go on so. */
static bool decode_text(struct sketch_text *saved, hlg_bytes text)
{
    if (has_start(text, "\"HYLL") || has_start(text, "\"HLGK") || has_start(text, "\"\\x00")) {
        const hlg_bytes rest = {(const char *)text.data + 1, text.size - 1};

        saved->form = "as redis-cli's quoted string";
        return unescape(rest, REDIS_ESCAPES, '"', saved->bytes, &saved->size) + 1 == rest.size;
    }
    if (starts_in_hex(text, "48594c4c") || starts_in_hex(text, "484c474b")) {
        saved->form = "as hex";
        return sodium_hex2bin(saved->bytes, SKETCH_TEXT_MAX, text.data, text.size, BLANKS,
                              &saved->size, NULL) == 0;
    }
    if (has_start(text, "SFlMT") || has_start(text, "SExHS")) {
        const bool url = memchr(text.data, '-', text.size) || memchr(text.data, '_', text.size);

        saved->form = "as base64";
        return sodium_base642bin(saved->bytes, SKETCH_TEXT_MAX, text.data, text.size, BLANKS "=",
                                 &saved->size, NULL,
                                 url ? sodium_base64_VARIANT_URLSAFE_NO_PADDING
                                     : sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0;
    }
    if (is_ascii_form(text) && text.size < saved->size && is_accepted(text.data, text.size)) {
        saved->form = "without the line ending or blanks around it";
        memmove(saved->bytes, text.data, saved->size = text.size);
    }
    return true;
}

/* Whether bytes that are not a valid value may be a damaged one. That has the magic, and goes on in
 * the ASCII form or in binary. Binary has NUL bytes, and is not what decoding it as text leaves:
 * valid UTF-8 with characters beyond ASCII. */
static bool may_be_value(hlg_bytes value)
{
    const uint8_t *bytes = value.data;
    json_t *as_utf8 = json_stringn(value.data, value.size);
    const bool is_utf8 = as_utf8 != NULL;
    size_t beyond_ascii = 0;

    json_decref(as_utf8);
    for (size_t i = 0; i < value.size; i++)
        beyond_ascii += bytes[i] > 0x7f;
    if (memchr(bytes, '\0', value.size) == NULL)
        return is_ascii_form(value) && beyond_ascii <= value.size / 8;
    return (has_start(value, "HYLL") || has_start(value, "HLGK")) && !(is_utf8 && beyond_ascii > 0);
}

static const char *refusal_of(hlg_bytes file)
{
    if (has_start(file, "REDIS0") || has_start(file, "VALKEY0"))
        return "it is an RDB file, not one value; run: hllguard audit --rdb FILE";
    if (has_start(file, "\xff\xfe") || has_start(file, "\xfe\xff"))
        return "it is UTF-16, as PowerShell's > writes, which spoils binary data; from another "
               "shell, " GET_HINT;
    if (file.size > 20 && *(const char *)file.data == '\0' && memmem(file.data, 20, "HYLL", 4))
        return "it is a DUMP payload; " GET_HINT;
    return "it is not a Redis HyperLogLog value, or was changed in saving; " GET_HINT;
}

void sketch_text_unwrap(struct sketch_text *saved)
{
    saved->form = saved->problem = NULL;

    const bool is_decoded = saved->size > SKETCH_TEXT_MAX ||
                            decode_text(saved, trimmed((hlg_bytes){saved->bytes, saved->size}));
    const hlg_bytes value = {saved->bytes, is_decoded ? saved->size : 0};

    if (is_accepted(value.data, value.size))
        return;
    /* 0x0a is an opcode too, so it goes only where that makes the value whole. */
    if (value.size > 0 && end_of(value)[-1] == '\n' && is_accepted(value.data, value.size - 1)) {
        saved->form = "without the line feed that redis-cli adds";
        saved->size--;
    } else if (!may_be_value(value)) {
        saved->problem = refusal_of(value);
    }
}
