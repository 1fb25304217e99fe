#include "attack/evaluate/wrapped.h"
#include "cli/command.h"
#include "cli/options/attack_settings.h"
#include "cli/options/confirm.h"
#include "cli/options/element_list.h"
#include "cli/options/input.h"
#include "cli/output/evaluation.h"
#include "common/input/files.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_PATIENCE = 30,
    DEFAULT_SEND = 1000000,
    LIMITED_SEND_MAX = 10000000 /* a higher --limit is reached only if --send asks for it */
};

static struct {
    const char *shape, *candidates, *honest_file, *honest_shape, *outsider, *tolerance;
    const char *counter, *title;
    struct number honest, send, tries, probes, threshold, trials, seed, threads, twins, reads,
        limit, timeout;
    struct texts fail_on, attacks, defences;
    struct choice sketch, estimator;
    struct product_options product;
    struct confirm_options confirm;
    bool all_rows;
    struct input_format input;
    struct report_options report;
} options;

struct setup {
    struct experiment experiment;
    struct chosen_model model;
    struct shape shape, honest_shape;
    struct list candidates, honest;
    bool fail_on[DEFENCES];
    struct program program;
    struct evaluation evaluation;
};

static const char *defence_name(int index)
{
    return index < DEFENCES ? defences[index]->name : NULL;
}

static int choose(const char *what, const struct texts *names, choice_name *name, bool *chosen,
                  bool all_by_default)
{
    for (int i = 0; name(i) != NULL; i++)
        chosen[i] = all_by_default && names->count == 0;
    for (size_t i = 0; i < names->count; i++) {
        const int choice = parse_choice(what, names->items[i], name);

        if (choice < 0)
            return EXIT_USAGE;
        chosen[choice] = true;
    }
    return EXIT_DONE;
}

static int choose_cells(struct setup *setup)
{
    struct experiment *experiment = &setup->experiment;

    if (choose("attack", &options.attacks, attack_name, experiment->attacks, true) != 0 ||
        choose("defence", &options.defences, defence_name, experiment->defences, true) != 0 ||
        choose("defence", &options.fail_on, defence_name, setup->fail_on, false) != 0)
        return EXIT_USAGE;
    for (size_t i = 0; i < DEFENCES; i++)
        experiment->defences[i] |= setup->fail_on[i];
    return EXIT_DONE;
}

/* A limit of 0 takes the capability away. An application may show more than its product does, so
 * only the default is held to the product's interface. */
static int choose_outsider(struct experiment *experiment)
{
    const unsigned reading = CAN_COUNT | CAN_REGISTERS;
    unsigned has =
        options.outsider != NULL ? 0 : CAN_ALL & ~interface_lacks(experiment->plan.model);

    if (options.outsider != NULL && parse_capabilities(options.outsider, &has) != EXIT_DONE)
        return EXIT_USAGE;
    if (options.twins.value > 0 && (has & CAN_TWIN) == 0)
        return fail(EXIT_USAGE,
                    "--twins is for an outsider that has twins: add twin to --outsider");
    if (options.reads.value > 0 && (has & reading) == 0)
        return fail(EXIT_USAGE, "--reads is for an outsider that reads: add count to --outsider");
    experiment->lacks = (CAN_ALL & ~has) | (number_or(options.twins, 1) == 0 ? CAN_TWIN : 0) |
                        (number_or(options.reads, 1) == 0 ? reading : 0);
    experiment->outsider_stated = options.outsider != NULL;
    experiment->plan.twins = options.twins.value;
    experiment->plan.reads = options.reads.value;
    return EXIT_DONE;
}

static int choose_model(struct setup *setup)
{
    const struct model **model = &setup->experiment.plan.model;
    const hlg_estimator estimator = (hlg_estimator)options.estimator.index;

    if (options.product.name.given && options.sketch.given)
        return fail(EXIT_USAGE, "give --product or --sketch, not both");
    *model = models[options.sketch.index];
    if (choose_product(&options.product, &setup->model, model) != EXIT_DONE)
        return EXIT_USAGE;
    if (options.estimator.given && *model != &redis_model)
        return fail(EXIT_USAGE, "--estimator is for Redis's sketch; %s has its own",
                    (*model)->name);
    if (estimator != redis_model.estimator) {
        setup->model.own = redis_model_under(estimator);
        *model = &setup->model.own;
    }
    return EXIT_DONE;
}

