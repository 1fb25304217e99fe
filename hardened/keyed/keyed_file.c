/*
 * The keyed sketch file, version 1. Redis refuses its magic, so it cannot reach PFMERGE by mistake.
 *
 *     0    4             8        16            size - 40   size - 8
 *     HLGK 01 00 00 00   key id   Redis value   MAC         checksum
 *
 * The MAC is HMAC-SHA256, under derive("mac"), of all that precedes it. The checksum is the start
 * of the SHA-256 of all that precedes it: it tells damage from a wrong key, and needs no key.
 */
#include "hardened/keyed/secrets.h"

#include <string.h>

enum {
    VERSION_OFFSET = 4,
    ID_OFFSET = 8,
    HEADER_SIZE = ID_OFFSET + KEY_ID_SIZE,
    MAC_SIZE = crypto_auth_hmacsha256_BYTES,
    CHECKSUM_SIZE = 8,
    FRAME_SIZE = HEADER_SIZE + MAC_SIZE + CHECKSUM_SIZE
};

static const uint8_t preamble[ID_OFFSET] = {'H', 'L', 'G', 'K', 1, 0, 0, 0};

hlg_status hlg_keyed_save(const hlg_keyed *keyed, void *file, size_t capacity, size_t *size)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    uint8_t *bytes = file;
    size_t end;

    if (capacity < FRAME_SIZE)
        return HLG_ERR_BUFFER;

    hlg_status status = hlg_keyed_export(keyed, HLG_ENCODING_REDIS, bytes + HEADER_SIZE,
                                         capacity - FRAME_SIZE, &end);
    if (status != HLG_OK)
        return status;
    memcpy(bytes, preamble, sizeof preamble);
    memcpy(bytes + ID_OFFSET, keyed->scope->id, KEY_ID_SIZE);
    end += HEADER_SIZE;
    crypto_auth_hmacsha256(bytes + end, bytes, end, keyed->scope->mac_key);
    end += MAC_SIZE;
    crypto_hash_sha256(digest, bytes, end);
    memcpy(bytes + end, digest, CHECKSUM_SIZE);
    *size = end + CHECKSUM_SIZE;
    return HLG_OK;
}

hlg_status hlg_keyed_file_peek(const void *file, size_t size, char key_id[HLG_KEY_ID_LENGTH + 1],
                               hlg_bytes *value)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    const uint8_t *bytes = file;

    if (size < VERSION_OFFSET || memcmp(bytes, preamble, VERSION_OFFSET) != 0)
        return HLG_ERR_NOT_KEYED;
    if (size >= sizeof preamble && memcmp(bytes, preamble, sizeof preamble) != 0)
        return HLG_ERR_VERSION;
    if (size < FRAME_SIZE || size > HLG_KEYED_FILE_MAX)
        return HLG_ERR_AUTHENTICATION;
    crypto_hash_sha256(digest, bytes, size - CHECKSUM_SIZE);
    if (memcmp(digest, bytes + size - CHECKSUM_SIZE, CHECKSUM_SIZE) != 0)
        return HLG_ERR_AUTHENTICATION;
    sodium_bin2hex(key_id, HLG_KEY_ID_LENGTH + 1, bytes + ID_OFFSET, KEY_ID_SIZE);
    *value = (hlg_bytes){bytes + HEADER_SIZE, size - FRAME_SIZE};
    return HLG_OK;
}

hlg_status hlg_keyed_merge_file(hlg_keyed *keyed, const void *file, size_t size)
{
    const uint8_t *bytes = file;
    char key_id[HLG_KEY_ID_LENGTH + 1];
    hlg_bytes value;
    hlg_status status = hlg_keyed_file_peek(file, size, key_id, &value);

    if (status != HLG_OK)
        return status;
    if (strcmp(key_id, keyed->scope->id_text) != 0)
        return HLG_ERR_KEY_MISMATCH;

    const size_t end = HEADER_SIZE + value.size;
    if (crypto_auth_hmacsha256_verify(bytes + end, bytes, end, keyed->scope->mac_key) != 0)
        return HLG_ERR_AUTHENTICATION;
    return hlg_sketch_merge_value(keyed->sketch, value.data, value.size);
}
