#include "cli/command.h"
#include "cli/output/total.h"
#include "cli/sketches/union.h"

#include <limits.h>

static struct {
    struct total_options total;
    struct union_options sources;
} options;

static int merge_keys(struct total *total, const struct arguments *arguments)
{
    const struct key_options *key = &options.sources.key;
    struct union_reader reader = {&options.sources};
    struct sketch_union merged = {0};
    member_array members = {0};

    if (arguments->count == 0)
        return fail(EXIT_USAGE, "with -u, name the keys");
    if (key->file != NULL || key->scopes.count > 0 || key->canon.given)
        return fail(EXIT_USAGE, "a server's values are read without the master key; with -u, "
                                "leave out -K, --scope and --canon");

    int code = union_reader_open(&reader);
    if (code == EXIT_DONE)
        code =
            name_members(&options.sources.server, arguments->operands, arguments->count, &members);
    if (code == EXIT_DONE && options.sources.policy != NULL)
        code = plan_union(&reader.policy, members.items, members.count);
    if (code == EXIT_DONE)
        code = read_union(&reader, members.items, members.count, NULL, &merged);
    if (code == EXIT_DONE && merged.key_id[0] != '\0')
        code = fail(EXIT_USAGE, "merge keyed sketch files without -u, and with -K and --scope");
    total->plain = merged.sketch;
    total->mark = merged.mark;
    free_members(&members);
    union_reader_close(&reader);
    return code;
}

static int run(const struct arguments *arguments)
{
    struct total total = {0};
    int code = check_total_options(&options.total);

    if (code == EXIT_DONE)
        code = check_union_options(&options.sources);
    if (code == EXIT_DONE)
        code = options.sources.server.uri != NULL
                   ? merge_keys(&total, arguments)
                   : total_merge_files(&total, &options.sources.key, arguments->operands,
                                       arguments->count);
    if (code == EXIT_DONE)
        code = total_report(&total, &options.total);
    total_close(&total);
    return code;
}

static const struct option_row rows[] = {
    TOTAL_OPTIONS(options.total, "also save the union"),
    UNION_OPTIONS(options.sources),
    KEY_OPTIONS(options.sources.key),
    CHOICE("canon", options.sources.key.canon, "C", "canonical form", canon_name,
           "insist on this canonical form (default: the files')"),
    JSON_OPTION(options.total.json),
    {0},
};

const struct command merge_command = {
    .name = "merge",
    .summary = "count the union of stored sketches",
    .usage = "SKETCH... [-o OUT] [-K KEY --scope S | -u URI [--policy FILE]]",
    .description = "Prints the count of the union. Keyed sketches need their key and scope, and\n"
                   "merge only with others of the same key id.\n\n"
                   "With -u the sketches are keys, which are only read, and may be anywhere in a\n"
                   "cluster; file:PATH is a file. Keys of different scopes would count people\n"
                   "twice. --policy prevents that: it reads their archives instead, or refuses.",
    .example = "hllguard merge monday.hll tuesday.hll -o both.hll\n"
               "  hllguard merge -u unix:///run/redis/redis.sock --policy policy.json \\\n"
               "    visitors:shop:2026-12-{21..27}",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
    .more_help = list_estimators,
};
