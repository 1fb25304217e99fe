/*
 * A mutation spoils the checksum and the MAC, so each file is tried three times: as it is, with the
 * checksum mended, as a forger could, and with the MAC mended too, as the key's holder could.
 */
#include "fuzz/kit/reference.h"
#include "hardened/keyed/secrets.h"

enum {
    HEADER = 16,
    TRAILER = 40,
    CHECKSUM = 8
};

static void check_file(const hlg_scope *scope, const uint8_t *file, size_t size, bool sealed)
{
    uint8_t registers[REGISTER_COUNT] = {0};
    hlg_keyed *keyed;
    const bool acceptable = sealed && size <= HLG_KEYED_FILE_MAX &&
                            memcmp(file, "HLGK\1\0\0\0", 8) == 0 &&
                            memcmp(file + 8, scope->id, KEY_ID_SIZE) == 0 &&
                            reference_decode(file + HEADER, size - HEADER - TRAILER, registers) <=
                                HLG_VERDICT_IRREGULAR;

    if (!acceptable)
        memset(registers, 0, sizeof registers);
    REQUIRE(hlg_keyed_new(&keyed, scope) == HLG_OK);
    REQUIRE((hlg_keyed_merge_file(keyed, file, size) == HLG_OK) == acceptable);
    REQUIRE(memcmp(hlg_sketch_registers(keyed->sketch), registers, sizeof registers) == 0);
    hlg_keyed_free(keyed);
}

static void mend_checksum(uint8_t *file, size_t size)
{
    uint8_t digest[crypto_hash_sha256_BYTES];

    crypto_hash_sha256(digest, file, size - CHECKSUM);
    memcpy(file + size - CHECKSUM, digest, CHECKSUM);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static hlg_scope *scope;
    uint8_t *file = exact_block(size, data, size);
    uint8_t *sealed = exact_block(size, data, size);

    if (scope == NULL)
        scope = fuzzing_scope();
    if (size < HEADER + TRAILER) {
        check_file(scope, file, size, false);
    } else {
        crypto_auth_hmacsha256(sealed + size - TRAILER, sealed, size - TRAILER, scope->mac_key);
        mend_checksum(sealed, size);
        check_file(scope, file, size, memcmp(file, sealed, size) == 0);
        mend_checksum(file, size);
        check_file(scope, file, size, memcmp(file, sealed, size) == 0);
        check_file(scope, sealed, size, true);
    }
    free(file);
    free(sealed);
    return 0;
}
