#include "cli/sketches/union.h"

#include "audit/compare.h"
#include "cli/options/policy.h"
#include "common/util/number.h"

#include <string.h>

#define SHORTFALL_CHANCE 1e-9 /* for each archive */

enum {
    IN_FLIGHT = 10 /* elements that a package may have added to a key, and not yet to its archive */
};

int check_union_options(const struct union_options *options)
{
    if (options->server.uri == NULL && (options->policy != NULL || options->skip_missing))
        return fail(EXIT_USAGE, "--policy and --skip-missing are for a server's keys; add -u URI");
    return EXIT_DONE;
}

int union_reader_open(struct union_reader *reader)
{
    const struct union_options *options = reader->options;
    int code = load_key(&options->key, 2, &reader->key);

    if (code == EXIT_DONE && options->policy != NULL)
        code = load_policy(options->policy, &reader->policy);
    if (code == EXIT_DONE && options->server.uri != NULL)
        code = parse_endpoint(&options->server, &reader->endpoint);
    return code;
}

void union_reader_close(struct union_reader *reader)
{
    client_close(&reader->route.client);
    policy_free(&reader->policy);
    hlg_key_free(reader->key);
}

int require_same_hash(const struct sketch_union *first, const char *name, const char *key_id,
                      unsigned mark)
{
    if (strcmp(first->key_id, key_id) == 0)
        return require_same_mark(first->label, first->mark, name, mark);
    return fail(EXIT_USAGE,
                "%s has key id %s and %s has %s, so they hash the same element differently and "
                "would seem to share nothing; count both sets under one scope",
                first->label, *first->key_id ? first->key_id : "none", name,
                *key_id ? key_id : "none");
}

static int fetch(struct union_reader *reader, const byte_array *key, struct sketch_source **source)
{
    *source = calloc(1, sizeof **source);
    if (*source == NULL)
        return out_of_memory();
    (*source)->name = key->items;
    if (!reader->connected)
        client_open(&reader->route.client, &reader->endpoint);
    reader->connected = true;
    return fetch_value(&reader->route, (hlg_bytes){key->items, key->count}, *source);
}

/* A day on which nobody came has no key. But then it has no companion either. */
static int excuse_absence(struct union_reader *reader, const struct member *member)
{
    struct sketch_source *partner = NULL;
    int code = member->partner.count > 0 ? fetch(reader, &member->partner, &partner) : EXIT_DONE;

    if (code == EXIT_DONE && partner != NULL && partner->saved.size > 0)
        code = fail(EXIT_INCOMPLETE,
                    "%s is missing, although %s exists; it has expired, or was never written. "
                    "hllguard add --policy fills it from a log",
                    member->name.items, member->partner.items);
    else if (code == EXIT_DONE && !reader->options->skip_missing)
        code = fail(EXIT_INCOMPLETE, "%s: " NO_SUCH_KEY ". --skip-missing takes it as empty",
                    member->name.items);
    free(partner);
    return code;
}

static int fold_in(struct sketch_union *result, const struct sketch_source *source)
{
    if (result->count++ == 0) {
        snprintf(result->label, sizeof result->label, "%.280s", source->name);
        memcpy(result->key_id, source->key_id, sizeof result->key_id);
        result->mark = source->mark;
        result->info = source->info;
        return decode_sketch(source, &result->sketch);
    }
    if (source->info.verdict > result->info.verdict)
        result->info = source->info;

    const int code = require_same_hash(result, source->name, source->key_id, source->mark);
    if (code != EXIT_DONE)
        return code;

    const hlg_status status =
        hlg_sketch_merge_value(result->sketch, source->value.data, source->value.size);
    return status == HLG_OK ? EXIT_DONE
                            : fail(EXIT_USAGE, "%s: %s", source->name, hlg_status_text(status));
}

/* Returns 0 for a value that is absent or has no count. */
static uint64_t count_of(const struct sketch_source *source)
{
    hlg_sketch *sketch = NULL;
    uint64_t count = 0;

    if (hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) != HLG_OK ||
        hlg_sketch_decode(sketch, source->value.data, source->value.size) != HLG_OK ||
        hlg_sketch_count(sketch, &count) != HLG_OK)
        count = 0;
    hlg_sketch_free(sketch);
    return count;
}

/* An archive that began after its key, as on the day of a migration, lacks the earlier elements. */
static int require_whole(const struct member *archive, uint64_t count, uint64_t key_count)
{
    if (key_count <= count + IN_FLIGHT ||
        chance_of_gap(count + IN_FLIGHT, key_count, HLG_REDIS_PRECISION) > SHORTFALL_CHANCE)
        return EXIT_DONE;
    return fail(EXIT_INCOMPLETE,
                "%s counts %s, but its archive %s only %s. If the archive began later, hllguard "
                "add --policy fills it from a log. If the key is too high, name the archives "
                "in place of the keys",
                archive->partner.items, grouped(key_count).text, archive->name.items,
                grouped(count).text);
}

static int read_member(struct union_reader *reader, const struct member *member,
                       const char *scope_name, struct sketch_union *result)
{
    struct sketch_source *source = NULL, *key = NULL;
    /* Counts only grow, so the key is read before its archive. */
    int code = member->stands_in ? fetch(reader, &member->partner, &key) : EXIT_DONE;

    if (code == EXIT_DONE)
        code = member->is_file ? read_sketch(member->name.items, &source)
                               : fetch(reader, &member->name, &source);
    if (code == EXIT_DONE && !member->is_file && source->saved.size == 0) {
        code = excuse_absence(reader, member);
    } else if (code == EXIT_DONE) {
        code = require_sketch(source);
        if (code == EXIT_DONE)
            code = authenticate_sketch(source, reader->key, scope_name);
        if (code == EXIT_DONE)
            code = fold_in(result, source);
        if (code == EXIT_DONE && key != NULL)
            code = require_whole(member, count_of(source), count_of(key));
    }
    free(key);
    free(source);
    return code;
}

int read_union(struct union_reader *reader, const struct member *members, size_t count,
               const char *scope_name, struct sketch_union *result)
{
    for (size_t i = 0; i < count; i++) {
        const int code = read_member(reader, &members[i], scope_name, result);

        if (code != EXIT_DONE)
            return code;
    }
    if (result->count == 0)
        return fail(EXIT_INCOMPLETE, "%s%s: " NO_SUCH_KEY, members[0].name.items,
                    count > 1 ? ", and all the others" : "");

    const size_t used = strlen(result->label);
    if (result->count > 1)
        snprintf(result->label + used, sizeof result->label - used, " and %zu more",
                 result->count - 1);
    if (result->count < count)
        note("%s: skipped %zu of the %zu keys, which do not exist", result->label,
             count - result->count, count);
    return EXIT_DONE;
}
