#include "attack/studies/accuracy.h"
#include "attack/studies/comparison.h"
#include "attack/studies/detection.h"
#include "attack/studies/paper.h"
#include "cli/command.h"
#include "cli/output/publish.h"
#include "reports/studies/studies.h"

#include <stdlib.h>

static struct {
    struct number trials, seed, threads;
    bool confirm;
    struct report_options report;
} options;

struct report {
    const struct kind *kind;
    void *result;
    json_t *json;
    char *command;
};

static bool write_accuracy_csv(FILE *out, const void *report)
{
    return accuracy_csv(out, ((const struct report *)report)->result);
}

static const struct rendering csv[] = {{"csv", "accuracy.csv", write_accuracy_csv}, {0}};

static const struct kind {
    const char *name, *title;
    unsigned trials, fewest_trials; /* below which its intervals do not hold */
    size_t size;
    study_runner *run;
    page_writer *page;
    json_maker *json;
    const struct rendering *renderings;
} kinds[] = {
    {"paper", "Paterson and Raynal's results, beside ours", PAPER_RUNS, 8, sizeof(struct paper),
     study_paper, paper_page, paper_json},
    {"accuracy", "How wrong is an honest count?", ACCURACY_TRIALS, 50, sizeof(struct accuracy),
     study_accuracy, accuracy_page, accuracy_json, csv},
    {"sketches", "Would another sketch or estimator be safer?", COMPARISON_TRIALS, 10,
     sizeof(struct comparison_study), study_sketches, sketches_page, sketches_json},
    {"detection", "What does the audit catch?", DETECTION_TRIALS, 2, sizeof(struct detection),
     study_detection, detection_page, detection_json},
    {"products", "How wrong can each product's count be made?", COMPARISON_TRIALS, 10,
     sizeof(struct comparison_study), study_products, products_page, products_json},
    {0},
};

static const char *kind_name(int index)
{
    return kinds[index].name;
}

static void write_page(struct page *page, const void *context)
{
    const struct report *report = context;

    report->kind->page(page, report->result);
    page_heading(page, "To repeat this run");
    page_command(page, report->command);
}

static json_t *share_json(const void *report)
{
    return json_incref(((const struct report *)report)->json);
}

static int conduct(struct report *report)
{
    const struct kind *kind = report->kind;
    const struct study study = {(unsigned)number_or(options.trials, kind->trials),
                                number_or(options.seed, 1), thread_count(options.threads),
                                show_progress, options.confirm};
    bool agrees = false;
    struct problem problem;

    if (!kind->run(report->result, &study, &agrees, &problem))
        return report_problem(&problem);
    report->json =
        json_pack("{s:i, s:s, s:s, s:i, s:b}", "schema", 1, "version", HLG_VERSION, "command",
                  report->command, "trials", (int)study.trials, "agrees", agrees);
    if (json_object_update_new(report->json, kind->json(report->result)) != 0)
        return out_of_memory();

    const int code = publish(&options.report, &(struct publication){kind->title, report, write_page,
                                                                    share_json, kind->renderings});

    return code == EXIT_DONE && !agrees ? EXIT_FINDINGS : code;
}

static int run(const struct arguments *arguments)
{
    const int choice = parse_choice("study", arguments->operands[0], kind_name);

    if (choice < 0)
        return EXIT_USAGE;
    if (options.confirm && kinds[choice].run != study_products)
        return fail(EXIT_USAGE, "--confirm is for the study of products");
    if (options.trials.given && options.trials.value < kinds[choice].fewest_trials)
        return fail(EXIT_USAGE, "%s needs at least %u trials for its intervals to hold",
                    kinds[choice].name, kinds[choice].fewest_trials);

    int code = prepare_publication(&options.report, kinds[choice].renderings);
    if (code != EXIT_DONE)
        return code;

    struct report report = {&kinds[choice], calloc(1, kinds[choice].size), NULL,
                            repeat_command(arguments, options.seed)};
    code = report.result && report.command ? conduct(&report) : out_of_memory();
    json_decref(report.json);
    free(report.command);
    free(report.result);
    return code;
}

static const struct option_row rows[] = {
    TEXT("output", 'o', options.report.output, "DIR",
         "also write report.json, report.html and any CSV"),
    TEXT("format", 0, options.report.format, "F", "text (default), json or html; csv for accuracy"),
    NUMBER("trials", 0, options.trials, 2, 100000,
           "random runs (default 50, 1000, 200, 20 and 200)"),
    FLAG("confirm", 0, options.confirm, "products: confirm every count on the real programs"),
    SEED_OPTION(options.seed),
    THREADS_OPTION(options.threads),
    JSON_OPTION(options.report.json),
    {0},
};

const struct command reproduce_command = {
    .name = "reproduce",
    .summary = "repeat published experiments, and our own, and print the figures",
    .usage = "paper|accuracy|sketches|detection|products [-o DIR]",
    .description = "paper: the attacks of Paterson and Raynal (ePrint 2021/1139).\n"
                   "accuracy: every estimator's honest error, from 1 to 10^7, and with a key.\n"
                   "sketches: other sketches and estimators under attack.\n"
                   "detection: the audit's false alarms, and the attacks that it catches.\n"
                   "products: Redis and seven other products under attack.\n"
                   "Each takes minutes at most on two cores. Exits 1 if a figure disagrees.",
    .example = "hllguard reproduce accuracy -o accuracy",
    .options = rows,
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run,
};
