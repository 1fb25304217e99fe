/* The types that hold secrets. */
#ifndef HARDENED_KEYED_SECRETS_H
#define HARDENED_KEYED_SECRETS_H

#include <hllguard/keyed.h>

#include <sodium.h>

enum {
    TAG_SIZE = HLG_TOKEN_LENGTH / 2,
    KEY_ID_SIZE = HLG_KEY_ID_LENGTH / 2,
    SUBKEY_SIZE = crypto_auth_hmacsha256_BYTES
};

struct hlg_key {
    hlg_prf prf;
    uint8_t master[HLG_KEY_BYTES];
    crypto_auth_hmacsha256_state hmac; /* keyed once; saves two compressions a derivation */
};

struct hlg_scope {
    hlg_prf prf;
    hlg_canon canon;
    uint8_t token_key[SUBKEY_SIZE];
    uint8_t mac_key[SUBKEY_SIZE];
    uint8_t id[KEY_ID_SIZE];
    char id_text[HLG_KEY_ID_LENGTH + 1];
    bool allocated; /* by hlg_scope_new, rather than by the caller */
    /* One for hmac-sha256, where it saves two compressions a token, and none for siphash24. */
    crypto_auth_hmacsha256_state token_hmac[];
};

struct hlg_keyed {
    const hlg_scope *scope;
    hlg_sketch *sketch;
};

/* Writes an element's tag: the bytes of its token, before they are written in hex. */
hlg_status hlg_any_tag(const hlg_scope *scope, const void *element, size_t size,
                       uint8_t tag[TAG_SIZE]);

/* The same, with the usual case inline. */
static inline hlg_status hlg_tag(const hlg_scope *scope, const void *element, size_t size,
                                 uint8_t tag[TAG_SIZE])
{
    if (scope->prf != HLG_PRF_SIPHASH24 || scope->canon != HLG_CANON_NONE || size == 0)
        return hlg_any_tag(scope, element, size, tag);
    crypto_shorthash_siphash24(tag, element, size, scope->token_key);
    return HLG_OK;
}

#endif
