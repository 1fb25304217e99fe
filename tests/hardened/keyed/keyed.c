#include "tests/support/check.h"

#define HEX "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
#define LINE "hllguard-key-v1 siphash24 " HEX
#define SCOPE "visitors:2026-12-25"

static hlg_keyed *new_keyed(const hlg_scope *scope, uint64_t first, uint64_t end)
{
    hlg_keyed *keyed;
    char element[32];

    assert_ok(hlg_keyed_new(&keyed, scope));
    for (uint64_t i = first; i < end; i++)
        assert_ok(hlg_keyed_add(keyed, element,
                                (size_t)snprintf(element, sizeof element, "elem:%d", (int)i)));
    return keyed;
}

static uint64_t keyed_count(const hlg_keyed *keyed)
{
    uint64_t count;

    assert_ok(hlg_keyed_count(keyed, &count));
    return count;
}

static void check_vectors(const char *name)
{
    for (struct tsv row = {0}; next_row(&row, name);) {
        char token[HLG_TOKEN_LENGTH + 1];
        hlg_canon canon = 0;

        while (strcmp(hlg_canon_name(canon), row.fields[1]) != 0)
            canon++;

        hlg_scope *scope = new_scope(strcmp(row.fields[0], "siphash24") != 0, canon, row.fields[2]);
        assert_string_equal(hlg_scope_key_id(scope), row.fields[4]);
        assert_ok(hlg_token(scope, row.fields[3], strlen(row.fields[3]), token));
        assert_string_equal(token, row.fields[5]);
        hlg_scope_free(scope);
    }
}

TEST(tokens_and_key_ids_equal_the_vectors)
{
    check_vectors("tokens.tsv");
    check_vectors("tokens-ip64-nat.tsv");
}

TEST(tokens_equal_the_specification_in_plain_libsodium)
{
    static const char label[] = "hllguard-v1\0siphash24\0none\0token\0" SCOPE;
    hlg_scope *scope = new_scope(HLG_PRF_SIPHASH24, HLG_CANON_NONE, SCOPE);
    uint8_t master[32], subkey[32], element[80], tag[8];
    char ours[17], theirs[17];

    assert_int_equal(sodium_hex2bin(master, 32, HEX, 64, NULL, NULL, NULL), 0);
    crypto_auth_hmacsha256(subkey, (const uint8_t *)label, sizeof label - 1, master);
    for (uint64_t random = 1, i = 0; i < 4000; i++) {
        const size_t size = i % sizeof element;

        random_fill(&random, element, size);
        crypto_shorthash_siphash24(tag, element, size, subkey);
        assert_ok(hlg_token(scope, size > 0 ? element : NULL, size, ours));
        assert_string_equal(ours, sodium_bin2hex(theirs, sizeof theirs, tag, sizeof tag));
    }
    hlg_scope_free(scope);
}

TEST(a_keyed_sketch_is_the_plain_sketch_of_its_tokens)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        hlg_scope *scope =
            new_scope(variant % 2, variant / 2 ? HLG_CANON_FOLD : HLG_CANON_NONE, SCOPE);
        hlg_keyed *single = new_keyed(scope, 0, 0), *batch = new_keyed(scope, 0, 0);
        hlg_sketch *plain = new_sketch(14), *exported = new_sketch(14);
        uint8_t bytes[3400], value[HLG_ENCODED_MAX];
        hlg_bytes elements[3001];
        size_t size;

        random_fill(&(uint64_t){variant}, bytes, sizeof bytes);
        for (size_t i = 0; i < LENGTH(elements); i++) {
            char token[HLG_TOKEN_LENGTH + 1];

            elements[i] = (hlg_bytes){bytes + i, i % 300};
            assert_ok(hlg_token(scope, bytes + i, i % 300, token));
            assert_ok(hlg_keyed_add(single, bytes + i, i % 300));
            hlg_sketch_add(plain, token, HLG_TOKEN_LENGTH);
        }
        assert_ok(hlg_keyed_add_many(batch, elements, LENGTH(elements), &size));
        assert_int_equal(size, LENGTH(elements));
        for (int i = 0; i < 2; i++) {
            assert_ok(hlg_keyed_export(i ? batch : single, HLG_ENCODING_REDIS, value, sizeof value,
                                       &size));
            assert_ok(hlg_sketch_decode(exported, value, size));
            assert_true(hlg_sketch_equal(plain, exported));
        }
        hlg_keyed_free(single);
        hlg_keyed_free(batch);
        hlg_sketch_free(plain);
        hlg_sketch_free(exported);
        hlg_scope_free(scope);
    }
}

