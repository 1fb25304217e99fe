#include "hardened/backfill/plan.h"

#include "hardened/backfill/backlog.h"
#include "hardened/policy/bridge.h"

#include <stdio.h>
#include <string.h>

enum {
    PLAN_SIZE = 96 /* of one key's plan, with two feeds */
};

static const char look_script[] = "local heads = {} for i, key in ipairs(KEYS) do "
                                  "heads[i] = redis.pcall('GETRANGE', key, 0, 63) end return heads";

void plan_queue_look(const struct family *family, struct client *client)
{
    family_queue_call(family, client, "EVAL", look_script, 0);
}

static struct feed marked_feed(const struct target *target, const struct relative *relative,
                               unsigned mark)
{
    /* Under version 1, an unmarked sketch holds tokens, and stays unmarked. */
    if (target->keyring == NULL || (mark == MARK_NONE && is_version_1(target))) {
        struct feed feed = birth_feed(target, relative);

        if (target->keyring == NULL && !marks_agree(mark, feed.mark))
            feed.kind = FEED_NONE;
        feed.mark = mark;
        return feed;
    }
    return (relative->is_bridge ? keyring_bridge_feed : keyring_feed)(
        target->keyring, &target->match, relative->role, mark);
}

/* With one master no union needs a bridge, so the script deletes it unread. */
static bool keeps_bridges(const struct target *target)
{
    return target->keyring->count > 1;
}

static enum action decide_own(const struct target *target, const struct relative *relative,
                              const redisReply *reply, unsigned *mark)
{
    const struct head head = head_of(reply);

    *mark = head_is_new(head) ? birth_feed(target, relative).mark : head.mark;
    if (head_is_new(head))
        return ACTION_BIRTH;
    if (head.state != HEAD_FILLED)
        return head.state == HEAD_UNKNOWN ? ACTION_UNKNOWN_ENCODING : ACTION_NO_SKETCH;
    if (marked_feed(target, relative, head.mark).kind != FEED_NONE)
        return ACTION_FEED;
    return head.mark == MARK_NONE ? ACTION_AMBIGUOUS : ACTION_FOREIGN;
}

static enum action decide_dependent(const struct target *target, const struct relative *relative,
                                    const redisReply *reply, const redisReply *owner,
                                    unsigned *mark)
{
    const struct head head = head_of(reply);

    if (head_is_new(head_of(owner))) {
        const struct feed feed = birth_feed(target, relative);

        *mark = feed.mark;
        return feed.kind == FEED_NONE || (feed.kind == FEED_PLAIN && !relative->is_bridge)
                   ? ACTION_NONE
                   : ACTION_BIRTH;
    }
    if (head.state == HEAD_ABSENT || (relative->is_bridge && !keeps_bridges(target)))
        return ACTION_NONE;
    *mark = head.mark ^ (relative->is_bridge ? bridge_seal(owner->str, owner->len) : 0);
    return head.state == HEAD_FILLED && marked_feed(target, relative, *mark).kind != FEED_NONE
               ? ACTION_FEED
               : ACTION_DROP;
}

bool plan_make(struct plan *plan, const struct target *target, const struct family *family,
               struct client *client, const redisReply *heads)
{
    if (!is_reply(heads, REDIS_REPLY_ARRAY) || heads->elements != family->count)
        return refuse_script_reply(client, heads);
    *plan = (struct plan){0};
    for (size_t i = 0; i < family->count; i++) {
        const struct relative *relative = &family->items[i];
        const redisReply *reply = heads->element[i];
        const size_t owner = relative->is_bridge ? i - 1 : 0;

        if (!is_reply(reply, REDIS_REPLY_STRING) && !is_error_reply(reply, "WRONGTYPE"))
            return refuse_script_reply(client, reply);
        if (!is_dependent(target, relative))
            plan->actions[i] = decide_own(target, relative, reply, &plan->marks[i]);
        else if (!is_refusal(plan->actions[owner]))
            plan->actions[i] =
                decide_dependent(target, relative, reply, heads->element[owner], &plan->marks[i]);
    }
    return true;
}

