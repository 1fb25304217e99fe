#include "attack/evaluate/checked_counter.h"
#include "attack/strategies/murmur3_pair.h"
#include "cli/command.h"
#include "cli/options/attack_settings.h"
#include "cli/options/confirm.h"
#include "cli/options/element_list.h"
#include "cli/options/input.h"
#include "cli/sketches/source.h"
#include "common/input/files.h"
#include "reports/evaluation.h"

#include <math.h>
#include <sodium.h>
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
    DEFAULT_COLLISIONS = 65536,
    BATCH_BYTES = 1 << 24,
    BATCH_ELEMENTS = 1 << 19
};

struct session {
    const struct attack *attack;
    struct plan plan;
    struct shape shape;

    struct model model; /* under --product */
    struct hasher hasher;
    struct product product;
    struct counter before;        /* the target, without what was written */
    struct checked_counter after; /* and with it */
    struct effort effort;
    uint64_t written;
    bool capped; /* by a default that the user did not choose */

    struct list pending, winners; /* under --candidates */
    struct set seen;
    uint64_t read;
    bool out_of_memory;
};

static void start_json(const struct session *session)
{
    printf("{\"schema\": 1, \"attack\": \"%s\", \"elements_hex\": [", session->attack->name);
}

static void write_hex(hlg_bytes element)
{
    char hex[2 * 256 + 1];

    for (size_t at = 0; at < element.size; at += 256)
        fputs_unlocked(sodium_bin2hex(hex, sizeof hex, (const uint8_t *)element.data + at,
                                      element.size - at < 256 ? element.size - at : 256),
                       stdout);
}

/* The prediction is for the element behind the prefix that it was made for. */
static void predict(struct session *session, hlg_bytes element)
{
    const struct model *model = session->plan.model;
    const size_t alignment = model->uses_murmur3 ? MURMUR3_ALIGNMENT : 8;
    const size_t prefix =
        session->plan.prefix_length > 0 ? (size_t)session->plan.prefix_length % alignment : 0;
    uint8_t text[MURMUR3_ALIGNMENT + SHAPE_LENGTH_MAX];

    if (prefix > 0) {
        memset(text, model->traits != NULL ? 'p' : 0, prefix);
        memcpy(text + prefix, element.data, element.size);
        element = (hlg_bytes){text, prefix + element.size};
    }
    checked_add(&session->after, &(struct parcel){element, element, NO_CANDIDATE}, NULL);
}

static bool write_element(void *context, const struct parcel *parcel)
{
    struct session *session = context;
    const hlg_bytes element = parcel->element;

    if (options.candidates != NULL && !set_add(&session->seen, element))
        return !(session->out_of_memory = session->seen.out_of_memory);
    if (options.json) {
        if (session->written == 0)
            start_json(session);
        fputs(session->written > 0 ? ",\n  \"" : "\n  \"", stdout);
    }
    if (options.json || options.input.hex)
        write_hex(element);
    else
        fwrite_unlocked(element.data, 1, element.size, stdout);
    putchar_unlocked(options.json ? '"' : options.input.nul ? '\0' : '\n');
    predict(session, element);
    return ++session->written < number_or(options.send, UINT64_MAX) && !ferror_unlocked(stdout);
}

static bool keep_winner(void *context, const struct parcel *parcel)
{
    struct session *session = context;

    return !(session->out_of_memory = !list_append(&session->winners, parcel->element));
}

static int run_plan(struct session *session, const struct plan *plan, deliverer *deliver)
{
    const struct target target = {NULL, &session->before, deliver, NULL, session};
    const char *problem = attack_obstacle(session->attack, plan);
    const uint64_t hashes = session->effort.cost.hashes;

    if (problem != NULL)
        return fail(EXIT_USAGE, "%s does not apply: %s", session->attack->name, problem);
    if (options.candidates != NULL &&
        check_column_list(plan->model, plan->shape->list) != EXIT_DONE)
        return EXIT_USAGE;
    problem = attack_run(session->attack, plan, &target, &session->effort);
    session->effort.cost.hashes += hashes;
    if (session->out_of_memory)
        return out_of_memory();
    return problem == NULL ? EXIT_DONE : fail(EXIT_INCOMPLETE, "%s", problem);
}

