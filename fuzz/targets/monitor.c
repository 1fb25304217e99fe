/*
 * Saved MONITOR output. Every key that a command names ends in a group whose pattern is valid, and
 * some group's pattern matches it.
 */
#include "fuzz/fuzz.h"
#include "hardened/survey/observe.h"

static bool is_covered(const struct groups *groups, hlg_bytes key)
{
    bool covered = false;

    for (size_t i = 0; i < groups->count; i++) {
        char text[PATTERN_MAX + 1], problem[PATTERN_PROBLEM_MAX];
        hlg_bytes values[PLACEHOLDERS_MAX];
        struct pattern pattern;

        group_pattern(&groups->items[i], 0, text);
        REQUIRE(pattern_parse(&pattern, text, NULL, problem));
        covered |= pattern_match(&pattern, key, values) || pattern_match_loosely(&pattern, key);
    }
    return covered;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct groups groups;
    struct seen_command command = {0};
    struct problem problem;
    ARRAY(hlg_bytes) added = {0};
    char *text = calloc(1, size + 1), *rest = text;

    REQUIRE(text != NULL);
    memcpy(text, data, size);
    groups.count = 0;
    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        if (!monitor_parse(&command, line, strlen(line), &problem) || command.verb == VERB_OTHER)
            continue;
        REQUIRE(observe_command(&groups, &command, &problem));
        if (command.verb == VERB_ADD && memmem(command.words.items[0].data,
                                               command.words.items[0].size, "hllguard:", 9) == NULL)
            REQUIRE(array_push(&added, command.words.items[0]));
    }
    groups_finish(&groups);
    for (size_t i = 0; i < added.count; i++)
        REQUIRE(is_covered(&groups, added.items[i]));
    array_free(&added);
    array_free(&command.words);
    free(text);
    return 0;
}
