/* PFMERGE, and PFCOUNT of several keys. Sketches with different marks hash one person differently,
 * so their union would count that person once for each. */
#include "hardened/module/commands.h"
#include "hardened/module/keys.h"
#include "hardened/module/report.h"
#include "hardened/module/stored.h"

#include <stdio.h>
#include <string.h>

struct member {
    const struct string *key; /* NULL until a sketch is found */
    unsigned mark;
    bool is_destination;
};

struct cure {
    char text[2 * sizeof(struct shown) + 128];
};

static bool has_archive(const struct policy_match *match)
{
    return match->kind == POLICY_COUNTER && match->counter->roles[POLICY_ARCHIVE].name.text != NULL;
}

static struct shown shown_archive(const struct policy_match *match)
{
    struct string *archive = key_companion(match, POLICY_ARCHIVE);
    const struct shown name = shown(archive);

    api.FreeString(NULL, archive);
    return name;
}

/* Returns why no archive would help with this member, or NULL. */
static const char *flaw_of(struct member member)
{
    struct policy_match match;

    if (member.mark == MARK_NONE)
        return "has no mark, and plain identifiers never merge with tokens";
    if (!key_match(member.key, &match))
        return member.is_destination ? "still holds an earlier union" : NULL;
    if (key_keying(&match, key_role(&match), member.mark).mark != member.mark)
        return "was made under another master key, policy or name";
    return NULL;
}

static struct cure find_cure(struct member first, struct member second)
{
    const struct member odd = second.mark == MARK_NONE || flaw_of(first) == NULL ? second : first;
    const char *flaw = flaw_of(odd);
    struct policy_match one, other;
    struct cure cure;

    key_match(first.key, &one);
    key_match(second.key, &other);
    if (flaw != NULL)
        snprintf(cure.text, sizeof cure.text, "%s %s; %s", shown(odd.key).text, flaw,
                 odd.is_destination ? "delete it, or merge into another name" : "leave it out");
    else if (has_archive(&one) && has_archive(&other) &&
             key_keying(&one, POLICY_ARCHIVE, MARK_NONE).mark ==
                 key_keying(&other, POLICY_ARCHIVE, MARK_NONE).mark)
        snprintf(cure.text, sizeof cure.text, "Use their archives instead: %s %s",
                 shown_archive(&one).text, shown_archive(&other).text);
    else
        return (struct cure){
            "For such a union, the policy must give both an \"archive\" under one scope"};
    return cure;
}

/* A PFMERGE of keys that do not exist yet leaves such a sketch. It belongs to no scope so far. */
static bool is_blank(const struct stored *stored)
{
    return stored->is_empty && stored->mark == MARK_NONE;
}

static bool is_same_name(const struct string *first, const struct string *second)
{
    const hlg_bytes one = bytes_of(first), other = bytes_of(second);

    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

/* Finds the mark that the sketches among the keys have in common, or refuses. `into` is a merge's
 * destination, or NULL for a count. */
static bool agree(struct context *context, struct string **keys, size_t count,
                  const struct string *into, struct member *first)
{
    for (size_t i = 0; i < count; i++) {
        const struct stored stored =
            stored_look(context, keys[i], into != NULL ? OPEN_WRITE : OPEN_READ);
        const struct member member = {keys[i], stored.mark,
                                      into != NULL && is_same_name(keys[i], into)};

        if (stored.kind != STORED_SKETCH || is_blank(&stored))
            continue;
        if (first->key == NULL)
            *first = member;
        if (member.mark != first->mark)
            return refuse(
                context, REFUSED_UNIONS,
                "%s and %s do not share a scope, so their union would count people twice. %s",
                shown(first->key).text, shown(member.key).text, find_cure(*first, member).text);
    }
    return true;
}

int command_pfcount(struct context *context, struct string **words, int count)
{
    struct member first = {0};

    if (count < 3) /* PFCOUNT of one key writes its cache, which this command may not do */
        return api.WrongArity(context);
    if (!agree(context, words + 1, (size_t)count - 1, NULL, &first))
        return SERVER_OK;
    return pass_on(context, call_native(context, AS_READER, "PFCOUNT", words[1], words + 2,
                                        (size_t)count - 2));
}

/* A new key under a guarded name must have that name's mark, or it could take no adds. */
static bool suits_name(struct context *context, const struct string *key, struct member *source)
{
    struct policy_match match;

    if (!key_match(key, &match))
        return true;

    const struct keying own = key_keying(&match, key_role(&match), MARK_NONE);
    if (own.scope != NULL && (source->key == NULL || source->mark == own.mark)) {
        source->mark = own.mark;
        return true;
    }
    return refuse(context, REFUSED_UNIONS,
                  "the policy does not give %s the scope of the keys to be merged; merge into a "
                  "name that it does not cover",
                  shown(key).text);
}

int command_pfmerge(struct context *context, struct string **words, int count)
{
    struct member first = {0};

    if (count < 2)
        return api.WrongArity(context);

    struct string *into = words[1], **sources = words + 2;
    const size_t number = (size_t)count - 2;
    if (is_replayed(context))
        return pass_on(context, call_native(context, AS_MODULE, "PFMERGE", into, sources, number));
    if (!agree(context, sources, number, into, &first) || !agree(context, &into, 1, into, &first))
        return SERVER_OK;

    const struct stored stored = stored_look(context, into, OPEN_WRITE);
    const bool is_new =
        stored.kind == STORED_NOTHING || (is_blank(&stored) && first.mark != MARK_NONE);
    if (is_new && !suits_name(context, into, &first))
        return SERVER_OK;
    return pass_on(
        context,
        is_new && first.mark != MARK_NONE
            ? stored_create(context, AS_CALLER, "PFMERGE", into, sources, number, first.mark)
            : call_native(context, AS_CALLER, "PFMERGE", into, sources, number));
}
