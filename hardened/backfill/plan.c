#include "hardened/backfill/plan.h"

#include "hardened/backfill/backlog.h"
#include "hardened/policy/bridge.h"

#include <string.h>

enum {
    PLAN_SIZE = 96 /* of one key's plan, with two feeds */
};

static struct feed marked_feed(const struct family *family, const struct relative *relative,
                               unsigned mark)
{
    /* Under version 1, an unmarked sketch holds tokens, and stays unmarked. */
    if (family->writing.keyring == NULL || (mark == MARK_NONE && is_version_1(family))) {
        struct feed feed = birth_feed(family, relative);

        if (family->writing.keyring == NULL && !marks_agree(mark, feed.mark))
            feed.kind = FEED_NONE;
        feed.mark = mark;
        return feed;
    }
    return (relative->is_bridge ? keyring_bridge_feed : keyring_feed)(
        family->writing.keyring, &family->match, relative->role, mark);
}

/* With one master no union needs a bridge, so the script deletes it unread. */
static bool keeps_bridges(const struct family *family)
{
    return family->writing.keyring->count > 1;
}

static enum action decide_own(const struct family *family, const struct relative *relative,
                              const redisReply *reply, unsigned *mark)
{
    const struct head head = head_of(reply);

    *mark = head_is_new(head) ? birth_feed(family, relative).mark : head.mark;
    if (head_is_new(head))
        return ACTION_BIRTH;
    if (head.state != HEAD_FILLED)
        return head.state == HEAD_UNKNOWN ? ACTION_UNKNOWN_ENCODING : ACTION_NO_SKETCH;
    if (marked_feed(family, relative, head.mark).kind != FEED_NONE)
        return ACTION_FEED;
    return head.mark == MARK_NONE ? ACTION_AMBIGUOUS : ACTION_FOREIGN;
}

static enum action decide_dependent(const struct family *family, const struct relative *relative,
                                    const redisReply *reply, const redisReply *owner,
                                    unsigned *mark)
{
    const struct head head = head_of(reply);

    if (head_is_new(head_of(owner))) {
        const struct feed feed = birth_feed(family, relative);

        *mark = feed.mark;
        return feed.kind == FEED_NONE || (feed.kind == FEED_PLAIN && !relative->is_bridge)
                   ? ACTION_NONE
                   : ACTION_BIRTH;
    }
    if (head.state == HEAD_ABSENT || (relative->is_bridge && !keeps_bridges(family)))
        return ACTION_NONE;
    *mark = head.mark ^ (relative->is_bridge ? bridge_seal(owner->str, owner->len) : 0);
    return head.state == HEAD_FILLED && marked_feed(family, relative, *mark).kind != FEED_NONE
               ? ACTION_FEED
               : ACTION_DROP;
}

bool plan_make(struct add_plan *plan, const struct family *family, struct client *client,
               const redisReply *heads)
{
    if (!is_reply(heads, REDIS_REPLY_ARRAY) || heads->elements != family->count)
        return refuse_script_reply(client, heads);
    *plan = (struct add_plan){0};
    for (size_t i = 0; i < family->count; i++) {
        const struct relative *relative = &family->picked[i];
        const redisReply *reply = heads->element[i];
        const size_t owner = relative->is_bridge ? i - 1 : 0;

        if (!is_reply(reply, REDIS_REPLY_STRING) && !is_error_reply(reply, "WRONGTYPE"))
            return refuse_script_reply(client, reply);
        if (!is_dependent(family, relative))
            plan->actions[i] = decide_own(family, relative, reply, &plan->marks[i]);
        else if (!is_refusal(plan->actions[owner]))
            plan->actions[i] =
                decide_dependent(family, relative, reply, heads->element[owner], &plan->marks[i]);
        plan->drops |= plan->actions[i] == ACTION_DROP;
    }
    return true;
}

static bool is_fed(enum action action)
{
    return action == ACTION_BIRTH || action == ACTION_FEED;
}

bool plan_is_plain(const struct add_plan *plan, const struct family *family, size_t index)
{
    return is_fed(plan->actions[index]) && plan->marks[index] == MARK_NONE && !is_version_1(family);
}

static long expiry_of(const struct family *family, const struct relative *relative)
{
    if (relative->is_bridge)
        return keeps_bridges(family) ? family->match.counter->window : 0;
    return relative->role == POLICY_COUNTER ? family->writing.expire
                                            : family->match.counter->roles[relative->role].expire;
}

static const char *script_role(const struct family *family, const struct relative *relative)
{
    if (is_dependent(family, relative))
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

/* Writes each sketch's plan, as the script's opening comment describes it. */
static void write_plans(char texts[FAMILY_MAX][PLAN_SIZE], struct columns *columns,
                        const struct add_plan *plan, const struct family *family)
{
    for (size_t i = 0; i < family->count; i++) {
        const struct relative *relative = &family->picked[i];
        char mark[16], *feeds = texts[i - relative->is_bridge];

        snprintf(mark, sizeof mark, MARK_FORMAT, plan->marks[i]);
        snprintf(texts[i], PLAN_SIZE, "%s %ld %s", script_role(family, relative),
                 expiry_of(family, relative), plan->actions[i] == ACTION_BIRTH ? mark : "none");
        if (is_fed(plan->actions[i]))
            snprintf(strchr(feeds, '\0'), PLAN_SIZE - strlen(feeds), " %s=%zu",
                     plan_is_plain(plan, family, i) ? "plain" : mark,
                     column_for(columns, marked_feed(family, relative, plan->marks[i])));
    }
    snprintf(strchr(*texts, '\0'), PLAN_SIZE - strlen(*texts),
             plan->drops ? " report" : " report partial");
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

void plan_queue_add(const struct add_plan *plan, const struct family *family, struct client *client,
                    const char *command, const char *script, const char *elements, size_t count)
{
    char texts[FAMILY_MAX][PLAN_SIZE], number[24];
    struct columns columns = {0};

    write_plans(texts, &columns, plan, family);
    family_queue_call(family, client, command, script, family->count + 1 + columns.count * count);
    for (size_t i = 0; i < family->count; i++)
        client_queue_word(client, texts[i], strlen(texts[i]));
    client_queue_word(client, number, (size_t)snprintf(number, sizeof number, "%zu", count));
    for (size_t i = 0; i < columns.count; i++)
        queue_column(client, &columns.feeds[i], elements, count);
}
