#include "hardened/policy/policy.h"
#include "common/util/hash_tag.h"
#include "tests/support/check.h"

#include <jansson.h>

#define FIXTURE "tests/data/fixtures/v1-policy.json"
#define START "{\"hllguard_policy\": 1, "
#define COUNTERS "\"counters\": [{\"keys\": \"a\"}]}"

enum {
    NAME_ROOM = 1024
};

static struct problem problem;

static const char *text_of(const json_t *object, const char *field)
{
    return present((char *)json_string_value(json_object_get(object, field)));
}

/* A name is a string, or {"hex": ...}. An absent one has no bytes. */
static hlg_bytes bytes_of(const json_t *json, uint8_t room[NAME_ROOM])
{
    size_t size = 0;

    if (json_is_string(json))
        return (hlg_bytes){json_string_value(json), json_string_length(json)};
    if (json != NULL)
        assert_int_equal(sodium_hex2bin(room, NAME_ROOM, text_of(json, "hex"),
                                        strlen(text_of(json, "hex")), NULL, &size, NULL),
                         0);
    return (hlg_bytes){room, size};
}

static void assert_name(const uint8_t *name, size_t size, const json_t *expected)
{
    uint8_t room[NAME_ROOM];
    const hlg_bytes bytes = bytes_of(expected, room);

    assert_int_equal(size, bytes.size);
    assert_memory_equal(name, bytes.data, size);
}

static bool parse(struct policy *policy, const char *text)
{
    return policy_from_text(policy, text, strlen(text), "etc/policy.json", &problem);
}

static bool parse_json(struct policy *policy, const json_t *json)
{
    char *text = present(json_dumps(json, 0));
    const bool parsed = parse(policy, text);

    free(text);
    return parsed;
}

static hlg_key *read_key(const char *path)
{
    char text[256];
    FILE *file = present(fopen(path, "r"));
    hlg_key *key;

    assert_ok(hlg_key_parse(&key, text, fread(text, 1, sizeof text, file), NULL));
    fclose(file);
    return key;
}

static void check_key(const struct policy *policy, const hlg_key *key, const json_t *vector)
{
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE];
    uint8_t room[NAME_ROOM], name[NAME_ROOM];
    const hlg_bytes given = bytes_of(json_object_get(vector, "key"), room);
    const json_t *same_tag = json_object_get(vector, "same_tag");
    struct policy_match match;
    bool together = true;

    assert_string_equal(policy_kind_name(policy_match(policy, given.data, given.size, &match)),
                        text_of(vector, "kind"));
    assert_ptr_equal(match.counter, match.kind >= POLICY_BRIDGE
                                        ? NULL
                                        : policy->counters + json_integer_value(json_object_get(
                                                                 vector, "counter")));
    if (match.kind >= POLICY_ARCHIVE && match.kind <= POLICY_EVENTS)
        return;
    for (enum policy_kind role = 0; role < POLICY_ROLES; role++) {
        const json_t *expected =
            json_object_get(json_object_get(vector, "roles"), policy_kind_name(role));
        size_t size = policy_name(&match, role, name, sizeof name);
        char token[HLG_TOKEN_LENGTH + 1];
        hlg_scope *scope;

        assert_name(name, size, json_object_get(expected, "key"));
        if (size > 0 && role != POLICY_EVENTS)
            together &= same_hash_tag(given, (hlg_bytes){name, size});
        size = policy_scope(&match, role, name, sizeof name);
        assert_name(name, size, json_object_get(expected, "scope"));
        if (size == 0)
            continue;
        assert_ok(
            hlg_scope_init(&scope, memory, sizeof memory, key, match.counter->canon, name, size));
        assert_ok(hlg_token(scope, text_of(vector, "element"), strlen(text_of(vector, "element")),
                            token));
        assert_string_equal(token, text_of(expected, "token"));
    }
    if (same_tag != NULL)
        assert_int_equal(together, json_is_true(same_tag));
}

static void check_keys(const struct policy *policy, const hlg_key *key, const json_t *vector)
{
    const json_t *keys = json_object_get(vector, "keys");

    assert_true(json_array_size(keys) > 0);
    for (size_t i = 0; i < json_array_size(keys); i++)
        check_key(policy, key, json_array_get(keys, i));
}

