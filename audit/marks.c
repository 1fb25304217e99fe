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
    client_queue(&client, "HLLGUARD.TOKENS");

    const redisReply *reply = client_reply(&client);
    bool known = false;

    for (size_t i = 0; i < LENGTH(refusals_of_a_write); i++)
        known |= is_error_reply(reply, refusals_of_a_write[i]);
    if (!known && !is_error_reply(reply, "ERR unknown command")) {
        client_refuse(&client, reply, "HLLGUARD.TOKENS");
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

/* Returns MARK_NONE if memory ran out. */
static unsigned mark_of_scope(const struct policy_match *match, enum policy_kind role,
                              const hlg_key *master)
{
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE];
    const size_t capacity = match->key.size + POLICY_GROWTH_MAX;
    char *name = malloc(capacity);
    unsigned mark = MARK_NONE;
    hlg_scope *scope;

    if (name != NULL && hlg_scope_init(&scope, memory, sizeof memory, master, match->counter->canon,
                                       name, policy_scope(match, role, name, capacity)) == HLG_OK) {
        mark = mark_of_key_id(hlg_scope_key_id(scope));
        hlg_scope_free(scope);
    }
    free(name);
    return mark;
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

    const enum policy_kind role = match.kind == POLICY_NEAR_MISS ? POLICY_COUNTER : match.kind;
    if (key->inspection.mark == MARK_NONE || (role == POLICY_COUNTER && match.counter->fresh))
        return NULL;

    const hlg_key *master = audit->master_key();
    if (master == NULL)
        return "the keys' marks cannot be checked without the master key; give -K FILE, or --marks "
               "ignore";
    standing->expected_mark = mark_of_scope(&match, role, master);
    return standing->expected_mark == MARK_NONE ? "out of memory" : NULL;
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
