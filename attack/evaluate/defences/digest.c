/* OpenSSL's SHA-256 uses the CPU's instructions for it, and these older calls need no lookup. */
#define OPENSSL_API_COMPAT 10101

#include "attack/evaluate/defences.h"

#include <openssl/sha.h>
#include <sodium.h>
#include <string.h>

/* Redis takes the bytes. Another product's column holds text, so it takes them in hex. */
static hlg_bytes digest(const struct hasher *hasher, hlg_bytes element, uint8_t *scratch)
{
    char hex[2 * SHA256_DIGEST_LENGTH + 1];
    SHA256_CTX state;

    SHA256_Init(&state);
    SHA256_Update(&state, element.data, element.size);
    SHA256_Final(scratch, &state);
    if (hasher->model->traits == NULL)
        return (hlg_bytes){scratch, SHA256_DIGEST_LENGTH};
    sodium_bin2hex(hex, sizeof hex, scratch, SHA256_DIGEST_LENGTH);
    return (hlg_bytes){memcpy(scratch, hex, sizeof hex - 1), sizeof hex - 1};
}

const struct defence digest_defence = {
    .name = "unkeyed-digest",
    .summary = "each element replaced by its SHA-256",
    .label = 3,
    .apply = digest,
    .hash_cost = 64,
    .weaknesses = WEAK_KNOWN_HASH | WEAK_TWIN | WEAK_SPELLING,
};
