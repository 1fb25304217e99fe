#include "hardened/backfill/adopt.h"
#include "cli/command.h"
#include "cli/options/keys.h"
#include "cli/options/policy.h"
#include "cli/options/server.h"
#include "common/util/number.h"

static struct {
    struct server_options server;
    struct key_options key;
    const char *policy, *pattern;
    bool recount, json;
} options;

static int check_options(int key_count)
{
    if ((options.policy != NULL) == (key_count > 0))
        return fail(EXIT_USAGE, "adopt needs either --policy FILE, or a key with -K FILE and "
                                "--scope S; with a policy, --pattern picks keys");
    if (options.policy != NULL && (options.key.scopes.count > 0 || options.key.canon.given))
        return fail(EXIT_USAGE, "the policy gives each key its scope and canonical form; leave out "
                                "--scope and --canon");
    if (options.policy == NULL && (options.key.file == NULL || options.pattern != NULL))
        return fail(EXIT_USAGE, "a named key needs -K FILE and --scope S, and takes no --pattern");
    return EXIT_DONE;
}

static int mark_and_report(struct adoption *adoption)
{
    struct problem problem;

    if (options.recount)
        note("people who are already in a plain key may count once more when they return, in that "
             "key and in its unions");
    else
        note("taking unmarked keys for tokens; one that holds plain identifiers will count "
             "returning people once more");
    if (!adopt(adoption, &problem))
        return fail(EXIT_INCOMPLETE,
                    "%s. Sketches marked so far: %s; it is safe to run the same command again",
                    problem.text, grouped(adoption->marked).text);
    if (adoption->other_database != 0)
        return fail(EXIT_INCOMPLETE,
                    "database %u has keys of the policy to mark too. Run this for each database "
                    "whose writers use the policy, as redis://HOST/%u or unix:///PATH?db=%u. "
                    "Sketches marked in database 0: %s",
                    adoption->other_database, adoption->other_database, adoption->other_database,
                    grouped(adoption->marked).text);
    if (options.pattern != NULL && adoption->covered == 0)
        return fail(EXIT_INCOMPLETE,
                    "no sketch of the policy matches %s; check the pattern, and the database",
                    options.pattern);
    if (options.policy != NULL && adoption->covered == 0)
        note("warning: no sketch of the policy matches *; check the policy, and the database");
    if (adoption->spared > 0)
        note("plain sketches that were left, since they expire or are united with others: %s. To "
             "recount one all the same, name it with --pattern",
             grouped(adoption->spared).text);
    if (adoption->deleted > 0)
        note("deleted the bridges and witnesses of those keys (%s), which would no longer agree",
             grouped(adoption->deleted).text);
    if (options.json)
        return print_json(json_pack(
            "{s:i, s:o, s:o, s:o}", "schema", 1, "marked", json_count(adoption->marked), "deleted",
            json_count(adoption->deleted), "spared", json_count(adoption->spared)));
    printf("marked %s %s\n", grouped(adoption->marked).text,
           adoption->marked == 1 ? "sketch" : "sketches");
    return EXIT_DONE;
}

static int adopt_by_policy(struct adoption *adoption)
{
    struct policy policy = {0};
    struct keyring keyring = {0};
    int code = load_policy(options.policy, &policy);

    if (code == EXIT_DONE && policy.version > 1 && !options.recount)
        code = fail(EXIT_USAGE,
                    "under a version 2 policy an unmarked key is plain, and needs no mark. If "
                    "version 1 writers left keys of tokens, give their policy. To protect plain "
                    "keys, at the price of counting returning people once more, add --recount");
    if (code == EXIT_DONE)
        code = load_keyring(&policy, options.key.file, &keyring);
    if (code == EXIT_DONE && keyring.masters[0].key == NULL)
        code = fail(EXIT_USAGE, "the policy's key_file is \"plain\", so it has no mark to give");
    adoption->writing.keyring = &keyring;
    if (code == EXIT_DONE)
        code = mark_and_report(adoption);
    adoption->writing.keyring = NULL;
    keyring_close(&keyring);
    policy_free(&policy);
    return code;
}

static int adopt_named_key(struct adoption *adoption, const char *word)
{
    byte_array name = {0};
    hlg_scope *scope;
    int code = load_scope(&options.key, &scope);

    if (code == EXIT_DONE)
        code = parse_key_name(&options.server, word, &name);
    adoption->key = (hlg_bytes){name.items, name.count};
    adoption->writing.scope = scope;
    if (code == EXIT_DONE)
        code = mark_and_report(adoption);
    array_free(&name);
    hlg_scope_free(scope);
    return code;
}

static int run(const struct arguments *arguments)
{
    struct endpoint endpoint;
    struct adoption adoption = {&endpoint, .pattern = options.pattern, .recount = options.recount};
    int code = parse_endpoint(&options.server, &endpoint);

    if (code == EXIT_DONE)
        code = check_options(arguments->count);
    if (code != EXIT_DONE)
        return code;
    return options.policy != NULL ? adopt_by_policy(&adoption)
                                  : adopt_named_key(&adoption, arguments->operands[0]);
}

static const struct option_row rows[] = {
    TEXT("policy", 0, options.policy, "FILE", "mark the unmarked keys of this policy"),
    TEXT("pattern", 0, options.pattern, "GLOB", "only keys that match, with their companions"),
    FLAG("recount", 0, options.recount, "they are plain; returning people may count once more"),
    JSON_OPTION(options.json),
    HEADING("with no policy"),
    KEY_OPTIONS(options.key),
    CANON_OPTION(options.key),
    HEADING("the server"),
    SERVER_OPTIONS(options.server),
    {0},
};

const struct command adopt_command = {
    .name = "adopt",
    .summary = "mark keys on your server that have no mark",
    .usage = "-u URI --policy FILE [--recount] [--pattern GLOB]\n"
             "       hllguard adopt -u URI REDISKEY -K KEY --scope S [--canon C]",
    .description =
        "Marks the keys of tokens that the writers of a version 1 policy, or hllguard add 0.1,\n"
        "left unmarked, so that nothing takes them for plain. With --recount it marks plain\n"
        "keys, so that a key that never ends is protected from now on. Keys that expire, or\n"
        "whose counter has a window, are recounted only if --pattern names them.\n\n"
        "It works on the URI's database, changes no count or expiry, and is safe to repeat.",
    .example = "hllguard adopt -u unix:///run/redis/redis.sock --policy policy-v1.json\n"
               "  hllguard adopt -u unix:///run/redis/redis.sock --policy policy.json \\\n"
               "    --recount --pattern 'site_uv:*'",
    .options = rows,
    .most_operands = 1,
    .run = run,
};
