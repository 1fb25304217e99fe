/*
 * PFADD. The key is fed as its mark says, and then its bridge, archive and witness.
 *
 * Only the key itself can make an add fail. A companion that cannot be fed is reported: a bridge or
 * a witness is then deleted, since each is whole or absent, and an archive is left as it is.
 */
#include "hardened/module/commands.h"
#include "hardened/module/keys.h"
#include "hardened/module/sketch.h"

#define CANNOT_BE_FED "is corrupt, or is of another master key, scope or canonical form, so "

static void look(const struct add *add, struct sketch *sketch, struct string *key, long expire)
{
    sketch->key = key;
    sketch->expire = expire;
    stored_look(add->context, key, OPEN_WRITE, &sketch->before);
}

static bool was_born(const struct sketch *sketch)
{
    return sketch->was_written && head_is_new(sketch->before.head);
}

static void delete_sketch(struct add *add, struct sketch *sketch)
{
    if (sketch->before.head.state != HEAD_ABSENT && add_may_write(add))
        call_unlink(add->context, sketch->key);
    sketch->before = (struct stored){.milliseconds_left = -1};
}

static void report_companion(const struct add *add, const struct string *key, const char *what)
{
    if (!add->has_failed)
        report_warning(add->context, FAULTY_COMPANIONS, key, what);
}

/* Feeds a bridge or a witness, or else deletes it. */
static bool feed_or_delete(struct add *add, struct sketch *sketch)
{
    if (sketch->feed.kind != FEED_NONE && sketch_feed(add, sketch))
        return true;
    delete_sketch(add, sketch);
    report_companion(add, sketch->key, CANNOT_BE_FED "it was deleted");
    return false;
}

static unsigned seal_now(const struct add *add, struct string *key)
{
    struct stored stored;

    stored_look(add->context, key, OPEN_WRITE, &stored);
    return stored_seal(&stored);
}

static void begin_bridge(struct add *add, const struct policy_match *match, enum policy_kind role,
                         const struct sketch *owner, struct string *name)
{
    const unsigned seal = seal_now(add, owner->key);
    struct sketch bridge;

    look(add, &bridge, name, match->counter->window);
    delete_sketch(add, &bridge);
    bridge.feed = keyring_bridge_birth(keyring, match, role);
    bridge.feed.mark ^= seal;
    if (bridge.feed.kind != FEED_NONE && !owner->was_disturbed)
        feed_or_delete(add, &bridge);
}

static void continue_bridge(struct add *add, const struct policy_match *match,
                            enum policy_kind role, const struct sketch *owner, struct string *name)
{
    struct sketch bridge;

    look(add, &bridge, name, match->counter->window);
    if (head_is_new(bridge.before.head))
        return;
    if (keyring->count == 1) { /* or it would come back stale if `previous` did */
        delete_sketch(add, &bridge);
        return;
    }

    const unsigned old_seal = stored_seal(&owner->before),
                   mark = bridge.before.head.mark ^ old_seal;
    bridge.feed = bridge.before.head.state == HEAD_FILLED
                      ? keyring_bridge_feed(keyring, match, role, mark)
                      : (struct feed){FEED_NONE};
    if (!feed_or_delete(add, &bridge) || !owner->was_written)
        return;

    const unsigned seal = seal_now(add, owner->key);
    if (seal != old_seal)
        call_stamp(add->context, name, mark ^ seal);
}

/* `owner` has just been fed. */
static void feed_bridge(struct add *add, const struct policy_match *match, enum policy_kind role,
                        const struct sketch *owner)
{
    if (!keyring_may_bridge(keyring, match, role) ||
        (!owner->was_written && (keyring->count == 1 || head_is_new(owner->before.head))))
        return;

    struct string *name = name_bridge(add->context, owner->key);
    if (name != NULL)
        (was_born(owner) ? begin_bridge : continue_bridge)(add, match, role, owner, name);
}

/* Version 1's packages left their companions unmarked, and nothing fed one plain. */
static struct feed companion_feed(const struct policy_match *match, enum policy_kind role,
                                  struct head head)
{
    if (head.state > HEAD_FILLED)
        return (struct feed){FEED_NONE};
    if (head_is_new(head) || (head.mark == MARK_NONE && keyring->policy->version == 1))
        return keyring_birth(keyring, match, role);
    return keyring_feed(keyring, match, role, head.mark);
}

static void feed_archive(struct add *add, const struct policy_match *match, struct sketch *archive)
{
    archive->feed = companion_feed(match, POLICY_ARCHIVE, archive->before.head);
    if (archive->feed.kind != FEED_NONE && sketch_feed(add, archive))
        feed_bridge(add, match, POLICY_ARCHIVE, archive);
    else
        report_companion(add, archive->key, CANNOT_BE_FED "it misses adds until it is deleted");
}

/* A witness that lacked its key's earlier elements would accuse it. So one is made only with a
 * keyed key, except in version 1, which makes one at any add and never replaces it. */
static void feed_witness(struct add *add, const struct policy_match *match,
                         const struct sketch *own, struct sketch *witness)
{
    const bool is_old_policy = keyring->policy->version == 1;

    if (witness->before.head.state == HEAD_OTHER) {
        report_companion(add, witness->key, "is not a sketch; delete it, or rename the witness");
        return;
    }
    if (was_born(own) && !is_old_policy)
        delete_sketch(add, witness);
    if (own->feed.kind == FEED_PLAIN || (head_is_new(witness->before.head) && !is_old_policy &&
                                         (!was_born(own) || own->was_disturbed)))
        return;
    witness->feed = companion_feed(match, POLICY_WITNESS, witness->before.head);
    feed_or_delete(add, witness);
}

