#include "hardened/backfill/sender.h"
#include "common/util/number.h"

#include <stdio.h>
#include <string.h>

#define TOKEN_HEAD "$16\r\n"

enum {
    TOKEN_BYTES = sizeof TOKEN_HEAD - 1 + HLG_TOKEN_LENGTH + 2 /* as a word of a command */
};

enum step {
    STEP_LOOK,
    STEP_ADD,
    STEP_ADD_BY_MODULE
};

/* For messages: alone, and in a transaction. */
static const char *const step_names[][2] = {
    [STEP_LOOK] = {"GETRANGE", "MULTI, GETRANGE or EXEC"},
    [STEP_ADD] = {"PFADD", "PFADD or EXPIRE"},
    [STEP_ADD_BY_MODULE] = {"HLLGUARD.TOKENS", "HLLGUARD.TOKENS or EXPIRE"}};

struct delivery {
    struct request request;
    enum step step;
    bool is_trial; /* no tokens and no EXPIRE, to learn whether the key is refused */
    char key_id[HLG_KEY_ID_LENGTH + 1];
    long expire;
    size_t count;
    char bytes[]; /* the tokens, ready to send, and then the key */
};

static void queue_head(struct client *client, char kind, size_t number)
{
    char head[32];

    client_queue_formatted(client, head,
                           (size_t)snprintf(head, sizeof head, "%c%zu\r\n", kind, number));
}

static void queue_word(struct client *client, const char *word, size_t size)
{
    queue_head(client, '$', size);
    client_queue_formatted(client, word, size);
    client_queue_formatted(client, "\r\n", 2);
}

static size_t write_delivery(struct client *client, const struct request *request)
{
    const struct delivery *delivery = (const struct delivery *)request;
    const bool by_module = delivery->step == STEP_ADD_BY_MODULE;
    const char *command = by_module ? "HLLGUARD.TOKENS" : "pFADd";
    const hlg_bytes key = request->key;
    const size_t count = delivery->is_trial ? 0 : delivery->count;

    if (delivery->step == STEP_LOOK) {
        client_queue(client, "GETRANGE %b 0 3", key.data, key.size);
        return 1;
    }
    queue_head(client, '*', (by_module ? 3 : 2) + count);
    queue_word(client, command, strlen(command));
    queue_word(client, key.data, key.size);
    if (by_module)
        queue_word(client, delivery->key_id, HLG_KEY_ID_LENGTH);
    client_queue_formatted(client, delivery->bytes, count * TOKEN_BYTES);
    if (!request->atomic)
        return 1;
    client_queue(client, "EXPIRE %b %ld", key.data, key.size, delivery->expire);
    return 2;
}

static void refuse_key(struct sender *sender, struct client *client,
                       const struct delivery *delivery, const char *cause)
{
    const hlg_bytes key = delivery->request.key;

    sender->refused += delivery->count;
    if (!sender->persevere)
        client_fail(client, "the key was refused: %.400s", cause);
    else if (sender->first_refusal[0] == '\0')
        snprintf(sender->first_refusal, sizeof sender->first_refusal, "%.*s: %.400s",
                 (int)smaller(key.size, 256), (const char *)key.data, cause);
}

static bool take_reply(void *context, struct client *client, struct request *request,
                       const redisReply *reply)
{
    struct delivery *delivery = (struct delivery *)request;
    const bool from_module = is_error_reply(reply, "HLLGUARD");

    if (delivery->step == STEP_LOOK && is_reply(reply, REDIS_REPLY_STRING)) {
        if (reply->len == 0 || strcmp(reply->str, "HYLL") == 0) {
            delivery->step = STEP_ADD;
            delivery->is_trial = reply->len > 0;
            request->atomic = !delivery->is_trial;
            return false;
        }
        refuse_key(context, client, delivery, "it holds a string that is not a sketch");
    } else if (delivery->step == STEP_ADD && from_module) {
        delivery->step = STEP_ADD_BY_MODULE;
        return false;
    } else if (from_module || is_error_reply(reply, "WRONGTYPE")) {
        refuse_key(context, client, delivery, reply->str);
    } else if (delivery->step == STEP_LOOK || !is_reply(reply, REDIS_REPLY_INTEGER)) {
        client_refuse(client, reply, step_names[delivery->step][request->atomic]);
    } else if (delivery->is_trial) {
        delivery->is_trial = false;
        request->atomic = true;
        return false;
    }
    return true;
}

bool sender_open(struct sender *sender, const struct endpoint *endpoint)
{
    sender->pipeline.write = write_delivery;
    sender->pipeline.take = take_reply;
    sender->pipeline.context = sender;
    sender->pipeline.command = "PFADD";
    sender->pipeline.writes = true;
    return pipeline_open(&sender->pipeline, endpoint);
}

static struct request *new_delivery(const struct destination *to, const struct token *tokens,
                                    size_t count)
{
    const size_t size = count * TOKEN_BYTES + to->key.size;
    struct delivery *delivery = malloc(sizeof *delivery + size);

    if (delivery == NULL)
        return NULL;

    char *end = delivery->bytes;
    *delivery = (struct delivery){.request = {.key = {end + count * TOKEN_BYTES, to->key.size},
                                              .size = sizeof *delivery + size,
                                              .atomic = to->expire > 0},
                                  .step = to->expire > 0 ? STEP_LOOK : STEP_ADD,
                                  .expire = to->expire,
                                  .count = count};
    memcpy(delivery->key_id, to->key_id, HLG_KEY_ID_LENGTH);
    for (size_t i = 0; i < count; i++) {
        end = mempcpy(end, TOKEN_HEAD, sizeof TOKEN_HEAD - 1);
        end = mempcpy(end, tokens[i].text, HLG_TOKEN_LENGTH);
        end = mempcpy(end, "\r\n", 2);
    }
    memcpy(end, to->key.data, to->key.size);
    return &delivery->request;
}

bool sender_send(struct sender *sender, const struct destination *to, const struct token *tokens,
                 size_t count)
{
    for (size_t sent = 0; sent < count; sent += SENDER_TOKENS)
        if (!pipeline_submit(&sender->pipeline,
                             new_delivery(to, tokens + sent, smaller(count - sent, SENDER_TOKENS))))
            return false;
    return true;
}
