#include "hardened/backfill/sender.h"

#include "common/util/number.h"
#include "hardened/scripts/text.h"

#include <openssl/sha.h>
#include <sodium.h>
#include <string.h>

enum {
    REPLANS_MAX = 20,   /* each follows another writer's birth or deletion of a sketch */
    WIRE_BYTES = 2 * 26 /* about what an element takes in a call */
};

enum step {
    STEP_LOOK,
    STEP_ADD,
    STEP_ADD_WITH_SCRIPT, /* the server does not have the script yet */
    STEP_DROP_BRIDGE
};

struct key_delivery {
    struct family family;
    struct sender *sender;
    struct row_order first, last;
    enum step step;
    unsigned replans;
    bool is_repeat;
    struct add_plan plan;
    size_t count;
    char elements[];
};

static void write_step(struct client *client, const struct request *request)
{
    const struct key_delivery *delivery = (const struct key_delivery *)request;
    const struct family *family = &delivery->family;
    const bool by_sha1 = delivery->step == STEP_ADD;

    if (delivery->step == STEP_LOOK)
        family_queue_call(family, client, "EVAL", LOOK_SCRIPT, 0);
    else if (delivery->step == STEP_DROP_BRIDGE)
        client_queue(client, "DEL %b", family->all[1].name.data, family->all[1].name.size);
    else
        plan_queue_add(&delivery->plan, family, client, by_sha1 ? "EVALSHA" : "EVAL",
                       by_sha1 ? delivery->sender->script_sha1 : delivery->sender->script,
                       delivery->elements, delivery->count);
}

static void tally(struct client *client, struct key_tally *tally, hlg_bytes name)
{
    if (tally->names.used == 0)
        snprintf(tally->first, sizeof tally->first, "%.*s", (int)name.size,
                 (const char *)name.data);
    if (tally->names.used <= TALLY_MAX)
        set_add(&tally->names, name);
    if (tally->names.out_of_memory)
        client_fail(client, "out of memory");
}

static bool keep_name(struct written_key *kept, struct row_order row, hlg_bytes name)
{
    kept->row = row;
    kept->name.count = 0;
    return bytes_append(&kept->name, name.data, name.size);
}

static void count_written(struct client *client, const struct key_delivery *delivery)
{
    struct sender_totals *totals = &delivery->sender->totals;
    const hlg_bytes key = delivery->family.request.key;
    const bool is_only = totals->first.name.capacity == 0;

    if (((is_only || comes_before(delivery->first, totals->first.row)) &&
         !keep_name(&totals->first, delivery->first, key)) ||
        ((is_only || comes_before(totals->last.row, delivery->last)) &&
         !keep_name(&totals->last, delivery->last, key)))
        client_fail(client, "out of memory");
    tally(client, &totals->tallies[KEYS_WRITTEN], key);
}

/* Counts a key or an archive that was left as it is. `cause` follows its name. */
static void refuse(struct client *client, const struct key_delivery *delivery, size_t index,
                   const char *cause)
{
    struct sender_totals *totals = &delivery->sender->totals;
    const hlg_bytes name = delivery->family.picked[index].name;

    if (totals->refused == 0)
        snprintf(totals->first_refusal, sizeof totals->first_refusal, "%.*s %.500s",
                 (int)smaller(name.size, NAME_SHOWN), (const char *)name.data, cause);
    if (!delivery->is_repeat)
        totals->refused += delivery->count;
    if (delivery->family.writing.keyring == NULL)
        client_fail(client, "%s", totals->first_refusal);
}

static void refuse_planned(struct client *client, const struct key_delivery *delivery, size_t index)
{
    const enum action action = delivery->plan.actions[index];
    const char *cause = "is not a sketch, or is one in an Active-Active database, which has no "
                        "GETRANGE or SETRANGE for its mark";
    char text[400];

    if (action == ACTION_UNKNOWN_ENCODING) {
        cause = "has an encoding that this release does not know; upgrade hllguard";
    } else if (action == ACTION_AMBIGUOUS) {
        delivery->sender->totals.met_unmarked_key = true;
        cause = "has elements and no mark, so tokens could count its people twice";
    } else if (action == ACTION_FOREIGN) {
        snprintf(text, sizeof text, "is marked " MARK_FORMAT ", %s", delivery->plan.marks[index],
                 delivery->family.writing.keyring != NULL
                     ? FOREIGN_CURE
                     : "which is not the mark of this master key, scope and canonical form. Use "
                       "those that made it, or its policy");
        cause = text;
    }
    refuse(client, delivery, index, cause);
}

/*
 * The functions from here to take_reply return whether the delivery is done.
 */

static bool go_to(struct key_delivery *delivery, enum step step)
{
    delivery->step = step;
    delivery->family.request.writes = step != STEP_LOOK;
    return false;
}

/* Starts on the roles that are left. With none, the pipeline may yet repeat the whole delivery for
 * a new primary. */
static bool go_on_with(struct key_delivery *delivery, unsigned roles)
{
    delivery->is_repeat |= roles == 0;
    family_pick(&delivery->family, roles == 0 ? ALL_ROLES : roles);
    go_to(delivery, STEP_LOOK);
    return roles == 0;
}

/* The companions of a key that is refused are left too, so that they never get ahead of it. */
static bool go_on_without(struct key_delivery *delivery, size_t index)
{
    const enum policy_kind role = delivery->family.picked[index].role;

    return go_on_with(delivery,
                      role == POLICY_COUNTER ? 0 : delivery->family.roles & ~(1U << role));
}

