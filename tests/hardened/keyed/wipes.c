/*
 * No HMAC state or result is left on the stack. The linker sends the library's calls through the
 * wrappers here (mk/writers.mk), since a dead frame cannot be read reliably.
 */
#include "tests/support/check.h"

static struct secret {
    uintptr_t start, end;
    bool wiped;
} secrets[16];
static size_t secret_count;

int __real_crypto_auth_hmacsha256_final(crypto_auth_hmacsha256_state *state, uint8_t *out);
int __wrap_crypto_auth_hmacsha256_final(crypto_auth_hmacsha256_state *state, uint8_t *out);
void __real_sodium_memzero(void *memory, size_t size),
    __wrap_sodium_memzero(void *memory, size_t size);

static void watch(const void *memory, size_t size)
{
    assert_true(secret_count < LENGTH(secrets));
    secrets[secret_count++] = (struct secret){(uintptr_t)memory, (uintptr_t)memory + size};
}

int __wrap_crypto_auth_hmacsha256_final(crypto_auth_hmacsha256_state *state, uint8_t *out)
{
    watch(state, sizeof *state);
    watch(out, crypto_auth_hmacsha256_BYTES);
    return __real_crypto_auth_hmacsha256_final(state, out);
}

void __wrap_sodium_memzero(void *memory, size_t size)
{
    for (struct secret *secret = secrets; secret < secrets + secret_count; secret++)
        secret->wiped |=
            (uintptr_t)memory <= secret->start && secret->end <= (uintptr_t)memory + size;
    __real_sodium_memzero(memory, size);
}

static void assert_all_wiped(size_t expected)
{
    assert_int_equal(secret_count, expected);
    for (; secret_count > 0; secret_count--)
        assert_true(secrets[secret_count - 1].wiped);
}

TEST(deriving_and_freeing_a_scope_wipes_every_secret)
{
    for (hlg_prf prf = 0; prf < 2; prf++) {
        hlg_scope_free(new_scope(prf, HLG_CANON_NONE, "scope"));
        assert_all_wiped(6);
    }
}

TEST(making_a_token_wipes_every_secret)
{
    hlg_scope *scope = new_scope(HLG_PRF_HMAC_SHA256, HLG_CANON_NONE, "scope");
    char token[HLG_TOKEN_LENGTH + 1];

    secret_count = 0;
    assert_ok(hlg_token(scope, "x", 1, token));
    assert_all_wiped(2);
    hlg_scope_free(scope);
}

TEST_MAIN(CASE(deriving_and_freeing_a_scope_wipes_every_secret),
          CASE(making_a_token_wipes_every_secret))
