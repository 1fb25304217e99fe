/* Parsing, matching and expanding one pattern. Only parsing is not on the path of every add. */
#include "hardened/policy/pattern.h"

#include <stdio.h>
#include <string.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define REFUSE(...) (snprintf(problem, PATTERN_PROBLEM_MAX, __VA_ARGS__), false)

static bool are_equal(hlg_bytes first, hlg_bytes second)
{
    return first.size == second.size &&
           (first.size == 0 || memcmp(first.data, second.data, first.size) == 0);
}

static bool has_colon(hlg_bytes bytes)
{
    return memchr(bytes.data, ':', bytes.size) != NULL;
}

static const struct placeholder *find(const struct pattern *pattern, hlg_bytes name)
{
    for (size_t i = 0; i < pattern->count; i++)
        if (are_equal(pattern->placeholders[i].name, name))
            return &pattern->placeholders[i];
    return NULL;
}

/* Returns the index of the <name*>, or the count if there is none. */
static size_t find_star(const struct pattern *pattern)
{
    size_t i = 0;

    while (i < pattern->count && !pattern->placeholders[i].starred)
        i++;
    return i;
}

static bool add_placeholder(struct pattern *pattern, hlg_bytes name, bool starred,
                            const struct pattern *keys, char *problem)
{
    const int size = (int)name.size;
    const char *text = name.data;
    const struct placeholder own = {name, pattern->count, starred};
    const struct placeholder *source = keys != NULL ? find(keys, name) : &own;

    if (source == NULL)
        return REFUSE("<%.*s> is not in \"keys\"; use only the placeholders that are", size, text);
    if (starred && !source->starred)
        return REFUSE("<%.*s> has no * in \"keys\"; remove it here", size, text);
    if (find(pattern, name) != NULL)
        return REFUSE("<%.*s> appears twice; use each placeholder once", size, text);
    if (pattern->count == PLACEHOLDERS_MAX)
        return REFUSE("there are too many placeholders; use at most %d", PLACEHOLDERS_MAX);
    if (starred && find_star(pattern) < pattern->count)
        return REFUSE("with a second *, a name could be read in two ways; remove it from <%.*s*>",
                      size, text);
    if (pattern->count > 0 && !has_colon(pattern->literals[pattern->count]))
        return REFUSE("a name could be read in two ways; put a ':' between <%.*s> and the "
                      "placeholder before it, or make the two into one",
                      size, text);
    pattern->placeholders[pattern->count++] = *source;
    pattern->uses |= 1U << source->value;
    return true;
}

bool pattern_parse(struct pattern *pattern, const char *text, const struct pattern *keys,
                   char problem[PATTERN_PROBLEM_MAX])
{
    *pattern = (struct pattern){text};
    if (*text == '\0' || strlen(text) > PATTERN_MAX)
        return REFUSE("it has %zu bytes; give it from 1 to %d", strlen(text), PATTERN_MAX);
    for (const char *at = text;;) {
        pattern->literals[pattern->count] = (hlg_bytes){at, strcspn(at, "<>*")};
        at += pattern->literals[pattern->count].size;
        if (*at == '\0')
            return true;
        if (*at == '*')
            return REFUSE("* is not a wildcard here; write <name>, or <name*> to include ':'");

        const hlg_bytes name = {at + 1, strspn(at + 1, NAME_BYTES)};
        const bool starred = at[1 + name.size] == '*';
        const char *end = at + 1 + name.size + starred;

        if (*at != '<' || name.size == 0 || *end != '>')
            return REFUSE("the '%c' at byte %td is not part of a placeholder; write <name> or "
                          "<name*>, with only letters, digits, '_', '-' and '.' in the name",
                          *at, at - text + 1);
        if (!add_placeholder(pattern, name, starred, keys, problem))
            return false;
        at = end + 1;
    }
}

/* Takes the first and the last literal off the name. The pattern has a placeholder. */
static bool strip_ends(const struct pattern *pattern, hlg_bytes *name)
{
    const hlg_bytes first = pattern->literals[0], last = pattern->literals[pattern->count];
    const char *bytes = name->data;

    if (name->size < first.size + last.size || !are_equal(first, (hlg_bytes){bytes, first.size}) ||
        !are_equal(last, (hlg_bytes){bytes + name->size - last.size, last.size}))
        return false;
    *name = (hlg_bytes){bytes + first.size, name->size - first.size - last.size};
    return true;
}

