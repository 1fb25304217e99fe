/* An application's PFADD: its elements become tokens, in the key and in the key's companions. */
#include "hardened/module/commands.h"
#include "hardened/module/report.h"
#include "hardened/module/target.h"

enum {
    TARGETS_MAX = 3 /* the key, its archive and its witness */
};

struct add {
    struct context *context;
    struct policy_match match;
    struct string **elements;
    size_t count, skipped;
    struct target targets[TARGETS_MAX];
    size_t target_count;
};

/* A key that had identifiers before the module came stays plain: tokens would count them again. */
static bool is_plain(const struct add *add)
{
    return add->targets[0].keying.scope == NULL;
}

/* An element that has no canonical form is skipped, or an outsider could make the add fail. */
static bool make_tokens(struct add *add, struct target *target)
{
    add->skipped = 0;
    for (size_t i = 0; i < add->count; i++) {
        const hlg_bytes element = bytes_of(add->elements[i]);
        char token[HLG_TOKEN_LENGTH + 1];
        const hlg_status status =
            hlg_token(target->keying.scope, element.data, element.size, token);

        if (status == HLG_OK)
            target_offer(target, token, add->count);
        else if (status == HLG_ERR_ELEMENT)
            add->skipped++;
        else
            return refuse(add->context, REFUSED_ADDS, "%s", hlg_status_text(status));
    }
    return true;
}

static bool is_clustered(struct context *context)
{
    return (api.GetContextFlags(context) & CONTEXT_CLUSTER) != 0;
}

static bool prepare_companion(struct add *add, enum policy_kind role)
{
    struct string *key = key_companion(&add->match, role);

    if (key == NULL)
        return true;

    struct target *target = &add->targets[add->target_count++];
    *target = (struct target){key};
    if (!policy_same_tag(add->match.key, bytes_of(key)) && is_clustered(add->context))
        return refuse(add->context, REFUSED_ADDS,
                      "%s and its %s %s have different hash tags, so a cluster cannot keep them "
                      "together; keep braces out of the values in a key's name",
                      shown(add->targets[0].key).text, policy_kind_name(role), shown(key).text);
    return target_open(add->context, target, key, &add->match, role) &&
           target_require_scope(add->context, target, &add->match, role) &&
           make_tokens(add, target);
}

/* While a slot is moving, a key that is missing here may be on the other node. The server judges
 * that for the keys that a command names, so we ask it about a command that names them all. */
static bool are_all_here(const struct add *add)
{
    struct string *keys[TARGETS_MAX];
    bool any_missing = false;

    for (size_t i = 0; i < add->target_count; i++) {
        keys[i] = add->targets[i].key;
        any_missing |= add->targets[i].stored.kind == STORED_NOTHING;
    }
    if (add->target_count == 1 || !any_missing || !is_clustered(add->context))
        return true;

    struct reply *reply = api.Call(add->context, "EXISTS", "v", keys, add->target_count);
    const bool here = reply != NULL && api.CallReplyType(reply) != REPLY_ERROR;

    if (reply != NULL)
        api.FreeCallReply(reply);
    if (!here)
        api.ReplyWithError(add->context,
                           "TRYAGAIN The key and its companions are being moved to another node");
    return here;
}

/* A plain key gets no witness, which would lack the earlier elements and so accuse it. */
static bool prepare(struct add *add, struct string *key)
{
    add->target_count = 1;
    return target_open(add->context, &add->targets[0], key, &add->match, POLICY_COUNTER) &&
           (is_plain(add) || make_tokens(add, &add->targets[0])) &&
           prepare_companion(add, POLICY_ARCHIVE) &&
           (is_plain(add) || prepare_companion(add, POLICY_WITNESS)) && are_all_here(add);
}

/* The key goes first, even with no tokens, so that the caller's ACL decides for the whole add.
 * Companions are written on the policy's authority: the application should have no access to them.
 */