TEST(a_batch_stops_at_the_element_that_does_not_parse)
{
    hlg_scope *scope = new_scope(HLG_PRF_SIPHASH24, HLG_CANON_IP, SCOPE);
    hlg_keyed *keyed = new_keyed(scope, 0, 0);
    const hlg_bytes elements[] = {{"192.0.2.1", 9}, {"::1", 3}, {"host", 4}, {"::2", 3}};
    size_t added;

    assert_int_equal(hlg_keyed_add_many(keyed, elements, 4, &added), HLG_ERR_ELEMENT);
    assert_int_equal(added, 2);
    assert_int_equal(hlg_keyed_add(keyed, NULL, 0), HLG_ERR_ELEMENT);
    assert_int_equal(keyed_count(keyed), 2);
    hlg_keyed_add_verbatim(keyed, "host", 4);
    hlg_keyed_add_verbatim(keyed, "host", 4);
    hlg_keyed_add_verbatim(keyed, NULL, 0);
    assert_int_equal(keyed_count(keyed), 4);
    hlg_keyed_free(keyed);
    hlg_scope_free(scope);
}

TEST(canonical_forms)
{
    static const char uuid[] = "123e4567e89b42d3a456426614174000";
    static const struct {
        hlg_canon canon;
        const char *element, *hex; /* NULL if it is refused */
    } cases[] = {
        {HLG_CANON_NONE, " A", "2041"},
        {HLG_CANON_IP, "192.0.2.1", "c0000201"},
        {HLG_CANON_IP, "0:0:0:0:0:FFFF:C000:0201", "c0000201"},
        {HLG_CANON_IP, "::192.0.2.1", "000000000000000000000000c0000201"},
        {HLG_CANON_IP64, "::ffff:192.0.2.1", "c0000201"},
        {HLG_CANON_IP64, "2001:DB8:0:7::5", "20010db800000007"},
        {HLG_CANON_IP64, "64:ff9b::192.0.2.1", "c0000201"},
        {HLG_CANON_IP64, "2001:0:4136:e378:8000:63bf:3fff:fdd2", "c000022d"},
        {HLG_CANON_IP64, "2001:1:4136:e378:8000:63bf:3fff:fdd2", "200100014136e378"},
        {HLG_CANON_IP64_NAT, "64:ff9b::192.0.2.1", "c0000201"},
        {HLG_CANON_IP64_NAT, "64:ff9b::1:192.0.2.1", "0064ff9b00000000"},
        {HLG_CANON_IP64_NAT, "0.100.255.155", "0064ff9b"},
        {HLG_CANON_IP64_NAT, "64:ff9b::/96", NULL},
        {HLG_CANON_IP, "192.0.2.01", NULL},
        {HLG_CANON_IP, "192.0.2", NULL},
        {HLG_CANON_IP, "192.0.2.1 ", NULL},
        {HLG_CANON_IP, "192.0.2.1:80", "c0000201"},
        {HLG_CANON_IP, "192.0.2.1:", NULL},
        {HLG_CANON_IP64, "[fe80::1%eth0]:443", "fe80000000000000"},
        {HLG_CANON_IP, "0000:0000:0000:0000:0000:0000:0000:0000:0000:0000", NULL},
        {HLG_CANON_UUID, "{123E4567-E89B-42D3-A456-426614174000}", uuid},
        {HLG_CANON_UUID, "URN:UUID:123e4567e89b42d3a456426614174000", uuid},
        {HLG_CANON_UUID, "123e4567e-89b-42d3-a456-426614174000", NULL},
        {HLG_CANON_UUID, "123e4567-e89b-42d3-a456-4266141740-0", NULL},
        {HLG_CANON_UUID, "123e4567-e89b-42d3-a456-42661417400g", NULL},
        {HLG_CANON_UUID, "{123e4567-e89b-42d3-a456-426614174000", NULL},
        {HLG_CANON_UUID, "urn:uu", NULL},
        {HLG_CANON_FOLD, " \tA Z\xc3\x89\r \t", "61207ac3890d"},
        {HLG_CANON_FOLD, "  ", ""},
    };
    uint8_t form[64];
    char hex[129];
    size_t size;

    for (size_t i = 0; i < LENGTH(cases); i++) {
        uint8_t *element = exact_copy(cases[i].element, strlen(cases[i].element));

        assert_int_equal(
            hlg_canonical(cases[i].canon, element, strlen(cases[i].element), form, 64, &size),
            cases[i].hex != NULL ? HLG_OK : HLG_ERR_ELEMENT);
        if (cases[i].hex != NULL)
            assert_string_equal(sodium_bin2hex(hex, sizeof hex, form, size), cases[i].hex);
        free(element);
    }
    assert_int_equal(hlg_canonical(HLG_CANON_IP, "::1\0x", 5, form, 64, &size), HLG_ERR_ELEMENT);
    assert_int_equal(hlg_canonical(HLG_CANON_IP, "::1", 3, form, 15, &size), HLG_ERR_BUFFER);
    assert_int_equal(hlg_canonical((hlg_canon)6, "a", 1, form, 64, &size), HLG_ERR_ARGUMENT);
}

