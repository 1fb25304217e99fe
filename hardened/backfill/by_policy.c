/*
 * `hllguard add --policy`. Outsiders choose a row's fields, so the name that they make is trusted
 * no further than one that an application sends: the policy alone says what it is.
 *
 * Rows wait as elements. A key's scopes are derived when it is sent, and wiped at once.
 */
#include "cli/options/policy.h"
#include "common/util/set.h"
#include "hardened/backfill/backlog.h"
#include "hardened/backfill/job.h"
#include "hardened/backfill/template.h"

#include <string.h>

enum {
    COUNTED_KEYS_MAX = 250000, /* beyond this, the report only says that there were more */
    SHOWN = 200                /* bytes of a name in a message */
};

struct router {
    struct add_job *job;
    struct policy policy;
    hlg_key *master;
    struct key_template template;
    struct backlog backlog;
    byte_array name, scope_name, form; /* room to work in */

    struct set keys;
    uint64_t rows[POLICY_COUNTERS_MAX], near_misses;
};

static int send_tokens(struct router *router, struct destination *to, const hlg_scope *scope,
                       const struct waiting_key *key)
{
    struct token tokens[SENDER_TOKENS];

    for (size_t i = 0, offset = 0; i < key->count; i++) {
        const hlg_bytes element = backlog_next(key, &offset);

        if (hlg_token(scope, element.data, element.size, tokens[i].text) != HLG_OK)
            return out_of_memory(); /* its form was checked as it was read */
    }
    to->key_id = hlg_scope_key_id(scope);
    return job_send(router->job, to, tokens, key->count);
}

static int send_role(struct router *router, const struct policy_match *match, enum policy_kind role,
                     const struct waiting_key *key)
{
    _Alignas(HLG_SCOPE_ALIGNMENT) char memory[HLG_SCOPE_SIZE];
    const size_t room = match->key.size + POLICY_GROWTH_MAX;
    byte_array *name = &router->name, *scope_name = &router->scope_name;
    hlg_scope *scope;

    if (!array_reserve(name, room) || !array_reserve(scope_name, room))
        return out_of_memory();

    struct destination to = {{name->items, policy_name(match, role, name->items, room)},
                             .expire = role == POLICY_COUNTER
                                           ? (long)router->job->options->expire.value
                                           : match->counter->roles[role].expire};
    if (to.key.size == 0)
        return EXIT_DONE;

    const hlg_status status =
        hlg_scope_init(&scope, memory, sizeof memory, router->master, match->counter->canon,
                       scope_name->items, policy_scope(match, role, scope_name->items, room));
    if (status != HLG_OK)
        return fail(EXIT_INCOMPLETE, "%s", hlg_status_text(status));

    const int code = send_tokens(router, &to, scope, key);
    hlg_scope_free(scope);
    return code;
}

static int send_key(struct router *router, struct waiting_key *key)
{
    struct policy_match match;
    int code = EXIT_DONE;

    if (key->count == 0)
        return EXIT_DONE;
    policy_match(&router->policy, key->name, key->name_size, &match);
    for (enum policy_kind role = POLICY_COUNTER; role <= POLICY_WITNESS && code == EXIT_DONE;
         role++)
        code = send_role(router, &match, role, key);
    key->elements.count = key->count = 0;
    if (router->keys.used <= COUNTED_KEYS_MAX)
        set_add(&router->keys, match.key);
    return router->keys.out_of_memory ? out_of_memory() : code;
}

static int send_held(void *context)
{
    struct router *router = context;
    int code = EXIT_DONE;

    for (size_t i = 0; i < router->backlog.count && code == EXIT_DONE; i++)
        code = send_key(router, router->backlog.keys[i]);
    backlog_clear(&router->backlog);
    return code;
}

/* Says why a row may not be added to this key, or returns NULL. */
static const char *objection(const struct waiting_key *key)
{
    switch (key->kind) {
    case POLICY_COUNTER:
    case POLICY_NEAR_MISS:
        return key->counter->fresh ? "is a fresh counter's, which only the server module can key"
                                   : NULL;
    case POLICY_ARCHIVE:
        return "is an archive, which gets elements only through its counter's key";
    case POLICY_WITNESS:
        return "is a witness, which gets elements only through its counter's key";
    case POLICY_EVENTS:
        return "is a number of events, not a sketch";
    case POLICY_BLOCKED:
        return "is blocked, since it is empty or is another key's scope";
    default:
        return "matches no counter of the policy (is the template right?)";
    }
}

static hlg_status check_form(struct router *router, hlg_canon canon, hlg_bytes element)
{
    size_t size;

    if (canon == HLG_CANON_NONE)
        return HLG_OK;
    if (!array_reserve(&router->form, element.size + 16))
        return HLG_ERR_MEMORY;
    return hlg_canonical(canon, element.data, element.size, router->form.items,
                         router->form.capacity, &size);
}

static struct waiting_key *find_key(struct router *router, hlg_bytes name)
{
    struct waiting_key *key = backlog_key(&router->backlog, name);
    struct policy_match match;

