/* Master keys, and the key file's one line: hllguard-key-v1 <prf> <64 hex digits> */
#include "hardened/keyed/secrets.h"

#include <stdio.h>
#include <string.h>

#define LABEL "hllguard-key-v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *hlg_prf_name(hlg_prf prf)
{
    static const char *const names[] = {"siphash24", "hmac-sha256"};

    return (size_t)prf < sizeof names / sizeof *names ? names[prf] : NULL;
}

static hlg_status allocate(hlg_key **key, hlg_prf prf)
{
    *key = NULL;
    if (hlg_prf_name(prf) == NULL)
        return HLG_ERR_ARGUMENT;
    if (sodium_init() < 0)
        return HLG_ERR_SODIUM;
    *key = sodium_malloc(sizeof **key);
    if (*key == NULL)
        return HLG_ERR_MEMORY;
    (*key)->prf = prf;
    return HLG_OK;
}

/* Call it once the master key is in place. */
static void start_hmac(hlg_key *key)
{
    crypto_auth_hmacsha256_init(&key->hmac, key->master, HLG_KEY_BYTES);
}

hlg_status hlg_key_generate(hlg_key **key, hlg_prf prf)
{
    hlg_status status = allocate(key, prf);

    if (status != HLG_OK)
        return status;
    randombytes_buf((*key)->master, HLG_KEY_BYTES);
    start_hmac(*key);
    return HLG_OK;
}

hlg_status hlg_key_import(hlg_key **key, hlg_prf prf, const uint8_t master[HLG_KEY_BYTES])
{
    hlg_status status = allocate(key, prf);

    if (status != HLG_OK)
        return status;
    memcpy((*key)->master, master, HLG_KEY_BYTES);
    start_hmac(*key);
    return HLG_OK;
}

void hlg_key_free(hlg_key *key)
{
    sodium_free(key);
}

size_t hlg_key_format(const hlg_key *key, char text[HLG_KEY_TEXT_MAX])
{
    size_t size = (size_t)snprintf(text, HLG_KEY_TEXT_MAX, LABEL "1 %s ", hlg_prf_name(key->prf));

    sodium_bin2hex(text + size, HLG_KEY_TEXT_MAX - size, key->master, HLG_KEY_BYTES);
    size += (size_t)2 * HLG_KEY_BYTES;
    text[size++] = '\n';
    text[size] = '\0';
    return size;
}

struct cursor {
    const char *next;
    size_t left;
};

static bool take(struct cursor *cursor, const char *word)
{
    size_t size = strlen(word);

    if (cursor->left < size || memcmp(cursor->next, word, size) != 0)
        return false;
    cursor->next += size;
    cursor->left -= size;
    return true;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t' || character == '\r';
}

/* Takes a line, and returns it without its ending or trailing blanks. */
static struct cursor take_line(struct cursor *text)
{
    const char *feed = memchr(text->next, '\n', text->left);
    struct cursor line = {text->next, feed ? (size_t)(feed - text->next) : text->left};

    text->next += line.left;
    text->left -= line.left;
    take(text, "\n");
    while (line.left > 0 && is_blank(line.next[line.left - 1]))
        line.left--;
    return line;
}

static hlg_status parse_line(hlg_key **key, struct cursor line)
{
    hlg_prf prf = HLG_PRF_SIPHASH24;

    if (!take(&line, LABEL))
        return HLG_ERR_KEY_SYNTAX;
    if (line.left > 0 && *line.next >= '2' && *line.next <= '9')
        return HLG_ERR_VERSION;
    if (!take(&line, "1 "))
        return HLG_ERR_KEY_SYNTAX;
    while (hlg_prf_name(prf) != NULL && !take(&line, hlg_prf_name(prf)))
        prf++;
    if (hlg_prf_name(prf) == NULL || !take(&line, " ") || line.left != (size_t)2 * HLG_KEY_BYTES)
        return HLG_ERR_KEY_SYNTAX;

    hlg_status status = allocate(key, prf);
    if (status != HLG_OK)
        return status;
    if (sodium_hex2bin((*key)->master, HLG_KEY_BYTES, line.next, line.left, NULL, NULL, NULL) != 0)
        return HLG_ERR_KEY_SYNTAX;
    start_hmac(*key);
    return HLG_OK;
}

hlg_status hlg_key_parse(hlg_key **key, const char *text, size_t size, size_t *line)
{
    struct cursor rest = {text, size};
    hlg_status status = HLG_OK;
    size_t number = 0;

    *key = NULL;
    take(&rest, BYTE_ORDER_MARK);
    while (status == HLG_OK && rest.left > 0) {
        struct cursor current = take_line(&rest);

        number++;
        if (current.left > 0 && *current.next != '#')
            status = *key == NULL ? parse_line(key, current) : HLG_ERR_KEY_SYNTAX;
    }
    if (status == HLG_OK && *key != NULL)
        return HLG_OK;
    if (line != NULL)
        *line = status == HLG_OK ? 0 : number;
    hlg_key_free(*key);
    *key = NULL;
    return status == HLG_OK ? HLG_ERR_KEY_SYNTAX : status;
}