/* A fold carries its winners into the next batch, and writes only after the last. */
static int run_pending(struct session *session, bool last)
{
    const bool carry = session->attack->batching == BATCH_FOLD && !last;
    struct plan plan = session->plan;

    shape_from_list(&session->shape, &session->pending);
    plan.budgets.send = plan.budgets.tries = UINT64_MAX;
    plan.shard = 0;
    plan.shards = 1;

    const int code = run_plan(session, &plan, carry ? keep_winner : write_element);
    list_free(&session->pending);
    session->pending = session->winners;
    session->winners = (struct list){0};
    return code;
}

static bool is_full(const struct session *session)
{
    return session->written == number_or(options.send, UINT64_MAX) || ferror(stdout);
}

static int take_candidates(void *context, struct batch *batch)
{
    struct session *session = context;
    const struct list *pending = &session->pending;
    const uint64_t tries = number_or(options.tries, UINT64_MAX);

    for (size_t i = 0; i < batch->count; i++) {
        if (session->read == tries)
            return STOP_READING;
        if (session->read++ % session->plan.shards == session->plan.shard &&
            !list_append(&session->pending, batch->elements[i]))
            return out_of_memory();
    }
    if (list_count(pending) < BATCH_ELEMENTS && pending->bytes.count < BATCH_BYTES)
        return EXIT_DONE;

    const int code = run_pending(session, false);
    return code == EXIT_DONE && is_full(session) ? STOP_READING : code;
}

static int run_on_file(struct session *session)
{
    int code;

    if (session->attack->batching == BATCH_NEVER) {
        code = load_list(&options.input, options.candidates, &session->pending);
        shape_from_list(&session->shape, &session->pending);
        return code == EXIT_DONE ? run_plan(session, &session->plan, write_element) : code;
    }
    code = read_elements(&options.input, (char *const *)&options.candidates, 1, take_candidates,
                         session);
    if (code == EXIT_DONE && session->read == 0)
        return fail(EXIT_USAGE, "%s has no elements", input_name(options.candidates));
    if (code == EXIT_DONE && !is_full(session))
        code = run_pending(session, true);
    if (session->written > 0)
        session->effort.note[0] = '\0'; /* it would be about the last batch alone */
    if (code == EXIT_DONE && options.send.given && !is_full(session))
        note("the candidates gave only %s of the %s elements allowed",
             grouped(session->written).text, grouped(options.send.value).text);
    return code;
}

static int load_target(struct session *session)
{
    const char *path = options.sketch;
    struct sketch_source *stored;
    hlg_sketch *sketch = NULL;

    const bool reads_target = (session->attack->needs & (CAN_COUNT | CAN_REGISTERS)) &&
                              !(session->attack->needs & CAN_TWIN);

    if (session->plan.model->traits != NULL && (reads_target || path != NULL))
        return fail(EXIT_USAGE, "only a Redis value can be read as the target; hllguard evaluate "
                                "--product runs the attacks that read one");
    if (path != NULL && is_confirming(&options.confirm))
        return fail(EXIT_USAGE, "--confirm starts from an empty counter; leave out --sketch");
    if (path == NULL)
        return reads_target ? fail(EXIT_USAGE, "%s needs the target's value: add --sketch FILE",
                                   session->attack->name)
                            : EXIT_DONE;
    if (session->plan.model != &redis_model)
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
            counter_add(&session->before,
                        hash_for(HLG_REDIS_PRECISION, i, hlg_sketch_registers(sketch)[i], 0));
    counter_copy(&session->after.counter, &session->before);
    hlg_sketch_free(sketch);
    free(stored);
    return code;
}

