#include "cli/command.h"
#include "cli/options/keys.h"
#include "cli/options/server.h"
#include "cli/output/publish.h"
#include "cli/sketches/source.h"
#include "reports/inspection.h"
#include "reports/sarif.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static struct {
    struct number events;
    const char *false_alarm_rate;
    struct server_options server;
    struct key_options key;
    struct report_options report;
} options;

static const struct rendering renderings[] = {{"sarif", "report.sarif", inspection_sarif}, {0}};

/* A SARIF URI may not climb with "..", so such a path is made absolute. */
static const char *without_parents(const char *path, char resolved[PATH_MAX])
{
    if (strncmp(path, "../", 3) != 0 && strstr(path, "/../") == NULL)
        return path;
    return realpath(path, resolved) != NULL ? resolved : strrchr(path, '/') + 1;
}

static int inspect(const struct sketch_source *stored, double rate)
{
    struct inspection_report report = {stored->name, stored->key_id, rate};
    char resolved[PATH_MAX];
    hlg_histogram histogram;
    hlg_sketch *sketch;

    if (hlg_sketch_new(&sketch, HLG_REDIS_PRECISION) != HLG_OK)
        return out_of_memory();
    inspect_value(&report.inspection, stored->value, number_or(options.events, NO_EVENTS), sketch);
    report.database = options.server.uri != NULL ? stored->database : SARIF_FILE;
    report.location =
        options.server.uri != NULL ? stored->name : without_parents(stored->name, resolved);
    report.fired = rules_fired(&report.inspection, rate);
    hlg_sketch_histogram(sketch, &histogram);
    hlg_sketch_free(sketch);
    if (report.inspection.info.verdict <= HLG_VERDICT_IRREGULAR)
        report.histogram = &histogram;

    const int code = publish(
        &options.report, &(struct publication){"Has this count been tampered with?", &report,
                                               inspection_page, inspection_report_json, renderings,
                                               .names_clients = options.server.uri != NULL});
    if (code == EXIT_DONE && report.fired == 1U << RULE_UNSUPPORTED)
        return fail(EXIT_INCOMPLETE, "the value's encoding is unknown, so it cannot be checked");
    return code == EXIT_DONE && report.fired != 0 ? EXIT_FINDINGS : code;
}

static int run(const struct arguments *arguments)
{
    const char *name = arguments->count > 0 ? arguments->operands[0] : "-";
    struct sketch_source *stored = NULL;
    hlg_key *key = NULL;
    double rate;
    int code = parse_false_alarm_rate(options.false_alarm_rate, &rate);

    if (options.server.uri != NULL && arguments->count == 0)
        return fail(EXIT_USAGE, "with -u, name the key; hllguard audit reads them all");
    if (code == EXIT_DONE)
        code = load_key(&options.key, 1, &key);
    if (code == EXIT_DONE)
        code = options.server.uri ? fetch_sketch(&options.server, name, &stored)
                                  : read_sketch(name, &stored);
    if (code == EXIT_DONE)
        code = authenticate_sketch(stored, key, options.key.scopes.items[0]);
    if (code == EXIT_DONE)
        code = prepare_publication(&options.report, renderings);
    if (code == EXIT_DONE)
        code = inspect(stored, rate);
    hlg_key_free(key);
    free(stored);
    return code;
}

static const struct option_row rows[] = {
    EVENTS_OPTION(options.events),
    RATE_OPTION(options.false_alarm_rate),
    SERVER_OPTIONS(options.server),
    KEY_OPTIONS(options.key),
    TEXT("format", 0, options.report.format, "F", "text (default), json, sarif or html"),
    TEXT("output", 'o', options.report.output, "DIR",
         "also write report.json, report.sarif and report.html"),
    JSON_OPTION(options.report.json),
    {0},
};

const struct command inspect_command = {
    .name = "inspect",
    .summary = "validity, count, histogram and signs of tampering for one stored value",
    .usage = "SKETCH [--events N] [-u URI]",
    .description =
        "SKETCH is a file; with -u it is a key, which is only read. Exits 1 on a finding.\n"
        "The best result is \"no evidence\": some attacks leave no trace in the value.",
    .example = "hllguard inspect monday.hll --events 1250000",
    .options = rows,
    .most_operands = 1,
    .run = run,
};
