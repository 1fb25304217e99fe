#include "attack/batching.h"
#include "attack/evaluate/checked_counter.h"
#include "attack/strategies/murmur3_pair.h"
#include "cli/command.h"
#include "cli/options/attack_settings.h"
#include "cli/options/confirm.h"
#include "cli/options/element_list.h"
#include "cli/options/input.h"
#include "cli/sketches/source.h"
#include "common/input/files.h"
#include "reports/elements.h"

#include <stdlib.h>
#include <string.h>

static struct {
    const char *shape, *candidates, *sketch;
    struct number send, tries, probes, seed, threads;
    struct attack_settings settings;
    struct choice against;
    struct product_options product;
    struct confirm_options confirm;
    struct input_format input;
    bool json;
} options;

enum {
    DEFAULT_ELEMENTS = 1000000,
    DEFAULT_COLLISIONS = 65536
};

struct attack_job {
    const struct attack *attack;
    struct plan plan;
    struct shape shape;
    struct list candidates;
    struct chosen_model model;
    struct hasher hasher;
    struct program program;
    struct counter before;        /* the target, without what was written */
    struct checked_counter after; /* and with it */
    struct element_writer writer;
    struct effort effort;
    struct problem disagreement; /* of the real program */
    bool capped;                 /* by a default that the user did not choose */
};

/* Writes an element, and counts it behind the secret prefix that it was made for. */
static bool deliver(void *context, const struct parcel *parcel)
{
    struct attack_job *job = context;
    const int prefix_length = job->plan.prefix_length;
    const size_t prefix = prefix_length > 0 ? (size_t)prefix_length % MURMUR3_ALIGNMENT : 0;
    uint8_t text[MURMUR3_ALIGNMENT + SHAPE_LENGTH_MAX];
    hlg_bytes element = parcel->element;

    write_element(&job->writer, element);
    if (prefix > 0) {
        memset(text, 'p', prefix);
        memcpy(text + prefix, element.data, element.size);
        element = (hlg_bytes){text, prefix + element.size};
    }
    return checked_add(&job->after, &(struct parcel){element, element, NO_CANDIDATE}, NULL,
                       &(uint64_t){0}, &job->disagreement) &&
           !ferror_unlocked(stdout);
}

static bool take_candidates(void *context, struct batch *batch)
{
    struct batcher *batcher = context;

    for (size_t i = 0; i < batch->count && !batcher->full; i++)
        if (!column_accepts(batcher->plan->model, batch->elements[i], &batch->problem) ||
            !batcher_add(batcher, batch->elements[i], &batch->problem))
            return false;
    batch->enough = batcher->full;
    return true;
}

static int run_on_stream(struct attack_job *job, const struct target *target)
{
    struct batcher batcher = {job->attack, &job->plan, target};
    struct input_job input = {.format = &options.input,
                              .paths = (char *const *)&options.candidates,
                              .path_count = 1,
                              .handle = take_candidates,
                              .contexts = (void *[]){&batcher},
                              .note = note};
    struct problem problem;

    job->plan.budgets.tries = number_or(options.tries, UINT64_MAX);
    set_open(&batcher.seen, NULL);

    const bool done = read_input(&input, &problem) &&
                      (batcher.read > 0 ||
                       bad_input(&problem, "%s has no elements", input_name(options.candidates))) &&
                      batcher_finish(&batcher, &problem);
    job->effort = batcher.effort;
    if (done && options.send.given && !batcher.stopped)
        note("the candidates gave only %s of the %s elements allowed",
             grouped(batcher.effort.sent).text, grouped(options.send.value).text);
    batcher_close(&batcher);
    return done ? EXIT_DONE : report_problem(&problem);
}

static int run_attack(struct attack_job *job)
{
    const struct target target = {NULL, &job->before, deliver, NULL, job};
    struct problem problem;
    int code = EXIT_DONE;

    if (options.candidates != NULL && job->attack->batching != BATCH_NEVER)
        return run_on_stream(job, &target);
    if (options.candidates != NULL) {
        code = load_list(&options.input, options.candidates, &job->candidates);
        shape_from_list(&job->shape, &job->candidates);
        if (code == EXIT_DONE)
            code = check_column(job->plan.model, &options.confirm, &job->shape);
    }
    if (code == EXIT_DONE && !attack_run(job->attack, &job->plan, &target, &job->effort, &problem))
        return report_problem(&problem);
    return code;
}