static const char *counter_name(int index)
{
    return index == 0 ? counter_defence.name : NULL;
}

/* A black box has one defence, one outsider and its own attacks. */
static int choose_black_box(struct setup *setup)
{
    struct experiment *experiment = &setup->experiment;
    const struct {
        const char *name;
        bool given;
    } others[] = {{"product", options.product.name.given},
                  {"type", options.product.type.given},
                  {"precision", options.product.precision.given},
                  {"sketch", options.sketch.given},
                  {"estimator", options.estimator.given},
                  {"outsider", options.outsider != NULL},
                  {"twins", options.twins.given},
                  {"reads", options.reads.given},
                  {"tries", options.tries.given},
                  {"trials", options.trials.given},
                  {"attack", options.attacks.count > 0},
                  {"spawn or --confirm", is_confirming(&options.confirm)}};

    for (size_t i = 0; i < LENGTH(others); i++)
        if (others[i].given)
            return fail(
                EXIT_USAGE,
                "--%s is for a model; --counter attacks the real thing, by adds and counts alone",
                others[i].name);
    if (options.counter[strspn(options.counter, " ")] == '\0')
        return fail(EXIT_USAGE, "--counter needs a command");
    experiment->counter = options.counter;
    experiment->patience = (unsigned)number_or(options.timeout, DEFAULT_PATIENCE);
    experiment->plan.model = &wrapped_model;
    experiment->plan.budgets.probes =
        smaller(number_or(options.probes, BLACK_BOX_PROBES), HELD_ELEMENTS_MAX);
    experiment->honest = options.honest.value;
    experiment->trials = BLACK_BOX_TRIALS;
    experiment->lacks = CAN_ALL & ~count_inflate_attack.needs;
    experiment->outsider_stated = true;
    return choose("defence", &options.defences, counter_name, experiment->defences, true) != 0
               ? EXIT_USAGE
               : choose("defence", &options.fail_on, counter_name, setup->fail_on, false);
}

static int choose_matrix(struct setup *setup)
{
    if (options.timeout.given)
        return fail(EXIT_USAGE, "--timeout is for --counter");
    return choose_cells(setup) != EXIT_DONE || choose_model(setup) != EXIT_DONE
               ? EXIT_USAGE
               : choose_outsider(&setup->experiment);
}

static int load_honest(struct setup *setup)
{
    int code = load_list(&options.input, options.honest_file, &setup->honest);

    if (code == EXIT_DONE && options.candidates != NULL) {
        code = remove_honest(&setup->candidates, &setup->honest);
        shape_from_list(&setup->shape, &setup->candidates);
    } else if (code == EXIT_DONE) {
        code = fit_to_canon(&setup->honest, &setup->shape);
    }
    shape_from_list(&setup->honest_shape, &setup->honest);
    setup->experiment.honest = list_count(&setup->honest);
    return code;
}

/* One canonical form must take the honest users and the outsider's identifiers alike. */
static int parse_honest_shape(struct setup *setup)
{
    const int code = parse_shape(options.honest_shape, &setup->honest_shape);

    if (code == EXIT_DONE && setup->shape.canon != HLG_CANON_NONE &&
        setup->shape.canon != setup->honest_shape.canon) {
        note("the honest users are no %s, so the defences use no canonical form",
             hlg_canon_name(setup->shape.canon));
        setup->shape.canon = HLG_CANON_NONE;
    }
    return code;
}

static const char *shape_text(void)
{
    if (options.shape != NULL)
        return options.shape;
    return options.product.type.index == TYPE_INT64 ? "int:0-9223372036854775807" : "uuid4";
}

