/* PFCOUNT of several keys, and PFMERGE, which the destination's bridge and companions follow. */
#include "hardened/module/commands.h"
#include "hardened/module/keys.h"
#include "hardened/module/members.h"

static struct call count_of(struct string **keys, size_t count)
{
    /* PFCOUNT of one key would write its cache, so the first is named twice. */
    return (struct call){"PFCOUNT", keys[0], keys, count, true};
}

/* The caller needs no access to bridges, so its right to count is tried on one of its own keys. */
static struct reply *count_by_bridges(struct members *members)
{
    const size_t count = members_select(members, members->mark);

    return succeeded(call_as_caller(members->context, count_of(members->keys, 1)))
               ? call_as_module(members->context, count_of(members->parts, count))
               : NULL;
}

int command_pfcount(struct context *context, struct string **words, int count)
{
    if (count < 3) /* PFCOUNT of one key writes its cache, which this command may not do */
        return api.WrongArity(context);

    struct members members = {context, words + 1, (size_t)count - 1, OPEN_READ};
    const enum union_state state = members_read(&members, false);
    const struct call whole = {"PFCOUNT", words[1], words + 2, (size_t)count - 2, true};

    if (members_accept(&members, state, false))
        pass_on(context, state == UNION_AGREES ? call_as_caller(context, whole)
                                               : count_by_bridges(&members));
    return SERVER_OK;
}

/* Runs a PFMERGE whose destination is to have `mark`. If `reply` is given, it runs as the caller.
 */
static bool merge_and_stamp(struct context *context, struct call call, unsigned mark,
                            struct reply **reply)
{
    struct stored before;
    struct birth birth;

    stored_look(context, call.key, OPEN_WRITE, &before);
    birth_begin(&birth, call.key, &before, mark);

    const bool merged = reply != NULL ? (*reply = call_as_caller(context, call)) != NULL
                                      : call_quietly(context, call);
    birth_end(context, &birth, merged);
    return merged;
}

/* Makes the first member the union of all. If it has the common mark only as its bridge's, the
 * bridge's registers replace its own. */
static bool merge_parts(struct members *members)
{
    struct context *context = members->context;
    struct string *into = members->keys[0];
    const size_t count = members_select(members, members->mark);

    if (member_part(members->members[0], members->mark) == PART_BRIDGE &&
        !(call_quietly(context, count_of(members->parts, count)) && call_empty(context, into)))
        return false;
    return merge_and_stamp(context, (struct call){"PFMERGE", into, members->parts, count},
                           members->mark, NULL);
}

/* A writer that makes no bridges yet may merge keys that another has begun under `next`. */
static struct feed new_bridge(const struct policy_match *match, enum policy_kind role)
{
    return keyring->bridging == NULL && keyring->count > 1
               ? keyring_birth(keyring, match, role)
               : keyring_bridge_birth(keyring, match, role);
}

/* After a merge, the destination's bridge is the union of the same members under its own mark or,
 * if the destination was new, under the previous master. If any lacks that, there is no bridge. */
static void merge_bridge(struct members *members, const struct policy_match *match,
                         enum policy_kind role)
{
    struct context *context = members->context;
    struct string *into = members->keys[0];
    struct string *name =
        keyring_may_bridge(keyring, match, role) ? name_bridge(context, into) : NULL;
    const struct member old = members->members[0];
    struct stored stored;

    if (name == NULL)
        return;

    const struct feed feed = !old.filled ? new_bridge(match, role)
                             : old.bridged && keyring->count > 1
                                 ? keyring_bridge_feed(keyring, match, role, old.bridge_mark)
                                 : (struct feed){FEED_NONE};
    const size_t count = feed.kind != FEED_NONE && !marks_agree(feed.mark, members->mark)
                             ? members_select(members, feed.mark)
                             : 0;

    if (count == 0 || !old.filled)
        call_unlink(context, name);
    stored_look(context, into, OPEN_WRITE, &stored);
    if (count > 0 &&
        !(merge_and_stamp(context, (struct call){"PFMERGE", name, members->parts, count},
                          feed.mark ^ stored_seal(&stored), NULL) &&
          call_expire(context, name, match->counter->window)))
        call_unlink(context, name);
}

/* Names a member's companion, if that holds the member's elements and no other key's. */
static struct string *own_companion(struct context *context, const struct string *key,
                                    enum policy_kind role)
{
    struct policy_match match;

    if (!key_match(bytes_of(key), &match) || !has_companion(&match, role))
        return NULL;

    const struct policy_role *roles = match.counter->roles;
    return roles[role].name.uses == roles[POLICY_COUNTER].name.uses
               ? name_companion(context, &match, role)
               : NULL;
}