TEST(keys_get_the_scopes_companions_and_tokens_of_the_vectors)
{
    json_t *vectors = present(json_load_file("tests/data/vectors/policies.json", 0, NULL));
    hlg_key *key = read_key("tests/data/fixtures/v1-siphash24.key");

    for (size_t i = 0; i < json_array_size(vectors); i++) {
        const json_t *vector = json_array_get(vectors, i);
        struct policy policy;

        if (!parse_json(&policy, json_object_get(vector, "policy")))
            fail_msg("%s: %s", text_of(vector, "about"), problem.text);
        assert_int_equal(policy_suits_cluster(&policy, &problem),
                         json_is_true(json_object_get(vector, "cluster")));
        check_keys(&policy, key, vector);
        policy_free(&policy);
    }
    assert_true(json_array_size(vectors) >= 7);
    hlg_key_free(key);
    json_decref(vectors);
}

TEST(each_refusal_names_its_place_and_its_cure_works)
{
    json_t *vectors = present(json_load_file("tests/data/vectors/policies-refused.json", 0, NULL));

    assert_true(json_array_size(vectors) >= 60);
    for (size_t i = 0; i < json_array_size(vectors); i++) {
        const json_t *vector = json_array_get(vectors, i);
        const json_t *json = json_object_get(vector, "policy"),
                     *cured = json_object_get(vector, "cured");
        const char *place = text_of(vector, "place");
        struct policy policy;

        if (json != NULL ? parse_json(&policy, json) : parse(&policy, text_of(vector, "text")))
            fail_msg("%s is accepted", text_of(vector, "about"));
        if (strncmp(problem.text, place, strlen(place)) != 0 ||
            strspn(problem.text + strlen(place), ":,") == 0)
            fail_msg("%s: %s", text_of(vector, "about"), problem.text);
        assert_int_equal(policy.count, 0);
        if (cured != NULL && !parse_json(&policy, cured))
            fail_msg("%s, cured: %s", text_of(vector, "about"), problem.text);
        policy_free(&policy);
    }
    json_decref(vectors);
}

/* The file is never changed: every later release must read it the same way. */
TEST(the_version_1_fixture_opens)
{
    json_t *vectors = present(json_load_file("tests/data/vectors/policies.json", 0, NULL));
    struct policy policy;

    assert_true(policy_read(&policy, FIXTURE, &problem));

    const struct policy_counter *counters = present(policy.counters);
    hlg_key *key = read_key(policy.key_file);
    check_keys(&policy, key, json_array_get(vectors, 0));
    assert_int_equal(counters[0].roles[POLICY_ARCHIVE].expire, 34560000);
    assert_int_equal(counters[1].roles[POLICY_WITNESS].expire, 1209600);
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(counters[i].shares_scope, i == 1);
        assert_int_equal(counters[i].fresh, i == 2);
    }
    hlg_key_free(key);
    policy_free(&policy);
    json_decref(vectors);
}

TEST(a_companion_leads_back_only_to_what_its_name_determines)
{
    struct policy_match match;
    struct policy policy;
    char name[32] = "";

    assert_true(
        parse(&policy, START
              "\"counters\": [{\"keys\": \"v:<a>:<b>\", \"witness\": {\"key\": \"w:<b>:<a>\"}, "
              "\"archive\": {\"key\": \"all:<a>\", \"scope\": \"s:<a>\"}}]}"));
    assert_int_equal(policy_match(&policy, "all:1", 5, &match), POLICY_ARCHIVE);
    assert_int_equal(policy_name(&match, POLICY_COUNTER, name, sizeof name), 0);
    assert_int_equal(policy_scope(&match, POLICY_ARCHIVE, name, sizeof name), 3);
    assert_string_equal(name, "s:1");
    assert_int_equal(policy_match(&policy, "w:2:1", 5, &match), POLICY_WITNESS);
    assert_int_equal(policy_name(&match, POLICY_COUNTER, name, sizeof name), 5);
    assert_string_equal(name, "v:1:2");
    policy_free(&policy);
}