static int choose_pools(struct setup *setup)
{
    struct experiment *experiment = &setup->experiment;

    if (options.shape != NULL && options.candidates != NULL)
        return fail(EXIT_USAGE, "give --shape or --candidates, not both");
    if (options.honest.given && options.honest_file != NULL)
        return fail(EXIT_USAGE, "give --honest or --honest-file, not both");

    if (options.honest_shape != NULL && options.honest_file != NULL)
        return fail(EXIT_USAGE, "give --honest-shape or --honest-file, not both");

    int code = parse_shape(shape_text(), &setup->shape);
    setup->honest_shape = setup->shape;
    if (code == EXIT_DONE && options.candidates != NULL) {
        code = load_list(&options.input, options.candidates, &setup->candidates);
        shape_from_list(&setup->shape, &setup->candidates);
    }
    if (code == EXIT_DONE && options.honest_shape != NULL)
        code = parse_honest_shape(setup);
    if (code == EXIT_DONE && options.honest_file != NULL) {
        code = load_honest(setup);
    } else if (code == EXIT_DONE && experiment->honest >= setup->honest_shape.size) {
        experiment->honest = setup->honest_shape.size / 2;
        note("the shape has only %s identifiers, so %s of them are the honest users",
             grouped(setup->honest_shape.size).text, grouped(experiment->honest).text);
    }
    return code;
}

static int parse_tolerance(double *tolerance)
{
    char *end;

    if (options.tolerance == NULL)
        return EXIT_DONE;
    *tolerance = strtod(options.tolerance, &end) / 100;
    if (strcmp(end + (*end == '%'), "") == 0 && *tolerance >= 1e-6 && *tolerance <= 1000)
        return EXIT_DONE;
    return fail(
        EXIT_USAGE,
        "--tolerance takes a percentage from 0.0001 to 100000, such as 3 or 2.5%%; not \"%s\"",
        options.tolerance);
}

static int configure(struct setup *setup)
{
    const uint64_t threshold = options.threshold.value;

    setup->experiment = (struct experiment){
        .plan = {.shape = &setup->shape,
                 .budgets.send = smaller(
                     number_or(options.send, options.limit.given ? LIMITED_SEND_MAX : DEFAULT_SEND),
                     number_or(options.limit, UINT64_MAX)),
                 .budgets.tries = number_or(options.tries, DEFAULT_TRIES),
                 .budgets.probes = number_or(options.probes, DEFAULT_PROBES),
                 .threshold = threshold,
                 .limit = options.limit.value,
                 .seed = number_or(options.seed, 1),
                 .threads = thread_count(options.threads),
                 .in_matrix = true,
                 .shards = 1,
                 .count = threshold > DEFAULT_FORGED_COUNT / 2 ? 2 * threshold : 0},
        .tries_stated = options.tries.given,
        .probes_stated = options.probes.given,
        .honest_shape = &setup->honest_shape,
        .honest = number_or(options.honest, 100000),
        .trials = (unsigned)number_or(options.trials, 3),
        .program = is_confirming(&options.confirm) ? &setup->program : NULL,
        .progress = show_progress};
    if ((options.counter != NULL ? choose_black_box : choose_matrix)(setup) != EXIT_DONE ||
        parse_tolerance(&setup->experiment.tolerance) != EXIT_DONE)
        return EXIT_USAGE;

    const struct model *model = setup->experiment.plan.model;
    int code = choose_pools(setup);

    if (code == EXIT_DONE)
        code = check_column(model, &options.confirm, &setup->shape);
    if (code == EXIT_DONE)
        code = check_column(model, &options.confirm, &setup->honest_shape);
    if (code == EXIT_DONE)
        code = prepare_publication(&options.report, NULL);
    return code == EXIT_DONE ? start_confirming(&options.confirm, model, &setup->program) : code;
}

static int run(const struct arguments *arguments)
{
    struct setup *setup = calloc(1, sizeof *setup);
    struct problem problem;

    if (setup == NULL)
        return out_of_memory();

    int code = configure(setup);
    if (code == EXIT_DONE && !(options.counter != NULL ? evaluate_black_box : evaluate)(
                                 &setup->evaluation, &setup->experiment, &problem))
        code = report_problem(&problem);
    show_progress(1);
    program_stop(&setup->program);
    if (code == EXIT_DONE)
        code = publish_evaluation(
            &setup->evaluation,
            &(struct evaluation_request){
                arguments, &options.report, options.seed,
                options.candidates != NULL ? input_name(options.candidates) : shape_text(),
                options.title, options.honest_shape, options.all_rows, setup->fail_on});
    evaluation_free(&setup->evaluation);
    list_free(&setup->candidates);
    list_free(&setup->honest);
    free(setup);
    return code;
}

