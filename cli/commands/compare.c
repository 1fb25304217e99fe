#include "cli/command.h"
#include "cli/output/publish.h"
#include "cli/sketches/pair.h"
#include "reports/comparison.h"

#include <limits.h>

static struct {
    struct number events;
    const char *false_alarm_rate;
    struct union_options pair;
    struct report_options report;
} options;

static void compare_sides(struct comparison *comparison, const struct sketch_pair *pair)
{
    const struct sketch_union *first = &pair->sides[0], *second = &pair->sides[1];

    comparison->by_witness = pair->by_witness;
    compare_sketches(comparison, (hlg_sketch *[]){first->sketch, second->sketch},
                     (hlg_value_info[]){first->info, second->info},
                     (unsigned[]){first->mark, second->mark});
    if (comparison->share_a_hash)
        note("warning: their marks or their registers are equal, so they share a hash, and an "
             "attack on one would work on both; a witness needs a scope of its own");
}

static int run(const struct arguments *arguments)
{
    struct sketch_pair pair = {0};
    char *const names[] = {pair.sides[0].label, pair.sides[1].label};
    struct comparison_report report = {names, {.events = number_or(options.events, NO_EVENTS)}};
    int code =
        parse_false_alarm_rate(options.false_alarm_rate, &report.comparison.false_alarm_rate);

    if (code == EXIT_DONE)
        code =
            load_pair(&options.pair, PAIR_TO_COMPARE, arguments->operands, arguments->count, &pair);
    if (code == EXIT_DONE) {
        compare_sides(&report.comparison, &pair);
        code = publish(&options.report, &(struct publication){"Do these counts differ?", &report,
                                                              comparison_page, comparison_json});
    }
    pair_free(&pair);
    if (code == EXIT_DONE && report.comparison.is_incomplete)
        return EXIT_INCOMPLETE;
    return code == EXIT_DONE && report.comparison.has_findings ? EXIT_FINDINGS : code;
}

static const struct option_row rows[] = {
    EVENTS_OPTION(options.events),
    RATE_OPTION(options.false_alarm_rate),
    PAIR_OPTIONS(options.pair),
    JSON_OPTION(options.report.json),
    {0},
};

const struct command compare_command = {
    .name = "compare",
    .summary = "tell whether two sketches of the same traffic differ by more than chance",
    .usage = "A B [-u URI] [--events N]\n"
             "       hllguard compare A... vs B... [-u URI]\n"
             "       hllguard compare -u URI --policy FILE KEY...",
    .description =
        "Checks a counter against its witness, or an old counter against its keyed\n"
        "successor. A and B are files; with -u they are keys, and file:PATH is a file.\n"
        "It only reads. Exits 1 if they differ, if a count exceeds --events, or if a\n"
        "value is irregular, as one with a forged cached count is. The false-alarm rate\n"
        "is for one look; repeated looks raise it.\n\n"
        "With vs, each side is the union of its sketches. With --policy and no vs, the\n"
        "union of the keys is checked against the union of their witnesses.",
    .example = "hllguard compare -u unix:///run/redis/redis.sock visitors visitors:witness\n"
               "  hllguard compare -u unix:///run/redis/redis.sock --policy policy.json \\\n"
               "    tags:rain:2026-12-{21..27}",
    .options = rows,
    .fewest_operands = 1,
    .most_operands = INT_MAX,
    .run = run,
};