static void feed_companion(struct add *add, const struct policy_match *match,
                           const struct sketch *own, enum policy_kind role)
{
    if (!has_companion(match, role) || add->has_failed)
        return;

    struct string *name = name_companion(add->context, match, role);
    struct sketch companion;

    if (name == NULL) {
        report_companion(add, add->key,
                         "has a brace that puts its companions in another slot, so it has none");
        return;
    }
    look(add, &companion, name, match->counter->roles[role].expire);
    if (role == POLICY_ARCHIVE)
        feed_archive(add, match, &companion);
    else
        feed_witness(add, match, own, &companion);
}

static void count_add(const struct add *add, const struct policy_match *match,
                      const struct sketch *own)
{
    if (own->feed.kind == FEED_PLAIN) {
        report_warning(add->context, PLAIN_ADDS, add->key,
                       "is plain, and so unprotected. If it will not end by itself, see hllguard "
                       "adopt --recount --pattern GLOB");
        return;
    }
    statistics[KEYED_ADDS]++;
    statistics[KEYED_ELEMENTS] += add->count;
    for (size_t i = 0; i < own->unparsed; i++)
        report_warning(add->context, UNPARSED_ELEMENTS, add->key,
                       "was given an element that does not parse under its canon, which was "
                       "counted as it stands");
    if (match->kind == POLICY_NEAR_MISS)
        report_warning(add->context, NEAR_MISS_ADDS, add->key,
                       "nearly matches a counter's pattern, so it is keyed by itself, with no "
                       "companions");
}

/* Finds how the caller's key is fed, or refuses. */
static bool choose_feed(struct context *context, const struct policy_match *match, bool covered,
                        struct sketch *own)
{
    const struct head head = own->before.head;

    if (head.state > HEAD_FILLED)
        return refuse_unreadable(context, REFUSED_ADDS, own->key);
    if (!covered) {
        own->feed = (struct feed){FEED_PLAIN};
        return head.mark == MARK_NONE ||
               refuse(context, REFUSED_ADDS,
                      "%s holds tokens, but the policy does not cover that name, so an add could "
                      "count someone twice. Add to the key that it came from, or cover this name "
                      "with a counter of the same scope and canon",
                      shown(own->key).text);
    }
    if (match->kind == POLICY_BLOCKED)
        return refuse(context, REFUSED_ADDS,
                      "%s is empty or is another key's scope, so it takes no adds; use another "
                      "name, or version 2 of the policy",
                      shown(own->key).text);
    if (policy_own_role(match) != POLICY_COUNTER)
        return refuse(context, REFUSED_ADDS,
                      "%s is a counter's %s, and takes only that counter's adds; add to the "
                      "counter's key",
                      shown(own->key).text, policy_kind_name(match->kind));
    own->feed = head_is_new(head) ? keyring_birth(keyring, match, POLICY_COUNTER)
                                  : keyring_feed(keyring, match, POLICY_COUNTER, head.mark);
    return own->feed.kind != FEED_NONE ||
           refuse(context, REFUSED_ADDS, "%s is marked " MARK_FORMAT ", " FOREIGN_CURE,
                  shown(own->key).text, head.mark);
}

static void add_identifiers(struct add *add, const struct policy_match *match, bool covered)
{
    struct sketch own;

    if (covered && !companions_are_here(add->context, add->key))
        return;
    look(add, &own, add->key, 0);
    if (!choose_feed(add->context, match, covered, &own) || !sketch_feed(add, &own))
        return;
    if (covered) {
        feed_bridge(add, match, POLICY_COUNTER, &own);
        feed_companion(add, match, &own, POLICY_ARCHIVE);
        feed_companion(add, match, &own, POLICY_WITNESS);
    }
    if (add->has_failed)
        return;
    if (covered)
        count_add(add, match, &own);
    if (add->reply != NULL)
        pass_on(add->context, add->reply);
    else
        api.ReplyWithLongLong(add->context, 0);
}

/* A script has made the tokens. We trust it, since hllguard's own check the marks. But they take a
 * version 1 policy's unmarked keys for tokens, which we take for plain. */
static bool accepts_tokens(const struct add *add, const struct policy_match *match,
                           enum sender sender)
{
    struct stored stored;

    if (sender != FROM_SCRIPT)
        return refuse(add->context, REFUSED_ADDS,
                      "this server's module keys %s itself, and would key these tokens a second "
                      "time. Send plain identifiers, or upgrade the hllguard package or program "
                      "that sent them",
                      shown(add->key).text);
    stored_look(add->context, add->key, OPEN_WRITE, &stored);
    return policy_own_role(match) != POLICY_COUNTER || stored.head.state != HEAD_FILLED ||
           stored.head.mark != MARK_NONE ||
           refuse(add->context, REFUSED_ADDS,
                  "%s has no mark, so this server's module feeds it plain, and tokens could count "
                  "someone twice. If it holds only tokens, run hllguard adopt",
                  shown(add->key).text);
}

int command_pfadd(struct context *context, struct string **words, int count)
{
    if (count < 2)
        return api.WrongArity(context);

    struct add add = {context, words[1], words + 2, (size_t)count - 2};
    const bool is_checked = filter_saw_checked(words[0]);
    const struct call whole = {is_checked ? CHECKED_PFADD : "PFADD", add.key, add.elements,
                               add.count};
    const enum sender sender = sender_of(context, add.key);
    struct policy_match match;

    if (sender == FROM_REPLAY)
        return pass_on(context, call_as_module(context, whole));

    const bool covered = key_match(bytes_of(add.key), &match);
    if (!is_checked || (!covered && sender == FROM_CLIENT))
        add_identifiers(&add, &match, covered);
    else if (accepts_tokens(&add, &match, sender))
        pass_on(context, call_as_caller(context, whole));
    return SERVER_OK;
}