/* A matcher that tried each way to divide these names would never finish. */
TEST(a_huge_name_is_matched_and_never_cut_short)
{
    static char key[4 << 20] = "tags:";
    struct policy_match match;
    struct policy policy;
    char small[8] = "";

    assert_true(policy_read(&policy, FIXTURE, &problem));
    memset(key + 5, ':', sizeof key - 5);
    assert_int_equal(policy_match(&policy, key, sizeof key, &match), POLICY_UNCOVERED);
    stpcpy(key + sizeof key - 12, ":1:accounts");
    assert_int_equal(policy_match(&policy, key, sizeof key - 1, &match), POLICY_NEAR_MISS);
    assert_int_equal(policy_scope(&match, POLICY_COUNTER, small, sizeof small), sizeof key - 1);
    memset(key + 5, 'x', sizeof key - 17);
    assert_int_equal(policy_match(&policy, key, sizeof key - 1, &match), POLICY_COUNTER);
    assert_int_equal(policy_scope(&match, POLICY_COUNTER, small, sizeof small), sizeof key - 12);
    assert_string_equal(small, "");
    assert_int_equal(policy_match(&policy, NULL, 0, &match), POLICY_UNCOVERED);
    policy_free(&policy);
}

TEST(the_key_file_is_relative_to_the_policy)
{
    static const char relative[] = START "\"key_file\": \"k\", " COUNTERS;
    static const char named_plain[] = START "\"key_file\": \"plain\", " COUNTERS;
    struct policy policy;

    assert_true(parse(&policy, relative));
    assert_string_equal(policy.key_file, "etc/k");
    policy_free(&policy);
    assert_true(policy_from_text(&policy, relative, strlen(relative), "policy.json", &problem));
    assert_string_equal(policy.key_file, "k");
    policy_free(&policy);
    assert_true(parse(&policy, START "\"key_file\": \"/run/k\", " COUNTERS));
    assert_string_equal(policy.key_file, "/run/k");
    policy_free(&policy);
    assert_true(parse(&policy, START COUNTERS));
    assert_null(policy.key_file);
    policy_free(&policy);
    assert_true(parse(
        &policy, "{\"hllguard_policy\": 2, \"key_file\": \"plain\", \"next\": \"k\", " COUNTERS));
    assert_string_equal(policy.key_file, POLICY_PLAIN);
    assert_string_equal(policy.next, "etc/k");
    policy_free(&policy);
    assert_true(policy_from_text(&policy, named_plain, strlen(named_plain), "p.json", &problem));
    assert_string_equal(policy.key_file, "./plain");
    policy_free(&policy);
}

static void assert_refused(bool accepted, const char *words)
{
    if (accepted || strstr(problem.text, words) == NULL)
        fail_msg("not \"%s\", but: %s", words, accepted ? "accepted" : problem.text);
}

TEST(files_as_people_save_them_are_read_or_explained)
{
    static char huge[POLICY_FILE_MAX + 1];
    struct policy policy;

    assert_true(parse(&policy, "\xef\xbb\xbf" START "\r\n" COUNTERS "\r\n"));
    policy_free(&policy);
    assert_refused(policy_from_text(&policy, "\xff\xfe{\0}\0", 6, "", &problem),
                   "save it as UTF-8");
    assert_refused(policy_from_text(&policy, huge, sizeof huge, "", &problem), "over 1 MiB");
    assert_refused(policy_read(&policy, "tests/absent", &problem), "No such file");
    assert_refused(policy_read(&policy, "tests", &problem), "Is a directory");
    assert_refused(parse(&policy, START "\"\\u001b[2J\": 1}"), "\\x1b[2J: unknown field");
    assert_refused(parse(&policy, START "\"key_file\": \"hllguard-key-v1 siphash24 00\"}"),
                   "never the key itself");
    assert_refused(parse(&policy, "secret"), "line 1");
    assert_null(strstr(problem.text, "secret"));
}

