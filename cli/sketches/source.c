#include "cli/sketches/source.h"

#include "common/input/files.h"
#include "common/redis/identity.h"
#include "common/util/table.h"
#include "hardened/policy/mark.h"

#include <string.h>

static int examine(struct sketch_source *source)
{
    const struct sketch_text *saved = &source->saved;
    const hlg_status status =
        hlg_keyed_file_peek(saved->bytes, saved->size, source->key_id, &source->value);

    if (status == HLG_ERR_NOT_KEYED)
        source->value = (hlg_bytes){saved->bytes, saved->size};
    else if (status != HLG_OK)
        return fail(EXIT_USAGE, "%s: %s; %s", source->name, hlg_status_text(status),
                    status == HLG_ERR_VERSION ? "it was altered, or needs a later hllguard"
                                              : "restore it from a copy");
    source->mark = mark_inspect(source->value.data, source->value.size, &source->info);
    return EXIT_DONE;
}

/* redis-cli writes a server's refusal to stdout too, where it ends up in place of the value. */
static int refuse_saved_reply(const struct sketch_source *source)
{
    static const char *const codes[] = {"MOVED ",    "ASK ",         "ERR ",        "NOAUTH ",
                                        "NOPERM ",   "WRONGTYPE ",   "LOADING ",    "BUSY ",
                                        "TRYAGAIN ", "CLUSTERDOWN ", "MASTERDOWN ", "DENIED "};
    static const char label[] = "(error) ";
    char start[200];

    snprintf(start, sizeof start, "%.*s", (int)source->saved.size,
             (const char *)source->saved.bytes);

    const char *reply = start + (strncmp(start, label, strlen(label)) == 0 ? strlen(label) : 0);
    for (size_t i = 0; i < LENGTH(codes); i++)
        if (strncmp(reply, codes[i], strlen(codes[i])) == 0)
            return fail(EXIT_USAGE,
                        "%s: it is a server's error reply, \"%.*s\", and not the key's value; %s",
                        source->name, (int)strcspn(reply, "\r\n"), reply,
                        i < 2 ? "on a cluster, save the value with: redis-cli -c GET KEY > FILE"
                              : "fix that, and save the value again");
    return EXIT_DONE;
}

int read_sketch(const char *path, struct sketch_source **source)
{
    struct problem problem;
    int descriptor;

    *source = calloc(1, sizeof **source);
    if (*source == NULL)
        return out_of_memory();
    if (!open_for_reading(path, &descriptor, &problem))
        return report_problem(&problem);

    struct sketch_text *saved = &(*source)->saved;
    const char *name = (*source)->name = input_name(path);
    const bool read =
        read_up_to(path, descriptor, saved->bytes, sizeof saved->bytes, &saved->size, &problem);

    close_input(descriptor);
    if (!read)
        return report_problem(&problem);
    if (refuse_saved_reply(*source) != EXIT_DONE)
        return EXIT_USAGE;
    sketch_text_unwrap(saved);
    if (saved->problem != NULL)
        return fail(EXIT_USAGE, "%s: %s", name, saved->problem);
    if (saved->form != NULL)
        note("%s: read it %s", name, saved->form);
    return examine(*source);
}

/* This has a connection of its own, since a proxy may hang up on INFO. */
static int check_link(const struct endpoint *endpoint)
{
    struct client client;

    client_open(&client, endpoint);

    const bool is_current =
        require_link(&client, reply_text(client_ask(&client, "INFO replication")));
    client_close(&client);
    return is_current ? EXIT_DONE : fail(EXIT_INCOMPLETE, "%s", client.problem.text);
}

int read_key_value(struct key_reader *server, const char *name, hlg_bytes key,
                   struct sketch_source **source)
{
    const bool is_first = server->pipeline.nodes.count == 0;
    struct problem problem;

    *source = calloc(1, sizeof **source);
    if (*source == NULL)
        return out_of_memory();
    (*source)->name = name;
    (*source)->database = server->endpoint.database;
    if (!fetch_key(&server->pipeline, &server->endpoint, key, (*source)->saved.bytes,
                   HLG_VALUE_MAX + 1, &(*source)->saved.size, &problem))
        return fail(EXIT_INCOMPLETE, "%s: %s", name, problem.text);
    /* A cluster's replica serves no key, and has redirected us. */
    if (is_first && server->pipeline.nodes.count == 1 && check_link(&server->endpoint) != EXIT_DONE)
        return EXIT_INCOMPLETE;
    return examine(*source);
}

