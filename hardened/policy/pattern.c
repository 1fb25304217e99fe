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
    if (pattern->count > 0 && pattern->literals[pattern->count].size == 0)
        return REFUSE("nothing shows where <%.*s> starts; put some text between it and the "
                      "placeholder before it, or make the two into one",
                      size, text);
    pattern->placeholders[pattern->count++] = *source;
    pattern->uses |= 1U << source->value;
    return true;
}

/* A value may hold any text but ':'. So other text can part two values only where it did so in the
 * key's name, which was read by the same rule. */
static bool check_gaps(const struct pattern *pattern, const struct pattern *keys, char *problem)
{
    const struct placeholder *at = pattern->placeholders;
    bool in_order = true;

    for (size_t i = 1; i < pattern->count; i++)
        in_order &= at[i - 1].value < at[i].value;
    for (size_t i = 1; i < pattern->count; i++)
        if (!has_colon(pattern->literals[i]) &&
            !(in_order && at[i - 1].value + 1 == at[i].value &&
              are_equal(pattern->literals[i], keys->literals[at[i].value])))
            return REFUSE("two keys could give the same text; put a ':' before <%.*s>, or keep the "
                          "placeholders in the order of \"keys\" with the same text between them",
                          (int)at[i].name.size, (const char *)at[i].name.data);
    return true;
}

/* If the <name*> of `keys` is left out, what came after it is still read from the back. */
static size_t find_widest(const struct pattern *pattern, const struct pattern *keys)
{
    size_t i = find_star(pattern);

    if (i < pattern->count)
        return i;
    for (i = 0; i + 1 < pattern->count && pattern->placeholders[i].value < find_star(keys);)
        i++;
    return i;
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
            break;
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
    pattern->widest = find_widest(pattern, keys != NULL ? keys : pattern);
    return keys == NULL || check_gaps(pattern, keys, problem);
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

/* Takes the shortest value that the literal follows, and the literal, off the front. */
static bool take_front(hlg_bytes *rest, hlg_bytes literal, hlg_bytes *value)
{
    const char *start = rest->data;
    const char *found =
        rest->size > 0 ? memmem(start + 1, rest->size - 1, literal.data, literal.size) : NULL;

    if (found == NULL)
        return false;
    *value = (hlg_bytes){start, (size_t)(found - start)};
    *rest = (hlg_bytes){found + literal.size, rest->size - value->size - literal.size};
    return !has_colon(*value);
}

/* The same off the back. */
static bool take_back(hlg_bytes *rest, hlg_bytes literal, hlg_bytes *value)
{
    const char *start = rest->data, *text = literal.data;

    for (size_t end = rest->size; end-- > literal.size && start[end] != ':';) {
        if (start[end - 1] == text[literal.size - 1] &&
            memcmp(start + end - literal.size, text, literal.size) == 0) {
            *value = (hlg_bytes){start + end, rest->size - end};
            rest->size = end - literal.size;
            return true;
        }
    }
    return false;
}

/* It works inwards from both ends. No step is ever undone, so the time is linear. */
bool pattern_match(const struct pattern *pattern, hlg_bytes name,
                   hlg_bytes values[PLACEHOLDERS_MAX])
{
    const struct placeholder *placeholders = pattern->placeholders;

    if (pattern->count == 0)
        return are_equal(pattern->literals[0], name);
    if (name.size == 0 || !strip_ends(pattern, &name))
        return false;

    const size_t middle = pattern->widest;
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
