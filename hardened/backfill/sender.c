#include "hardened/backfill/sender.h"

#include "common/util/number.h"
#include "hardened/policy/bridge.h"
#include "hardened/scripts/text.h"

#include <openssl/sha.h>
#include <sodium.h>
#include <stdio.h>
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

struct delivery {
    struct request request;
    struct sender *sender;
    struct target target;
    struct row_order first, last;
    enum step step;
    unsigned roles; /* that are still to be fed */
    unsigned replans;
    bool one_slot, is_repeat;
    struct plan plan;
    size_t count;
    char bytes[]; /* the key's name, and then the elements */
};

static bool list_family(struct client *client, struct delivery *delivery)
{
    return family_list(&delivery->sender->family, &delivery->target, delivery->roles,
                       delivery->one_slot) ||
           client_fail(client, "out of memory");
}

/* The name lasts until the next family is listed. */
static hlg_bytes name_bridge(struct client *client, const struct delivery *delivery)
{
    byte_array *room = &delivery->sender->family.names;
    const hlg_bytes key = delivery->request.key;

    if (array_reserve(room, key.size + BRIDGE_GROWTH_MAX))
        return (hlg_bytes){room->items, bridge_name(key, room->items, room->capacity)};
    client_fail(client, "out of memory");
    return (hlg_bytes){"", 0};
}

static void write_step(struct client *client, const struct request *request)
{
    struct delivery *delivery = (struct delivery *)request;
    const struct sender *sender = delivery->sender;
    const bool by_sha1 = delivery->step == STEP_ADD;

    delivery->request.writes = delivery->step != STEP_LOOK;
    if (delivery->step == STEP_LOOK)
        delivery->one_slot = sender->one_slot;
    if (!list_family(client, delivery))
        return;
    if (delivery->step == STEP_LOOK) {
        plan_queue_look(&sender->family, client);
    } else if (delivery->step == STEP_DROP_BRIDGE) {
        const hlg_bytes bridge = name_bridge(client, delivery);

        client_queue(client, "DEL %b", bridge.data, bridge.size);
    } else {
        plan_queue_add(&delivery->plan, &delivery->target, &sender->family, client,
                       by_sha1 ? "EVALSHA" : "EVAL", by_sha1 ? sender->script_sha1 : sender->script,
                       delivery->bytes + request->key.size, delivery->count);
    }
}

static void tally(struct client *client, struct key_tally *tally, hlg_bytes name)
{
    if (tally->names.used == 0)
        snprintf(tally->first, sizeof tally->first, "%.*s", (int)smaller(name.size, NAME_SHOWN),
                 (const char *)name.data);
    if (tally->names.used <= TALLY_MAX)
        set_add(&tally->names, name);
    if (tally->names.out_of_memory)
        client_fail(client, "out of memory");
}

static void keep_name(struct client *client, struct written_key *kept, struct row_order row,
                      hlg_bytes name)
{
    kept->row = row;
    kept->name.count = 0;
    if (!bytes_append(&kept->name, name.data, name.size))
        client_fail(client, "out of memory");
}

static void count_written(struct client *client, const struct delivery *delivery)
{
    struct sender_totals *totals = &delivery->sender->totals;
    const bool is_only = totals->written.names.used == 0;

    if (is_only || comes_before(delivery->first, totals->first.row))
        keep_name(client, &totals->first, delivery->first, delivery->request.key);
    if (is_only || comes_before(totals->last.row, delivery->last))
        keep_name(client, &totals->last, delivery->last, delivery->request.key);
    tally(client, &totals->written, delivery->request.key);
}

/* Counts a key or an archive that was left as it is. `cause` follows its name. */
static void refuse(struct client *client, const struct delivery *delivery, hlg_bytes name,
                   const char *cause)
{
    struct sender_totals *totals = &delivery->sender->totals;

    if (totals->refused == 0)
        snprintf(totals->first_refusal, sizeof totals->first_refusal, "%.*s %.500s",
                 (int)smaller(name.size, NAME_SHOWN), (const char *)name.data, cause);
    if (!delivery->is_repeat)
        totals->refused += delivery->count;
    if (!delivery->sender->continue_on_refusal)
        client_fail(client, "%s", totals->first_refusal);
}

