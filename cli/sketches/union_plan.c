#include "cli/sketches/union_plan.h"

#include <string.h>

#define FILE_MARK "file:"

/* Puts a NUL after the name, without counting it. */
static bool end_name(byte_array *name)
{
    if (!bytes_append(name, "", 1))
        return false;
    name->count--;
    return true;
}

static bool copy_name(byte_array *name, const char *bytes, size_t size)
{
    name->count = 0;
    return bytes_append(name, bytes, size) && end_name(name);
}

int name_members(const struct server_options *server, char *const *words, int count,
                 member_array *members)
{
    int code = EXIT_DONE;

    for (int i = 0; i < count && code == EXIT_DONE; i++) {
        const bool marked =
            server->uri != NULL && strncmp(words[i], FILE_MARK, strlen(FILE_MARK)) == 0;
        const char *path = words[i] + (marked ? strlen(FILE_MARK) : 0);

        if (!array_push(members, (struct member){.is_file = marked || server->uri == NULL}))
            return out_of_memory();

        struct member *member = &members->items[members->count - 1];
        if (!member->is_file)
            code = parse_key_name(server, words[i], &member->name);
        else if (!copy_name(&member->name, path, strlen(path)))
            code = out_of_memory();
    }
    return code;
}

void free_members(member_array *members)
{
    for (size_t i = 0; i < members->count; i++) {
        array_free(&members->items[i].name);
        array_free(&members->items[i].partner);
    }
    array_free(members);
}

/* A file is no key, so the policy covers none. */
static struct policy_match match_member(const struct policy *policy, const struct member *member)
{
    struct policy_match match = {POLICY_UNCOVERED};

    if (!member->is_file)
        policy_match(policy, member->name.items, member->name.count, &match);
    return match;
}

/* Writes what decides the key's hash: its scope and its canonical form, or nothing if it has none.
 * Returns false if memory ran out. */
static bool describe_hash(const struct policy_match *match, byte_array *hash)
{
    const enum policy_kind role = match->kind == POLICY_NEAR_MISS ? POLICY_COUNTER : match->kind;

    hash->count = 0;
    if (!array_reserve(hash, match->key.size + POLICY_GROWTH_MAX))
        return false;
    hash->count = policy_scope(match, role, hash->items, hash->capacity);
    return hash->count == 0 || bytes_append(hash, &match->counter->canon, sizeof(hlg_canon));
}

static bool is_same(const byte_array *first, const byte_array *second)
{
    return first->count == second->count &&
           (first->count == 0 || memcmp(first->items, second->items, first->count) == 0);
}

/* Finds the first member whose hash is not the first one's, or gives NULL. */
static int find_stranger(const struct policy *policy, const struct member *members, size_t count,
                         const struct member **stranger)
{
    byte_array first = {0}, other = {0};
    int code = EXIT_DONE;

    *stranger = NULL;
    for (size_t i = 0; i < count && *stranger == NULL && code == EXIT_DONE; i++) {
        const struct policy_match match = match_member(policy, &members[i]);

        if (!describe_hash(&match, i == 0 ? &first : &other))
            code = out_of_memory();
        else if (i > 0 && !is_same(&first, &other))
            *stranger = &members[i];
    }
    array_free(&first);
    array_free(&other);
    return code;
}

static bool has_companion(const struct policy_match *match, enum policy_kind role)
{
    return match->kind == POLICY_COUNTER && match->counter->roles[role].name.text != NULL;
}

static bool name_companion(const struct policy_match *match, enum policy_kind role,
                           byte_array *name)
{
    if (!array_reserve(name, match->key.size + POLICY_GROWTH_MAX))
        return false;
    name->count = policy_name(match, role, name->items, name->capacity);
    return end_name(name);
}

static int take_archive(const struct policy *policy, struct member *member)
{
    const struct policy_match match = match_member(policy, member);
    byte_array archive = {0};

    if (match.kind == POLICY_ARCHIVE)
        return EXIT_DONE;
    if (!has_companion(&match, POLICY_ARCHIVE))
        return fail(EXIT_USAGE,
                    "the keys have different scopes, so their union would count people twice, and "
                    "%s has no archive to read in its place; give its counter an \"archive\"",
                    member->name.items);
    if (match.counter->roles[POLICY_ARCHIVE].name.uses != match.known)
        return fail(EXIT_USAGE,
                    "the keys have different scopes, and the archive of %s holds other keys' "
                    "elements too; if that is what you want, name the archive, %s",
                    member->name.items, match.counter->roles[POLICY_ARCHIVE].name.text);
    if (!name_companion(&match, POLICY_ARCHIVE, &archive))
        return out_of_memory();
    array_free(&member->partner);
    member->partner = member->name;
    member->name = archive;
    member->stands_in = true;
    return EXIT_DONE;
}

/* Names the key whose presence would show that this one was lost, if the policy has one. */
static bool find_partner(const struct policy *policy, struct member *member)
{
    const struct policy_match match = match_member(policy, member);

    if (match.kind == POLICY_ARCHIVE || match.kind == POLICY_WITNESS)
        return name_companion(&match, POLICY_COUNTER, &member->partner);
    return !has_companion(&match, POLICY_WITNESS) ||
           name_companion(&match, POLICY_WITNESS, &member->partner);
}

int plan_union(const struct policy *policy, struct member *members, size_t count)
{
    const struct member *stranger;

    for (size_t i = 0; i < count; i++)
        if (!find_partner(policy, &members[i]))
            return out_of_memory();

    int code = find_stranger(policy, members, count, &stranger);

    if (code != EXIT_DONE || stranger == NULL)
        return code;
    for (size_t i = 0; i < count && code == EXIT_DONE; i++)
        code = take_archive(policy, &members[i]);
    if (code == EXIT_DONE)
        code = find_stranger(policy, members, count, &stranger);
    if (code == EXIT_DONE && stranger != NULL)
        return fail(EXIT_USAGE,
                    "%s and %s have different scopes or canonical forms, so their union would "
                    "count people twice",
                    members[0].name.items, stranger->name.items);
    if (code == EXIT_DONE)
        note("the keys have different scopes, so their archives are read; keep the result from "
             "outsiders");
    return code;
}

int append_witnesses(const struct policy *policy, member_array *members)
{
    const size_t count = members->count;

    if (!array_reserve(members, count))
        return out_of_memory();
    for (struct member *key = members->items; key < members->items + count; key++) {
        const struct policy_match match = match_member(policy, key);
        struct member *witness = &members->items[members->count++];

        *witness = (struct member){0};
        if (!has_companion(&match, POLICY_WITNESS))
            return fail(EXIT_USAGE,
                        "the policy gives %s no witness; to compare sketches with each other, put "
                        "vs between the two sides",
                        key->name.items);
        if (!name_companion(&match, POLICY_WITNESS, &witness->name))
            return out_of_memory();
    }
    return EXIT_DONE;
}