int fetch_sketch(const struct server_options *options, const char *key,
                 struct sketch_source **source)
{
    struct key_reader server = {0};
    byte_array name = {0};
    int code = parse_endpoint(options, &server.endpoint);

    *source = NULL;
    if (code == EXIT_DONE)
        code = parse_key_name(options, key, &name);
    if (code == EXIT_DONE)
        code = read_key_value(&server, key, (hlg_bytes){name.items, name.count}, source);
    if (code == EXIT_DONE && (*source)->saved.size == 0)
        code = fail(EXIT_INCOMPLETE, "%s: " NO_SUCH_KEY, key);
    pipeline_close(&server.pipeline);
    array_free(&name);
    return code;
}

int require_sketch(const struct sketch_source *source)
{
    const hlg_value_info *info = &source->info;

    if (info->verdict == HLG_VERDICT_IRREGULAR)
        note("warning: %s: byte %zu: %s", source->name, info->offset,
             hlg_reason_text(info->reason));
    if (info->verdict <= HLG_VERDICT_IRREGULAR)
        return EXIT_DONE;
    return fail(EXIT_USAGE,
                "%s: byte %zu: not a sketch: %s. A sketch comes from hllguard count -o, "
                "or from redis-cli -c GET KEY > FILE",
                source->name, info->offset, hlg_reason_text(info->reason));
}

static int refuse_plain(const struct sketch_source *source)
{
    return fail(EXIT_USAGE,
                "%s is a plain sketch, or a bare value with no key id. A plain and a keyed sketch "
                "hash the same elements differently, so a merge could count them twice; rebuild "
                "it with count -K",
                source->name);
}

int scope_of_sketch(const struct sketch_source *source, const hlg_key *key, const char *name,
                    hlg_scope **scope)
{
    *scope = NULL;
    if (source->key_id[0] == '\0')
        return refuse_plain(source);
    for (hlg_canon canon = 0; hlg_canon_name(canon) != NULL && *name != '\0'; canon++) {
        if (hlg_scope_new(scope, key, canon, name) != HLG_OK)
            return out_of_memory();
        if (strcmp(hlg_scope_key_id(*scope), source->key_id) == 0)
            return EXIT_DONE;
        hlg_scope_free(*scope);
        *scope = NULL;
    }
    return fail(EXIT_USAGE,
                "%s has key id %s, which this key and the scope \"%s\" do not give; use "
                "the key and scope that made it",
                source->name, source->key_id, name);
}

int merge_keyed(const struct sketch_source *source, hlg_keyed *keyed, const hlg_scope *scope)
{
    const hlg_status status = hlg_keyed_merge_file(keyed, source->saved.bytes, source->saved.size);

    if (status == HLG_ERR_NOT_KEYED)
        return refuse_plain(source);
    if (status == HLG_ERR_KEY_MISMATCH)
        return fail(
            EXIT_USAGE,
            "%s has key id %s, not %s: another key, scope or canonical form made "
            "it, so a merge would count the same elements twice. Keep a scope for the whole "
            "period, and feed it too",
            source->name, source->key_id, hlg_scope_key_id(scope));
    if (status != HLG_OK)
        return fail(EXIT_USAGE, "%s: %s; restore it from a copy", source->name,
                    hlg_status_text(status));
    return EXIT_DONE;
}

int authenticate_sketch(const struct sketch_source *source, const hlg_key *key,
                        const char *scope_name)
{
    hlg_scope *scope;
    hlg_keyed *keyed = NULL;

    if (key != NULL && source->key_id[0] == '\0')
        note("%s is not a keyed sketch file, so the key cannot vouch for it", source->name);
    if (key == NULL && source->key_id[0] != '\0')
        note("%s is keyed, and not authenticated; -K and --scope would do that", source->name);
    if (key == NULL || source->key_id[0] == '\0')
        return EXIT_DONE;

    int code = scope_of_sketch(source, key, scope_name, &scope);
    if (code == EXIT_DONE)
        code = hlg_keyed_new(&keyed, scope) == HLG_OK ? merge_keyed(source, keyed, scope)
                                                      : out_of_memory();
    hlg_keyed_free(keyed);
    hlg_scope_free(scope);
    return code;
}

int decode_sketch(const struct sketch_source *source, hlg_sketch **sketch)
{
    hlg_status status = hlg_sketch_new(sketch, HLG_REDIS_PRECISION);

    if (status == HLG_OK)
        status = hlg_sketch_decode(*sketch, source->value.data, source->value.size);
    return status == HLG_OK
               ? EXIT_DONE
               : fail(EXIT_INCOMPLETE, "%s: %s", source->name, hlg_status_text(status));
}
