#include "reports/conform.h"
#include "cli/command.h"
#include "cli/output/publish.h"

#include <limits.h>
#include <unistd.h>

static struct {
    const char *spawn;
    struct texts spawn_arguments, only;
    struct choice encoding, estimator;
    struct number timeout, seed, refusal_code;
    struct report_options report;
} options;

static const struct rendering renderings[] = {{"junit", "junit.xml", conform_junit}, {0}};

static int save_failures(const struct conformance *conformance, const char *folder)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/values", folder);

    int code = conformance->failures > 0 ? prepare_folder(path) : EXIT_DONE;
    for (size_t i = 0; i < list_count(&conformance->suite.values) && code == EXIT_DONE; i++) {
        const hlg_bytes value = list_at(&conformance->suite.values, i);

        snprintf(path, sizeof path, "%s/values/%s.hll", folder, suite_name(&conformance->suite, i));
        if (conformance->examinations[i].judgement > JUDGED_NOTED ||
            conformance->examinations[i].miswritten)
            code = write_file(path, value.data, value.size);
        else
            unlink(path); /* an earlier run's */
    }
    return code;
}

static int configure(struct conformance *conformance, const struct arguments *arguments)
{
    *conformance = (struct conformance){
        .launch = {options.spawn, -1, options.spawn_arguments.items, options.spawn_arguments.count},
        .refusal_code = (int)options.refusal_code.value,
        .program = arguments->operands,
        .timeout_seconds = (unsigned)number_or(options.timeout, DEFAULT_TIMEOUT_SECONDS),
        .encoding = (hlg_encoding)options.encoding.index,
        .estimator = (hlg_estimator)options.estimator.index,
        .seed = number_or(options.seed, 1),
        .progress = show_progress};
    if ((options.spawn != NULL) == (arguments->count > 0))
        return fail(EXIT_USAGE, "give either --spawn BINARY or -- COMMAND @@. Malformed values "
                                "never go to a server that is already running");
    if (options.spawn != NULL && options.refusal_code.given)
        return fail(EXIT_USAGE,
                    "--refusal-code is for a COMMAND; a server refuses with an error reply");
    if (options.spawn == NULL && options.spawn_arguments.count > 0)
        return fail(EXIT_USAGE, "--spawn-arg is for the server of --spawn BINARY");
    for (size_t i = 0; i < options.only.count; i++) {
        const int check = parse_choice("check", options.only.items[i], conform_check_name);

        if (check < 0)
            return EXIT_USAGE;
        if (check != CHECK_OF_VALUES && options.spawn == NULL)
            return fail(EXIT_USAGE, "only a server has writes to check; give --spawn BINARY");
        conformance->only |= 1U << check;
    }
    return prepare_publication(&options.report, renderings);
}

static int run(const struct arguments *arguments)
{
    struct conformance conformance;
    struct problem problem;
    int code = configure(&conformance, arguments);

    if (code == EXIT_DONE && !conform(&conformance, &problem))
        code = report_problem(&problem);
    if (code == EXIT_DONE)
        code = publish(&options.report,
                       &(struct publication){"Does this decoder conform?", &conformance,
                                             conform_page, conform_json, renderings});
    if (code == EXIT_DONE && options.report.output != NULL)
        code = save_failures(&conformance, options.report.output);
    if (code == EXIT_DONE && conformance.result == CONFORM_INCOMPLETE)
        code =
            fail(EXIT_INCOMPLETE, "the check is incomplete: %s", why_incomplete(&conformance).text);
    conformance_free(&conformance);
    return code == EXIT_DONE && conformance.failures > 0 ? EXIT_FINDINGS : code;
}

static void more_help(void)
{
    puts("\nchecks:");
    for (int i = 0; conform_check_name(i) != NULL; i++)
        printf("  %s\n", conform_check_name(i));
    list_estimators();
}

static const struct option_row rows[] = {
    TEXT("spawn", 0, options.spawn, "BINARY", "test a private server, such as redis-server"),
    TEXTS("spawn-arg", options.spawn_arguments, "ARG", "one more argument for it; may be repeated"),
    NUMBER("refusal-code", 0, options.refusal_code, 1, 255,
           "an exit code by which COMMAND refuses a value"),
    TEXTS("only", options.only, "CHECK", "run only this check; may be repeated"),
    CHOICE("encoding", options.encoding, "E", "format", encoding_name,
           "the values that it reads: redis (default) or ascii"),
    ESTIMATOR_OPTION(options.estimator),
    NUMBER("timeout", 0, options.timeout, 1, 3600, "seconds to wait for each answer (default 10)"),
    TEXT("format", 0, options.report.format, "F", "text (default), json, junit or html"),
    TEXT("output", 'o', options.report.output, "DIR",
         "also write the reports, and the values that failed"),
    SEED_OPTION(options.seed),
    JSON_OPTION(options.report.json),
    {0},
};

const struct command conform_command = {
    .name = "conform",
    .summary = "test a private server's reads and writes, or your own decoder, on malformed values",
    .usage = "(--spawn BINARY | -- COMMAND @@)",
    .description =
        "COMMAND runs once for each value, with a file's name in place of @@ and the same\n"
        "bytes on stdin. It prints the count, or refuses by printing `invalid` or by the exit\n"
        "code of --refusal-code. Any other failure is a crash. Exits 1 if\n"
        "the decoder accepts an invalid value, refuses a valid one, miscounts or crashes.\n"
        "A server's writes are read back and judged too. Exits 3 if it lacks a command.",
    .example = "hllguard conform --format junit -- ./my-decoder @@",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
    .more_help = more_help,
};
