/* Shapes of fixed length, in which each character is literal or comes from an alphabet. */
#include "attack/shapes/shape.h"
#include "common/util/number.h"
#include "common/util/random.h"

#include <hllguard/murmur.h>

#include <string.h>

static const struct {
    char code; /* after ? in a mask */
    unsigned size;
    const char *characters;
} alphabets[] = {
    [ALPHABET_NONE] = {'?', 1, NULL},
    [ALPHABET_DIGIT] = {'d', 10, "0123456789"},
    [ALPHABET_HEX] = {'h', 16, "0123456789abcdef"},
    [ALPHABET_LETTER] = {'l', 26, "abcdefghijklmnopqrstuvwxyz"},
    [ALPHABET_BASE64URL] = {'b', 64,
                            "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"},
    [ALPHABET_UUID_VARIANT] = {0, 4, "89ab"},
    [ALPHABET_BYTE] = {0, 256, NULL},
};

unsigned alphabet_size(enum alphabet alphabet)
{
    return alphabets[alphabet].size;
}

uint8_t alphabet_character(enum alphabet alphabet, uint64_t digit)
{
    const char *characters = alphabets[alphabet].characters;

    return characters != NULL ? (uint8_t)characters[digit] : (uint8_t)digit;
}

/* Writes `number` in mixed radix over the free characters from `start` on, lowest digit last. */
static void write_number(const struct shape *shape, size_t start, uint64_t number, uint8_t *text)
{
    for (size_t i = shape->length; i-- > start;) {
        const enum alphabet alphabet = shape->alphabets[i];

        if (alphabet != ALPHABET_NONE) {
            text[i] = alphabet_character(alphabet, number % alphabet_size(alphabet));
            number /= alphabet_size(alphabet);
        }
    }
}

void pattern_draw(const struct shape *shape, uint64_t seed, uint8_t *text)
{
    for (size_t i = 0; i < shape->length; i++) {
        const enum alphabet alphabet = shape->alphabets[i];

        text[i] = alphabet == ALPHABET_NONE
                      ? shape->text[i]
                      : alphabet_character(alphabet, random_next(&seed) % alphabet_size(alphabet));
    }
}

void shape_seed(struct shape *shape, uint64_t seed)
{
    pattern_draw(shape, seed, shape->text);
}

static void start_pattern(const struct shape *shape, uint64_t index, struct run *run)
{
    memcpy(run->text, shape->text, shape->length);
    write_number(shape, shape->numbered_from, index, run->text);
    run->size = shape->length;
    run->window = shape->window;
    run->width = shape->width;
    run->endings = shape->endings + index % shape->run_size;
    run->count = shape->run_size - (size_t)(index % shape->run_size);
}

/* Moves `start` left for as long as the characters from it on give at most `limit` strings. */
static uint64_t extend(const struct shape *shape, size_t *start, size_t leftmost, uint64_t limit)
{
    uint64_t strings = 1;

    while (*start > leftmost && strings <= limit / alphabet_size(shape->alphabets[*start - 1]))
        strings *= alphabet_size(shape->alphabets[--*start]);
    return strings;
}

static const char *finish(struct shape *shape)
{
    uint8_t text[SHAPE_LENGTH_MAX];
    size_t end = shape->length;

    while (end > 0 && shape->alphabets[end - 1] == ALPHABET_NONE)
        end--;
    if (end == 0)
        return "a mask needs at least one of ?d, ?h, ?l and ?b, as in mask:user?d?d?d?d?d?d";

    const size_t leftmost = end > 4 ? end - 4 : 0, last_word = (end - 1) / 8 * 8;

    shape->numbered_from = end;
    shape->size = extend(shape, &shape->numbered_from, 0, SHAPE_SIZE_MAX);
    /* A window within one word of the hash is quicker, unless that makes the runs too short. */
    shape->window = end;
    shape->run_size =
        (size_t)extend(shape, &shape->window, last_word > leftmost ? last_word : leftmost, RUN_MAX);
    if (shape->run_size < 64)
        shape->run_size *=
            (size_t)extend(shape, &shape->window, leftmost, RUN_MAX / shape->run_size);
    shape->width = end - shape->window;
    shape->start_run = start_pattern;
    shape_seed(shape, 0);
    memcpy(text, shape->text, shape->length);
    for (size_t i = 0; i < shape->run_size; i++) {
        write_number(shape, shape->window, i, text);
        shape->endings[i] = (uint32_t)hlg_load(text + shape->window, shape->width);
    }
    return NULL;
}

static const char *parse_mask(struct shape *shape, const char *text)
{
    for (; *text != '\0'; text++, shape->length++) {
        uint8_t alphabet = ALPHABET_NONE;

        if (shape->length == SHAPE_LENGTH_MAX)
            return "a mask describes at most 1,024 bytes";
        shape->text[shape->length] = (uint8_t)*text;
        shape->binary |= *text == '\n' || *text == '\r';
        if (*text == '?') {
            for (text++; alphabets[alphabet].code != *text;)
                if (++alphabet > ALPHABET_BASE64URL)
                    return "in a mask, ? is followed by d (digit), h (hex), l (letter), "
                           "b (base64url) or another ?";
        }
        shape->alphabets[shape->length] = alphabet;
    }
    return finish(shape);
}

static const char *parse_uuid4(struct shape *shape, const char *text)
{
    static const char layout[] = "xxxxxxxx-xxxx-4xxx-vxxx-xxxxxxxxxxxx";

    if (*text != '\0')
        return "uuid4 takes no argument";
    shape->length = sizeof layout - 1;
    shape->canon = HLG_CANON_UUID;
    memcpy(shape->text, layout, shape->length);
    for (size_t i = 0; i < shape->length; i++)
        if (layout[i] == 'x' || layout[i] == 'v')
            shape->alphabets[i] = layout[i] == 'x' ? ALPHABET_HEX : ALPHABET_UUID_VARIANT;
    return finish(shape);
}

static const char *parse_bytes(struct shape *shape, const char *text)
{
    uint64_t length;

    text = parse_decimal(text, SHAPE_LENGTH_MAX, &length);
    if (text == NULL || *text != '\0' || length == 0)
        return "write bytes:N, with N from 1 to 1024";
    shape->length = (size_t)length;
    shape->binary = true;
    memset(shape->alphabets, ALPHABET_BYTE, shape->length);
    return finish(shape);
}

/* A search has no use for long candidates, so they are 16 base64url characters at most. */
static const char *parse_text(struct shape *shape, const char *text)
{
    uint64_t length;

    text = parse_decimal(text, SHAPE_LENGTH_MAX, &length);
    if (text == NULL || *text != '\0' || length == 0)
        return "write text:N, with N from 1 to 1024";
    shape->free_text = (size_t)length;
    shape->length = (size_t)smaller(length, 16);
    memset(shape->alphabets, ALPHABET_BASE64URL, shape->length);
    return finish(shape);
}

const struct shape_kind text_shape = {"text:N", parse_text};
const struct shape_kind uuid4_shape = {"uuid4", parse_uuid4};
const struct shape_kind bytes_shape = {"bytes:N", parse_bytes};
const struct shape_kind mask_shape = {"mask:TEXT", parse_mask};
