#include "cli/keys.h"
#include "cli/tally.h"

#include <limits.h>

static int run(const struct arguments *arguments)
{
    struct tally tally;
    int code = tally_configure(&tally, arguments);

    if (code == EXIT_DONE)
        code = tally_merge_files(&tally, arguments);
    if (code == EXIT_DONE)
        code = tally_report(&tally, arguments);
    tally_close(&tally);
    return code;
}

static const struct option_row options[] = {
    TEXT("output", 'o', output, "FILE", "also save the union"),
    TO_OPTION,
    ESTIMATOR_OPTION,
    KEY_OPTIONS,
    TEXT("canon", 0, canon, "C", "insist on this canonical form (default: the files')"),
    JSON_OPTION,
    LAST_OPTION,
};

const struct command merge_command = {
    .name = "merge",
    .summary = "count the union of stored sketches",
    .usage = "SKETCH... [-o OUT] [-K KEY --scope S]",
    .description = "Prints the count of the union. Keyed sketches need their key and scope, and\n"
                   "merge only with others of the same key id.",
    .example = "hllguard merge monday.hll tuesday.hll -o both.hll",
    .options = options,
    .most_operands = INT_MAX,
    .run = run,
    .more_help = list_estimators,
};
