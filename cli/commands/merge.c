#include "cli/command.h"
#include "cli/sketches/total.h"

#include <limits.h>

static struct {
    struct total_options total;
    struct union_options sources;
} options;

static int run(const struct arguments *arguments)
{
    struct sketch_total total = {0};
    int code = check_total_options(&options.total);

    if (code == EXIT_DONE)
        code = total_merge(&total, &options.sources, arguments->operands, arguments->count);
    if (code == EXIT_DONE)
        code = total_report(&total, &options.total);
    total_close(&total);
    return code;
}

static const struct option_row rows[] = {
    TOTAL_OPTIONS(options.total, "also save the union"),
    JSON_OPTION(options.total.json),
    HEADING("Keyed sketch files"),
    KEY_OPTIONS(options.sources.key),
    CHOICE("canon", options.sources.key.canon, "C", "canonical form", canon_name,
           "insist on this canonical form (default: the files')"),
    HEADING("Keys on a server"),
    UNION_OPTIONS(options.sources),
    {0},
};

const struct command merge_command = {
    .name = "merge",
    .summary = "count the union of stored sketches",
    .usage = "SKETCH... [-o OUT] [-K KEY --scope S | -u URI [--policy FILE]]",
    .description =
        "Prints the count of the union. Keyed sketches need their key and scope, and\n"
        "merge only with others of the same key id.\n\n"
        "With -u the sketches are keys, which are only read, and may be anywhere in a\n"
        "cluster; file:PATH is a file. Keys whose marks differ would count people twice,\n"
        "so their bridges are read in their places or, with --policy, their archives.\n"
        "If there are none, the union is refused.",
    .example = "hllguard merge monday.hll tuesday.hll -o both.hll\n"
               "  hllguard merge -u unix:///run/redis/redis.sock --policy policy.json \\\n"
               "    visitors:shop:2026-12-{21..27}",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
    .more_help = list_estimators,
};
