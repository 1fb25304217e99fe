#include "common/redis/uri.h"
#include "common/util/escapes.h"
#include "tests/support/check.h"

static struct problem failure;

TEST(uris_are_taken_apart)
{
    static const char *const cases[][2] = {
        {"redis://localhost", "|localhost|6379|0|||0"},
        {"rediss://ann:p%40ss:w@rd@[::1]:7000/3", "|::1|7000|1|ann|p@ss:w@rd|3"},
        {"redis://:secret@127.0.0.1:1/", "|127.0.0.1|1|0||secret|0"},
        {"redis://ann@localhost/15", "|localhost|6379|0|ann||15"},
        {"valkey://localhost/1", "|localhost|6379|0|||1"},
        {"VALKEYS://:a?b@localhost", "|localhost|6379|1||a?b|0"},
        {"unix:///run/a@b%20c.sock", "/run/a@b c.sock||6379|0|||0"},
        {"unix://ann:pw@/run/r.sock?db=2", "/run/r.sock||6379|0|ann|pw|2"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct endpoint at;
        char parts[2048];

        assert_true(uri_parse(&at, cases[i][0], &failure));
        snprintf(parts, sizeof parts, "%s|%s|%u|%d|%s|%s|%u", at.path, at.host, at.port, at.tls,
                 at.user, at.password, at.database);
        assert_string_equal(parts, cases[i][1]);
    }
}

TEST(bad_uris_are_refused_and_none_has_a_default_host)
{
    static const char *const uris[] = {"",
                                       "localhost:6379",
                                       "http://localhost",
                                       "redis://",
                                       "redis://:6379",
                                       "redis:///0",
                                       "redis://:pw@",
                                       "redis://localhost:0",
                                       "redis://localhost:65536",
                                       "redis://localhost:",
                                       "redis://::1",
                                       "redis://[::1",
                                       "redis://[]",
                                       "redis://localhost/x",
                                       "redis://localhost?db=1",
                                       "redis://:a/b@localhost",
                                       "redis://:100%@localhost",
                                       "redis://:%00@localhost",
                                       "unix://",
                                       "unix:///",
                                       "unix://relative",
                                       "unix:///a?x=1"};
    struct endpoint at;

    for (size_t i = 0; i < LENGTH(uris); i++)
        assert_false(uri_parse(&at, uris[i], &failure));
}

TEST(a_password_is_cut_out_and_leaves_no_byte_behind)
{
    static const char *const cases[][2] = {
        {"rediss://ann:p%40ss:w@rd@[::1]:7000/3", "rediss://ann@[::1]:7000/3"},
        {"--uri=REDIS://:secret@localhost", "--uri=REDIS://@localhost"},
        {"-uvalkey://:not/escaped@localhost", "-uvalkey://@localhost"},
        {"unix://ann:pw@/run/a:b@c.sock", "unix://ann@/run/a:b@c.sock"},
        {"unix:///run/a:b@c.sock", "unix:///run/a:b@c.sock"},
        {"redis://ann@localhost:7000", "redis://ann@localhost:7000"},
        {"https://a:b@c.invalid", "https://a:b@c.invalid"},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        char word[64] = {0}, expected[64] = {0};

        memcpy(word, cases[i][0], strlen(cases[i][0]));
        memcpy(expected, cases[i][1], strlen(cases[i][1]));
        uri_remove_password(word);
        assert_memory_equal(word, expected, sizeof word);
    }
}

TEST(redirects_keep_the_login)
{
    struct endpoint at;

    assert_true(uri_parse(&at, "rediss://:pw@localhost", &failure));
    assert_true(endpoint_redirect(&at, ":7001"));
    assert_true(at.port == 7001 && strcmp(at.host, "localhost") == 0);
    assert_true(endpoint_redirect(&at, "::1:7002"));
    assert_true(at.port == 7002 && strcmp(at.host, "::1") == 0 && at.tls && at.password[0] == 'p');
    assert_false(endpoint_redirect(&at, "localhost"));
    assert_false(endpoint_redirect(&at, "localhost:0"));
    assert_false(endpoint_redirect(&at, "?:7003"));
}

TEST(quoted_names_are_read)
{
    static const char *const cases[][2] = {
        {"\"a\\x41\\n\\\"\\\\\\q\\xg\"", "aA\n\"\\qxg"},
        {"'a\\x41\\'\"'", "a\\x41'\""},
        {"a\\x41\\n \"\\", "aA\\n \"\\"},
        {"\"\"", ""},
        {"\"a", NULL},
        {"\"a\\\"", NULL},
        {"\"a\"b\"", NULL},
        {"'", NULL},
    };

    for (size_t i = 0; i < LENGTH(cases); i++) {
        char name[32];
        size_t size;
        const char *problem = unquote_name(cases[i][0], name, &size);

        name[size] = '\0';
        assert_true((problem != NULL) == (cases[i][1] == NULL));
        if (cases[i][1] != NULL)
            assert_string_equal(name, cases[i][1]);
    }
}

TEST_MAIN(CASE(uris_are_taken_apart), CASE(bad_uris_are_refused_and_none_has_a_default_host),
          CASE(a_password_is_cut_out_and_leaves_no_byte_behind), CASE(redirects_keep_the_login),
          CASE(quoted_names_are_read))