static void refuse_planned(struct client *client, const struct delivery *delivery, size_t index)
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
                 delivery->target.keyring != NULL
                     ? FOREIGN_CURE
                     : "which is not the mark of this master key, scope and canonical form. Use "
                       "those that made it, or its policy");
        cause = text;
    }
    refuse(client, delivery, delivery->sender->family.items[index].name, cause);
}

/*
 * The functions from here to take_reply return whether the delivery is done.
 */

/* Starts on the roles that are left, in the slot of the first. */
static bool go_on_with(struct client *client, struct delivery *delivery, unsigned roles)
{
    if (roles == 0) {
        /* The pipeline may send it once more, to a new primary. */
        delivery->is_repeat = true;
        delivery->step = STEP_LOOK;
        delivery->roles = ALL_ROLES;
        return true;
    }
    delivery->step = STEP_LOOK;
    delivery->roles = roles;
    if (list_family(client, delivery))
        delivery->request.slot = key_slot(delivery->sender->family.items[0].name);
    return false;
}

/* The companions of a key that is refused are left too, so that they never get ahead of it. */
static bool go_on_without(struct client *client, struct delivery *delivery, size_t index)
{
    const enum policy_kind role = delivery->sender->family.items[index].role;

    return go_on_with(client, delivery,
                      role == POLICY_COUNTER ? 0 : delivery->roles & ~(1U << role));
}

static bool take_heads(struct client *client, struct delivery *delivery, const redisReply *reply)
{
    struct sender *sender = delivery->sender;
    const struct family *family = &sender->family;

    if (is_cross_slot(reply) && !delivery->one_slot) {
        sender->one_slot = true;
        return false;
    }
    if (!plan_make(&delivery->plan, &delivery->target, family, client, reply))
        return false;
    for (size_t i = 0; i < family->count; i++) {
        if (is_refusal(delivery->plan.actions[i])) {
            refuse_planned(client, delivery, i);
            return go_on_without(client, delivery, i);
        }
    }
    delivery->step = STEP_ADD;
    return false;
}

/* The report is PFADD's reply and then, for each relative, its mark, "none" or "lost". */
static bool take_report(struct client *client, struct delivery *delivery, const char *report)
{
    struct sender_totals *totals = &delivery->sender->totals;
    const struct family *family = &delivery->sender->family;
    const char *word = report;

    for (size_t i = 0; i < family->count; i++) {
        const struct relative *relative = &family->items[i];

        if ((word = strchr(word, ' ')) == NULL)
            return client_fail(client, "the add script's report is cut short");

        const bool is_lost = strncmp(++word, "lost", 4) == 0;
        if (is_dependent(&delivery->target, relative)) {
            if (is_lost)
                tally(client, &totals->dropped, relative->name);
        } else if (is_lost || strncmp(word, "none", 4) == 0) {
            refuse(client, delivery, relative->name, "is corrupt, or was replaced during the add");
        } else if (plan_is_plain(&delivery->plan, &delivery->target, i)) {
            tally(client, &totals->plain, relative->name);
        }
    }
    if (family->items[0].role == POLICY_COUNTER)
        count_written(client, delivery);
    if (family->unreachable != 0)
        tally(client, &totals->unreachable, delivery->request.key);

    /* A policy's writers may keep a bridge for this key, and it now lacks these elements. This is
     * a call of its own, since a cluster holds up a call of two keys while their slot moves. */
    if (delivery->target.keyring == NULL && *report == '1') {
        delivery->step = STEP_DROP_BRIDGE;
        delivery->request.slot = key_slot(name_bridge(client, delivery));
        return false;
    }
    return go_on_with(client, delivery, family->left_over);
}