static bool is_fed(enum action action)
{
    return action == ACTION_BIRTH || action == ACTION_FEED;
}

bool plan_is_guarded(const struct plan *plan)
{
    for (size_t i = 0; i < FAMILY_MAX; i++)
        if (plan->actions[i] == ACTION_DROP)
            return false;
    return true;
}

bool plan_is_plain(const struct plan *plan, const struct target *target, size_t index)
{
    return is_fed(plan->actions[index]) && plan->marks[index] == MARK_NONE && !is_version_1(target);
}

static long expiry_of(const struct target *target, const struct relative *relative)
{
    if (relative->is_bridge)
        return keeps_bridges(target) ? target->match.counter->window : 0;
    return relative->role == POLICY_COUNTER ? target->expire
                                            : target->match.counter->roles[relative->role].expire;
}

static const char *script_role(const struct target *target, const struct relative *relative)
{
    if (is_dependent(target, relative))
        return relative->is_bridge ? "bridge" : "witness";
    return relative->role == POLICY_COUNTER ? "key" : "archive";
}

struct columns {
    size_t count;
    struct feed feeds[FAMILY_MAX];
};

/* Returns the number of the feed's column, which two sketches may share. */
static size_t column_for(struct columns *columns, struct feed feed)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->feeds[i].scope == feed.scope && columns->feeds[i].mark == feed.mark)
            return i + 1;
    columns->feeds[columns->count] = feed;
    return ++columns->count;
}

static void append(char text[PLAN_SIZE], const char *word)
{
    snprintf(strchr(text, '\0'), PLAN_SIZE - strlen(text), " %s", word);
}

static void write_plans(char texts[FAMILY_MAX][PLAN_SIZE], struct columns *columns,
                        const struct plan *plan, const struct target *target,
                        const struct family *family)
{
    for (size_t i = 0; i < family->count; i++) {
        const struct relative *relative = &family->items[i];
        char mark[16], feed[32];

        snprintf(mark, sizeof mark, MARK_FORMAT, plan->marks[i]);
        snprintf(texts[i], PLAN_SIZE, "%s %ld %s", script_role(target, relative),
                 expiry_of(target, relative), plan->actions[i] == ACTION_BIRTH ? mark : "none");
        if (!is_fed(plan->actions[i]))
            continue;
        snprintf(feed, sizeof feed, "%s=%zu", plan_is_plain(plan, target, i) ? "plain" : mark,
                 column_for(columns, marked_feed(target, relative, plan->marks[i])));
        append(texts[relative->is_bridge ? i - 1 : i], feed);
    }
    append(texts[0], plan_is_guarded(plan) ? "report partial" : "report");
}

static void queue_column(struct client *client, const struct feed *feed, const char *elements,
                         size_t count)
{
    size_t unparsed = 0; /* the reader has reported them */

    for (size_t i = 0; i < count; i++) {
        char token[TOKEN_MAX];
        const hlg_bytes word = feed_element(feed, backlog_next(&elements), token, &unparsed);

        if (word.data == NULL)
            client_fail(client, "out of memory");
        client_queue_word(client, word.data, word.size);
    }
}

void plan_queue_add(const struct plan *plan, const struct target *target,
                    const struct family *family, struct client *client, const char *command,
                    const char *script, const char *elements, size_t count)
{
    char texts[FAMILY_MAX][PLAN_SIZE], number[24];
    struct columns columns = {0};

    write_plans(texts, &columns, plan, target, family);
    family_queue_call(family, client, command, script, family->count + 1 + columns.count * count);
    for (size_t i = 0; i < family->count; i++)
        client_queue_word(client, texts[i], strlen(texts[i]));
    client_queue_word(client, number, (size_t)snprintf(number, sizeof number, "%zu", count));
    for (size_t i = 0; i < columns.count; i++)
        queue_column(client, &columns.feeds[i], elements, count);
}
