#include "hardened/survey/observe.h"

#include <arpa/inet.h>
#include <string.h>

/* Bridges, and the witnesses of an earlier draft, are no application's keys. */
static bool is_ours(hlg_bytes name)
{
    return is_bridge_name(name) || (name.size >= strlen(WITNESS_PREFIX) &&
                                    memcmp(name.data, WITNESS_PREFIX, strlen(WITNESS_PREFIX)) == 0);
}

static void note_ttl(struct usage *usage, long long ttl)
{
    usage->ttl = ttl > usage->ttl ? ttl : usage->ttl;
}

bool observe_key(void *groups, const struct scanned_key *key, struct problem *problem)
{
    (void)problem;
    if (!key->is_sketch || is_ours(key->name))
        return true;

    struct usage *usage = &groups_add(groups, key->name)->usage;
    usage->stored++;
    usage->marked += head_read(key->value.data, key->value.size).mark != MARK_NONE;
    usage->lasting += key->ttl < 0;
    note_ttl(usage, key->ttl);
    return true;
}

/* An address with a port does not count, since dropping the port would change what is counted. */
static bool is_bare_address(hlg_bytes element)
{
    struct in6_addr address;

    return strlen(element.data) == element.size &&
           (inet_pton(AF_INET, element.data, &address) == 1 ||
            inet_pton(AF_INET6, element.data, &address) == 1);
}

static bool is_uuid(hlg_bytes element)
{
    char form[64];
    size_t size;

    return element.size <= sizeof form && hlg_canonical(HLG_CANON_UUID, element.data, element.size,
                                                        form, sizeof form, &size) == HLG_OK;
}

static void observe_add(struct groups *groups, const struct seen_command *command)
{
    struct usage *usage = &groups_add(groups, command->words.items[0])->usage;

    usage->adds++;
    usage->in_script |= command->in_script && !command->is_protected;
    for (size_t i = 1; i < command->words.count && !command->is_protected; i++) {
        usage->elements++;
        usage->addresses += is_bare_address(command->words.items[i]);
        usage->uuids += is_uuid(command->words.items[i]);
    }
}

static void observe_union(struct groups *groups, const hlg_bytes *keys, size_t count)
{
    struct period all = {0};

    for (size_t i = 0; i < count; i++) {
        groups_add(groups, keys[i]);
        all = period_around(all, period_in(keys[i]));
    }

    struct group *first = groups_find(groups, keys[0]), *previous = NULL;
    for (size_t i = 0; i < count && first != NULL; i++) {
        struct group *group = groups_find(groups, keys[i]);

        if (group == NULL)
            continue;
        if (group == first)
            group->usage.united |= names_differ(keys[0], keys[i]);
        else
            groups_link(groups, first, group);
        group->usage.unions += group != previous;
        group->usage.undated_unions |= all.end == 0;
        if (all.end - all.start > group->usage.reach)
            group->usage.reach = all.end - all.start;
        previous = group;
    }
}

static void observe_move(struct groups *groups, const hlg_bytes keys[2])
{
    observe_union(groups, keys, 2);

    struct group *target = groups_find(groups, keys[1]);
    if (target != NULL)
        target->usage.replaced = true;
}

/* Nothing says where the value came from, so it may be of any key that has been fetched. */
static void observe_store(struct groups *groups, hlg_bytes key)
{
    struct group *target = groups_add(groups, key);

    for (struct group *group = groups->items; group < groups->items + groups->count; group++) {
        if (group->usage.fetched) {
            group->usage.counted = group->usage.undated_unions = true;
            groups_link(groups, target, group);
        }
    }
}

bool observe_command(void *groups, const struct seen_command *command, struct problem *problem)
{
    const hlg_bytes *words = command->words.items;
    const size_t count = command->words.count;
    struct group *group;

    (void)problem;
    if (count == 0 || is_ours(words[0]))
        return true;
    if (command->verb == VERB_ADD)
        observe_add(groups, command);
    else if (is_union(command))
        observe_union(groups, words, count);
    else if (command->verb == VERB_COUNT && (group = groups_find(groups, words[0])) != NULL)
        group->usage.counted = true;
    else if (command->verb == VERB_MOVE && groups_find(groups, words[0]) != NULL)
        observe_move(groups, words);
    else if (command->verb == VERB_EXPIRE && (group = groups_find(groups, words[0])) != NULL)
        note_ttl(&group->usage, command->ttl);
    for (size_t i = 0; i < count; i++) {
        if (command->verb == VERB_STORE)
            observe_store(groups, words[i]);
        else if (command->verb == VERB_FETCH && (group = groups_find(groups, words[i])) != NULL)
            group->usage.fetched = true;
    }
    return true;
}