static int load_target(struct attack_job *job)
{
    const char *path = options.sketch;
    struct sketch_source *stored;
    hlg_sketch *sketch = NULL;

    const bool reads_target =
        (job->attack->needs & (CAN_COUNT | CAN_REGISTERS)) && !(job->attack->needs & CAN_TWIN);

    if (job->plan.model->traits != NULL && (reads_target || path != NULL))
        return fail(EXIT_USAGE, "only a Redis value can be read as the target; hllguard evaluate "
                                "--product runs the attacks that read one");
    if (path != NULL && is_confirming(&options.confirm))
        return fail(EXIT_USAGE, "--confirm starts from an empty counter; leave out --sketch");
    if (path == NULL)
        return reads_target ? fail(EXIT_USAGE, "%s needs the target's value: add --sketch FILE",
                                   job->attack->name)
                            : EXIT_DONE;
    if (job->plan.model != &redis_model)
        return fail(EXIT_USAGE, "--sketch is a Redis value, so it does not go with --against");

    int code = read_sketch(path, &stored);
    if (code == EXIT_DONE)
        code = require_sketch(stored);
    if (code == EXIT_DONE && stored->key_id[0] != '\0')
        code = fail(EXIT_USAGE,
                    "%s is keyed, so the public hash says nothing of its registers; "
                    "hllguard evaluate shows that",
                    stored->name);
    if (code == EXIT_DONE)
        code = decode_sketch(stored, &sketch);
    for (size_t i = 0; code == EXIT_DONE && i < HLG_REDIS_REGISTERS; i++)
        if (hlg_sketch_registers(sketch)[i] > 0)
            counter_add(&job->before,
                        hash_for(HLG_REDIS_PRECISION, i, hlg_sketch_registers(sketch)[i], 0));
    counter_copy(&job->after.counter, &job->before);
    job->plan.honest = counter_count(&job->before);
    hlg_sketch_free(sketch);
    free(stored);
    return code;
}

/* A filter searches on until it has its elements; a shape too large to exhaust gets a cap. */
static int parse_pool(struct attack_job *job)
{
    const bool filter = job->attack->batching == BATCH_FILTER;
    struct plan *plan = &job->plan;

    if (options.shape != NULL && options.candidates != NULL)
        return fail(EXIT_USAGE, "give --shape or --candidates, not both");
    if (options.shape == NULL && options.candidates == NULL && !job->attack->shapeless)
        return fail(EXIT_USAGE, "%s needs --shape S or --candidates FILE", job->attack->name);
    if (options.shape != NULL && parse_shape(options.shape, &job->shape) != EXIT_DONE)
        return EXIT_USAGE;
    if (options.shape != NULL &&
        check_column(plan->model, &options.confirm, &job->shape) != EXIT_DONE)
        return EXIT_USAGE;
    if (job->shape.binary && !options.input.hex && !options.json)
        return fail(EXIT_USAGE, "the elements of %s are binary; add --hex", options.shape);
    shape_seed(&job->shape, plan->seed);
    plan->shape = options.shape || options.candidates ? &job->shape : NULL;

    job->capped = !options.send.given && (job->shape.size > UINT32_MAX + UINT64_C(1) ||
                                          job->attack->exploits == WEAK_SPELLING);
    plan->budgets.send = job->attack->shapeless ? DEFAULT_COLLISIONS
                         : job->capped          ? DEFAULT_ELEMENTS
                                                : UINT64_MAX;
    plan->budgets.send = number_or(options.send, plan->budgets.send);
    plan->budgets.tries = number_or(options.tries, filter ? UINT64_C(1) << 36 : DEFAULT_TRIES);
    if (plan->registers == 0)
        plan->registers = model_registers(plan->model) / 2;
    return EXIT_DONE;
}

static void report(struct attack_job *job, bool confirmed)
{
    const struct cost cost = job->effort.cost;
    const uint64_t count = counter_count(&job->after.counter);

    if (options.json)
        finish_elements_json(&job->writer, &job->effort, count,
                             confirmed ? job->program.version : NULL);
    if (fflush(stdout) != 0 || ferror(stdout))
        return;
    if (job->effort.note[0] != '\0')
        note("%s", job->effort.note);
    else if (job->effort.stops & STOP_PROBES)
        note("the adds to the twin ran out; --probes allows more");
    else if (job->capped && job->writer.written == DEFAULT_ELEMENTS)
        note("stopped at %s elements; -n asks for more", grouped(job->writer.written).text);
    if (job->attack->exploits == WEAK_INVERTIBLE && counter_count(&job->before) > 0)
        note("forge aims at an empty key; the target's own elements raise the count further");
    note("elements written: %s, at a cost of %s hashes, %s twin adds, %s reads and %s resets",
         grouped(job->writer.written).text, grouped(cost.hashes).text, grouped(cost.adds).text,
         grouped(cost.reads).text, grouped(cost.resets).text);
    if (count == SATURATED)
        note("predicted count: saturated");
    else
        note("predicted count: %llu", (unsigned long long)count);
    if (counter_tolerance(&job->after.counter) > 0)
        note("at this size the real count may differ by up to %s",
             percent(counter_tolerance(&job->after.counter), 1).text);
    if (confirmed)
        note("confirmed on %s", job->program.version);
}

static int choose_model(struct attack_job *job)
{
    struct plan *plan = &job->plan;

    if (options.product.name.given && options.against.given)
        return fail(EXIT_USAGE, "give --product or --against, not both");
    plan->model = models[options.against.index];
    if (choose_product(&options.product, &job->model, &plan->model) != EXIT_DONE)
        return EXIT_USAGE;

    const char *problem = interface_obstacle(plan->model, job->attack->needs);
    return problem == NULL ? EXIT_DONE
                           : fail(EXIT_USAGE, "%s does not apply: %s", job->attack->name, problem);
}