TEST(any_byte_in_a_uuid_reads_as_in_libsodium)
{
    static const char *const uuids[] = {"09afAF90-fFaA-0000-ffff-123456789abc",
                                        "09afAF90fFaA0000ffff123456789abc"};

    for (size_t i = 0; i < LENGTH(uuids) * 36 * 256; i++) {
        const char *uuid = uuids[i / 256 / 36];
        const size_t size = strlen(uuid), place = i / 256 % 36 % size;
        uint8_t *text = exact_copy(uuid, size), form[64], expected[16];
        size_t form_size, expected_size;

        text[place] = (uint8_t)i;
        const bool valid = (text[place] == '-') == (uuid[place] == '-') &&
                           sodium_hex2bin(expected, sizeof expected, (const char *)text, size, "-",
                                          &expected_size, NULL) == 0 &&
                           expected_size == sizeof expected && text[place] != '\0';
        assert_int_equal(hlg_canonical(HLG_CANON_UUID, text, size, form, sizeof form, &form_size),
                         valid ? HLG_OK : HLG_ERR_ELEMENT);
        if (valid)
            assert_memory_equal(form, expected, sizeof expected);
        free(text);
    }
}

TEST(key_files)
{
    static const struct {
        const char *text;
        hlg_status status;
        size_t line;
    } cases[] = {
        {LINE, HLG_OK},
        {"\xef\xbb\xbf# made today\r\n\r\n" LINE " \r\n# the end", HLG_OK},
        {"", HLG_ERR_KEY_SYNTAX, 0},
        {"# only a comment\n", HLG_ERR_KEY_SYNTAX, 0},
        {"#\n" LINE "0\n", HLG_ERR_KEY_SYNTAX, 2},
        {LINE "\n" LINE "\n", HLG_ERR_KEY_SYNTAX, 2},
        {"hllguard-key-v1 md5 " HEX, HLG_ERR_KEY_SYNTAX, 1},
        {"hllguard-key-v1 siphash24 "
         "0x0102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f",
         HLG_ERR_KEY_SYNTAX, 1},
        {"hllguard-key-v2 siphash24 " HEX, HLG_ERR_VERSION, 1},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        uint8_t *text = exact_copy(cases[i].text, strlen(cases[i].text));
        char written[HLG_KEY_TEXT_MAX];
        size_t line = 99;
        hlg_key *key;

        assert_int_equal(hlg_key_parse(&key, (char *)text, strlen(cases[i].text), &line),
                         cases[i].status);
        assert_int_equal(line, cases[i].status == HLG_OK ? 99 : cases[i].line);
        assert_int_equal(key != NULL, cases[i].status == HLG_OK);
        if (key != NULL) {
            assert_int_equal(hlg_key_format(key, written), strlen(LINE "\n"));
            assert_string_equal(written, LINE "\n");
        }
        hlg_key_free(key);
        free(text);
    }
}

