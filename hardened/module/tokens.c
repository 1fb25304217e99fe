/* The commands for tokens that were made elsewhere. Each names their key id, so that a tool with
 * another master key, scope or canonical form is refused. Neither touches a key's companions. */
#include "hardened/module/commands.h"
#include "hardened/module/report.h"
#include "hardened/module/target.h"

#include <string.h>

static bool check_key_id(struct context *context, struct string **words, struct policy_match *match)
{
    const struct string *key = words[1];
    const hlg_bytes given = bytes_of(words[2]);

    if (!key_match(key, match))
        return refuse(
            context, REFUSED_ADDS,
            "the module's policy does not key %s; give the tool and the module one policy",
            shown(key).text);

    const enum policy_kind role = key_role(match);
    if (role == POLICY_COUNTER && match->counter->fresh)
        return refuse(context, REFUSED_ADDS,
                      "%s is fresh, so only the module can make its tokens; send plain identifiers "
                      "with PFADD",
                      shown(key).text);

    const hlg_scope *scope = key_keying(match, role, MARK_NONE).scope;
    if (scope == NULL)
        return refuse(context, REFUSED_ADDS, "%s " IS_BLOCKED, shown(key).text);
    if (given.size != HLG_KEY_ID_LENGTH ||
        memcmp(given.data, hlg_scope_key_id(scope), given.size) != 0)
        return refuse(context, REFUSED_ADDS,
                      "the module gives %s the key id %s, which is not that of these tokens; make "
                      "them with the module's key file and policy",
                      shown(key).text, hlg_scope_key_id(scope));
    return true;
}

static bool offer_tokens(struct context *context, struct target *target, struct string **tokens,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const hlg_bytes token = bytes_of(tokens[i]); /* the server ends every string with a NUL */

        if (token.size != HLG_TOKEN_LENGTH || strspn(token.data, "0123456789abcdef") != token.size)
            return refuse(context, REFUSED_ADDS,
                          "element %zu is not a token, which has 16 lower-case hex digits; send "
                          "plain identifiers with PFADD",
                          i + 1);
        target_offer(target, token.data, count);
    }
    return true;
}

int command_tokens(struct context *context, struct string **words, int count)
{
    struct policy_match match;
    struct target target = {0};

    if (count < 3)
        return api.WrongArity(context);
    if (check_key_id(context, words, &match) &&
        target_open(context, &target, words[1], &match, key_role(&match)) &&
        target_require_scope(context, &target, &match, key_role(&match)) &&
        offer_tokens(context, &target, words + 3, (size_t)count - 3)) {
        struct reply *reply = target_write(context, &target, AS_CALLER);

        statistics[TOKEN_ADDS] += reply != NULL;
        pass_on(context, reply);
    }
    target_close(&target);
    return SERVER_OK;
}

/* An add of nothing comes first, so that only a user who may add to the key can mark it. */
static void adopt(struct context *context, struct string *key, unsigned mark)
{
    struct reply *reply = call_native(context, AS_CALLER, PFADD_OF_TOKENS, key, NULL, 0);

    if (reply == NULL)
        return;
    api.FreeCallReply(reply);
    if (stored_mark(context, key, mark))
        api.ReplyWithLongLong(context, 1);
}

/* The caller vouches that an unmarked sketch holds only tokens of the key id. */
int command_adopt(struct context *context, struct string **words, int count)
{
    struct policy_match match;
    struct target target;

    if (count != 3)
        return api.WrongArity(context);
    if (!check_key_id(context, words, &match) ||
        !target_open(context, &target, words[1], &match, key_role(&match)))
        return SERVER_OK;
    if (target.stored.kind != STORED_SKETCH)
        refuse(context, REFUSED_ADDS,
               "%s is missing or is not a sketch, so there is nothing to adopt",
               shown(words[1]).text);
    else if (target.stored.mark != MARK_NONE)
        api.ReplyWithLongLong(context, 0);
    else
        adopt(context, words[1], key_keying(&match, key_role(&match), MARK_NONE).mark);
    return SERVER_OK;
}