static void list_choices(void)
{
    list_shapes();
    list_capabilities();
    print_choices("defences", defence_name);
    print_choices("sketches", model_name);
    list_estimators();
    list_products();
    puts("\nthe lines that a --counter reads:\n"
         "  new NAME     replace the counter by an empty one of this name; no reply\n"
         "  add ELEMENT  no reply; the elements of a binary shape are in hex\n"
         "  count        print the count, unrounded, on a line, and flush");
}

static const struct option_row rows[] = {
    HEADING("your service"),
    POOL_OPTIONS(options.shape, options.candidates),
    NUMBER("honest", 0, options.honest, 0, HELD_ELEMENTS_MAX, "honest users (default 100000)"),
    TEXT("honest-file", 0, options.honest_file, "FILE", "or your real identifiers"),
    TEXT("honest-shape", 0, options.honest_shape, "S", "their shape, if it is not the outsider's"),
    TEXT("tolerance", 0, options.tolerance, "PERCENT",
         "the error that matters (default: five standard errors)"),
    NUMBER("threshold", 0, options.threshold, 1, UINT64_C(1) << 61,
           "can an alarm at this count be dodged, or set off?"),
    HEADING("the outsider"),
    TEXT("outsider", 0, options.outsider, "CAP,...", "what it can do (default: everything)"),
    NUMBER("limit", 0, options.limit, 1, INT64_MAX, "identifiers that it can have counted"),
    NUMBER("twins", 0, options.twins, 0, INT64_MAX,
           "counters with the same secret that it can fill from empty"),
    NUMBER("reads", 0, options.reads, 0, INT64_MAX, "times that it can read a count"),
    HEADING("the counter, if it is not Redis's"),
    TEXT("counter", 0, options.counter, "COMMAND",
         "any counter, in a child that obeys new, add and count"),
    NUMBER("timeout", 0, options.timeout, 1, 3600, "seconds to wait for that child (default 30)"),
    PRODUCT_OPTIONS(options.product),
    CHOICE("sketch", options.sketch, "NAME", "sketch", model_name,
           "the kind of sketch (default redis)"),
    ESTIMATOR_OPTION(options.estimator),
    HEADING("how hard to try"),
    NUMBER("send", 0, options.send, 1, HELD_ELEMENTS_MAX,
           "elements to send to the target (default 1000000)"),
    NUMBER("tries", 0, options.tries, 1, SHAPE_SIZE_MAX, "hashes to search (default 67108864)"),
    NUMBER("probes", 0, options.probes, 1, INT64_MAX, "adds to a twin counter (default 1000000)"),
    NUMBER("trials", 0, options.trials, 1, 1000, "sets of keys and users to try (default 3)"),
    TEXTS("attack", options.attacks, "NAME", "run only this attack; may be repeated"),
    TEXTS("defence", options.defences, "NAME", "run only this defence; may be repeated"),
    SEED_OPTION(options.seed),
    THREADS_OPTION(options.threads),
    HEADING("confirming on the real program"),
    TEXT("spawn", 0, options.confirm.server, "BINARY",
         "confirm on a private server, such as redis-server"),
    CONFIRM_OPTIONS(options.confirm),
    HEADING("the report"),
    TEXT("title", 0, options.title, "TEXT", "the name of your service"),
    TEXT("output", 'o', options.report.output, "DIR", "also write report.json and report.html"),
    TEXTS("fail-on", options.fail_on, "DEFENCE",
          "exit 1 if it is broken, 3 if undecided; may be repeated"),
    FLAG("all-rows", 0, options.all_rows, "print every measurement, with its prediction and cost"),
    JSON_OPTION(options.report.json),
    INPUT_OPTIONS(options.input),
    {0},
};

const struct command evaluate_command = {
    .name = "evaluate",
    .summary = "run every attack against every defence: how wrong can my count be made?",
    .usage = "[--shape S | --candidates FILE] [--honest N | --honest-file FILE]\n"
             "                         [--outsider CAP,...] [--send N] [--spawn BINARY] [-o DIR]",
    .description =
        "Simulates honest users and an outsider who chooses identifiers (default shape:\n"
        "uuid4), and reports the true and the reported count under each defence. It\n"
        "touches no server but the private one that --spawn or --confirm starts.\n"
        "With --counter, it attacks whatever counter your command wraps.",
    .example =
        "hllguard evaluate --shape ipv4:10.0.0.0/8 --send 20000 --spawn redis-server -o report",
    .options = rows,
    .run = run,
    .more_help = list_choices,
};