TEST(generated_keys_differ_and_a_scope_needs_a_name)
{
    char texts[2][HLG_KEY_TEXT_MAX];
    hlg_scope *scope;
    hlg_key *key;

    for (size_t i = 0; i < 2; i++) {
        assert_ok(hlg_key_generate(&key, HLG_PRF_HMAC_SHA256));
        hlg_key_format(key, texts[i]);
        assert_int_equal(hlg_scope_new(&scope, key, HLG_CANON_NONE, ""), HLG_ERR_ARGUMENT);
        hlg_key_free(key);
    }
    assert_string_not_equal(texts[0], texts[1]);
    assert_int_equal(hlg_key_generate(&key, (hlg_prf)2), HLG_ERR_ARGUMENT);
}

TEST(only_the_same_key_id_merges)
{
    hlg_scope *scopes[] = {new_scope(0, HLG_CANON_NONE, SCOPE), new_scope(0, HLG_CANON_NONE, SCOPE),
                           new_scope(1, HLG_CANON_NONE, SCOPE), new_scope(0, HLG_CANON_FOLD, SCOPE),
                           new_scope(0, HLG_CANON_NONE, "visitors:2026-12-26")};

    for (size_t i = 1; i < 5; i++) {
        hlg_keyed *into = new_keyed(scopes[0], 0, 20), *from = new_keyed(scopes[i], 10, 30);
        uint8_t file[HLG_KEYED_FILE_MAX];
        size_t size;

        assert_ok(hlg_keyed_save(from, file, sizeof file, &size));
        assert_int_equal(hlg_keyed_merge_file(into, file, size),
                         i == 1 ? HLG_OK : HLG_ERR_KEY_MISMATCH);
        assert_int_equal(keyed_count(into), i == 1 ? 30 : 20);
        hlg_keyed_free(into);
        into = new_keyed(scopes[0], 0, 20);
        assert_int_equal(hlg_keyed_merge(into, from), i == 1 ? HLG_OK : HLG_ERR_KEY_MISMATCH);
        assert_int_equal(keyed_count(into), i == 1 ? 30 : 20);
        assert_int_equal(hlg_keyed_merge_file(into, "HYLLs", 5), HLG_ERR_NOT_KEYED);
        assert_int_equal(hlg_keyed_save(from, file, size - 1, &size), HLG_ERR_BUFFER);
        hlg_keyed_free(into);
        hlg_keyed_free(from);
    }
    for (size_t i = 0; i < 5; i++)
        hlg_scope_free(scopes[i]);
}

