#include "cli/command.h"
#include "cli/options/input.h"
#include "cli/options/keys.h"
#include "cli/options/policy.h"
#include "cli/options/server.h"
#include "cli/output/backfill.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

static struct {
    struct server_options server;
    struct key_options key;
    struct texts also;
    const char *policy;
    struct number expire;
    struct input_format input;
    bool json;
} options;

static int check_options(const char *name)
{
    if (options.policy == NULL && options.key.file == NULL)
        return fail(EXIT_USAGE, "add needs -K FILE and --scope S, or --policy FILE; hllguard "
                                "keygen makes a key");
    if (options.policy != NULL &&
        (options.key.scopes.count > 0 || options.key.canon.given || options.also.count > 0))
        return fail(EXIT_USAGE, "the policy gives each key its scope, canonical form and "
                                "companions; leave out --scope, --canon and --also");
    if (options.policy != NULL && options.server.quoted_input)
        return fail(EXIT_USAGE, "--quoted-input is for a key's name, not for a template");
    if (options.policy == NULL && !options.server.quoted_input && fnmatch("*<*>*", name, 0) == 0)
        return fail(
            EXIT_USAGE,
            "a template needs --policy; if %s really is the key's name, give --quoted-input", name);
    return EXIT_DONE;
}

static int send_and_report(struct backfill *backfill)
{
    struct problem problem;

    return backfill_run(backfill, &problem) ? report_backfill(backfill, options.json)
                                            : report_failed_backfill(backfill, &problem);
}

static int add_by_policy(struct backfill *backfill, const char *text)
{
    struct key_template template;
    struct policy policy = {0};
    struct keyring keyring = {0};
    struct problem problem;
    int code = template_parse(&template, text, &options.input, &problem)
                   ? load_policy(options.policy, &policy)
                   : report_problem(&problem);

    backfill->template = &template;
    backfill->sender.writing.keyring = &keyring;
    if (code == EXIT_DONE)
        code = load_keyring(&policy, options.key.file, &keyring);
    if (code == EXIT_DONE)
        code = send_and_report(backfill);
    backfill_free(backfill);
    keyring_close(&keyring);
    policy_free(&policy);
    template_free(&template);
    return code;
}

static int check_pair(const struct named_key *first, const struct named_key *second)
{
    if (first->name.count == second->name.count &&
        memcmp(first->name.items, second->name.items, first->name.count) == 0)
        return fail(EXIT_USAGE,
                    "the key %s is named twice; under two scopes it would count everything twice",
                    second->name.items);
    if (strcmp(hlg_scope_key_id(first->scope), hlg_scope_key_id(second->scope)) == 0)
        note("warning: %s and %s share a scope, so each is a twin of the other, and neither is a "
             "witness",
             first->name.items, second->name.items);
    return EXIT_DONE;
}

static int add_to_named_keys(struct backfill *backfill, const char *first)
{
    struct named_key named[1 + REPEATS_MAX / 2] = {0};
    const char *const *also = options.also.items;
    hlg_key *key;
    int code = load_key(&options.key, 1, &key);

    backfill->named = named;
    backfill->named_count = 1 + options.also.count / 2;
    for (size_t i = 0; i < backfill->named_count && code == EXIT_DONE; i++) {
        const char *scope = i == 0 ? options.key.scopes.items[0] : also[2 * i - 1];

        code = parse_key_name(&options.server, i == 0 ? first : also[2 * i - 2], &named[i].name);
        if (code == EXIT_DONE)
            code = derive_scope(&options.key, key, scope, &named[i].scope);
        for (size_t j = 0; j < i && code == EXIT_DONE; j++)
            code = check_pair(&named[j], &named[i]);
    }
    hlg_key_free(key);
    if (code == EXIT_DONE)
        code = send_and_report(backfill);
    backfill_free(backfill);
    for (size_t i = 0; i < LENGTH(named); i++) {
        array_free(&named[i].name);
        hlg_scope_free(named[i].scope);
    }
    return code;
}

static int run(const struct arguments *arguments)
{
    struct endpoint endpoint;
    int code = parse_endpoint(&options.server, &endpoint);

    if (code == EXIT_DONE)
        code = check_options(arguments->operands[0]);
    if (code != EXIT_DONE)
        return code;

    struct backfill *backfill = calloc(1, sizeof *backfill);
    if (backfill == NULL)
        return out_of_memory();
    backfill->endpoint = &endpoint;
    backfill->sender.writing.expire = (long)options.expire.value;
    backfill->input = (struct input_job){.format = &options.input,
                                         .paths = arguments->operands + 1,
                                         .path_count = arguments->count - 1,
                                         .canon = (hlg_canon)options.key.canon.index,
                                         .note = note};
    code = (options.policy != NULL ? add_by_policy : add_to_named_keys)(backfill,
                                                                        arguments->operands[0]);
    free(backfill);
    return code;
}

static const struct option_row rows[] = {
    TEXT("policy", 0, options.policy, "FILE", "key each row as this policy says"),
    NUMBER("expire", 0, options.expire, 1, INT32_MAX,
           "seconds that each key lives after its last add"),
    JSON_OPTION(options.json),
    HEADING("with no policy"),
    KEY_OPTIONS(options.key),
    CANON_OPTION(options.key),
    {"also", 0, "REDISKEY SCOPE", "feed another key too; may be repeated", .pairs = &options.also},
    HEADING("the server"),
    SERVER_OPTIONS(options.server),
    INPUT_OPTIONS(options.input),
    {0},
};

const struct command add_command = {
    .name = "add",
    .summary = "add a list or a log to keyed counters on your server",
    .usage = "-u URI TEMPLATE --policy FILE --column ID [LOG...]\n"
             "       hllguard add -u URI REDISKEY -K KEY --scope S [--canon C] [FILE...]",
    .description =
        "Feeds each key as its mark says, on one server or a cluster, and is safe to repeat.\n\n"
        "With --policy, each row goes to the key that TEMPLATE makes of it, and to that\n"
        "key's companions. <name> is a field of the row, and <name:%Y-%m-%d> a time, in\n"
        "--zone. With no policy, every element goes to REDISKEY, which must be new or have\n"
        "the mark of that scope.",
    .example = "hllguard add -u unix:///run/redis/redis.sock 'visitors:shop:<time:%Y-%m-%d>' \\\n"
               "    --policy policy.json --log combined --column ip --zone UTC access.log\n"
               "  hllguard add -u unix:///run/redis/redis.sock day:2026-12-25 ids.txt \\\n"
               "    -K master.key --scope visitors:2026-12-25 --also week:52 visitors:2026-W52",
    .options = rows,
    .fewest_operands = 1,
    .most_operands = INT_MAX,
    .run = run,
};
