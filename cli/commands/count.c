#include "cli/command.h"
#include "cli/options/input.h"
#include "cli/options/keys.h"
#include "cli/options/product.h"
#include "cli/sketches/product_count.h"
#include "cli/sketches/total.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    struct total_options total;
    struct key_options key;
    struct input_format input;
    struct product_options product;
    struct number threads;
} options;

static bool add_batch(void *context, struct batch *batch)
{
    const struct sketch_total *total = context;

    if (total->keyed == NULL)
        hlg_sketch_add_many(total->plain, batch->elements, batch->count);
    for (size_t row = 0, added; total->keyed != NULL && row < batch->count; row++) {
        const hlg_status status =
            hlg_keyed_add_many(total->keyed, batch->elements + row, batch->count - row, &added);

        row += added;
        if (status != HLG_OK && status != HLG_ERR_ELEMENT)
            return no_memory(&batch->problem);
        if (status != HLG_OK && admit_unparsed(batch, row, (hlg_canon)options.key.canon.index))
            hlg_keyed_add_verbatim(total->keyed, batch->elements[row].data,
                                   batch->elements[row].size);
    }
    return true;
}

static int read_files(const struct arguments *arguments, input_handler *handle,
                      void *const *contexts, unsigned threads, uint64_t *skipped)
{
    struct input_job input = {.format = &options.input,
                              .paths = arguments->operands,
                              .path_count = arguments->count,
                              .canon = (hlg_canon)options.key.canon.index,
                              .handle = handle,
                              .contexts = contexts,
                              .threads = threads,
                              .note = note};
    struct problem problem;

    if (!read_input(&input, &problem))
        return report_problem(&problem);
    *skipped = input.skipped;
    return EXIT_DONE;
}

static int protect_inputs(const struct arguments *arguments)
{
    struct stat output, input;

    if (options.total.output == NULL || stat(options.total.output, &output) != 0)
        return EXIT_DONE;
    for (int i = 0; i == 0 || i < arguments->count; i++) {
        const char *path = arguments->count > 0 ? arguments->operands[i] : "-";

        if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input)) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino &&
            S_ISREG(input.st_mode))
            return fail(EXIT_USAGE, "%s is an input, and is left as it is; give -o another name",
                        options.total.output);
    }
    return EXIT_DONE;
}

/* Each thread fills a sketch of its own, under the one scope. */
static int count_lists(struct sketch_total *total, const struct arguments *arguments)
{
    const unsigned cores = thread_count(options.threads);
    const unsigned threads = cores < READERS_MAX ? cores : READERS_MAX;
    struct sketch_total parts[READERS_MAX] = {{0}};
    void *contexts[READERS_MAX];
    int code = total_open(total);

    for (size_t i = 0; i < threads && code == EXIT_DONE; i++) {
        parts[i].scope = total->scope;
        code = total_open(contexts[i] = &parts[i]);
        parts[i].scope = NULL;
    }
    if (code == EXIT_DONE)
        code = read_files(arguments, add_batch, contexts, threads, &total->skipped);
    for (size_t i = 0; i < threads; i++) {
        if (code == EXIT_DONE &&
            (total->keyed != NULL ? hlg_keyed_merge(total->keyed, parts[i].keyed)
                                  : hlg_sketch_merge(total->plain, parts[i].plain)) != HLG_OK)
            code = fail(EXIT_INCOMPLETE, "the threads' sketches do not merge");
        total_close(&parts[i]);
    }
    return code;
}

/* On one thread, because the order of the elements matters to some products. */
static int count_as_product(const struct arguments *arguments)
{
    struct chosen_model room;
    struct product_count count = {&redis_model, &options.key};
    int code = options.product.name.given ? choose_product(&options.product, &room, &count.model)
                                          : fail(EXIT_USAGE, "--%s needs --product",
                                                 options.product.type.given ? "type" : "precision");

    if (code == EXIT_DONE &&
        (options.total.output != NULL || options.total.to.given || options.total.estimator.given))
        code = fail(EXIT_USAGE, "-o, --to and --estimator are for Redis's sketch, not --product");
    if (code == EXIT_DONE)
        code = load_scope(&options.key, &count.scope);
    if (code == EXIT_DONE)
        code = product_count_open(&count);
    if (code == EXIT_DONE)
        code = read_files(arguments, product_count_take, (void *[]){&count}, 1, &count.skipped);
    if (code == EXIT_DONE)
        code = product_count_report(&count, options.total.json);
    counter_close(&count.counter);
    hlg_scope_free(count.scope);
    return code;
}

static int run(const struct arguments *arguments)
{
    if (options.product.name.given || options.product.type.given || options.product.precision.given)
        return count_as_product(arguments);

    struct sketch_total total = {0};
    int code = check_total_options(&options.total);

    if (code == EXIT_DONE)
        code = protect_inputs(arguments);
    if (code == EXIT_DONE)
        code = load_scope(&options.key, &total.scope);
    if (code == EXIT_DONE)
        code = count_lists(&total, arguments);
    if (code == EXIT_DONE)
        code = total_report(&total, &options.total);
    total_close(&total);
    return code;
}

static void list_choices(void)
{
    list_estimators();
    list_products();
}

static const struct option_row rows[] = {
    TOTAL_OPTIONS(options.total, "also save the sketch"),
    PRODUCT_OPTIONS(options.product),
    KEY_OPTIONS(options.key),
    CANON_OPTION(options.key),
    THREADS_OPTION(options.threads),
    JSON_OPTION(options.total.json),
    INPUT_OPTIONS(options.input),
    {0},
};

const struct command count_command = {
    .name = "count",
    .summary = "count the distinct elements of lists, as PFCOUNT would or under a key",
    .usage = "[FILE...] [-o SKETCH | --product NAME] [-K KEY --scope S]",
    .description = "Prints the count alone. Without -K it equals PFCOUNT, except that a saturated\n"
                   "sketch is called so. With -K it is the count of the tokens, and -o writes an\n"
                   "authenticated keyed sketch file.",
    .example = "hllguard count visitors.txt -o monday.hll",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
    .more_help = list_choices,
};
