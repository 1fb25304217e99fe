#include "hardened/backfill/family.h"

#include "common/util/hash_tag.h"
#include "common/util/table.h"
#include "hardened/policy/bridge.h"

#include <string.h>

static const enum policy_kind roles_in_order[] = {POLICY_COUNTER, POLICY_WITNESS, POLICY_ARCHIVE};

/* Returns the end of the name, which it writes at `text`. */
static char *add_bridge(struct family *family, char *text)
{
    struct relative bridge = family->all[family->size - 1];

    bridge.is_bridge = true;
    bridge.name =
        (hlg_bytes){text, bridge_name(bridge.name, text, bridge.name.size + BRIDGE_GROWTH_MAX)};
    family->all[family->size++] = bridge;
    return text + bridge.name.size;
}

static void add_relatives(struct family *family, char *text, const char *end)
{
    const struct policy_match *match = &family->match;

    for (size_t i = 0; i < LENGTH(roles_in_order); i++) {
        const enum policy_kind role = roles_in_order[i];
        const hlg_bytes name = {text, policy_name(match, role, text, (size_t)(end - text))};

        /* Only the matched key itself can have an empty name. */
        if (name.size == 0 && role != policy_own_role(match))
            continue;
        family->all[family->size++] = (struct relative){role, false, name};
        text += name.size;
        if (keyring_may_bridge(family->writing.keyring, match, role))
            text = add_bridge(family, text);
    }
}

void *family_new(size_t size, const struct writing *writing, hlg_bytes key)
{
    const struct keyring *keyring = writing->keyring;
    size_t room = size + 2 * key.size + BRIDGE_GROWTH_MAX;
    struct policy_match match;

    if (keyring != NULL)
        policy_match(keyring->policy, key.data, key.size, &match);
    for (size_t i = 0; keyring != NULL && i < LENGTH(roles_in_order); i++)
        room += 2 * policy_name(&match, roles_in_order[i], NULL, 0) + BRIDGE_GROWTH_MAX;

    struct family *family = calloc(1, room);
    if (family == NULL)
        return NULL;

    char *const name = (char *)family + size, *const text = mempcpy(name, key.data, key.size);
    family->writing = *writing;
    if (keyring != NULL) {
        policy_match(keyring->policy, name, key.size, &family->match);
        add_relatives(family, text, (char *)family + room);
    } else {
        family->all[family->size++] = (struct relative){POLICY_COUNTER, false, {name, key.size}};
        add_bridge(family, text);
    }
    family->request = (struct request){family->all[0].name, room};
    family_pick(family, ALL_ROLES);
    return family;
}

void family_pick(struct family *family, unsigned roles)
{
    const struct relative *picked = family->picked;

    family->roles = roles;
    family->count = family->left_over = family->lacks_witness = 0;
    for (size_t i = 0; i < (family->writing.keyring != NULL ? family->size : 1); i++) {
        const struct relative *relative = &family->all[i];

        if (((roles & ~family->left_over) >> relative->role & 1) == 0)
            continue;
        if (family->count == 0 || !family->writing.one_slot ||
            same_hash_tag(picked->name, relative->name))
            family->picked[family->count++] = *relative;
        else if (!is_dependent(family, relative))
            family->left_over |= 1U << relative->role;
        else
            family->lacks_witness |= !relative->is_bridge;
    }
    family->request.slot = key_slot(picked->name);
}

bool family_split(struct family *family, const redisReply *reply, struct writing *shared)
{
    if (!is_error_reply(reply, "CROSSSLOT") || family->writing.one_slot)
        return false;
    family->writing.one_slot = shared->one_slot = true;
    family_pick(family, family->roles);
    return true;
}

struct feed birth_feed(const struct family *family, const struct relative *relative)
{
    const hlg_scope *scope = family->writing.scope;

    if (family->writing.keyring == NULL)
        return (struct feed){FEED_SCOPE, mark_shortened(mark_of_key_id(hlg_scope_key_id(scope))),
                             .scope = scope};
    return (relative->is_bridge ? keyring_bridge_birth : keyring_birth)(
        family->writing.keyring, &family->match, relative->role);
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
        client_queue_word(client, family->picked[i].name.data, family->picked[i].name.size);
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