/* Merges the companions, unless that would leave one that adds could not feed. */
static bool unite(struct members *companions, enum union_state state,
                  const struct policy_match *match, enum policy_kind role)
{
    const long expire = match->counter->roles[role].expire;

    /* Version 1's unmarked companions are tokens of scopes that we cannot tell. */
    if (state > UNION_BRIDGED || (companions->mark == MARK_NONE && keyring->policy->version == 1) ||
        keyring_feed(keyring, match, role, companions->mark).kind == FEED_NONE ||
        !merge_parts(companions))
        return false;
    merge_bridge(companions, match, role);
    if (expire > 0)
        call_expire(companions->context, companions->keys[0], expire);
    return true;
}

static size_t count_filled(const struct members *members, size_t first)
{
    size_t count = 0;

    for (size_t i = first; i < members->count; i++)
        count += members->members[i].filled;
    return count;
}

static void merge_archives(struct members *archives, const struct policy_match *match)
{
    const enum union_state state = members_read(archives, true);

    if ((state == UNION_UNREADABLE || count_filled(archives, 1) > 0) &&
        !unite(archives, state, match, POLICY_ARCHIVE))
        report_warning(archives->context, FAULTY_COMPANIONS, archives->keys[0],
                       "could not follow a PFMERGE, because the archives do not share a scope or "
                       "one is corrupt");
}

/* A witness that lacked any member's elements would accuse its key. */
static void merge_witnesses(struct members *witnesses, const struct members *keys,
                            const struct policy_match *match)
{
    struct stored stored;

    stored_look(keys->context, witnesses->keys[0], OPEN_WRITE, &stored);
    if (stored.head.state == HEAD_OTHER) /* it is not ours to delete */
        return;
    if (!keys->members[0].filled)
        call_unlink(keys->context, witnesses->keys[0]);

    const enum union_state state = members_read(witnesses, false);
    if (state != UNION_AGREES || keys->mark == MARK_NONE ||
        count_filled(witnesses, 0) != count_filled(keys, 0) ||
        !unite(witnesses, state, match, POLICY_WITNESS))
        call_unlink(keys->context, witnesses->keys[0]);
}

static void merge_companions(const struct members *keys, const struct policy_match *match,
                             enum policy_kind role)
{
    struct string *into = name_companion(keys->context, match, role);

    if (into == NULL)
        return;

    struct members companions = {keys->context, new_names(keys->context, keys->count), 1,
                                 OPEN_WRITE};
    companions.keys[0] = into;
    for (size_t i = 1; i < keys->count; i++)
        if (keys->members[i].filled && (companions.keys[companions.count] = own_companion(
                                            keys->context, keys->keys[i], role)) != NULL)
            companions.count++;
    if (role == POLICY_ARCHIVE)
        merge_archives(&companions, match);
    else
        merge_witnesses(&companions, keys, match);
}

/* Any mark passes on a fresh key, so later adds would not notice that it holds another scope. */
static bool suits_destination(const struct members *members, const struct policy_match *match)
{
    return members->members[0].filled || members->mark == MARK_NONE ||
           policy_own_role(match) != POLICY_COUNTER || !match->counter->fresh ||
           refuse(members->context, REFUSED_UNIONS,
                  "%s is fresh, so it cannot have the scope of the keys to be merged; merge into a "
                  "name that the policy does not cover",
                  shown(members->keys[0]).text);
}

/* The caller needs no access to bridges, so its right to merge is tried with no source. A corrupt
 * member must fail the command before that makes the destination. */
static struct reply *merge_by_bridges(struct members *members)
{
    struct context *context = members->context;
    const size_t count = members_select(members, members->mark);

    if (!succeeded(call_as_module(context, count_of(members->parts, count))))
        return NULL;

    struct reply *reply = call_as_caller(context, (struct call){"PFMERGE", members->keys[0]});
    if (reply == NULL || merge_parts(members))
        return reply;
    api.FreeCallReply(reply);
    refuse(context, REFUSED_UNIONS, "the server would not merge the bridges into %s",
           shown(members->keys[0]).text);
    return NULL;
}

int command_pfmerge(struct context *context, struct string **words, int count)
{
    if (count < 2)
        return api.WrongArity(context);

    const struct call whole = {"PFMERGE", words[1], words + 2, (size_t)count - 2};
    if (sender_of(context, whole.key) == FROM_REPLAY)
        return pass_on(context, call_as_module(context, whole));

    struct policy_match match;
    key_match(bytes_of(words[1]), &match);

    const enum policy_kind role = policy_own_role(&match);
    struct members members = {context, words + 1, (size_t)count - 1, OPEN_WRITE};
    const enum union_state state =
        members_read(&members, keyring_may_bridge(keyring, &match, role));
    struct reply *reply = NULL;

    if (members_accept(&members, state, true) && suits_destination(&members, &match)) {
        if (state == UNION_AGREES)
            merge_and_stamp(context, whole, members.mark, &reply);
        else
            reply = merge_by_bridges(&members);
    }
    if (reply != NULL) {
        merge_bridge(&members, &match, role);
        merge_companions(&members, &match, POLICY_ARCHIVE);
        merge_companions(&members, &match, POLICY_WITNESS);
    }
    return pass_on(context, reply);
}
