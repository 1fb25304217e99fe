#include "cli/command.h"
#include "cli/options/keys.h"
#include "cli/sketches/total.h"

#include <string.h>

static struct {
    struct total_options total;
    struct key_options key;
} options;

static int run(const struct arguments *arguments)
{
    struct sketch_total total = {0};

    if (!options.total.to.given || options.total.output == NULL)
        return fail(EXIT_USAGE, "convert needs --to redis or --to ascii, and -o FILE");
    if (options.total.json && strcmp(options.total.output, "-") == 0)
        return fail(EXIT_USAGE, "under --json, give -o a file");

    int code = total_merge(&total, &(struct union_options){.key = options.key}, arguments->operands,
                           arguments->count);
    if (code == EXIT_DONE)
        code = total_save(&total, &options.total);
    if (code == EXIT_DONE && options.total.json)
        code = print_json(json_pack("{s:i, s:s}", "schema", 1, "encoding",
                                    encoding_name(options.total.to.index)));
    total_close(&total);
    return code;
}

static const struct option_row rows[] = {
    TO_OPTION(options.total, "redis, or ascii (OxiMem's form)"),
    TEXT("output", 'o', options.total.output, "FILE", "where to write it; - for stdout"),
    KEY_OPTIONS(options.key),
    JSON_OPTION(options.total.json),
    {0},
};

const struct command convert_command = {
    .name = "convert",
    .summary = "re-encode a stored sketch",
    .usage = "SKETCH --to redis|ascii -o OUT",
    .description = "Writes the same registers in their usual form, with no cached count. A keyed\n"
                   "sketch file needs its key and scope, and comes out as a bare value for SET.",
    .example = "hllguard convert monday.hll --to ascii -o monday.txt",
    .options = rows,
    .most_operands = 1,
    .run = run,
};