    if (key != NULL && key->counter == NULL) {
        key->kind = policy_match(&router->policy, name.data, name.size, &match);
        key->counter = match.counter;
    }
    return key;
}

static int take_row(struct router *router, struct batch *batch, size_t row)
{
    const hlg_bytes element = batch->elements[row];
    const uint64_t line = batch->lines[row];
    const byte_array *name = &router->template.name;
    const int code = template_expand(&router->template, batch->fields[row]);

    if (code != EXIT_DONE)
        return code == EXIT_USAGE ? reject_line(batch, line, "%s", router->template.problem) : code;

    struct waiting_key *key = find_key(router, (hlg_bytes){name->items, name->count});
    const int shown = (int)smaller(name->count, SHOWN);
    if (key == NULL)
        return out_of_memory();
    if (objection(key) != NULL)
        return reject_line(batch, line, "the key \"%.*s\" %s", shown, name->items, objection(key));

    const hlg_status status = check_form(router, key->counter->canon, element);
    if (status == HLG_ERR_ELEMENT)
        return reject_line(batch, line, "\"%.*s\" does not parse under its counter's canon, %s",
                           (int)smaller(element.size, 64), (const char *)element.data,
                           hlg_canon_name(key->counter->canon));
    if (status != HLG_OK || !backlog_add(&router->backlog, key, element))
        return out_of_memory();
    if (key->kind == POLICY_COUNTER)
        router->rows[key->counter - router->policy.counters]++;
    else if (router->near_misses++ == 0)
        note("warning: %s: line %llu: the key \"%.*s\" misses %s, because a value is empty or "
             "holds a ':'. Such keys are keyed under their own names, and have no companions",
             batch->source, (unsigned long long)line, shown, name->items,
             key->counter->roles[POLICY_COUNTER].name.text);
    return key->count == SENDER_TOKENS ? send_key(router, key) : EXIT_DONE;
}

static int take_rows(void *context, struct batch *batch)
{
    struct router *router = context;
    int code = EXIT_DONE;

    for (size_t row = 0; row < batch->count && code == EXIT_DONE; row++) {
        code = take_row(router, batch, row);
        if (code == EXIT_DONE && backlog_is_full(&router->backlog))
            code = send_held(router);
    }
    return code;
}

static const char *row_or_rows(uint64_t count)
{
    return count == 1 ? "row" : "rows";
}

static int report(const struct router *router)
{
    const uint64_t keys = router->keys.used;
    json_t *counters = json_array();

    for (size_t i = 0; i < router->policy.count; i++) {
        const struct policy_role *roles = router->policy.counters[i].roles;
        const bool archive = roles[POLICY_ARCHIVE].name.text != NULL;
        const bool witness = roles[POLICY_WITNESS].name.text != NULL;

        if (router->rows[i] > 0)
            note("sent %s %s to %s%s%s", grouped(router->rows[i]).text,
                 row_or_rows(router->rows[i]), roles[POLICY_COUNTER].name.text,
                 archive ? ", with archives" : "",
                 witness ? archive ? " and witnesses" : ", with witnesses" : "");
        json_array_append_new(counters, json_pack("{s:o, s:o}", "keys",
                                                  json_phrase(roles[POLICY_COUNTER].name.text),
                                                  "elements", json_count(router->rows[i])));
    }
    if (router->near_misses > 0)
        note("sent %s %s to near misses", grouped(router->near_misses).text,
             row_or_rows(router->near_misses));
    note("the rows named %s%s %s", keys > COUNTED_KEYS_MAX ? "more than " : "",
         grouped(smaller(keys, COUNTED_KEYS_MAX)).text, keys == 1 ? "key" : "keys");
    return job_report(router->job,
                      json_pack("{s:o, s:o, s:o}", "key_count",
                                keys > COUNTED_KEYS_MAX ? json_null() : json_count(keys),
                                "near_misses", json_count(router->near_misses), "counters",
                                counters));
}

int add_by_policy(struct add_job *job)
{
    const struct add_options *options = job->options;
    struct router *router = calloc(1, sizeof *router);

    if (router == NULL)
        return out_of_memory();
    router->job = job;
    job->sender.persevere = true; /* one outsider's key must not stop the others */
    backlog_open(&router->backlog);
    set_open(&router->keys, NULL);

    int code = template_parse(&router->template, job->target, options->time_format, &job->input);
    if (code == EXIT_DONE)
        code = load_policy(options->policy, &router->policy);
    if (code == EXIT_DONE)
        code = load_policy_key(&router->policy, options->key.file, &router->master);
    if (code == EXIT_DONE)
        code = job_run(job, take_rows, send_held, router);
    if (code == EXIT_DONE)
        code = report(router);
    set_close(&router->keys);
    backlog_clear(&router->backlog);
    array_free(&router->name);
    array_free(&router->scope_name);
    array_free(&router->form);
    template_free(&router->template);
    hlg_key_free(router->master);
    policy_free(&router->policy);
    free(router);
    return code;
}
