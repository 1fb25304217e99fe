#include "hardened/module/target.h"

#include "hardened/module/report.h"

/* A companion lives for `expire` seconds after the last add. The time is renewed only once a second
 * or 1% of it has passed, so that a busy key does not send its replicas an EXPIRE for every add.
 * A longer time, as from an earlier policy, is cut. */
static bool needs_renewal(const struct stored *stored, long expire)
{
    const long long whole = expire * 1000LL, slack = whole / 100 < 1000 ? whole / 100 : 1000;

    return stored->milliseconds_left < whole - slack || stored->milliseconds_left > whole + slack;
}

bool target_open(struct context *context, struct target *target, struct string *key,
                 const struct policy_match *match, enum policy_kind role)
{
    const struct stored stored = stored_look(context, key, OPEN_WRITE);
    const long expire = match->counter->roles[role].expire;

    *target = (struct target){key, stored, .expire = needs_renewal(&stored, expire) ? expire : 0};
    if (stored.kind != STORED_NOTHING && stored.mark == MARK_NONE)
        return true;
    target->keying = key_keying(match, role, stored.mark);
    if (stored.mark == MARK_NONE || stored.mark == target->keying.mark)
        return true;
    return refuse(context, REFUSED_ADDS,
                  "%s is marked " MARK_FORMAT ", not " MARK_FORMAT ": it holds tokens of another "
                  "master key, scope or canonical form, so an add could count someone twice. "
                  "Restore the key file and the policy that made it, or delete it",
                  shown(key).text, stored.mark, target->keying.mark);
}

bool target_require_scope(struct context *context, const struct target *target,
                          const struct policy_match *match, enum policy_kind role)
{
    if (target->keying.scope != NULL)
        return true;
    if (target->stored.kind == STORED_OTHER)
        return refuse(context, REFUSED_ADDS,
                      "%s is not a sketch; delete it, or give it another name",
                      shown(target->key).text);

    const struct shown key = shown(target->key);
    const char *key_id = hlg_scope_key_id(key_keying(match, role, MARK_NONE).scope);
    return refuse(context, REFUSED_ADDS,
                  "%s has no mark, so it may hold plain identifiers. If it does, delete it. If it "
                  "holds only tokens of key id %s, run: HLLGUARD.ADOPT %s %s",
                  key.text, key_id, key.text, key_id);
}

void target_offer(struct target *target, const char *token, size_t most)
{
    if (!stored_could_change(&target->stored, token))
        return;
    if (target->tokens == NULL)
        target->tokens = api.Alloc(most * sizeof(struct string *));
    target->tokens[target->count++] = api.CreateString(NULL, token, HLG_TOKEN_LENGTH);
}

/* Replicas and the AOF get the tokens' spelling of PFADD. If a tool replays that stream to a server
 * as an ordinary client, the tokens are then refused, and not keyed again. */
struct reply *target_write(struct context *context, const struct target *target,
                           enum authority authority)
{
    struct reply *reply = target->stored.kind == STORED_NOTHING
                              ? stored_create(context, authority, PFADD_OF_TOKENS, target->key,
                                              target->tokens, target->count, target->keying.mark)
                              : call_native(context, authority, PFADD_OF_TOKENS, target->key,
                                            target->tokens, target->count);

    if (reply != NULL && target->expire > 0 &&
        !call_quietly(context, "EXPIRE", target->key, target->expire, (hlg_bytes){0})) {
        api.FreeCallReply(reply);
        return NULL;
    }
    return reply;
}

void target_close(struct target *target)
{
    if (target->tokens == NULL)
        return;
    for (size_t i = 0; i < target->count; i++)
        api.FreeString(NULL, target->tokens[i]);
    api.Free(target->tokens);
}