/* Takes a value, and the literal after it, off the front. The first ':' is the literal's first. */
static bool take_front(hlg_bytes *rest, hlg_bytes literal, hlg_bytes *value)
{
    const char *start = rest->data, *colon = memchr(start, ':', rest->size);
    const size_t before_colon = strcspn(literal.data, ":");

    if (colon == NULL || (size_t)(colon - start) <= before_colon)
        return false;
    *value = (hlg_bytes){start, (size_t)(colon - start) - before_colon};
    if (rest->size - value->size < literal.size ||
        memcmp(start + value->size, literal.data, literal.size) != 0)
        return false;
    *rest =
        (hlg_bytes){start + value->size + literal.size, rest->size - value->size - literal.size};
    return true;
}

/* Takes a value, and the literal before it, off the back. The last ':' is the literal's last. */
static bool take_back(hlg_bytes *rest, hlg_bytes literal, hlg_bytes *value)
{
    const char *start = rest->data, *colon = memrchr(start, ':', rest->size);
    const char *text = literal.data, *own_colon = memrchr(text, ':', literal.size);

    if (colon == NULL || colon - start < own_colon - text)
        return false;

    const size_t kept = (size_t)((colon - start) - (own_colon - text));
    if (rest->size <= kept + literal.size || memcmp(start + kept, text, literal.size) != 0)
        return false;
    *value = (hlg_bytes){start + kept + literal.size, rest->size - kept - literal.size};
    rest->size = kept;
    return true;
}

/* It works inwards from both ends, to the <name*> or else the last placeholder, which takes what is
 * left. No step is ever undone, so the time is linear. */
bool pattern_match(const struct pattern *pattern, hlg_bytes name,
                   hlg_bytes values[PLACEHOLDERS_MAX])
{
    const struct placeholder *placeholders = pattern->placeholders;

    if (pattern->count == 0)
        return are_equal(pattern->literals[0], name);
    if (name.size == 0 || !strip_ends(pattern, &name))
        return false;

    const size_t star = find_star(pattern), middle = star < pattern->count ? star : star - 1;
    for (size_t i = 0; i < middle; i++)
        if (!take_front(&name, pattern->literals[i + 1], &values[placeholders[i].value]))
            return false;
    for (size_t i = pattern->count - 1; i > middle; i--)
        if (!take_back(&name, pattern->literals[i], &values[placeholders[i].value]))
            return false;
    values[placeholders[middle].value] = name;
    return name.size > 0 && (placeholders[middle].starred || !has_colon(name));
}

/* Each literal's first occurrence leaves the most room for the rest, so no other need be tried. */
bool pattern_match_loosely(const struct pattern *pattern, hlg_bytes name)
{
    if (pattern->count == 0)
        return are_equal(pattern->literals[0], name);
    if (!strip_ends(pattern, &name))
        return false;

    const char *at = name.data, *end = at + name.size;
    for (size_t i = 1; i < pattern->count; i++) {
        at = memmem(at, (size_t)(end - at), pattern->literals[i].data, pattern->literals[i].size);
        if (at == NULL)
            return false;
        at += pattern->literals[i].size;
    }
    return true;
}

size_t pattern_expand(const struct pattern *pattern, const hlg_bytes values[PLACEHOLDERS_MAX],
                      void *name, size_t capacity)
{
    size_t size = pattern->literals[0].size;

    for (size_t i = 0; i < pattern->count; i++)
        size += values[pattern->placeholders[i].value].size + pattern->literals[i + 1].size;
    if (size > capacity)
        return size;
    name = mempcpy(name, pattern->literals[0].data, pattern->literals[0].size);
    for (size_t i = 0; i < pattern->count; i++) {
        const hlg_bytes value = values[pattern->placeholders[i].value];

        name = mempcpy(name, value.data, value.size);
        name = mempcpy(name, pattern->literals[i + 1].data, pattern->literals[i + 1].size);
    }
    return size;
}

bool pattern_equal(const struct pattern *first, const struct pattern *second)
{
    if (first->count != second->count)
        return false;
    for (size_t i = 0; i < first->count; i++)
        if (!are_equal(first->literals[i], second->literals[i]) ||
            first->placeholders[i].starred != second->placeholders[i].starred ||
            !are_equal(first->placeholders[i].name, second->placeholders[i].name))
            return false;
    return are_equal(first->literals[first->count], second->literals[first->count]);
}
