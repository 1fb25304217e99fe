#include "cli/command.h"
#include "cli/options/input.h"
#include "hardened/backfill/job.h"

#include <limits.h>

static struct add_options options;

static int check_options(void)
{
    if (options.policy == NULL && options.key.file == NULL)
        return fail(EXIT_USAGE, "add needs -K FILE and --scope S, or --policy FILE; hllguard "
                                "keygen makes a key");
    if (options.policy == NULL && options.time_format != NULL)
        return fail(EXIT_USAGE, "--time-format is for the template of --policy");
    if (options.policy != NULL &&
        (options.key.scopes.count > 0 || options.key.canon.given || options.also.count > 0))
        return fail(EXIT_USAGE, "the policy gives each key its scope, canonical form and "
                                "companions; leave out --scope, --canon and --also");
    if (options.policy != NULL && options.server.quoted_input)
        return fail(EXIT_USAGE, "--quoted-input is for a key's name, not for a template");
    return EXIT_DONE;
}

static int run(const struct arguments *arguments)
{
    struct add_job job = {.options = &options,
                          .target = arguments->operands[0],
                          .paths = arguments->operands + 1,
                          .path_count = arguments->count - 1,
                          .input = options.input};
    int code = parse_endpoint(&options.server, &job.endpoint);

    if (code == EXIT_DONE)
        code = check_options();
    if (code == EXIT_DONE)
        code = options.policy != NULL ? add_by_policy(&job) : add_to_named_keys(&job);
    pipeline_close(&job.sender.pipeline);
    return code;
}

static const struct option_row rows[] = {
    SERVER_OPTIONS(options.server),
    KEY_OPTIONS(options.key),
    CANON_OPTION(options.key),
    {"also", 0, "REDISKEY SCOPE", "feed another key too; may be repeated", .pairs = &options.also},
    TEXT("policy", 0, options.policy, "FILE", "key each row as this policy says"),
    TEXT("time-format", 0, options.time_format, "F",
         "how the log writes times, for strptime (default: any usual form)"),
    NUMBER("expire", 0, options.expire, 1, INT32_MAX,
           "seconds that each key lives after its last add"),
    INPUT_OPTIONS(options.input),
    JSON_OPTION(options.json),
    {0},
};

const struct command add_command = {
    .name = "add",
    .summary = "send keyed tokens to keys on your server",
    .usage = "-u URI REDISKEY -K KEY --scope S [--canon C] [FILE...]\n"
             "       hllguard add -u URI TEMPLATE --policy FILE --column ID [LOG...]",
    .description =
        "Sends the elements' tokens by pipelined PFADD, to one server or a cluster, and\n"
        "is safe to repeat. A key must only ever receive one scope's tokens.\n\n"
        "With --policy, each row goes to the key that TEMPLATE makes of it, and to that\n"
        "key's archive and witness. <name> is a field of the row, and <name:%Y-%m-%d> a\n"
        "time, in UTC. It writes to no other key.",
    .example = "hllguard add -u unix:///run/redis/redis.sock day:2026-12-25 ids.txt \\\n"
               "    -K master.key --scope visitors:2026-12-25 --also week:52 visitors:2026-W52\n"
               "  hllguard add -u unix:///run/redis/redis.sock 'visitors:shop:<time:%Y-%m-%d>' \\\n"
               "    --policy policy.json --log combined --column ip access.log",
    .options = rows,
    .fewest_operands = 1,
    .most_operands = INT_MAX,
    .run = run,
};