static bool take_add(struct client *client, struct delivery *delivery, const redisReply *reply)
{
    char cause[500];

    if (is_reply(reply, REDIS_REPLY_STRING))
        return take_report(client, delivery, reply->str);
    if (is_error_reply(reply, "NOSCRIPT") && delivery->step == STEP_ADD) {
        delivery->step = STEP_ADD_WITH_SCRIPT;
        return false;
    }
    if ((is_error_reply(reply, "HLLGUARD STALE") ||
         (is_error_reply(reply, "HLLGUARD") && !plan_is_guarded(&delivery->plan))) &&
        delivery->replans++ < REPLANS_MAX)
        return go_on_with(client, delivery, delivery->roles);
    if (!is_error_reply(reply, "HLLGUARD") && !is_error_reply(reply, "WRONGTYPE") &&
        !is_error_reply(reply, "INVALIDOBJ"))
        return refuse_script_reply(client, reply);
    snprintf(cause, sizeof cause, "gave the error: %s", reply->str);
    refuse(client, delivery, delivery->sender->family.items[0].name, cause);
    return go_on_without(client, delivery, 0);
}

static bool take_reply(void *context, struct client *client, struct request *request,
                       const redisReply *reply)
{
    struct delivery *delivery = (struct delivery *)request;

    (void)context;
    if (delivery->step == STEP_DROP_BRIDGE)
        return is_reply(reply, REDIS_REPLY_INTEGER) ? go_on_with(client, delivery, 0)
                                                    : refuse_script_reply(client, reply);
    return list_family(client, delivery) &&
           (delivery->step == STEP_LOOK ? take_heads : take_add)(client, delivery, reply);
}

static void free_totals(struct sender_totals *totals)
{
    set_close(&totals->written.names);
    set_close(&totals->plain.names);
    set_close(&totals->dropped.names);
    set_close(&totals->unreachable.names);
    array_free(&totals->first.name);
    array_free(&totals->last.name);
}

void sender_reset_totals(struct sender *sender)
{
    struct sender_totals *totals = &sender->totals;

    free_totals(totals);
    *totals = (struct sender_totals){0};
    set_open(&totals->written.names, NULL);
    set_open(&totals->plain.names, NULL);
    set_open(&totals->dropped.names, NULL);
    set_open(&totals->unreachable.names, NULL);
}

bool sender_open(struct sender *sender, const struct endpoint *endpoint, bool continue_on_refusal)
{
    uint8_t digest[SHA_DIGEST_LENGTH];

    *sender = (struct sender){
        .pipeline = {.write = write_step, .take = take_reply, .command = "EVAL", .writes = true},
        .continue_on_refusal = continue_on_refusal,
        .script = add_script_text()};
    sender_reset_totals(sender);
    if (sender->script == NULL)
        return no_memory(&sender->pipeline.problem);
    SHA1((const uint8_t *)sender->script, strlen(sender->script), digest);
    sodium_bin2hex(sender->script_sha1, sizeof sender->script_sha1, digest, sizeof digest);
    return pipeline_open(&sender->pipeline, endpoint);
}

bool sender_send(struct sender *sender, const struct target *target, const struct waiting_key *key)
{
    const size_t size = sizeof(struct delivery) + key->name_size + key->elements.count;
    struct delivery *delivery = malloc(size);

    if (delivery == NULL)
        return pipeline_submit(&sender->pipeline, NULL);

    const hlg_bytes name = {delivery->bytes, key->name_size};
    *delivery = (struct delivery){.request = {name, size + key->count * WIRE_BYTES},
                                  .sender = sender,
                                  .target = *target,
                                  .first = key->first,
                                  .last = key->last,
                                  .roles = ALL_ROLES,
                                  .count = key->count};
    memcpy(mempcpy(delivery->bytes, key->name, name.size), key->elements.items,
           key->elements.count);
    target_name(&delivery->target, name);
    return pipeline_submit(&sender->pipeline, &delivery->request);
}

void sender_close(struct sender *sender)
{
    pipeline_close(&sender->pipeline);
    free_totals(&sender->totals);
    family_free(&sender->family);
    free(sender->script);
}