static int open_counters(struct attack_job *job)
{
    const struct model *model = job->plan.model;
    const int code = start_confirming(&options.confirm, model, &job->program);
    struct problem problem;

    job->hasher = public_hasher(model);
    if (code != EXIT_DONE)
        return code;
    if (!checked_open(&job->after, &job->hasher, NULL,
                      is_confirming(&options.confirm) ? &job->program : NULL, job->attack->name,
                      &problem))
        return report_problem(&problem);
    return counter_open(&job->before, model) ? EXIT_DONE : out_of_memory();
}

static int conduct(struct attack_job *job, const char *name)
{
    const int choice = parse_choice("attack", name, attack_name);
    struct plan *plan = &job->plan;

    *plan = (struct plan){.budgets.probes = number_or(options.probes, DEFAULT_PROBES),
                          .seed = number_or(options.seed, 1),
                          .threads = thread_count(options.threads),
                          .shards = 1};
    if (choice < 0)
        return EXIT_USAGE;
    job->attack = attacks[choice];
    job->writer =
        (struct element_writer){stdout, name, options.json, options.input.hex, options.input.nul};
    if (choose_model(job) != 0 || parse_settings(&options.settings, job->attack, plan) != 0 ||
        parse_pool(job) != 0)
        return EXIT_USAGE;

    int code = open_counters(job);
    if (code == EXIT_DONE)
        code = load_target(job);
    if (code == EXIT_DONE)
        code = run_attack(job);
    if (code != EXIT_DONE)
        return code;

    const bool agrees =
        job->disagreement.cause == CAUSE_NONE && checked_confirm(&job->after, &job->disagreement);
    report(job, agrees && is_confirming(&options.confirm));
    return agrees ? EXIT_DONE
                  : fail(EXIT_INCOMPLETE, "not confirmed on the real program: %s",
                         job->disagreement.text);
}

static int run(const struct arguments *arguments)
{
    struct attack_job job = {0};
    const int code = conduct(&job, arguments->operands[0]);

    list_free(&job.candidates);
    counter_close(&job.before);
    checked_close(&job.after);
    program_stop(&job.program);
    return code;
}

static void list_attacks(void)
{
    puts("\nattacks:");
    for (size_t i = 0; i < ATTACKS; i++)
        printf("  %-18s%s\n", attacks[i]->name, attacks[i]->summary);
    list_shapes();
    print_choices("sketches", model_name);
    list_products();
}

static const struct option_row rows[] = {
    JSON_OPTION(options.json),
    HEADING("what to choose from, and how much"),
    POOL_OPTIONS(options.shape, options.candidates),
    NUMBER("send", 'n', options.send, 1, INT64_MAX, "write at most this many elements"),
    NUMBER("tries", 0, options.tries, 1, SHAPE_SIZE_MAX,
           "candidates to hash (inflate's default: 67108864)"),
    NUMBER("probes", 0, options.probes, 1, INT64_MAX,
           "adds to the simulated twin (default 1000000)"),
    TEXT("shard", 0, options.settings.shard, "I/N",
         "do part I of N of the search, counting from 1"),
    SEED_OPTION(options.seed),
    THREADS_OPTION(options.threads),
    HEADING("settings of single attacks"),
    NUMBER("registers", 0, options.settings.registers, 1, 1 << HLG_PRECISION_MAX,
           "few-registers, twin-*: how many to use (default half)"),
    NUMBER("max-rank", 0, options.settings.max_rank, 1, 51,
           "low-rank: the highest rank to send (default 1)"),
    NUMBER("threshold", 0, options.settings.threshold, 1, INT64_MAX,
           "*dodge: the count to stay under"),
    TEXT("count", 0, options.settings.count, "N|max", "forge: the count to reach (default 10^12)"),
    TEXT("prefix-length", 0, options.settings.prefix_length, "N|any",
         "collide: bytes of secret prefix (default 0)"),
    HEADING("the target"),
    TEXT("sketch", 0, options.sketch, "FILE", "its stored value, for the attacks that read it"),
    CHOICE("against", options.against, "NAME", "sketch", model_name,
           "the kind of sketch (default redis)"),
    PRODUCT_OPTIONS(options.product),
    CONFIRM_OPTIONS(options.confirm),
    INPUT_OPTIONS(options.input),
    {0},
};

const struct command attack_command = {
    .name = "attack",
    .summary = "write the elements that one attack selects, to test your own pipeline",
    .usage = "NAME (--shape S | --candidates FILE) [-n N]",
    .description =
        "Writes distinct elements to stdout, and the count that they will give to stderr.\n"
        "It opens no connection, but to the private program that --confirm starts.",
    .example = "hllguard attack inflate --shape ipv4:10.0.0.0/8 | hllguard count",
    .options = rows,
    .fewest_operands = 1,
    .most_operands = 1,
    .run = run,
    .more_help = list_attacks,
};
