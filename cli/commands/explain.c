#include "cli/command.h"
#include "cli/options/common.h"
#include "cli/options/input.h"
#include "cli/options/stored.h"
#include "cli/output/publish.h"
#include "reports/explanation.h"

#include <hllguard/murmur.h>

#include <limits.h>

static struct {
    const char *source, *false_alarm_rate;
    struct stored_options stored;
    struct input_format input;
    struct number threads;
    struct report_options report;
} options;

/* Each thread hashes rows, and keeps them until its turn to replay them. */
struct worker {
    _Alignas(64) struct replay *replay;
    const struct stored_counter *counter;
    size_t source_field;
    ARRAY(struct hashed_row) hashed;
    struct list sources;
    byte_array form;
    bool saw_source;
};

/* On HLG_ERR_ELEMENT, the row is hashed as it stands. */
static hlg_status hash_element(struct worker *worker, hlg_bytes element, struct hashed_row *row)
{
    const struct stored_counter *counter = worker->counter;
    hlg_status status = HLG_OK;

    if (counter->feed.kind != FEED_PLAIN) {
        char text[TOKEN_MAX];
        size_t unparsed = 0;
        const hlg_bytes token = feed_element(&counter->feed, element, text, &unparsed);

        if (token.data == NULL)
            return HLG_ERR_MEMORY;
        *row = replay_hash(worker->replay, token, token);
        row->unkeyed_hash = hlg_murmur64a(element.data, element.size, HLG_REDIS_SEED);
        return unparsed > 0 ? HLG_ERR_ELEMENT : HLG_OK;
    }

    hlg_bytes identity = element;

    if (counter->canon != HLG_CANON_NONE) {
        if (!array_reserve(&worker->form, element.size + 16))
            return HLG_ERR_MEMORY;
        identity.data = worker->form.items;
        status = hlg_canonical(counter->canon, element.data, element.size, worker->form.items,
                               worker->form.capacity, &identity.size);
    }
    *row = replay_hash(worker->replay, element, status == HLG_OK ? identity : element);
    return status;
}

static bool hash_batch(void *context, struct batch *batch)
{
    struct worker *worker = context;

    if (!array_reserve(&worker->hashed, batch->count))
        return no_memory(&batch->problem);
    for (size_t i = 0; i < batch->count; i++) {
        const hlg_status status =
            hash_element(worker, batch->elements[i], &worker->hashed.items[worker->hashed.count]);

        if (status != HLG_OK && status != HLG_ERR_ELEMENT)
            return no_memory(&batch->problem);
        if (status != HLG_OK && !admit_unparsed(batch, i, worker->counter->canon))
            continue;
        worker->hashed.count++;
        if (options.source == NULL)
            continue;

        const hlg_bytes source = batch->fields[i][worker->source_field];

        worker->saw_source |= source.size > 0;
        if (!list_append(&worker->sources, source))
            return no_memory(&batch->problem);
    }
    return true;
}

static bool replay_rows(void *context, struct problem *problem)
{
    struct worker *worker = context;

    if (!replay_add(worker->replay, worker->hashed.items, worker->hashed.count, &worker->sources))
        return no_memory(problem);
    worker->hashed.count = worker->sources.bytes.count = worker->sources.ends.count = 0;
    return worker->replay->seen.used <= HELD_ELEMENTS_MAX ||
           bad_input(problem,
                     "--source remembers each distinct element, and can hold %s; give a shorter "
                     "period, or leave it out",
                     grouped(HELD_ELEMENTS_MAX).text);
}

static bool replay_logs(const struct worker *model, const struct arguments *arguments,
                        struct explanation_report *report, struct problem *problem)
{
    const unsigned threads = (unsigned)smaller(thread_count(options.threads), READERS_MAX);
    struct worker workers[READERS_MAX];
    void *contexts[READERS_MAX];
    struct input_job input = {.format = &options.input,
                              .paths = arguments->operands,
                              .path_count = arguments->count,
                              .canon = model->counter->canon,
                              .handle = hash_batch,
                              .contexts = contexts,
                              .threads = threads,
                              .take_turn = replay_rows,
                              .note = note};
    bool saw_source = false;

    for (size_t i = 0; i < threads; i++) {
        workers[i] = *model;
        contexts[i] = &workers[i];
    }

    const bool was_read = read_input(&input, problem);

