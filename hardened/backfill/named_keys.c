/* `hllguard add` with no policy: every element goes to each of the keys that were named. */
#include "hardened/backfill/job.h"

#include <string.h>

struct feed {
    byte_array key;
    const char *scope_name;
    hlg_scope *scope;
    struct token tokens[SENDER_TOKENS];
};

struct feeds {
    struct add_job *job;
    size_t count;
    size_t held; /* tokens, in each */
    struct feed items[1 + REPEATS_MAX / 2];
};

static int send_held(void *context)
{
    struct feeds *feeds = context;
    int code = EXIT_DONE;

    for (size_t i = 0; i < feeds->count && code == EXIT_DONE; i++) {
        const struct feed *feed = &feeds->items[i];
        const struct destination to = {{feed->key.items, feed->key.count},
                                       hlg_scope_key_id(feed->scope),
                                       (long)feeds->job->options->expire.value};

        code = job_send(feeds->job, &to, feed->tokens, feeds->held);
    }
    feeds->held = 0;
    return code;
}

static int take_elements(void *context, struct batch *batch)
{
    struct feeds *feeds = context;
    int code = EXIT_DONE;

    for (size_t i = 0; i < batch->count && code == EXIT_DONE; i++) {
        hlg_status status = HLG_OK;

        for (size_t j = 0; j < feeds->count && status == HLG_OK; j++)
            status = hlg_token(feeds->items[j].scope, batch->elements[i].data,
                               batch->elements[i].size, feeds->items[j].tokens[feeds->held].text);
        if (status != HLG_OK)
            code = reject_element(&feeds->job->options->key, batch, i, status);
        else if (++feeds->held == SENDER_TOKENS)
            code = send_held(feeds);
    }
    return code;
}

static int check_pair(const struct feed *first, const struct feed *second)
{
    if (first->key.count == second->key.count &&
        memcmp(first->key.items, second->key.items, first->key.count) == 0)
        return fail(EXIT_USAGE,
                    "the key %s is named twice; under two scopes it would count everything twice",
                    second->key.items);
    if (strcmp(first->scope_name, second->scope_name) == 0)
        note("warning: %s and %s share a scope, so each is a twin of the other, and neither is a "
             "witness",
             first->key.items, second->key.items);
    return EXIT_DONE;
}

static int derive_feeds(struct feeds *feeds)
{
    const struct add_options *options = feeds->job->options;
    hlg_key *key;
    int code = load_key(&options->key, 1, &key);

    for (size_t i = 0; code == EXIT_DONE && i <= options->also.count / 2; i++) {
        struct feed *feed = &feeds->items[feeds->count++];
        const char *name = i == 0 ? feeds->job->target : options->also.items[2 * i - 2];

        feed->scope_name = i == 0 ? options->key.scopes.items[0] : options->also.items[2 * i - 1];
        code = parse_key_name(&options->server, name, &feed->key);
        if (code == EXIT_DONE)
            code = derive_scope(&options->key, key, feed->scope_name, &feed->scope);
        for (size_t j = 0; j < i && code == EXIT_DONE; j++)
            code = check_pair(&feeds->items[j], feed);
    }
    hlg_key_free(key);
    return code;
}

static int report(const struct feeds *feeds)
{
    json_t *keys = json_array();

    for (const struct feed *feed = feeds->items; feed < feeds->items + feeds->count; feed++) {
        json_t *name = json_text(feed->key.items, feed->key.count);

        if (name == NULL) {
            json_decref(keys);
            return out_of_memory();
        }
        note("sent %s tokens to %s (key id %s)", grouped(feeds->job->elements).text,
             json_string_value(name), hlg_scope_key_id(feed->scope));
        json_array_append_new(
            keys, json_pack("{s:o, s:s}", "key", name, "key_id", hlg_scope_key_id(feed->scope)));
    }
    return job_report(feeds->job, json_pack("{s:o}", "keys", keys));
}

int add_to_named_keys(struct add_job *job)
{
    struct feeds *feeds = calloc(1, sizeof *feeds);

    if (feeds == NULL)
        return out_of_memory();
    feeds->job = job;

    int code = derive_feeds(feeds);
    if (code == EXIT_DONE)
        code = job_run(job, take_elements, send_held, feeds);
    if (code == EXIT_DONE)
        code = report(feeds);
    for (size_t i = 0; i < feeds->count; i++) {
        array_free(&feeds->items[i].key);
        hlg_scope_free(feeds->items[i].scope);
    }
    free(feeds);
    return code;
}
