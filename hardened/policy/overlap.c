/* What two patterns have in common, over all possible names. It runs when a policy is loaded. */
#include "hardened/policy/pattern.h"

#include <string.h>

enum {
    ANY = 256,
    ANY_BUT_COLON = 257,
    NO_BYTE = -1
};

/* A pattern as a row of steps. Each takes one byte or, if it repeats, any number of them. */
struct steps {
    size_t count;
    struct step {
        int takes; /* a byte, ANY or ANY_BUT_COLON */
        bool repeats;
    } at[PATTERN_MAX];
};

static void spell_out(const struct pattern *pattern, bool loose, struct steps *steps)
{
    steps->count = 0;
    for (size_t i = 0;; i++) {
        const uint8_t *literal = pattern->literals[i].data;

        for (size_t j = 0; j < pattern->literals[i].size; j++)
            steps->at[steps->count++] = (struct step){literal[j], false};
        if (i == pattern->count)
            return;

        const int takes = loose || pattern->placeholders[i].starred ? ANY : ANY_BUT_COLON;
        if (!loose)
            steps->at[steps->count++] = (struct step){takes, false};
        steps->at[steps->count++] = (struct step){takes, true};
    }
}

static bool accepts(struct step step, int byte)
{
    return step.takes == byte || step.takes == ANY || (step.takes == ANY_BUT_COLON && byte != ':');
}

/* Returns a byte that both steps take, or NO_BYTE. */
static int common_byte(struct step first, struct step second)
{
    const int narrower = first.takes < second.takes ? first.takes : second.takes;
    const int byte = narrower < ANY ? narrower : 'x';

    return accepts(first, byte) && accepts(second, byte) ? byte : NO_BYTE;
}

struct pair {
    struct steps first, second;
    struct overlap_search *search;
};

/* Tells whether the steps from i and from j on have a name in common, and writes it to `rest`. Each
 * call moves on by a step, so the depth is at most twice PATTERN_MAX. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool finish(const struct pair *pair, size_t i, size_t j, char *rest)
{
    const struct step *first = i < pair->first.count ? &pair->first.at[i] : NULL;
    const struct step *second = j < pair->second.count ? &pair->second.at[j] : NULL;
    struct overlap_search *search = pair->search;

    if (search->tried[i][j] == search->number)
        return false;
    search->tried[i][j] = search->number;
    search->steps++;
    *rest = '\0';
    if (first == NULL && second == NULL)
        return true;
    if (first != NULL && first->repeats && finish(pair, i + 1, j, rest))
        return true;
    if (second != NULL && second->repeats && finish(pair, i, j + 1, rest))
        return true;
    if (first == NULL || second == NULL || common_byte(*first, *second) == NO_BYTE)
        return false;
    *rest = (char)common_byte(*first, *second);
    return finish(pair, first->repeats ? i : i + 1, second->repeats ? j : j + 1, rest + 1);
}

/* Most pairs differ in their first or their last word. */
static bool have_different_ends(const struct pattern *first, const struct pattern *second)
{
    const hlg_bytes ends[] = {first->literals[first->count], second->literals[second->count]};
    const size_t starts[] = {first->literals[0].size, second->literals[0].size};
    const size_t end = ends[0].size < ends[1].size ? ends[0].size : ends[1].size;

    return memcmp(first->text, second->text, starts[0] < starts[1] ? starts[0] : starts[1]) != 0 ||
           memcmp((const char *)ends[0].data + ends[0].size - end,
                  (const char *)ends[1].data + ends[1].size - end, end) != 0;
}

bool pattern_overlap(struct overlap_search *search, const struct pattern *first, bool loose,
                     const struct pattern *second)
{
    struct pair pair;

    if (have_different_ends(first, second))
        return false;
    spell_out(first, loose, &pair.first);
    spell_out(second, false, &pair.second);
    pair.search = search;
    search->number++;
    return finish(&pair, 0, 0, search->example);
}

/*
 * Two names stand for all of `inner`'s. In both, each <name> is the byte 0xff, which no literal can
 * match because a policy is UTF-8. The <name*> is that byte in one, and in the other more colons
 * than a pattern can hold, which only a <name*> can match.
 */
bool pattern_covers(const struct pattern *outer, const struct pattern *inner)
{
    char colons[PATTERN_MAX + 1], name[2 * PATTERN_MAX + 1];
    const hlg_bytes byte = {"\xff", 1};
    const hlg_bytes starred[] = {byte, {memset(colons, ':', sizeof colons), sizeof colons}};
    hlg_bytes values[PLACEHOLDERS_MAX];

    for (size_t sample = 0; sample < 2; sample++) {
        for (size_t i = 0; i < inner->count; i++)
            values[inner->placeholders[i].value] =
                inner->placeholders[i].starred ? starred[sample] : byte;
        if (!pattern_match(
                outer, (hlg_bytes){name, pattern_expand(inner, values, name, sizeof name)}, values))
            return false;
    }
    return true;
}