    for (struct worker *worker = workers; worker < workers + threads; worker++) {
        saw_source |= worker->saw_source;
        array_free(&worker->hashed);
        array_free(&worker->form);
        list_free(&worker->sources);
    }
    report->skipped = input.skipped;
    report->outside_period = input.outside_period;
    if (was_read && model->replay->rows == 0)
        return bad_input(problem, "the log has no identifiers%s, so there is nothing to explain",
                         input.outside_period > 0 ? " between --since and --until" : "");
    if (was_read && options.source != NULL && !saw_source)
        return bad_input(problem,
                         "%s has no value in any row with an identifier, so it names no source",
                         options.source);
    return was_read;
}

static int exit_code_of(const struct explanation *explanation)
{
    if (explanation->has_findings)
        return EXIT_FINDINGS;
    return explanation->stored.is_unrelated
               ? fail(EXIT_INCOMPLETE, "the stored value cannot be checked against this log")
               : EXIT_DONE;
}

static int explain_logs(const struct stored_counter *counter, size_t source_field,
                        const struct arguments *arguments, double rate)
{
    const bool is_keyed = counter->feed.kind != FEED_PLAIN;
    struct explanation_report report = {
        .has_period = options.input.since != NULL || options.input.until != NULL,
        .key_id = is_keyed ? hlg_scope_key_id(counter->feed.scope) : NULL,
        .canon =
            is_keyed || counter->canon == HLG_CANON_NONE ? NULL : canon_name((int)counter->canon)};
    struct replay replay;
    struct problem problem;
    int code = replay_open(&replay, options.source != NULL, is_keyed) ? EXIT_DONE : out_of_memory();

    if (code == EXIT_DONE && !replay_logs(&(struct worker){&replay, counter, source_field},
                                          arguments, &report, &problem))
        code = report_problem(&problem);
    if (code == EXIT_DONE && !explain(&report.explanation, &replay,
                                      counter->source != NULL ? &counter->value : NULL, rate))
        code = out_of_memory();
    if (code == EXIT_DONE)
        code = publish(&options.report,
                       &(struct publication){"What was the true count, and who changed it?",
                                             &report, explanation_page, explanation_json,
                                             .names_clients = options.source != NULL});
    if (code == EXIT_DONE)
        code = exit_code_of(&report.explanation);
    explanation_free(&report.explanation);
    replay_close(&replay);
    return code;
}

static int run(const struct arguments *arguments)
{
    struct stored_counter counter = {0};
    struct problem problem;
    size_t source_field = 0;
    double rate;

    if (options.source != NULL &&
        !format_add_field(&options.input, options.source, FIELD_TEXT, &source_field, &problem))
        return report_problem(&problem);

    int code = parse_false_alarm_rate(options.false_alarm_rate, &rate);
    if (code == EXIT_DONE)
        code = load_stored_counter(&options.stored, &counter);
    if (code == EXIT_DONE)
        code = prepare_publication(&options.report, NULL);
    if (code == EXIT_DONE)
        code = explain_logs(&counter, source_field, arguments, rate);
    stored_counter_free(&counter);
    return code;
}

static const struct option_row rows[] = {
    TEXT("source", 0, options.source, "FIELD", "the column or field that says who sent each row"),
    RATE_OPTION(options.false_alarm_rate),
    THREADS_OPTION(options.threads),
    HEADING("The stored value"),
    TEXT("sketch-file", 0, options.stored.sketch_file, "FILE", "check the log against this value"),
    TEXT("redis-key", 0, options.stored.redis_key, "KEY",
         "or against this key, which is only read; needs -u"),
    TEXT("policy", 0, options.stored.policy, "FILE", "hash the log as this policy feeds that key"),
    KEY_OPTIONS(options.stored.key),
    CANON_OPTION(options.stored.key),
    HEADING("The report"),
    TEXT("format", 0, options.report.format, "F", "text (default), json or html"),
    TEXT("output", 'o', options.report.output, "DIR", "also write report.json and report.html"),
    JSON_OPTION(options.report.json),
    INPUT_OPTIONS(options.input),
    HEADING("The server"),
    SERVER_OPTIONS(options.stored.server),
    {0},
};

const struct command explain_command = {
    .name = "explain",
    .summary = "recover the true count from a log, and name the sources that skewed it",
    .usage = "LOG... --column ID [--source FIELD] [--sketch-file F | -u URI --redis-key K]",
    .description =
        "Counts the logs, oldest first, as the server would and again under a fresh key.\n"
        "Exits 1 if the counts differ by more than chance, a source is named, or a keyed\n"
        "counter holds unkeyed identifiers. For a keyed counter give --policy, or its -K,\n"
        "--scope and --canon. --canon alone applies to the recount, and shows identities\n"
        "that were counted in many spellings. --since and --until select the key's period.",
    .example =
        "hllguard explain access.log.1.gz access.log --log combined --column user --source ip",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
};
