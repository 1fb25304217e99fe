/* Random patterns, on every short name, against the C library's regular expressions. */
#include "hardened/policy/pattern.h"
#include "tests/support/check.h"

#include <regex.h>

enum {
    NAMES = 3280, /* of up to 7 bytes from "ab:" */
    SAMPLES = 150
};

static struct sample {
    char text[64];
    struct pattern pattern;
    bool exact[NAMES], loose[NAMES];
} samples[SAMPLES];

static hlg_bytes name_number(size_t number, char name[8])
{
    size_t size = 0;

    for (; number > 0; number = (number - 1) / 3)
        name[size++] = "ab:"[(number - 1) % 3];
    name[size] = '\0';
    return (hlg_bytes){name, size};
}

static void match_all(const char *expression, bool matches[NAMES])
{
    regex_t compiled;
    char name[8];

    assert_int_equal(regcomp(&compiled, expression, REG_EXTENDED | REG_NOSUB), 0);
    for (size_t i = 0; i < NAMES; i++)
        matches[i] = regexec(&compiled, name_number(i, name).data, 0, NULL, 0) == 0;
    regfree(&compiled);
}

static bool try_sample(struct sample *sample, uint64_t *random)
{
    static const char *const pieces[][3] = {
        {"a", "a", "a"},        {"b", "b", "b"},        {":", ":", ":"},     {":", ":", ":"},
        {"<p>", "[^:]+", ".*"}, {"<q>", "[^:]+", ".*"}, {"<r*>", ".+", ".*"}};
    char exact[64] = "^", loose[64] = "^", problem[PATTERN_PROBLEM_MAX];
    char *ends[] = {sample->text, exact + 1, loose + 1};

    for (uint64_t left = 1 + random_next(random) % 7; left > 0; left--) {
        const size_t piece = random_next(random) % LENGTH(pieces);

        for (size_t i = 0; i < 3; i++)
            ends[i] = stpcpy(ends[i], pieces[piece][i]);
    }
    if (!pattern_parse(&sample->pattern, sample->text, NULL, problem) ||
        (sample->pattern.count < 2 && random_next(random) % 8 > 0))
        return false;
    stpcpy(ends[1], "$");
    stpcpy(ends[2], "$");
    match_all(exact, sample->exact);
    match_all(loose, sample->loose);
    return true;
}

static void make_samples(void)
{
    uint64_t random = 1;

    for (size_t i = 0; i < SAMPLES;)
        i += try_sample(&samples[i], &random);
}

TEST(a_match_is_the_regular_expressions_and_its_values_rebuild_the_name)
{
    hlg_bytes values[PLACEHOLDERS_MAX];
    char text[8], rebuilt[8];

    make_samples();
    for (const struct sample *sample = samples; sample < samples + SAMPLES; sample++) {
        for (size_t i = 0; i < NAMES; i++) {
            const size_t size = name_number(i, text).size;
            uint8_t *copy = exact_copy(text, size);
            const hlg_bytes name = {copy, size};

            if (pattern_match(&sample->pattern, name, values) != sample->exact[i] ||
                pattern_match_loosely(&sample->pattern, name) != sample->loose[i])
                fail_msg("%s is wrong about \"%s\"", sample->text, text);
            if (sample->exact[i]) {
                assert_int_equal(pattern_expand(&sample->pattern, values, rebuilt, size), size);
                assert_memory_equal(rebuilt, text, size);
            }
            free(copy);
        }
    }
}

/* Two names that `keys` reads differently never give one companion, so each must be read back. */
TEST(an_accepted_companion_is_read_back_to_the_values_of_its_key)
{
    hlg_bytes values[PLACEHOLDERS_MAX], again[PLACEHOLDERS_MAX];
    char text[8], name[32], problem[PATTERN_PROBLEM_MAX];
    unsigned without_colon = 0;

    make_samples();
    for (const struct sample *keys = samples; keys < samples + SAMPLES; keys++) {
        for (const struct sample *other = samples; other < samples + SAMPLES; other++) {
            struct pattern companion;

            if (!pattern_parse(&companion, other->text, &keys->pattern, problem))
                continue;
            without_colon += companion.count > 1 && strchr(other->text, ':') == NULL;
            for (size_t i = 0; i < NAMES; i++) {
                if (!keys->exact[i])
                    continue;
                assert_true(pattern_match(&keys->pattern, name_number(i, text), values));

                const size_t size = pattern_expand(&companion, values, name, sizeof name);
                assert_true(pattern_match(&companion, (hlg_bytes){name, size}, again));
                for (size_t j = 0; j < keys->pattern.count; j++)
                    if (companion.uses >> j & 1 && again[j].size != values[j].size)
                        fail_msg("%s misreads \"%s\" of %s", other->text, text, keys->text);
            }
        }
    }
    assert_true(without_colon > 20);
}

/* Returns the answer. A yes is proved by its example, and a no is tried on every name. */
static bool check_overlap(const struct sample *first, bool loose, const struct sample *second)
{
    static struct overlap_search search;
    hlg_bytes values[PLACEHOLDERS_MAX];

    if (!pattern_overlap(&search, &first->pattern, loose, &second->pattern)) {
        for (size_t i = 0; i < NAMES; i++)
            if (second->exact[i] && (loose ? first->loose : first->exact)[i])
                fail_msg("%s and %s overlap", first->text, second->text);
        return false;
    }

    const hlg_bytes name = {search.example, strlen(search.example)};
    assert_true(loose ? pattern_match_loosely(&first->pattern, name)
                      : pattern_match(&first->pattern, name, values));
    assert_true(pattern_match(&second->pattern, name, values));
    return true;
}

TEST(overlaps_and_covers_are_found_and_never_invented)
{
    unsigned overlaps = 0, covers = 0;

    make_samples();
    for (const struct sample *first = samples; first < samples + SAMPLES; first++) {
        for (const struct sample *second = samples; second < samples + SAMPLES; second++) {
            const bool covered = pattern_covers(&first->pattern, &second->pattern);

            overlaps += check_overlap(first, false, second);
            check_overlap(first, true, second);
            covers += covered && first != second;
            assert_true(covered || first != second);
            for (size_t i = 0; covered && i < NAMES; i++)
                if (second->exact[i] && !first->exact[i])
                    fail_msg("%s does not cover %s", first->text, second->text);
        }
    }
    assert_in_range(overlaps, SAMPLES * SAMPLES / 20, SAMPLES * SAMPLES / 2);
    assert_true(covers > SAMPLES);
}

TEST_MAIN(CASE(a_match_is_the_regular_expressions_and_its_values_rebuild_the_name),
          CASE(an_accepted_companion_is_read_back_to_the_values_of_its_key),
          CASE(overlaps_and_covers_are_found_and_never_invented))
