#include "tests/support/check.h"

enum {
    MANY = 70000
};

static const uint8_t master[HLG_KEY_BYTES] = {1, 2, 3};

static void assert_same_secrets(const hlg_scope *first, const hlg_scope *second)
{
    char tokens[2][HLG_TOKEN_LENGTH + 1];

    assert_string_equal(hlg_scope_key_id(first), hlg_scope_key_id(second));
    assert_ok(hlg_token(first, "x", 1, tokens[0]));
    assert_ok(hlg_token(second, "x", 1, tokens[1]));
    assert_string_equal(tokens[0], tokens[1]);
}

TEST(the_callers_memory_holds_the_same_scope_and_is_wiped)
{
    for (hlg_prf prf = 0; prf < 2; prf++) {
        uint8_t *memory = memset(present(malloc(HLG_SCOPE_SIZE)), 0xff, HLG_SCOPE_SIZE);
        hlg_scope *placed, *allocated;
        hlg_key *key;

        assert_ok(hlg_key_import(&key, prf, master));
        assert_ok(hlg_scope_init(&placed, memory, HLG_SCOPE_SIZE, key, HLG_CANON_FOLD, "abc", 2));
        assert_ok(hlg_scope_new(&allocated, key, HLG_CANON_FOLD, "ab"));
        hlg_key_free(key);
        assert_same_secrets(placed, allocated);
        hlg_scope_free(allocated);
        hlg_scope_free(placed);
        assert_true(sodium_is_zero(memory, HLG_SCOPE_SIZE));
        free(memory);
    }
}

TEST(every_byte_of_a_name_counts_even_after_a_nul)
{
    static const char label[] = "hllguard-v1\0siphash24\0none\0id";
    static uint8_t message[sizeof label + 70000];
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE];
    uint8_t digest[crypto_auth_hmacsha256_BYTES];
    char id[HLG_KEY_ID_LENGTH + 1];
    hlg_scope *scope;
    hlg_key *key;

    assert_ok(hlg_key_import(&key, HLG_PRF_SIPHASH24, master));
    memcpy(message, label, sizeof label);
    for (size_t size = 1; sizeof label + size <= sizeof message; size += 1 + size / 16) {
        assert_ok(hlg_scope_init(&scope, memory, sizeof memory, key, HLG_CANON_NONE,
                                 message + sizeof label, size));
        crypto_auth_hmacsha256(digest, message, sizeof label + size, master);
        assert_string_equal(hlg_scope_key_id(scope), sodium_bin2hex(id, sizeof id, digest, 8));
    }
    hlg_key_free(key);
}

TEST(unfit_memory_and_arguments_are_refused)
{
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE + 1] = {0};
    hlg_scope *scope = (hlg_scope *)memory;
    hlg_key *key;

    assert_ok(hlg_key_import(&key, HLG_PRF_SIPHASH24, master));
    assert_int_equal(hlg_scope_init(&scope, memory, HLG_SCOPE_SIZE - 1, key, 0, "a", 1),
                     HLG_ERR_BUFFER);
    assert_null(scope);
    assert_int_equal(hlg_scope_init(&scope, memory + 1, HLG_SCOPE_SIZE, key, 0, "a", 1),
                     HLG_ERR_ARGUMENT);
    assert_int_equal(hlg_scope_init(&scope, memory, HLG_SCOPE_SIZE, key, 0, "", 0),
                     HLG_ERR_ARGUMENT);
    assert_int_equal(hlg_scope_init(&scope, memory, HLG_SCOPE_SIZE, key, 99, "a", 1),
                     HLG_ERR_ARGUMENT);
    assert_true(sodium_is_zero(memory, sizeof memory));
    hlg_key_free(key);
}

TEST(a_generated_key_derives_what_its_file_does)
{
    char text[HLG_KEY_TEXT_MAX];
    hlg_scope *scopes[2];
    hlg_key *keys[2];

    assert_ok(hlg_key_generate(&keys[0], HLG_PRF_SIPHASH24));
    assert_ok(hlg_key_parse(&keys[1], text, hlg_key_format(keys[0], text), NULL));
    for (size_t i = 0; i < 2; i++) {
        assert_ok(hlg_scope_new(&scopes[i], keys[i], HLG_CANON_NONE, "a"));
        hlg_key_free(keys[i]);
    }
    assert_same_secrets(scopes[0], scopes[1]);
    hlg_scope_free(scopes[0]);
    hlg_scope_free(scopes[1]);
}

/* Linux allows a process 65,530 mappings by default, so a scope must not take one. */
TEST(more_scopes_can_live_than_a_process_has_mappings)
{
    static hlg_scope *scopes[MANY];
    hlg_key *key;

    assert_ok(hlg_key_import(&key, HLG_PRF_SIPHASH24, master));
    for (size_t i = 0; i < MANY; i++)
        assert_ok(hlg_scope_new(&scopes[i], key, HLG_CANON_NONE, "a"));
    assert_same_secrets(scopes[0], scopes[MANY - 1]);
    for (size_t i = 0; i < MANY; i++)
        hlg_scope_free(scopes[i]);
    hlg_key_free(key);
}

TEST_MAIN(CASE(the_callers_memory_holds_the_same_scope_and_is_wiped),
          CASE(every_byte_of_a_name_counts_even_after_a_nul),
          CASE(unfit_memory_and_arguments_are_refused),
          CASE(a_generated_key_derives_what_its_file_does),
          CASE(more_scopes_can_live_than_a_process_has_mappings))
