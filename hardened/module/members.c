#include "hardened/module/members.h"

#include "hardened/module/keys.h"

#define DO_NOT_AGREE "%s and %s do not share a scope, "
#define COUNTS_TWICE "so their union would count people twice. "

/* A corrupt bridge is as good as none, and must not fail the union in its key's name. */
static bool read_member(struct members *members, size_t i, bool with_bridge)
{
    struct context *context = members->context;
    struct stored own, bridge = {0};

    stored_look(context, members->keys[i], members->mode, &own);
    members->bridges[i] = with_bridge && own.head.state == HEAD_FILLED
                              ? name_bridge(context, members->keys[i])
                              : NULL;
    if (members->bridges[i] != NULL)
        stored_look(context, members->bridges[i], members->mode, &bridge);
    members->members[i] = member_read(own.head.state != HEAD_ABSENT ? own.start : NULL, own.size,
                                      stored_is_sound(&bridge) ? bridge.start : NULL, bridge.size);
    members->clash[0] = i;
    return own.head.state <= HEAD_FILLED;
}

enum union_state members_read(struct members *members, bool with_bridges)
{
    const size_t count = members->count;

    members->members = api.PoolAlloc(members->context, count * sizeof *members->members);
    members->bridges = new_names(members->context, count);
    members->parts = new_names(members->context, count);
    for (size_t i = 0; i < count; i++)
        if (!read_member(members, i, false))
            return UNION_UNREADABLE;

    const bool agree = union_mark(members->members, count, &members->mark, members->clash);
    for (size_t i = 0; i < count && (with_bridges || !agree); i++)
        read_member(members, i, true);
    if (agree)
        return UNION_AGREES;
    return union_mark(members->members, count, &members->mark, members->clash) ? UNION_BRIDGED
                                                                               : UNION_CLASHES;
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

/* Tells whether the two keys' archives can be united, and names them. */
static bool archives_agree(const struct members *members, struct string *names[2])
{
    struct members archives = {members->context, names, 2, OPEN_READ};
    struct policy_match match;

    for (size_t i = 0; i < 2; i++) {
        key_match(bytes_of(members->keys[members->clash[i]]), &match);
        if ((names[i] = name_companion(members->context, &match, POLICY_ARCHIVE)) == NULL)
            return false;
    }
    return members_read(&archives, false) <= UNION_BRIDGED && archives.members[0].filled &&
           archives.members[1].filled;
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
    const struct shown first = shown(members->keys[members->clash[0]]);
    const struct shown second = shown(members->keys[members->clash[1]]);
    struct string *archives[2];

    if (is_merge && is_destination_at_fault(members))
        return refuse(
            context, REFUSED_UNIONS,
            DO_NOT_AGREE COUNTS_TWICE
            "The first still holds an earlier union; delete it, or merge into another name",
            first.text, second.text);
    if (archives_agree(members, archives))
        return refuse(context, REFUSED_UNIONS,
                      DO_NOT_AGREE COUNTS_TWICE "Use their archives instead: %s %s", first.text,
                      second.text, shown(archives[0]).text, shown(archives[1]).text);
    return refuse(context, REFUSED_UNIONS, DO_NOT_AGREE UNION_CURE, first.text, second.text);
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