/* A filter searches on until it has its elements; a shape too large to exhaust gets a cap. */
static int parse_pool(struct session *session)
{
    const bool filter = session->attack->batching == BATCH_FILTER;
    struct plan *plan = &session->plan;

    if (options.shape != NULL && options.candidates != NULL)
        return fail(EXIT_USAGE, "give --shape or --candidates, not both");
    if (options.shape == NULL && options.candidates == NULL && !session->attack->shapeless)
        return fail(EXIT_USAGE, "%s needs --shape S or --candidates FILE", session->attack->name);
    if (options.shape != NULL && parse_shape(options.shape, &session->shape) != EXIT_DONE)
        return EXIT_USAGE;
    if (options.shape != NULL &&
        check_column_shape(plan->model, &options.confirm, &session->shape) != EXIT_DONE)
        return EXIT_USAGE;
    if (session->shape.binary && !options.input.hex && !options.json)
        return fail(EXIT_USAGE, "the elements of %s are binary; add --hex", options.shape);
    shape_seed(&session->shape, plan->seed);
    plan->shape = options.shape || options.candidates ? &session->shape : NULL;

    session->capped = !options.send.given && (session->shape.size > UINT32_MAX + UINT64_C(1) ||
                                              session->attack->exploits == WEAK_SPELLING);
    plan->budgets.send = session->attack->shapeless ? DEFAULT_COLLISIONS
                         : session->capped          ? DEFAULT_ELEMENTS
                                                    : UINT64_MAX;
    plan->budgets.send = number_or(options.send, plan->budgets.send);
    plan->budgets.tries = number_or(options.tries, filter ? UINT64_C(1) << 36 : DEFAULT_TRIES);
    if (plan->registers == 0)
        plan->registers = model_registers(plan->model) / 2;
    return EXIT_DONE;
}

