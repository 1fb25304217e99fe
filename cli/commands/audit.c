#include "reports/audit.h"
#include "cli/command.h"
#include "cli/options/policy.h"
#include "cli/options/server.h"
#include "cli/output/publish.h"
#include "cli/sketches/snapshot.h"
#include "common/redis/private_server.h"

#include <string.h>

static struct {
    struct server_options server;
    const char *rdb, *spawn, *pattern, *false_alarm_rate, *policy, *key, *baseline, *label;
    struct texts spawn_arguments;
    struct choice marks;
    bool no_module;
    struct number rate, events;
    struct report_options report;
} options;

static const struct rendering renderings[] = {{"json", "report.json", audit_json},
                                              {"sarif", "report.sarif", audit_sarif},
                                              {"prometheus", "report.prom", audit_metrics, true},
                                              {0}};

static int read_keys(struct audit *audit)
{
    struct server server = {0};
    struct endpoint endpoint;
    int code = options.rdb != NULL
                   ? load_snapshot(options.rdb, options.spawn, &options.spawn_arguments, &server)
                   : parse_endpoint(&options.server, &endpoint);

    if (code == EXIT_DONE)
        code = prepare_publication(&options.report, renderings);
    if (code == EXIT_DONE)
        audit_server(audit, options.rdb != NULL ? &server.endpoint : &endpoint,
                     options.rdb == NULL);
    if (code == EXIT_DONE && options.rdb != NULL && audit->expired == UINT64_MAX)
        note("%s does not say how many keys had expired; Redis 7 does", server.version);
    server_stop(&server);
    return code;
}

static const char *marks_name(int index)
{
    static const char *const names[] = {"auto", "require", "ignore", NULL};

    return names[index];
}

static struct policy policy;
static struct keyring keyring;

/* An audit that meets no mark never needs the master keys. */
static struct keyring *get_keyring(void)
{
    static bool tried;

    if (keyring.count == 0 && !tried)
        load_keyring(&policy, NULL, &keyring);
    tried = true;
    return keyring.count > 0 ? &keyring : NULL;
}

static int use_policy(struct audit *audit)
{
    if (options.policy == NULL)
        return options.key != NULL ? fail(EXIT_USAGE, "-K needs --policy FILE") : EXIT_DONE;
    audit->policy = &policy;
    audit->get_keyring = get_keyring;

    const int code = load_policy(options.policy, &policy);
    return code == EXIT_DONE && options.key != NULL ? load_keyring(&policy, options.key, &keyring)
                                                    : code;
}

static bool is_metric_label(const char *text)
{
    const size_t size =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.:-");

    return size > 0 && size <= 64 && text[size] == '\0';
}

static int run(const struct arguments *arguments)
{
    struct baseline baseline = {0};
    struct audit audit = {
        .events = number_or(options.events, NO_EVENTS),
        .marks = (enum marks)options.marks.index,
        .no_module = options.no_module,
        .label = options.label,
        .baseline = options.baseline != NULL ? &baseline : NULL,
        .scan = {.pattern = options.pattern ? options.pattern : "*", .rate = options.rate.value}};
    struct problem problem;

    (void)arguments;
    if ((options.server.uri != NULL) == (options.rdb != NULL))
        return fail(EXIT_USAGE, "give either -u URI or --rdb FILE; there is no default server");
    if ((options.spawn != NULL || options.spawn_arguments.count > 0) && options.rdb == NULL)
        return fail(EXIT_USAGE, "--spawn or --spawn-arg is for the server that loads --rdb FILE");
    if (options.label != NULL && !is_metric_label(options.label))
        return fail(EXIT_USAGE, "--label takes 1 to 64 letters, digits and _ . : -");

    int code = parse_false_alarm_rate(options.false_alarm_rate, &audit.false_alarm_rate);
    if (code == EXIT_DONE)
        code = use_policy(&audit);
    if (code == EXIT_DONE && options.baseline != NULL &&
        !baseline_load(&baseline, options.baseline, &problem))
        code = report_problem(&problem);
    if (code == EXIT_DONE)
        code = read_keys(&audit);
    if (code == EXIT_DONE)
        code = publish(&options.report,
                       &(struct publication){"Have these counts been tampered with?", &audit,
                                             audit_page, NULL, renderings, true});
    if (code == EXIT_DONE && audit.result == AUDIT_INCOMPLETE)
        code = fail(EXIT_INCOMPLETE, "the audit is incomplete: %s",
                    audit.scan.problem_count > 0 ? audit.scan.problems[0]
                                                 : audit_unchecked_keys(&audit).text);
    audit_free(&audit);
    baseline_free(&baseline);
    keyring_close(&keyring);
    policy_free(&policy);
    return code == EXIT_DONE && audit.newly_flagged > 0 ? EXIT_FINDINGS : code;
}

static const struct option_row rows[] = {
    HEADING("What to read"),
    TEXT("rdb", 0, options.rdb, "FILE",
         "an RDB file, in place of -u; a private server loads a copy"),
    TEXT("spawn", 0, options.spawn, "BINARY", "that server (default redis-server)"),
    TEXTS("spawn-arg", options.spawn_arguments, "ARG",
          "one more argument for it, such as --loadmodule; may be repeated"),
    TEXT("pattern", 0, options.pattern, "GLOB", "only the keys that match (default *)"),
    NUMBER("rate", 0, options.rate, 1, 100000000, "visit at most this many keys a second"),
    HEADING("What to check"),
    TEXT("policy", 0, options.policy, "FILE", "also check each key's mark and companions"),
    TEXT("key", 'K', options.key, "FILE", "the master key, in place of the policy's key_file"),
    CHOICE("marks", options.marks, "M", "use of marks", marks_name,
           "how to check marks and the module: auto (default), require or ignore"),
    FLAG("no-module", 0, options.no_module,
         "the packages, the scripts or hllguard add do all the writing"),
    EVENTS_OPTION(options.events),
    RATE_OPTION(options.false_alarm_rate),
    TEXT("baseline", 0, options.baseline, "FILE",
         "accept the findings of this earlier report.json"),
    HEADING("The report"),
    TEXT("format", 0, options.report.format, "F",
         "text (default), json, sarif, prometheus or html"),
    TEXT("label", 0, options.label, "NAME", "put audit=\"NAME\" on every metric"),
    TEXT("output", 'o', options.report.output, "DIR",
         "also write report.json, report.sarif, report.prom and report.html"),
    JSON_OPTION(options.report.json),
    HEADING("The server"),
    SERVER_OPTIONS(options.server),
    {0},
};

const struct command audit_command = {
    .name = "audit",
    .summary = "look for tampering in every sketch on a server or in an RDB file, read-only",
    .usage = "(-u URI | --rdb FILE) [--pattern GLOB] [--policy FILE]",
    .description =
        "Reads every database, unless the URI names one, and every primary of a cluster.\n"
        "It changes nothing. Exits 1 if a key shows signs of tampering or is not protected,\n"
        "and 3 if something could not be read or checked, or no sketch was found.",
    .example = "hllguard audit -u unix:///run/redis/redis.sock --pattern 'visitors:*' -o audit",
    .options = rows,
    .run = run,
};