static bool write_all(const struct add *add)
{
    struct context *context = add->context;
    const struct target *own = add->targets, *end = own + add->target_count;
    bool has_work = is_plain(add);

    for (const struct target *target = own; target < end; target++)
        has_work |= target_has_work(target);
    if (!has_work)
        return api.ReplyWithLongLong(context, 0) == SERVER_OK;

    struct reply *reply = is_plain(add) ? call_native(context, AS_CALLER, "PFADD", own->key,
                                                      add->elements, add->count)
                                        : target_write(context, own, AS_CALLER);
    if (reply == NULL)
        return false;
    for (const struct target *target = own + 1; target < end; target++) {
        if (!target_has_work(target))
            continue;

        struct reply *unused = target_write(context, target, AS_MODULE);
        if (unused == NULL) {
            api.FreeCallReply(reply);
            return false;
        }
        api.FreeCallReply(unused);
    }
    return pass_on(context, reply) == SERVER_OK;
}

static void count_add(const struct add *add, const struct string *key)
{
    if (is_plain(add)) {
        report_warning(add->context, PLAIN_ADDS, key,
                       "has no mark, so it stays plain and unprotected until it is deleted");
        return;
    }
    statistics[KEYED_ADDS]++;
    statistics[KEYED_ELEMENTS] += add->count - add->skipped;
    statistics[SKIPPED_ELEMENTS] += add->skipped;
    if (add->skipped > 0)
        report_warning(
            add->context, SKIPPED_ADDS, key,
            "was given an element that does not parse under its canon, which was skipped");
    if (add->match.kind == POLICY_NEAR_MISS)
        report_warning(add->context, NEAR_MISS_ADDS, key,
                       "has a placeholder that is empty or holds a ':', so it is keyed under its "
                       "own name, with no companions");
}

static void add_to_counter(struct add *add, struct string *key)
{
    if (prepare(add, key) && write_all(add))
        count_add(add, key);
    for (size_t i = 0; i < add->target_count; i++) {
        target_close(&add->targets[i]);
        if (i > 0)
            api.FreeString(NULL, add->targets[i].key);
    }
}

static void add_to_unguarded(const struct add *add, struct string *key)
{
    if (stored_look(add->context, key, OPEN_WRITE).mark == MARK_NONE)
        pass_on(add->context,
                call_native(add->context, AS_CALLER, "PFADD", key, add->elements, add->count));
    else
        refuse(add->context, REFUSED_ADDS,
               "%s holds tokens, but the policy does not cover that name, so an add could count "
               "someone twice; add to the key that it came from",
               shown(key).text);
}

int command_pfadd(struct context *context, struct string **words, int count)
{
    struct add add; /* not zeroed: it is large, and this is the path of every add */

    if (count < 2)
        return api.WrongArity(context);

    struct string *key = words[1];
    const bool has_tokens = filter_saw_tokens(words[0]);
    add.context = context;
    add.elements = words + 2;
    add.count = (size_t)count - 2;
    add.skipped = 0;
    if (is_replayed(context)) {
        pass_on(context, call_native(context, AS_MODULE, has_tokens ? PFADD_OF_TOKENS : "PFADD",
                                     key, add.elements, add.count));
    } else if (!key_match(key, &add.match)) {
        add_to_unguarded(&add, key);
    } else if (has_tokens) {
        refuse(context, REFUSED_ADDS,
               "this server's module keys %s itself, and would key these tokens a second time. "
               "Send plain identifiers, without the hllguard package, or use HLLGUARD.TOKENS",
               shown(key).text);
    } else if (add.match.kind == POLICY_BLOCKED) {
        refuse(context, REFUSED_ADDS, "%s " IS_BLOCKED, shown(key).text);
    } else if (key_role(&add.match) != POLICY_COUNTER) {
        refuse(context, REFUSED_ADDS,
               "%s is a counter's %s, and takes only that counter's adds; add to the counter's key",
               shown(key).text, policy_kind_name(add.match.kind));
    } else {
        add_to_counter(&add, key);
    }
    return SERVER_OK;
}