/* The forger recomputes the checksum, so it is the MAC that must refuse. */
TEST(any_altered_byte_is_refused)
{
    hlg_scope *scope = new_scope(HLG_PRF_SIPHASH24, HLG_CANON_NONE, SCOPE);
    hlg_keyed *saved = new_keyed(scope, 0, 40), *into = new_keyed(scope, 0, 0);
    uint8_t file[HLG_KEYED_FILE_MAX] = {0}, digest[32];
    char id[HLG_KEY_ID_LENGTH + 1];
    hlg_bytes value;
    size_t size;

    assert_ok(hlg_keyed_save(saved, file, sizeof file, &size));
    for (size_t bit = 0; bit < 8 * size; bit++) {
        uint8_t *altered = exact_copy(file, size);

        altered[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_int_not_equal(hlg_keyed_file_peek(altered, size, id, &value), HLG_OK);
        assert_int_not_equal(hlg_keyed_merge_file(into, altered, size), HLG_OK);
        crypto_hash_sha256(digest, altered, size - 8);
        memcpy(altered + size - 8, digest, 8);
        if (bit / 8 >= 16 && bit / 8 < size - 8)
            assert_int_equal(hlg_keyed_merge_file(into, altered, size), HLG_ERR_AUTHENTICATION);
        free(altered);
    }
    for (size_t length = 0; length < size + 4; length++)
        assert_true(length == size || hlg_keyed_merge_file(into, file, length) != HLG_OK);
    assert_int_equal(keyed_count(into), 0);
    hlg_keyed_free(saved);
    hlg_keyed_free(into);
    hlg_scope_free(scope);
}

TEST(a_bare_value_goes_out_and_comes_back)
{
    hlg_scope *scope = new_scope(HLG_PRF_SIPHASH24, HLG_CANON_NONE, "a");
    hlg_keyed *first, *second;
    uint8_t value[HLG_ENCODED_MAX];
    size_t size;
    uint64_t count;

    assert_ok(hlg_keyed_new(&first, scope));
    assert_ok(hlg_keyed_new(&second, scope));
    assert_ok(hlg_keyed_add(first, "x", 1));
    assert_ok(hlg_keyed_add(first, "y", 1));
    assert_ok(hlg_keyed_add(second, "y", 1));
    assert_ok(hlg_keyed_export(first, HLG_ENCODING_REDIS, value, sizeof value, &size));
    assert_int_equal(hlg_keyed_import(second, value, size - 2), HLG_ERR_VALUE);
    assert_ok(hlg_keyed_import(second, value, size));
    assert_ok(hlg_keyed_count(second, &count));
    assert_int_equal(count, 2);
    hlg_keyed_free(first);
    hlg_keyed_free(second);
    hlg_scope_free(scope);
}

/* These files are never made again: every later release must open them. */
TEST(version_1_files_open)
{
    static const struct {
        const char *key, *sketch;
        uint64_t elements;
    } fixtures[] = {{"v1-siphash24.key", "v1-siphash24-sparse.hlgk", 100},
                    {"v1-siphash24.key", "v1-siphash24-dense.hlgk", 10000},
                    {"v1-hmac-sha256.key", "v1-hmac-sha256-sparse.hlgk", 100}};

    for (size_t i = 0; i < LENGTH(fixtures); i++) {
        size_t key_size, size;
        uint8_t *text = read_fixture("fixtures", fixtures[i].key, &key_size);
        uint8_t *file = read_fixture("fixtures", fixtures[i].sketch, &size);
        uint8_t values[2][HLG_ENCODED_MAX] = {{0}};
        hlg_scope *scope;
        hlg_key *key;

        assert_ok(hlg_key_parse(&key, (char *)text, key_size, NULL));
        assert_ok(hlg_scope_new(&scope, key, HLG_CANON_NONE, SCOPE));

        hlg_keyed *loaded = new_keyed(scope, 0, 0),
                  *made = new_keyed(scope, 0, fixtures[i].elements);
        assert_ok(hlg_keyed_merge_file(loaded, file, size));
        assert_ok(hlg_keyed_export(loaded, HLG_ENCODING_REDIS, values[0], HLG_ENCODED_MAX, &size));
        assert_ok(hlg_keyed_export(made, HLG_ENCODING_REDIS, values[1], HLG_ENCODED_MAX, &size));
        assert_memory_equal(values[0], values[1], HLG_ENCODED_MAX);
        hlg_keyed_free(loaded);
        hlg_keyed_free(made);
        hlg_scope_free(scope);
        hlg_key_free(key);
        free(text);
        free(file);
    }
}

TEST_MAIN(CASE(tokens_and_key_ids_equal_the_vectors),
          CASE(tokens_equal_the_specification_in_plain_libsodium),
          CASE(a_keyed_sketch_is_the_plain_sketch_of_its_tokens),
          CASE(a_batch_stops_at_the_element_that_does_not_parse), CASE(canonical_forms),
          CASE(any_byte_in_a_uuid_reads_as_in_libsodium), CASE(key_files),
          CASE(generated_keys_differ_and_a_scope_needs_a_name), CASE(only_the_same_key_id_merges),
          CASE(any_altered_byte_is_refused), CASE(a_bare_value_goes_out_and_comes_back),
          CASE(version_1_files_open))
