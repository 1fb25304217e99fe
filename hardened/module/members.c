#include "hardened/module/members.h"

#include "hardened/module/keys.h"
#include "hardened/module/report.h"

#define DO_NOT_AGREE "%s and %s do not share a scope, "
#define COUNTS_TWICE "so their union would count people twice. "

static const void *start_of(const struct stored *stored)
{
    return stored->head.state != HEAD_ABSENT ? stored->start : NULL;
}

/* A corrupt bridge is as good as none, and must not fail the union in its key's name. */
static void read_bridge(struct members *members, size_t i)
{
    struct stored own, bridge;

    members->bridges[i] = members->members[i].filled ? name_bridge(members->keys[i]) : NULL;
    if (members->bridges[i] == NULL)
        return;
    stored_look(members->context, members->keys[i], members->mode, &own);
    stored_look(members->context, members->bridges[i], members->mode, &bridge);
    if (stored_is_sound(&bridge))
        members->members[i] = member_read(start_of(&own), own.size, bridge.start, bridge.size);
}

enum union_state members_read(struct members *members, bool with_bridges)
{
    const size_t count = members->count;

    members->members = api.Alloc(count * sizeof *members->members);
    members->parts = api.Alloc(count * sizeof(struct string *));
    members->bridges = NULL;
    for (size_t i = 0; i < count; i++) {
        struct stored own;

        stored_look(members->context, members->keys[i], members->mode, &own);
        members->clash[0] = i;
        if (own.head.state > HEAD_FILLED)
            return UNION_UNREADABLE;
        members->members[i] = member_read(start_of(&own), own.size, NULL, 0);
    }

    const bool agree = union_mark(members->members, count, &members->mark, members->clash);
    if (agree && !with_bridges)
        return UNION_AGREES;
    members->bridges = api.Alloc(count * sizeof(struct string *));
    for (size_t i = 0; i < count; i++)
        read_bridge(members, i);
    if (agree)
        return UNION_AGREES;
    return union_mark(members->members, count, &members->mark, members->clash) ? UNION_BRIDGED
                                                                               : UNION_CLASHES;
}

void members_free(struct members *members)
{
    for (size_t i = 0; members->bridges != NULL && i < members->count; i++)
        free_name(members->bridges[i]);
    api.Free(members->bridges);
    api.Free(members->parts);
    api.Free(members->members);
}

size_t members_select(struct members *members, unsigned mark)
{
    size_t count = 0;

    for (size_t i = 0; i < members->count; i++) {
        const enum member_part part = member_part(members->members[i], mark);

        if (part == PART_LACKING)
            return 0;
        if (part != PART_NOTHING)
            members->parts[count++] = part == PART_KEY ? members->keys[i] : members->bridges[i];
    }
    return count;
}

static struct string *name_archive(const struct string *key)
{
    struct policy_match match;

    return key_match(bytes_of(key), &match) ? name_companion(&match, POLICY_ARCHIVE) : NULL;
}

static bool can_unite(struct context *context, struct string **pair)
{
    struct members members = {context, pair, 2, OPEN_READ};
    const bool can = members_read(&members, false) <= UNION_BRIDGED && members.members[0].filled &&
                     members.members[1].filled;

    members_free(&members);
    return can;
}

/* Tells whether a merge would work with its destination, which is no counter's key, deleted. */
static bool is_destination_at_fault(const struct members *members)
{
    unsigned mark;
    size_t clash[2];

    for (size_t i = 1; i < members->count; i++)
        if (is_same_name(members->keys[i], members->keys[0]))
            members->members[i].filled = false;
    return !is_covered(bytes_of(members->keys[0])) &&
           union_mark(members->members + 1, members->count - 1, &mark, clash);
}

static bool refuse_clash(const struct members *members, bool is_merge)
{
    struct context *context = members->context;
    const struct string *first = members->keys[members->clash[0]];
    const struct string *second = members->keys[members->clash[1]];
    struct string *archives[] = {name_archive(first), name_archive(second)};

    if (is_merge && is_destination_at_fault(members))
        refuse(context, REFUSED_UNIONS,
               DO_NOT_AGREE COUNTS_TWICE
               "The first still holds an earlier union; delete it, or merge into another name",
               shown(first).text, shown(second).text);
    else if (archives[0] != NULL && archives[1] != NULL && can_unite(context, archives))
        refuse(context, REFUSED_UNIONS,
               DO_NOT_AGREE COUNTS_TWICE "Use their archives instead: %s %s", shown(first).text,
               shown(second).text, shown(archives[0]).text, shown(archives[1]).text);
    else
        refuse(context, REFUSED_UNIONS, DO_NOT_AGREE UNION_CURE, shown(first).text,
               shown(second).text);
    free_name(archives[0]);
    free_name(archives[1]);
    return false;
}

bool members_accept(struct members *members, enum union_state state, bool is_merge)
{
    if (state == UNION_UNREADABLE)
        return refuse_unreadable(members->context, REFUSED_UNIONS,
                                 members->keys[members->clash[0]]);
    for (size_t i = 0; i < members->count && (is_merge || state == UNION_CLASHES); i++)
        if (!companions_are_here(members->context, members->keys[i]))
            return false;
    return state != UNION_CLASHES || refuse_clash(members, is_merge);
}