static bool take_heads(struct client *client, struct key_delivery *delivery,
                       const redisReply *reply)
{
    if (family_split(&delivery->family, reply, &delivery->sender->writing) ||
        !plan_make(&delivery->plan, &delivery->family, client, reply))
        return false;
    for (size_t i = 0; i < delivery->family.count; i++) {
        if (is_refusal(delivery->plan.actions[i])) {
            refuse_planned(client, delivery, i);
            return go_on_without(delivery, i);
        }
    }
    return go_to(delivery, STEP_ADD);
}

/* The report is PFADD's reply and then, for each relative, its mark, "none" or "lost". */
static bool take_report(struct client *client, struct key_delivery *delivery, const char *report)
{
    struct key_tally *tallies = delivery->sender->totals.tallies;
    struct family *family = &delivery->family;
    const char *word = report;

    for (size_t i = 0; i < family->count; i++) {
        const struct relative *relative = &family->picked[i];

        if ((word = strchr(word, ' ')) == NULL)
            return client_fail(client, "the add script's report is cut short");

        const bool is_lost = strncmp(++word, "lost", 4) == 0;
        if (is_dependent(family, relative)) {
            if (is_lost)
                tally(client, &tallies[KEYS_DROPPED], relative->name);
        } else if (is_lost || strncmp(word, "none", 4) == 0) {
            refuse(client, delivery, i, "is corrupt, or was replaced during the add");
        } else if (plan_is_plain(&delivery->plan, family, i)) {
            tally(client, &tallies[KEYS_PLAIN], relative->name);
        }
    }
    if (family->picked[0].role == POLICY_COUNTER)
        count_written(client, delivery);
    if (family->lacks_witness)
        tally(client, &tallies[KEYS_WITHOUT_WITNESS], family->request.key);
    if (family->writing.keyring != NULL || *report != '1')
        return go_on_with(delivery, family->left_over);

    /* A policy's writers may keep a bridge for this key, and it now lacks these elements. This is
     * a call of its own, since a cluster holds up a call of two keys while their slot moves. */
    family->request.slot = key_slot(family->all[1].name);
    return go_to(delivery, STEP_DROP_BRIDGE);
}

static bool take_add(struct client *client, struct key_delivery *delivery, const redisReply *reply)
{
    char cause[500];

    if (is_reply(reply, REDIS_REPLY_STRING))
        return take_report(client, delivery, reply->str);
    if (is_error_reply(reply, "NOSCRIPT") && delivery->step == STEP_ADD)
        return go_to(delivery, STEP_ADD_WITH_SCRIPT);
    if (is_error_reply(reply, delivery->plan.drops ? "HLLGUARD" : "HLLGUARD STALE") &&
        delivery->replans++ < REPLANS_MAX)
        return go_on_with(delivery, delivery->family.roles);
    if (!is_error_reply(reply, "HLLGUARD") && !is_error_reply(reply, "WRONGTYPE") &&
        !is_error_reply(reply, "INVALIDOBJ"))
        return refuse_script_reply(client, reply);
    snprintf(cause, sizeof cause, "gave the error: %s", reply->str);
    refuse(client, delivery, 0, cause);
    return go_on_without(delivery, 0);
}

static bool take_reply(void *context, struct client *client, struct request *request,
                       const redisReply *reply)
{
    struct key_delivery *delivery = (struct key_delivery *)request;

    (void)context;
    if (delivery->step == STEP_DROP_BRIDGE)
        return is_reply(reply, REDIS_REPLY_INTEGER) ? go_on_with(delivery, 0)
                                                    : refuse_script_reply(client, reply);
    return (delivery->step == STEP_LOOK ? take_heads : take_add)(client, delivery, reply);
}

void sender_reset_totals(struct sender *sender)
{
    struct sender_totals *totals = &sender->totals;

    for (size_t i = 0; i < TALLIES; i++) {
        set_close(&totals->tallies[i].names);
        set_open(&totals->tallies[i].names, NULL);
    }
    array_free(&totals->first.name);
    array_free(&totals->last.name);
    totals->refused = 0;
}

bool sender_open(struct sender *sender, const struct endpoint *endpoint)
{
    uint8_t digest[SHA_DIGEST_LENGTH];

    sender->pipeline = (struct pipeline){write_step, take_reply, .command = "EVAL", .writes = true};
    sender_reset_totals(sender);
    /* The comment keeps an audit from taking one backfill as a sign that the packages write here.
     */
    if ((sender->script = add_script_text("--backfill")) == NULL)
        return no_memory(&sender->pipeline.problem);
    SHA1((const uint8_t *)sender->script, strlen(sender->script), digest);
    sodium_bin2hex(sender->script_sha1, sizeof sender->script_sha1, digest, sizeof digest);
    return pipeline_open(&sender->pipeline, endpoint);
}

bool sender_send(struct sender *sender, const struct waiting_key *key)
{
    sender->writing.scope = key->scope;

    struct key_delivery *delivery =
        family_new(sizeof *delivery + key->elements.count, &sender->writing,
                   (hlg_bytes){key->name, key->name_size});
    if (delivery != NULL) {
        delivery->family.request.size += key->count * WIRE_BYTES;
        delivery->sender = sender;
        delivery->first = key->first;
        delivery->last = key->last;
        delivery->count = key->count;
        memcpy(delivery->elements, key->elements.items, key->elements.count);
    }
    return pipeline_submit(&sender->pipeline, (struct request *)delivery);
}

void sender_close(struct sender *sender)
{
    pipeline_close(&sender->pipeline);
    sender_reset_totals(sender);
    free(sender->script);
}
