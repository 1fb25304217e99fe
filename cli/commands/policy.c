#include "cli/options/policy.h"
#include "cli/command.h"
#include "cli/options/server.h"
#include "cli/output/publish.h"
#include "reports/survey.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static struct {
    struct server_options server;
    const char *key_file, *pattern, *commands;
    bool draft, strict;
    struct report_options report;
} options;

static int print_draft(const struct endpoint *endpoint)
{
    static struct draft draft;
    struct problem problem;
    struct page page;
    int code;

    draft.scan.pattern = options.pattern;
    if (draft_policy(&draft, endpoint, options.commands, &problem)) {
        page_open(&page, stderr, MEDIUM_TEXT, "A draft of the policy");
        draft_page(&page, &draft);
        code = draft.rehearsal.refused > 0 || draft.marked > 0 ? EXIT_FINDINGS : EXIT_DONE;
        code = page_close(&page) ? code : out_of_memory();
        puts(draft.text);
    } else {
        code = report_problem(&problem);
    }
    free(draft.text);
    return code;
}

/* A policy is often checked where its secrets are not, as in a code review. */
static bool has_key_file(const struct policy *policy)
{
    if (options.key_file != NULL || policy->key_file == NULL)
        return options.key_file != NULL;
    if (master_is_plain(policy->key_file) || access(policy->key_file, R_OK) == 0)
        return true;
    note("warning: the key file %s was not checked (%s); hllguard keygen -o FILE makes one",
         policy->key_file, strerror(errno));
    return false;
}

static int take_survey(struct survey *survey, const struct arguments *arguments,
                       const struct endpoint *endpoint)
{
    struct problem problem;
    int code = EXIT_DONE;

    if (!policy_lacks_templates(survey->census.policy, &problem))
        return fail(EXIT_USAGE, "%s: %s", survey->path, problem.text);
    if (!policy_suits_cluster(survey->census.policy, &problem))
        survey->cluster_problem = problem;
    for (int i = 1; i < arguments->count && code == EXIT_DONE; i++) {
        byte_array name = {0};

        code = parse_key_name(&options.server, arguments->operands[i], &name);
        if (code == EXIT_DONE && !list_append(&survey->named, (hlg_bytes){name.items, name.count}))
            code = out_of_memory();
        array_free(&name);
    }
    survey->has_server = options.server.uri != NULL;
    survey->has_commands = options.commands != NULL;
    survey->census.scan.pattern = options.pattern;
    if (code == EXIT_DONE && survey->has_server)
        census_take(&survey->census, endpoint);
    if (code == EXIT_DONE && survey->has_commands &&
        !rehearse(&survey->rehearsal, survey->census.policy, survey->census.has_older_keys,
                  options.commands, &problem))
        code = report_problem(&problem);
    if (code == EXIT_DONE && survey->has_commands && survey->rehearsal.commands == 0)
        scan_problem(&survey->census.scan, "the commands have no add or union of the "
                                           "application's; save them while it is at work");
    return code;
}

static int conclude(const struct survey *survey)
{
    const struct census *census = &survey->census;

    if (census->scan.problem_count > 0)
        return fail(EXIT_INCOMPLETE, "the rehearsal is incomplete: %s", census->scan.problems[0]);
    if (survey_finds_refusal(survey) || survey_finds_miss(survey))
        return EXIT_FINDINGS;
    if (options.strict && survey_strays(survey) > 0)
        return fail(EXIT_FINDINGS, "keys that are uncovered, blocked or near misses: %s",
                    grouped(survey_strays(survey)).text);
    for (size_t i = 0; options.strict && i < census->policy->count; i++)
        if (lacks_witness(&census->policy->counters[i]))
            return EXIT_FINDINGS;
    return EXIT_DONE;
}

static int check_policy(const struct arguments *arguments, const struct endpoint *endpoint)
{
    static struct survey survey;
    struct policy policy;
    struct keyring keyring = {0};

    survey.path = arguments->operands[0];
    survey.census.policy = &policy;

    int code = load_policy(survey.path, &policy);
    if (code == EXIT_DONE && has_key_file(&policy)) {
        survey.census.keyring = &keyring;
        code = load_keyring(&policy, options.key_file, &keyring);
    }
    if (code == EXIT_DONE)
        code = take_survey(&survey, arguments, endpoint);
    if (code == EXIT_DONE)
        code = publish(&options.report,
                       &(struct publication){survey.has_server ? "What would switching on do?"
                                                               : "How are these keys treated?",
                                             &survey, survey_page, survey_json});
    if (code == EXIT_DONE)
        code = conclude(&survey);
    census_free(&survey.census);
    list_free(&survey.named);
    keyring_close(&keyring);
    policy_free(&policy);
    return code;
}

static int run(const struct arguments *arguments)
{
    const char *for_server = options.draft              ? "--draft"
                             : options.commands != NULL ? "--commands"
                             : options.pattern != NULL  ? "--pattern"
                                                        : NULL;
    struct endpoint endpoint;

    if (for_server != NULL && options.server.uri == NULL)
        return fail(EXIT_USAGE, "%s is about a server; add -u URI", for_server);
    if (options.draft && (arguments->count > 0 || options.key_file != NULL || options.strict))
        return fail(EXIT_USAGE, "--draft prints a new policy, and takes no file, -K or --strict");
    if (!options.draft && arguments->count == 0)
        return fail(EXIT_USAGE, "give a policy file, or make one with --draft -u URI");
    if (options.pattern == NULL)
        options.pattern = "*";

    const int code =
        options.server.uri != NULL ? parse_endpoint(&options.server, &endpoint) : EXIT_DONE;
    return code != EXIT_DONE ? code
           : options.draft   ? print_draft(&endpoint)
                             : check_policy(arguments, &endpoint);
}

static const struct option_row rows[] = {
    FLAG("draft", 0, options.draft, "print a policy for what the server holds"),
    TEXT("commands", 0, options.commands, "FILE",
         "the application's traffic, from `redis-cli monitor`"),
    TEXT("pattern", 0, options.pattern, "GLOB", "only the server's keys that match (default *)"),
    TEXT("key", 'K', options.key_file, "FILE", "the master key, in place of the policy's"),
    FLAG("strict", 0, options.strict, "also exit 1 on an uncovered key or a missing witness"),
    JSON_OPTION(options.report.json),
    SERVER_OPTIONS(options.server),
    {0},
};

const struct command policy_command = {
    .name = "policy",
    .summary = "draft a policy, check it, and rehearse switching it on",
    .usage = "--draft -u URI | FILE [KEY...] [-u URI]",
    .description =
        "With --draft it prints a policy for a server, and says on stderr what it assumed.\n"
        "Otherwise it checks FILE, and shows how each KEY would be protected. With -u it\n"
        "also rehearses switching FILE on. It only reads the server. It exits 1 if a\n"
        "command would fail, or if a counter matches no key while some sketches have no\n"
        "counter; 2 if FILE is wrong or unsafe; and 3 if it could not check everything.",
    .example =
        "timeout 60 redis-cli monitor >commands.txt\n"
        "  hllguard policy --draft -u redis://localhost --commands commands.txt >policy.json",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
};
