#include "cli/publish.h"
#include "reports/paper.h"

#include <stdlib.h>

struct paper_report {
    struct paper paper;
    const char *command;
};

static void write_paper_page(struct page *page, const void *result)
{
    const struct paper_report *report = result;

    paper_page(page, &report->paper, report->command);
}

static json_t *make_paper_json(const void *result)
{
    const struct paper_report *report = result;

    return paper_json(&report->paper, report->command);
}

static int run_paper(const struct arguments *arguments, const char *command)
{
    struct paper_report report = {.command = command};
    const char *problem =
        reproduce_paper(&report.paper, (unsigned)number_or(arguments->trials, PAPER_RUNS),
                        number_or(arguments->seed, 1), thread_count(arguments), show_progress);

    if (problem != NULL)
        return fail(EXIT_INCOMPLETE, "%s", problem);

    const int code =
        publish(arguments, &(struct publication){"Paterson and Raynal's results, beside ours",
                                                 &report, write_paper_page, make_paper_json, NULL});
    return code == EXIT_DONE && paper_disagreements(&report.paper) > 0 ? EXIT_FINDINGS : code;
}

static const struct {
    const char *name;
    int (*run)(const struct arguments *arguments, const char *command);
} studies[] = {{"paper", run_paper}, {NULL, NULL}};

static const char *study_name(int index)
{
    return studies[index].name;
}

static int run(const struct arguments *arguments)
{
    const int study = parse_choice("study", arguments->operands[0], study_name);
    int code = study < 0 ? EXIT_USAGE : EXIT_DONE;

    if (code == EXIT_DONE && arguments->output != NULL)
        code = prepare_folder(arguments->output);
    if (code != EXIT_DONE)
        return code;

    char *command = repeat_command(arguments);
    code = command != NULL ? studies[study].run(arguments, command) : out_of_memory();
    free(command);
    return code;
}

static const struct option_row options[] = {
    TEXT("output", 'o', output, "DIR", "also write report.json and report.html, with plots"),
    NUMBER("trials", 0, trials, 8, 100000, "random runs (default: as many as were published)"),
    SEED_OPTION,
    THREADS_OPTION,
    JSON_OPTION,
    LAST_OPTION,
};

const struct command reproduce_command = {
    .name = "reproduce",
    .summary = "repeat published experiments, and print their figures beside ours",
    .usage = "paper [-o DIR]",
    .description = "paper: the attacks of Paterson and Raynal (ePrint 2021/1139).\n"
                   "Exits 1 if a figure disagrees.",
    .example = "hllguard reproduce paper -o paper",
    .options = options,
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run,
};
