#include "audit/marks.h"
#include "common/util/table.h"

/* A server gives these only for a command that it knows. */
static const char *const refusals_of_a_write[] = {
    "ERR wrong number", "NOPERM", "READONLY", "OOM", "MISCONF", "NOREPLICAS"};

/* Without arguments the command can do nothing. A server says that a command is unknown before it
 * looks at permissions, so unlike INFO or MODULE LIST this works for a user who may only read. */
static bool has_module(struct audit *audit, const struct endpoint *endpoint)
{
    struct client client;

    client_open(&client, endpoint);
    client_queue(&client, "HLLGUARD.PFADD");

    const redisReply *reply = client_reply(&client);
    bool known = false;

    for (size_t i = 0; i < LENGTH(refusals_of_a_write); i++)
        known |= is_error_reply(reply, refusals_of_a_write[i]);
    if (!known && !is_error_reply(reply, "ERR unknown command")) {
        client_refuse(&client, reply, "HLLGUARD.PFADD");
        scan_problem(&audit->scan,
                     "cannot tell whether the server has the module; say so with "
                     "--marks require or --marks ignore (%s)",
                     client.error);
    }
    client_close(&client);
    return known;
}

static bool is_keyed(enum policy_kind kind)
{
    return kind < POLICY_EVENTS || kind == POLICY_NEAR_MISS;
}

static bool any_is_marked(const struct audit *audit)
{
    for (size_t i = 0; i < audit->keys.count; i++) {
        const struct inspection *inspection = &audit->keys.items[i].inspection;

        if (is_keyed(inspection->standing.kind) && inspection->mark != MARK_NONE)
            return true;
    }
    return false;
}

/* Returns NULL, or why the mark could not be checked. */
static const char *check_mark(const struct audit *audit, struct audited *key)
{
    const hlg_bytes name = list_at(&audit->names, key->name);
    struct standing *standing = &key->inspection.standing;
    struct policy_match match;

    if (!is_keyed(policy_match(audit->policy, name.data, name.size, &match)))
        return NULL;
    standing->needs_mark = true;

    if (key->inspection.mark == MARK_NONE)
        return NULL;

    struct keyring *keyring = audit->get_keyring();
    if (keyring == NULL)
        return "the keys' marks cannot be checked without the master key; give -K FILE, or --marks "
               "ignore";
    standing->foreign =
        keyring_feed(keyring, &match, policy_own_role(&match), key->inspection.mark).kind ==
        FEED_NONE;
    return NULL;
}

void check_marks(struct audit *audit, const struct endpoint *endpoint, bool live)
{
    const char *problem = NULL;

    audit->marks_required = audit->marks == MARKS_REQUIRE ||
                            (audit->marks == MARKS_AUTO &&
                             (any_is_marked(audit) || (live && has_module(audit, endpoint))));
    for (size_t i = 0; audit->marks_required && i < audit->keys.count; i++) {
        const char *unchecked = check_mark(audit, &audit->keys.items[i]);

        problem = unchecked != NULL ? unchecked : problem;
    }
    if (problem != NULL)
        scan_problem(&audit->scan, "%s", problem);
}
