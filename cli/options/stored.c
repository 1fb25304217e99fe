#include "cli/options/stored.h"

#include <string.h>

static int load_value(const struct stored_options *options, struct stored_counter *counter)
{
    if ((options->server.uri != NULL) != (options->redis_key != NULL))
        return fail(EXIT_USAGE, "-u and --redis-key go together");
    if (options->sketch_file != NULL && options->redis_key != NULL)
        return fail(EXIT_USAGE, "give --sketch-file or --redis-key, not both");
    if (options->sketch_file == NULL && options->redis_key == NULL)
        return EXIT_DONE;

    int code = options->sketch_file != NULL
                   ? read_sketch(options->sketch_file, &counter->source)
                   : fetch_sketch(&options->server, options->redis_key, &counter->source);
    if (code == EXIT_DONE)
        code = require_sketch(counter->source);
    if (code == EXIT_DONE) {
        counter->value.info = counter->source->info;
        code = decode_sketch(counter->source, &counter->value.sketch);
    }
    return code;
}

static struct head head_of(const struct sketch_source *source)
{
    return source != NULL ? head_read(source->value.data, source->value.size) : head_read(NULL, 0);
}

static int feed_matched_key(struct stored_counter *counter, const struct policy_match *match)
{
    const struct head head = head_of(counter->source);
    const enum policy_kind role = policy_own_role(match);

    if (role >= POLICY_EVENTS)
        return fail(EXIT_USAGE, "no counter of the policy covers %s; leave out --policy",
                    counter->source->name);

    /* Under version 1 an unmarked key may hold a package's tokens, so its registers must tell. */
    if (head_is_new(head) ||
        (head.mark == MARK_NONE && counter->policy.version == 1 && !match->counter->fresh)) {
        counter->feed = keyring_birth(&counter->keyring, match, role);
    } else {
        counter->feed = keyring_feed(&counter->keyring, match, role, head.mark);
        counter->value.should_be_keyed = counter->feed.kind == FEED_PLAIN;
    }
    counter->canon = counter->feed.kind == FEED_PLAIN ? HLG_CANON_NONE : match->counter->canon;
    if (counter->feed.kind == FEED_NONE)
        return fail(EXIT_USAGE,
                    "%s is marked " MARK_FORMAT ", which the policy does not accept; list the key "
                    "file that made it in \"previous\", or give its -K, --scope and --canon",
                    counter->source->name, head.mark);
    return EXIT_DONE;
}

static int feed_by_policy(const struct stored_options *options, struct stored_counter *counter)
{
    struct policy_match match;
    byte_array name = {0};

    if (options->redis_key == NULL || options->key.scopes.count > 0 || options->key.canon.given)
        return fail(EXIT_USAGE, "--policy needs --redis-key, and replaces --scope and --canon");

    int code = load_policy(options->policy, &counter->policy);
    if (code == EXIT_DONE)
        code = load_keyring(&counter->policy, options->key.file, &counter->keyring);
    if (code == EXIT_DONE)
        code = parse_key_name(&options->server, options->redis_key, &name);
    if (code == EXIT_DONE) {
        policy_match(&counter->policy, name.items, name.count, &match);
        code = feed_matched_key(counter, &match);
    }
    array_free(&name);
    return code;
}

/* A life's mark names its canonical form, so that need not be given. */
static bool find_life(const struct key_options *options, unsigned mark,
                      struct stored_counter *counter)
{
    for (int canon = 0; canon_name(canon) != NULL; canon++) {
        if ((!options->canon.given || canon == options->canon.index) &&
            mark == master_life_mark(&counter->master, (hlg_canon)canon, mark % LIVES)) {
            counter->canon = (hlg_canon)canon;
            return true;
        }
    }
    return false;
}

static int feed_by_key(const struct key_options *options, struct stored_counter *counter)
{
    const struct sketch_source *source = counter->source;
    const unsigned mark = head_of(source).mark;
    const char *name = options->scopes.items[0];
    int code = options->scopes.count > 1 ? fail(EXIT_USAGE, "give one --scope")
                                         : read_key(options->file, &counter->master.key);

    if (code == EXIT_DONE && name != NULL)
        code = derive_scope(options, counter->master.key, name, &counter->scope);
    if (code != EXIT_DONE)
        return code;
    master_describe(&counter->master);

    /* The scope comes first, since its mark of version 1 can look like a life's. */
    const bool has_scope_mark =
        name != NULL && marks_agree(mark, mark_of_key_id(hlg_scope_key_id(counter->scope)));

    if (!has_scope_mark && find_life(options, mark, counter)) {
        hlg_scope_free(counter->scope);
        counter->scope = NULL;
        if (hlg_scope_new(&counter->scope, counter->master.key, counter->canon, LIFE_SCOPE) !=
            HLG_OK)
            return out_of_memory();
        counter->feed = (struct feed){FEED_LIFE, mark, &counter->master, counter->scope};
        return EXIT_DONE;
    }
    if (name == NULL &&
        (head_is_new(head_of(source)) || mark != MARK_NONE || source->key_id[0] != '\0'))
        return fail(EXIT_USAGE, "-K needs --scope, unless the stored value is marked as a life of "
                                "that master key and canonical form");

    if (name == NULL) { /* it has no mark, so it is no life */
        counter->value.should_be_keyed = true;
        counter->canon = HLG_CANON_NONE;
        return EXIT_DONE;
    }
    counter->feed = (struct feed){FEED_SCOPE, mark, &counter->master, counter->scope};
    if (source == NULL || source->key_id[0] == '\0')
        return EXIT_DONE;
    code = authenticate_sketch(source, counter->master.key, name);
    if (code == EXIT_DONE && strcmp(source->key_id, hlg_scope_key_id(counter->scope)) != 0)
        code = fail(EXIT_USAGE, "%s was made under another canonical form; give that with --canon",
                    source->name);
    return code;
}

int load_stored_counter(const struct stored_options *options, struct stored_counter *counter)
{
    const int code = load_value(options, counter);
    const struct sketch_source *source = counter->source;

    counter->feed.kind = FEED_PLAIN;
    counter->canon = (hlg_canon)options->key.canon.index;
    if (code != EXIT_DONE)
        return code;
    if (options->policy != NULL)
        return feed_by_policy(options, counter);
    if (options->key.file != NULL)
        return feed_by_key(&options->key, counter);
    if (source != NULL && (source->key_id[0] != '\0' || head_of(source).mark != MARK_NONE))
        return fail(EXIT_USAGE,
                    "%s counts tokens, so the log can match it only with its -K and --scope, or "
                    "with --policy",
                    source->name);
    return options->key.scopes.count == 0 ? EXIT_DONE
                                          : fail(EXIT_USAGE, "--scope needs a key: add -K FILE");
}

void stored_counter_free(struct stored_counter *counter)
{
    hlg_scope_free(counter->scope);
    hlg_key_free(counter->master.key);
    keyring_close(&counter->keyring);
    policy_free(&counter->policy);
    hlg_sketch_free(counter->value.sketch);
    free(counter->source);
}
