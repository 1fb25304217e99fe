#include "reports/conform.h"
#include "cli/command.h"
#include "cli/output/publish.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static struct {
    const char *spawn, *export;
    struct texts spawn_arguments, only;
    struct choice encoding, estimator;
    struct number timeout, seed, refusal_code;
    struct report_options report;
} options;

static const struct rendering renderings[] = {{"junit", "junit.xml", conform_junit}, {0}};

static bool file_holds(const char *path, hlg_bytes value)
{
    FILE *file = fopen(path, "rbe");
    size_t same = 0;

    if (file == NULL)
        return false;
    while (same < value.size && getc(file) == ((const uint8_t *)value.data)[same])
        same++;

    const bool holds = same == value.size && getc(file) == EOF;
    fclose(file);
    return holds;
}

/* No file is replaced. If NAME.hll holds other bytes, the value goes to NAME.2.hll, and so on. */
static int save_value(const char *folder, const char *prefix, const struct suite *suite,
                      size_t index)
{
    const hlg_bytes value = list_at(&suite->values, index);
    char path[PATH_MAX], number[16] = "";

    for (unsigned copy = 2;; copy++) {
        if (snprintf(path, sizeof path, "%s/%s%s%s.hll", folder, prefix, suite_name(suite, index),
                     number) >= PATH_MAX)
            return fail(EXIT_USAGE, "%s: %s", folder, strerror(ENAMETOOLONG));
        if (access(path, F_OK) != 0)
            return write_file(path, PRIVACY_NONE, (hlg_bytes){value.data, value.size});
        if (file_holds(path, value))
            return EXIT_DONE;
        snprintf(number, sizeof number, ".%u", copy);
    }
}

static int save_failures(const struct conformance *conformance)
{
    char folder[PATH_MAX];

    snprintf(folder, sizeof folder, "%s/values", options.report.output);

    int code = conformance->failures > 0 ? prepare_folder(folder) : EXIT_DONE;
    for (size_t i = 0; i < list_count(&conformance->suite.values) && code == EXIT_DONE; i++)
        if (is_failure(conformance->examinations[i].judgement) ||
            conformance->examinations[i].miswritten)
            code = save_value(folder, "", &conformance->suite, i);
    return code;
}

/* Writes both encodings, unless one was asked for. */
static int export_values(const struct arguments *arguments)
{
    size_t count = 0;

    if (options.spawn != NULL || arguments->count > 0 || options.only.count > 0 ||
        options.report.output != NULL || options.report.format != NULL || options.report.json)
        return fail(EXIT_USAGE,
                    "--export only writes the values; it goes with --encoding and --seed");

    int code = prepare_folder(options.export);
    for (int encoding = 0; encoding_name(encoding) != NULL && code == EXIT_DONE; encoding++) {
        struct suite suite = {0};

        if (options.encoding.given && encoding != options.encoding.index)
            continue;
        if (!suite_generate(&suite, (hlg_encoding)encoding, number_or(options.seed, 1)))
            code = out_of_memory();
        for (size_t i = 0; i < list_count(&suite.values) && code == EXIT_DONE; i++, count++)
            code = save_value(options.export, encoding == HLG_ENCODING_ASCII ? "ascii-" : "",
                              &suite, i);
        suite_free(&suite);
    }
    if (code == EXIT_DONE)
        note("%s holds the %zu values", options.export, count);
    return code;
}

static int check_only(const struct suite *suite, const char *name)
{
    for (size_t i = 0; i < list_count(&suite->values); i++)
        if (strcmp(name, suite_name(suite, i)) == 0)
            return EXIT_DONE;

    const int check = parse_choice("check or value", name, conform_check_name);
    if (check > 0 && options.spawn == NULL)
        return fail(EXIT_USAGE, "only a server has writes to check; give --spawn BINARY");
    return check < 0 ? EXIT_USAGE : EXIT_DONE;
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
        .only = options.only.items,
        .only_count = options.only.count,
        .progress = show_progress};
    if ((options.spawn != NULL) == (arguments->count > 0))
        return fail(EXIT_USAGE, "give either --spawn BINARY or -- COMMAND @@. Malformed values "
                                "never go to a server that is already running");
    if (options.spawn != NULL && options.refusal_code.given)
        return fail(EXIT_USAGE,
                    "--refusal-code is for a COMMAND; a server refuses with an error reply");
    if (options.spawn == NULL && options.spawn_arguments.count > 0)
        return fail(EXIT_USAGE, "--spawn-arg is for the server of --spawn BINARY");
    if (!suite_generate(&conformance->suite, conformance->encoding, conformance->seed))
        return out_of_memory();
    for (size_t i = 0; i < options.only.count; i++)
        if (check_only(&conformance->suite, options.only.items[i]) != EXIT_DONE)
            return EXIT_USAGE;
    return prepare_publication(&options.report, renderings);
}

static int test_decoder(const struct arguments *arguments)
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
        code = save_failures(&conformance);
    if (code == EXIT_DONE && conformance.result == JUDGED_INCOMPLETE)
        code =
            fail(EXIT_INCOMPLETE, "the check is incomplete: %s", why_incomplete(&conformance).text);
    conformance_free(&conformance);
    return code == EXIT_DONE && conformance.failures > 0 ? EXIT_FINDINGS : code;
}

static int run(const struct arguments *arguments)
{
    return (options.export != NULL ? export_values : test_decoder)(arguments);
}

static void more_help(void)
{
    puts("\nchecks:");
    for (int i = 0; conform_check_name(i) != NULL; i++)
        printf("  %s\n", conform_check_name(i));
    list_estimators();
}

static const struct option_row rows[] = {
    HEADING("the decoder"),
    TEXT("spawn", 0, options.spawn, "BINARY", "test a private server, such as redis-server"),
    TEXTS("spawn-arg", options.spawn_arguments, "ARG", "one more argument for it; may be repeated"),
    NUMBER("refusal-code", 0, options.refusal_code, 1, 255,
           "an exit code by which COMMAND refuses a value"),
    CHOICE("encoding", options.encoding, "E", "format", encoding_name,
           "the values that it reads: redis (default) or ascii"),
    ESTIMATOR_OPTION(options.estimator),
    HEADING("the run"),
    TEXTS("only", options.only, "NAME", "run only this check or value; may be repeated"),
    NUMBER("timeout", 0, options.timeout, 1, 3600, "seconds to wait for each answer (default 10)"),
    SEED_OPTION(options.seed),
    HEADING("output"),
    TEXT("format", 0, options.report.format, "F", "text (default), json, junit or html"),
    JSON_OPTION(options.report.json),
    TEXT("output", 'o', options.report.output, "DIR",
         "also write the reports, and the values that failed"),
    TEXT("export", 0, options.export, "DIR", "only write every value to DIR, as a fuzzer's corpus"),
    {0},
};

const struct command conform_command = {
    .name = "conform",
    .summary = "test a private server's reads and writes, or your own decoder, on malformed values",
    .usage = "(--spawn BINARY | -- COMMAND @@ | --export DIR)",
    .description =
        "COMMAND runs once for each value, with a file's name in place of @@ and the same\n"
        "bytes on stdin. It prints the count, or refuses by printing `invalid` or by the exit\n"
        "code of --refusal-code. Any other failure is a crash. A server's writes are read back\n"
        "and judged too. Exits 1 if the decoder accepts an invalid value, refuses a valid one,\n"
        "miscounts or crashes, and 3 if a server lacks a command.",
    .example = "hllguard conform --format junit -- ./my-decoder @@",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
    .more_help = more_help,
};