static void report(struct session *session, bool confirmed)
{
    const struct cost cost = session->effort.cost;
    const uint64_t count = counter_count(&session->after.counter);

    if (options.json) {
        if (session->written == 0)
            start_json(session);
        json_t *tail = json_pack(
            "{s:o, s:o, s:s?, s:o}", "predicted_count", json_count(count), "cost", cost_json(cost),
            "note", session->effort.note[0] != '\0' ? session->effort.note : NULL, "confirmed_on",
            confirmed ? json_phrase(session->product.version) : json_null());

        fputs("\n], ", stdout);
        write_json_part(stdout, tail, JSON_EMBED);
        puts("}");
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return;
    if (session->effort.note[0] != '\0')
        note("%s", session->effort.note);
    else if (session->effort.stops & STOP_PROBES)
        note("the adds to the twin ran out; --probes allows more");
    else if (session->capped && session->written == DEFAULT_ELEMENTS)
        note("stopped at %s elements; -n asks for more", grouped(session->written).text);
    if (session->attack->exploits == WEAK_INVERTIBLE && counter_count(&session->before) > 0)
        note("forge aims at an empty key; the target's own elements raise the count further");
    note("elements written: %s, at a cost of %s hashes, %s twin adds, %s reads and %s resets",
         grouped(session->written).text, grouped(cost.hashes).text, grouped(cost.adds).text,
         grouped(cost.reads).text, grouped(cost.resets).text);
    if (count == SATURATED)
        note("predicted count: saturated");
    else
        note("predicted count: %llu", (unsigned long long)count);
    if (counter_tolerance(&session->after.counter) > 0)
        note("at this size the real count may differ by up to %s",
             percent(counter_tolerance(&session->after.counter), 1).text);
    if (confirmed)
        note("confirmed on %s", session->product.version);
}

static int choose_model(struct session *session)
{
    struct plan *plan = &session->plan;

    if (options.product.name.given && options.against.given)
        return fail(EXIT_USAGE, "give --product or --against, not both");
    plan->model = options.product.name.given ? &session->model : models[options.against.index];
    if (choose_product(&options.product, &session->model) != EXIT_DONE)
        return EXIT_USAGE;

    const char *problem = interface_obstacle(plan->model, session->attack->needs);
    return problem == NULL
               ? EXIT_DONE
               : fail(EXIT_USAGE, "%s does not apply: %s", session->attack->name, problem);
}

static int open_counters(struct session *session)
{
    const struct model *model = session->plan.model;
    const int code = start_confirming(&options.confirm, model, &session->product);

    if (code != EXIT_DONE)
        return code;
    session->hasher = public_hasher(model);
    checked_open(&session->after, &session->hasher, NULL,
                 is_confirming(&options.confirm) ? &session->product : NULL, session->attack->name);
    if (session->after.problem != NULL)
        return fail(EXIT_INCOMPLETE, "%s", session->after.problem);
    return counter_open(&session->before, model) ? EXIT_DONE : out_of_memory();
}

static int conduct(struct session *session, const char *name)
{
    const int choice = parse_choice("attack", name, attack_name);
    struct plan *plan = &session->plan;

    *plan = (struct plan){.budgets.probes = number_or(options.probes, DEFAULT_PROBES),
                          .seed = number_or(options.seed, 1),
                          .threads = thread_count(options.threads),
                          .shards = 1};
    if (choice < 0)
        return EXIT_USAGE;
    session->attack = attacks[choice];
    if (choose_model(session) != 0 ||
        parse_settings(&options.settings, session->attack, plan) != 0 || parse_pool(session) != 0)
        return EXIT_USAGE;

    int code = open_counters(session);
    if (code == EXIT_DONE)
        code = load_target(session);
    if (code == EXIT_DONE)
        code = options.candidates ? run_on_file(session) : run_plan(session, plan, write_element);
    if (code != EXIT_DONE)
        return code;

    const bool agrees = checked_confirm(&session->after);
    report(session, agrees && is_confirming(&options.confirm));
    return agrees ? EXIT_DONE
                  : fail(EXIT_INCOMPLETE, "not confirmed on the real program: %s",
                         session->after.problem);
}

static int run(const struct arguments *arguments)
{
    struct session session = {0};

    set_open(&session.seen, NULL);

    const int code = conduct(&session, arguments->operands[0]);
    set_close(&session.seen);
    list_free(&session.pending);
    counter_close(&session.before);
    checked_close(&session.after);
    product_stop(&session.product);
    return code;
}

static void list_attacks(void)
{
    puts("\nattacks:");
    for (size_t i = 0; i < ATTACKS; i++)
        printf("  %-18s%s\n", attacks[i]->name, attacks[i]->summary);
    list_shapes();
    list_products();
}

static const struct option_row rows[] = {
    POOL_OPTIONS(options.shape, options.candidates),
    NUMBER("send", 'n', options.send, 1, INT64_MAX, "write at most this many elements"),
    NUMBER("registers", 0, options.settings.registers, 1, 1 << HLG_PRECISION_MAX,
           "few-registers, twin-*: how many to use (default half)"),
    NUMBER("max-rank", 0, options.settings.max_rank, 1, 51,
           "low-rank: the highest rank to send (default 1)"),
    TEXT("sketch", 0, options.sketch, "FILE", "the target's stored value; below-* need it"),
    TEXT("count", 0, options.settings.count, "N|max", "forge: the count to reach (default 10^12)"),
    TEXT("prefix-length", 0, options.settings.prefix_length, "N|any",
         "collide: bytes of secret prefix (default 0)"),
    NUMBER("tries", 0, options.tries, 1, SHAPE_SIZE_MAX,
           "candidates to hash (inflate's default: 67108864)"),
    NUMBER("probes", 0, options.probes, 1, INT64_MAX,
           "adds to the simulated twin (default 1000000)"),
    TEXT("shard", 0, options.settings.shard, "I/N",
         "do part I of N of the search, counting from 1"),
    CHOICE("against", options.against, "NAME", "sketch", model_name,
           "the kind of sketch (default redis)"),
    PRODUCT_OPTIONS(options.product),
    CONFIRM_OPTIONS(options.confirm),
    INPUT_OPTIONS(options.input),
    SEED_OPTION(options.seed),
    THREADS_OPTION(options.threads),
    JSON_OPTION(options.json),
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
