/* The types that hold secrets. */
#ifndef HARDENED_SECRETS_H
#define HARDENED_SECRETS_H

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
};

struct hlg_scope {
    hlg_prf prf;
    hlg_canon canon;
    uint8_t token_key[SUBKEY_SIZE];
    uint8_t mac_key[SUBKEY_SIZE];
    crypto_auth_hmacsha256_state token_hmac; /* keyed once; saves two compressions a token */
    uint8_t id[KEY_ID_SIZE];
    char id_text[HLG_KEY_ID_LENGTH + 1];
};

struct hlg_keyed {
    const hlg_scope *scope;
    hlg_sketch *sketch;
};

/* Eight hex digits for the low four bytes of `bytes`, both little-endian. It has no branch and no
 * table, like sodium_bin2hex, which the tests hold it equal to and which costs more than SipHash.
 */
static inline uint64_t hlg_hex_word(uint64_t bytes)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);

    bytes &= UINT32_MAX;
    bytes = (bytes | bytes << 16) & UINT64_C(0x0000ffff0000ffff);
    bytes = (bytes | bytes << 8) & UINT64_C(0x00ff00ff00ff00ff);

    const uint64_t digits = (bytes >> 4 | bytes << 8) & 15 * ones;
    return digits + '0' * ones + ((digits + 6 * ones) >> 4 & ones) * ('a' - '0' - 10);
}

/* The token before it is written in hex. */
hlg_status hlg_tag(const hlg_scope *scope, const void *element, size_t size, uint8_t tag[TAG_SIZE]);

#endif
