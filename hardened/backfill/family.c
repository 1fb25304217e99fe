#include "hardened/backfill/family.h"

#include "common/util/hash_tag.h"
#include "common/util/table.h"
#include "hardened/policy/bridge.h"

#include <string.h>

void target_name(struct target *target, hlg_bytes name)
{
    target->match.key = name;
    if (target->keyring != NULL)
        policy_match(target->keyring->policy, name.data, name.size, &target->match);
}

static bool fits(const struct family *family, hlg_bytes name, bool one_slot)
{
    return family->count == 0 || !one_slot || same_hash_tag(family->items[0].name, name);
}

bool family_list(struct family *family, const struct target *target, unsigned roles, bool one_slot)
{
    static const enum policy_kind order[] = {POLICY_COUNTER, POLICY_WITNESS, POLICY_ARCHIVE};
    const struct keyring *keyring = target->keyring;
    const struct policy_match *match = &target->match;
    const size_t room = match->key.size + POLICY_GROWTH_MAX + BRIDGE_GROWTH_MAX;

    family->count = family->left_over = family->unreachable = 0;
    if (keyring == NULL) {
        family->items[family->count++] = (struct relative){POLICY_COUNTER, false, match->key};
        return true;
    }
    if (!array_reserve(&family->names, FAMILY_MAX * room))
        return false;
    for (size_t i = 0; i < LENGTH(order); i++) {
        const enum policy_kind role = order[i];
        char *text = family->names.items + family->count * room;
        const hlg_bytes name = {text, policy_name(match, role, text, room)};

        /* Only the matched key itself can have an empty name. */
        if ((roles >> role & 1) == 0 || (name.size == 0 && role != policy_own_role(match)))
            continue;
        if (!fits(family, name, one_slot)) {
            /* From version 2 on, a witness is born in one step with its key, or not at all. */
            if (role == POLICY_WITNESS && keyring->policy->version > 1)
                family->unreachable |= 1U << role;
            else
                family->left_over |= 1U << role;
            continue;
        }
        family->items[family->count++] = (struct relative){role, false, name};
        if (!keyring_may_bridge(keyring, match, role))
            continue;

        const hlg_bytes bridge = {text + room, bridge_name(name, text + room, room)};
        if (fits(family, bridge, one_slot))
            family->items[family->count++] = (struct relative){role, true, bridge};
    }
    return true;
}

void family_free(struct family *family)
{
    array_free(&family->names);
}

struct feed birth_feed(const struct target *target, const struct relative *relative)
{
    if (target->keyring == NULL)
        return (struct feed){FEED_SCOPE,
                             mark_shortened(mark_of_key_id(hlg_scope_key_id(target->scope))),
                             .scope = target->scope};
    if (relative->is_bridge)
        return keyring_bridge_birth(target->keyring, &target->match, relative->role);
    return keyring_birth(target->keyring, &target->match, relative->role);
}

struct head head_of(const redisReply *reply)
{
    return is_reply(reply, REDIS_REPLY_STRING)
               ? head_read(reply->len > 0 ? reply->str : NULL, reply->len)
               : (struct head){HEAD_OTHER};
}

void family_queue_call(const struct family *family, struct client *client, const char *command,
                       const char *script, size_t arguments)
{
    const char count = (char)('0' + family->count);

    client_queue_count(client, 3 + family->count + arguments);
    client_queue_word(client, command, strlen(command));
    client_queue_word(client, script, strlen(script));
    client_queue_word(client, &count, 1);
    for (size_t i = 0; i < family->count; i++)
        client_queue_word(client, family->items[i].name.data, family->items[i].name.size);
}

/* Servers word an ACL's refusal inside a script in several ways, all but the newest as ERR. */
bool refuse_script_reply(struct client *client, const redisReply *reply)
{
    client_refuse(client, reply, "EVAL");
    if (is_error_reply(reply, "NOPERM") ||
        (is_reply(reply, REDIS_REPLY_ERROR) &&
         (strstr(reply->str, "ACL") != NULL || strstr(reply->str, "The user") != NULL)))
        client_advise(client, OBSTACLE_WRITE_FORBIDDEN);
    return false;
}
