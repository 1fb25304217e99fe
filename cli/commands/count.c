#include "cli/keys.h"
#include "cli/tally.h"

#include <limits.h>
#include <sys/stat.h>

static int add_batch(void *context, struct batch *batch)
{
    struct tally *tally = context;
    int code = EXIT_DONE;

    if (tally->keyed == NULL)
        hlg_sketch_add_many(tally->plain, batch->elements, batch->count);
    for (size_t next = 0, added; tally->keyed != NULL && next < batch->count && code == EXIT_DONE;
         next += added + 1) {
        const hlg_status status =
            hlg_keyed_add_many(tally->keyed, batch->elements + next, batch->count - next, &added);

        if (status != HLG_OK)
            code = reject_element(batch, next + added, status);
    }
    tally->skipped = batch->skipped;
    return code;
}

static int protect_inputs(const struct arguments *arguments)
{
    struct stat output, input;

    if (arguments->output == NULL || stat(arguments->output, &output) != 0)
        return EXIT_DONE;
    for (int i = 0; i < arguments->count; i++)
        if (stat(arguments->operands[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino && S_ISREG(input.st_mode))
            return fail(EXIT_USAGE, "%s is an input, and is left as it is; give -o another name",
                        arguments->output);
    return EXIT_DONE;
}

static int run(const struct arguments *arguments)
{
    struct tally tally;
    int code = tally_configure(&tally, arguments);

    if (code == EXIT_DONE)
        code = protect_inputs(arguments);
    if (code == EXIT_DONE)
        code = load_scope(arguments, &tally.scope);
    if (code == EXIT_DONE)
        code = tally_open(&tally);
    if (code == EXIT_DONE)
        code = read_elements(arguments, arguments->operands, arguments->count, add_batch, &tally);
    if (code == EXIT_DONE)
        code = tally_report(&tally, arguments);
    tally_close(&tally);
    return code;
}

static const struct option_row options[] = {
    TEXT("output", 'o', output, "FILE", "also save the sketch"),
    TO_OPTION,
    ESTIMATOR_OPTION,
    KEY_OPTIONS,
    CANON_OPTION,
    LIST_OPTIONS,
    THREADS_OPTION,
    JSON_OPTION,
    LAST_OPTION,
};

const struct command count_command = {
    .name = "count",
    .summary = "count the distinct elements of lists, as PFCOUNT would or under a key",
    .usage = "[FILE...] [-o SKETCH] [-K KEY --scope S]",
    .description = "Prints the count alone. Without -K it equals PFCOUNT, except that a saturated\n"
                   "sketch is called so. With -K it is the count of the tokens, and -o writes an\n"
                   "authenticated keyed sketch file.",
    .example = "hllguard count visitors.txt -o monday.hll",
    .options = options,
    .most_operands = INT_MAX,
    .run = run,
    .more_help = list_estimators,
};
