/* Marks, bridges and feeds against marks.json, which a second implementation made. */
#include "hardened/policy/keyring.h"
#include "common/util/hash_tag.h"
#include "hardened/policy/bridge.h"
#include "tests/support/check.h"

#include <hllguard/murmur.h>

#include <jansson.h>

#define FIXTURES "tests/data/fixtures/"

static json_t *vectors;
static struct problem problem;

static json_t *section(const char *name)
{
    if (vectors == NULL)
        vectors = present(json_load_file("tests/data/vectors/marks.json", 0, NULL));
    assert_true(json_array_size(json_object_get(vectors, name)) > 0);
    return json_object_get(vectors, name);
}

#define EACH(row, list)                                                                            \
    for (size_t row##_index = 0; ((row) = json_array_get(list, row##_index)) != NULL; row##_index++)

/* These give NULL and -1 for null. */
static const char *text(const json_t *row, const char *field)
{
    return json_string_value(json_object_get(row, field));
}

static long mark(const json_t *row, const char *field)
{
    return text(row, field) != NULL ? strtol(text(row, field), NULL, 16) : -1;
}

static hlg_bytes bytes(const json_t *row, const char *field)
{
    return (hlg_bytes){text(row, field), json_string_length(json_object_get(row, field))};
}

static void assert_hex(hlg_bytes found, const char *expected)
{
    char hex[256];

    assert_string_equal(sodium_bin2hex(hex, sizeof hex, found.data, found.size), expected);
}

static hlg_canon canon_of(const json_t *row)
{
    hlg_canon canon = 0;

    while (strcmp(hlg_canon_name(canon), text(row, "canon")) != 0)
        canon++;
    return canon;
}

static struct master fixture_master(const char *file)
{
    static char path[128];
    struct master master;

    snprintf(path, sizeof path, FIXTURES "%s", file);
    assert_true(master_read(&master, path, FROM_FILE, &problem));
    hlg_key_free(master.key);
    return master;
}

static bool open_keyring(struct keyring *keyring, struct policy *policy, const char *json)
{
    if (!policy_from_text(policy, json, strlen(json), FIXTURES "policy.json", &problem))
        fail_msg("%s", problem.text);
    return keyring_open(keyring, policy, NULL, FROM_FILE, &problem);
}

TEST(masters_and_their_lives)
{
    const json_t *row;

    EACH(row, section("masters"))
    {
        const struct master master = fixture_master(text(row, "file"));

        assert_string_equal(master.fingerprint, text(row, "fingerprint"));
        assert_int_equal(master.multiplier, json_integer_value(json_object_get(row, "a")));
        assert_int_equal(master.addend, json_integer_value(json_object_get(row, "b")));
        assert_int_equal(master.colour, json_integer_value(json_object_get(row, "colour")));
    }
    EACH(row, section("lives"))
    {
        const struct master master = fixture_master(text(row, "master"));
        const unsigned life = (unsigned)json_integer_value(json_object_get(row, "life"));

        assert_int_equal(master_life_mark(&master, canon_of(row), life), mark(row, "mark"));
    }
}

TEST(heads_seals_and_the_names_of_bridges)
{
    static const char *const states[] = {"absent", "empty", "filled", "unknown", "other"};
    const json_t *row;
    uint8_t room[2 * HEAD_SIZE];
    hlg_bytes key;
    size_t size;

    EACH(row, section("heads"))
    {
        assert_int_equal(sodium_hex2bin(room, sizeof room, text(row, "hex"), bytes(row, "hex").size,
                                        NULL, &size, NULL),
                         0);
        assert_string_equal(states[head_read(room, size).state], text(row, "state"));
        assert_int_equal(head_read(room, size).mark, mark(row, "mark"));
        assert_int_equal(bridge_seal(room, size), mark(row, "seal"));
    }
    EACH(row, section("bridge_names"))
    {
        const hlg_bytes name = {room, bridge_name(bytes(row, "key"), room, sizeof room)};

        assert_int_equal(name.size, bytes(row, "bridge").size);
        assert_memory_equal(room, text(row, "bridge"), name.size);
        assert_true(name.size <= bytes(row, "key").size + BRIDGE_GROWTH_MAX);
        assert_int_equal(same_hash_tag(name, bytes(row, "key")),
                         json_is_true(json_object_get(row, "same_tag")));
        assert_true(bridge_key(name, &key));
        assert_int_equal(key.size, bytes(row, "key").size);
        assert_memory_equal(key.data, text(row, "key"), key.size);
    }
    assert_false(bridge_key((hlg_bytes){"hllguard:bridge:a#", 18}, &key));
}

TEST(a_union_reads_the_mark_that_every_member_has)
{
    const json_t *row, *item;

    EACH(row, section("unions"))
    {
        struct member members[8] = {0};
        size_t count = 0, clash[2];
        unsigned common;

        EACH(item, json_object_get(row, "members"))
        members[count++] =
            (struct member){!json_is_null(item), mark(item, "bridge") >= 0,
                            (unsigned)mark(item, "mark"), (unsigned)mark(item, "bridge")};
        if (!union_mark(members, count, &common, clash)) {
            assert_int_equal(mark(row, "mark"), -1);
            assert_false(marks_agree(members[clash[0]].mark, members[clash[1]].mark));
            continue;
        }
        assert_int_equal(common, mark(row, "mark"));
        EACH(item, json_object_get(row, "reads"))
        assert_int_equal(member_part(members[item_index], common),
                         json_is_null(item)                            ? PART_NOTHING
                         : strcmp(json_string_value(item), "key") == 0 ? PART_KEY
                                                                       : PART_BRIDGE);
    }
}

TEST(patterns_and_canonical_forms)
{
    char cure[PATTERN_PROBLEM_MAX], token[TOKEN_MAX];
    hlg_bytes values[PLACEHOLDERS_MAX];
    struct pattern pattern;
    const json_t *row;

    EACH(row, section("patterns"))
    {
        json_t *expected = json_object_get(row, "values");
        size_t i = 0;

        assert_true(pattern_parse(&pattern, text(row, "keys"), NULL, cure));
        assert_int_equal(pattern_match(&pattern, bytes(row, "name"), values),
                         !json_is_null(expected));
        for (void *at = json_object_iter(expected); at != NULL;
             at = json_object_iter_next(expected, at))
            assert_int_equal(values[i++].size, json_string_length(json_object_iter_value(at)));
    }
    EACH(row, section("forms"))
    {
        hlg_scope *scope = new_scope(HLG_PRF_SIPHASH24, canon_of(row), "s");
        const hlg_bytes element = bytes(row, "element");
        uint8_t form[64];
        size_t size, unparsed = 0;

        feed_element(&(struct feed){FEED_SCOPE, .scope = scope}, element, token, &unparsed);
        assert_string_equal(token, text(row, "token"));
        assert_int_equal(unparsed, text(row, "hex") == NULL);
        if (hlg_canonical(canon_of(row), element.data, element.size, form, sizeof form, &size) ==
            HLG_OK)
            assert_hex((hlg_bytes){form, size}, text(row, "hex"));
        hlg_scope_free(scope);
    }
}

static void check_sketch(struct keyring *keyring, const json_t *row)
{
    static const char *const kinds[] = {"foreign", "plain", "scope", "life"};
    enum policy_kind role = POLICY_COUNTER;
    struct policy_match match;
    const json_t *read;

    while (strcmp(policy_kind_name(role), text(row, "role")) != 0)
        role++;
    policy_match(keyring->policy, text(row, "key"), bytes(row, "key").size, &match);

    const struct feed born = keyring_birth(keyring, &match, role);
    const struct feed bridge = keyring_bridge_birth(keyring, &match, role);
    const bool may_bridge = json_is_true(json_object_get(row, "may_bridge"));

    assert_int_equal(born.kind == FEED_LIFE, strcmp(text(row, "birth"), "life") == 0);
    assert_true(born.kind == FEED_LIFE || born.mark == mark(row, "birth"));
    assert_ptr_equal(keyring_feed(keyring, &match, role, born.mark).scope, born.scope);
    assert_int_equal(keyring_may_bridge(keyring, &match, role), may_bridge);
    assert_int_equal(bridge.kind != FEED_NONE ? (long)bridge.mark : -1, mark(row, "bridge_birth"));
    EACH(read, json_object_get(row, "reads"))
    {
        const struct feed feed = keyring_feed(keyring, &match, role, (unsigned)mark(read, "mark"));
        char token[TOKEN_MAX];
        size_t unparsed = 0;

        assert_string_equal(kinds[feed.kind], text(read, "kind"));
        assert_int_equal(keyring_bridge_feed(keyring, &match, role, feed.mark).kind,
                         may_bridge && feed.kind != FEED_LIFE ? feed.kind : FEED_NONE);
        if (feed.kind != FEED_NONE)
            assert_hex(feed_element(&feed, bytes(row, "element"), token, &unparsed),
                       text(read, "fed"));
        if (feed.master != NULL)
            assert_string_equal(feed.master->path + strlen(FIXTURES), text(read, "master"));
    }
}

TEST(sketches_are_born_and_fed_as_the_vectors_say)
{
    const json_t *row, *sketch;

    EACH(row, section("keyrings"))
    {
        char *json = present(json_dumps(json_object_get(row, "policy"), 0));
        struct keyring keyring;
        struct policy policy;

        assert_true(open_keyring(&keyring, &policy, json));
        EACH(sketch, json_object_get(row, "sketches"))
        check_sketch(&keyring, sketch);
        keyring_close(&keyring);
        policy_free(&policy);
        free(json);
    }
}

#define POLICY(masters)                                                                            \
    "{\"hllguard_policy\": 2, \"key_file\": \"v1-siphash24.key\", " masters "\"counters\": ["      \
    "{\"keys\": \"a:<x>\"}, {\"keys\": \"b:<x>\", \"canon\": \"fold\"}]}"

TEST(masters_of_one_colour_are_refused)
{
    struct keyring keyring;
    struct policy policy;

    assert_false(open_keyring(&keyring, &policy, POLICY("\"next\": \"v2-same-colour.key\", ")));
    assert_non_null(strstr(problem.text, "keygen -o FILE --next POLICY"));
    policy_free(&policy);
}

/* Over every life: it is read under any name, never under another form or another listed master. */
TEST(a_life_is_misread_only_for_an_unlisted_master_of_a_listed_colour)
{
    const struct master unlisted = fixture_master("v2-same-colour.key");
    struct policy_match same, other;
    struct keyring keyring;
    struct policy policy;
    unsigned passed = 0;

    assert_true(open_keyring(&keyring, &policy, POLICY("\"previous\": [\"v2-previous.key\"], ")));
    policy_match(&policy, "a:1", 3, &same);
    policy_match(&policy, "b:1", 3, &other);
    for (unsigned life = 0; life < LIVES; life++) {
        const struct master *master = &keyring.masters[life % 2];
        const unsigned own = master_life_mark(master, HLG_CANON_NONE, life);
        const unsigned foreign = master_life_mark(&unlisted, HLG_CANON_NONE, life);

        assert_ptr_equal(keyring_feed(&keyring, &same, POLICY_COUNTER, own).master, master);
        assert_int_equal(keyring_feed(&keyring, &other, POLICY_COUNTER, own).kind, FEED_NONE);
        passed += keyring_feed(&keyring, &same, POLICY_COUNTER, foreign).kind != FEED_NONE;
    }
    assert_near(passed, LIVES / 32.0, 0.05);
    keyring_close(&keyring);
    policy_free(&policy);
}

/* Only Redis's hash of the mark separates two lives, so try the marks that differ least. */
TEST(the_top_ranks_of_one_life_are_ordinary_in_its_neighbours)
{
    static struct {
        int rank;
        char token[TOKEN_MAX];
    } best[1 << HLG_REDIS_PRECISION], next;
    const struct master master = fixture_master("v1-siphash24.key");
    hlg_scope *scope = new_scope(HLG_PRF_SIPHASH24, HLG_CANON_NONE, LIFE_SCOPE);
    const struct feed feed = {FEED_LIFE, master_life_mark(&master, HLG_CANON_NONE, 0), NULL, scope};
    size_t unparsed = 0;

    for (uint32_t i = 0; i < 1000000; i++) {
        const hlg_bytes fed = feed_element(&feed, (hlg_bytes){&i, sizeof i}, next.token, &unparsed);
        const uint64_t hash = hlg_murmur64a(fed.data, fed.size, HLG_REDIS_SEED);

        next.rank = __builtin_ffsll((long long)(hash >> HLG_REDIS_PRECISION));
        if (next.rank > best[hash % LENGTH(best)].rank)
            best[hash % LENGTH(best)] = next;
    }
    for (unsigned life = 0; life < LIVES; life = life < 32 ? life + 1 : 2 * life) {
        hlg_sketch *sketch = new_sketch(HLG_REDIS_PRECISION);

        for (size_t i = 0; i < LENGTH(best); i++) {
            mark_write(master_life_mark(&master, HLG_CANON_NONE, life), (uint8_t *)best[i].token);
            hlg_sketch_add(sketch, best[i].token, TOKEN_MAX - 1);
        }
        assert_near(count_of(sketch), life == 0 ? 1000000 : LENGTH(best), 0.03);
        hlg_sketch_free(sketch);
    }
    hlg_scope_free(scope);
}

/* The cache turns over several times, and the kept scope is asked for at every point of its life.
 */
TEST(a_feed_outlasts_the_calls_that_it_is_promised)
{
    char name[32], first[TOKEN_MAX], again[TOKEN_MAX];
    const hlg_bytes element = {"x", 1};
    struct policy_match kept, match;
    struct keyring keyring;
    struct policy policy;
    size_t unparsed = 0;

    assert_true(open_keyring(&keyring, &policy, POLICY("")));
    policy_match(&policy, "a:kept", 6, &kept);
    for (unsigned round = 0; round < 300; round++) {
        const struct feed feed = keyring_feed(&keyring, &kept, POLICY_COUNTER,
                                              master_life_mark(keyring.masters, HLG_CANON_NONE, 1));

        feed_element(&feed, element, round == 0 ? first : again, &unparsed);
        for (unsigned call = 0; call < FEED_CALLS; call++) {
            policy_match(&policy, name, (size_t)sprintf(name, "b:%u.%u", round, call), &match);
            keyring_feed(&keyring, &match, POLICY_COUNTER, 1);
        }
        feed_element(&feed, element, again, &unparsed);
        assert_memory_equal(again, first, TOKEN_MAX);
    }
    keyring_close(&keyring);
    policy_free(&policy);
}

TEST_MAIN(CASE(masters_and_their_lives), CASE(heads_seals_and_the_names_of_bridges),
          CASE(a_union_reads_the_mark_that_every_member_has), CASE(patterns_and_canonical_forms),
          CASE(sketches_are_born_and_fed_as_the_vectors_say),
          CASE(masters_of_one_colour_are_refused),
          CASE(a_life_is_misread_only_for_an_unlisted_master_of_a_listed_colour),
          CASE(the_top_ranks_of_one_life_are_ordinary_in_its_neighbours),
          CASE(a_feed_outlasts_the_calls_that_it_is_promised))