TEST(a_cluster_needs_one_hash_tag_and_the_advice_gives_it)
{
#define WITH_WITNESS(keys, witness)                                                                \
    START "\"counters\": [{\"keys\": \"" keys "\", \"witness\": {\"key\": \"" witness "\"}}]}"
    struct policy policy;

    assert_true(parse(&policy, WITH_WITNESS("v:{<a>}:<b>", "w:<a>:{<b>}")));
    assert_refused(policy_suits_cluster(&policy, &problem), "counters[0].witness.key: ");
    policy_free(&policy);
    assert_true(parse(&policy, WITH_WITNESS("v:<a*>", "w:<a>")));
    assert_refused(policy_suits_cluster(&policy, &problem), "\"witness:{v:<a*>}\"");
    policy_free(&policy);
    assert_true(parse(&policy, WITH_WITNESS("v:<a*>", "witness:{v:<a*>}")));
    assert_true(policy_suits_cluster(&policy, &problem));
    policy_free(&policy);
}

/* In `keys` and `witness`, NNN stands for the counter's number. */
static bool parse_many(struct policy *policy, const char *keys, const char *witness)
{
    json_t *counters = json_array();

    for (int i = 0; i < POLICY_COUNTERS_MAX; i++) {
        char names[2][PATTERN_MAX + 1], number[4];

        snprintf(number, sizeof number, "%03d", i % 1000);
        for (size_t j = 0; j < 2; j++) {
            snprintf(names[j], sizeof names[j], "%s", j == 0 ? keys : witness);
            memcpy(present(strstr(names[j], "NNN")), number, 3);
        }
        json_array_append_new(counters, json_pack("{s:s, s:s, s:i, s:{s:s, s:s}}", "keys", names[0],
                                                  "scope", names[0], "window", 60, "witness", "key",
                                                  names[1], "scope", names[1]));
    }

    json_t *json = present(json_pack("{s:i, s:o}", "hllguard_policy", 2, "counters", counters));
    const bool parsed = parse_json(policy, json);
    json_decref(json);
    return parsed;
}

TEST(each_of_256_alike_counters_finds_its_keys)
{
    struct policy_match match;
    struct policy policy;
    char name[64];

    assert_true(parse_many(&policy, "application:<tenant>:metric:NNN:<day>",
                           "witness:application:<tenant>:metric:NNN:<day>"));
    for (int i = 0; i < POLICY_COUNTERS_MAX; i++) {
        const size_t size = (size_t)sprintf(name, "witness:application:t:metric:%03d:1", i);

        assert_int_equal(policy_match(&policy, name, size, &match), POLICY_WITNESS);
        assert_ptr_equal(match.counter, policy.counters + i);
        assert_int_equal(policy_match(&policy, name + 8, size - 8, &match), POLICY_COUNTER);
        assert_ptr_equal(match.counter, policy.counters + i);
        assert_int_equal(policy_match(&policy, name + 8, size - 9, &match), POLICY_NEAR_MISS);
        assert_int_equal(policy_match(&policy, name + 9, size - 9, &match), POLICY_UNCOVERED);
    }
    policy_free(&policy);
}

TEST(a_pathological_policy_is_refused_and_the_advice_cures_it)
{
#define RUN "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define ALIKE "<a>" RUN "<b>" RUN "<c>" RUN ":NNN:<d>"
    struct policy policy;

    assert_refused(parse_many(&policy, "k" ALIKE, "w" ALIKE), "too many and too alike");
    assert_true(parse_many(&policy, "kNNN" ALIKE, "wNNN" ALIKE));
    policy_free(&policy);
}

TEST_MAIN(CASE(each_of_256_alike_counters_finds_its_keys),
          CASE(a_pathological_policy_is_refused_and_the_advice_cures_it),
          CASE(keys_get_the_scopes_companions_and_tokens_of_the_vectors),
          CASE(each_refusal_names_its_place_and_its_cure_works), CASE(the_version_1_fixture_opens),
          CASE(a_companion_leads_back_only_to_what_its_name_determines),
          CASE(a_huge_name_is_matched_and_never_cut_short),
          CASE(the_key_file_is_relative_to_the_policy),
          CASE(files_as_people_save_them_are_read_or_explained),
          CASE(a_cluster_needs_one_hash_tag_and_the_advice_gives_it))
