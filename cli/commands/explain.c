#include "cli/command.h"
#include "cli/options/element_list.h"
#include "cli/options/input.h"
#include "cli/options/keys.h"
#include "cli/output/publish.h"
#include "cli/sketches/source.h"
#include "common/input/spelling.h"
#include "hardened/policy/mark.h"
#include "reports/explanation.h"

#include <limits.h>

static struct {
    const char *source, *sketch_file, *redis_key, *false_alarm_rate;
    struct server_options server;
    struct key_options key;
    struct input_format input;
    struct number threads;
    struct report_options report;
} options;

/* What the server was given, and what it holds. */
struct stored_counter {
    hlg_scope *scope; /* NULL if it was given the log's own bytes */
    struct sketch_source *stored;
    hlg_sketch *sketch; /* of `stored` */
};

/* Each thread hashes rows, and keeps them until its turn to replay them. */
struct worker {
    _Alignas(64) struct replay *replay;
    const hlg_scope *scope;
    ARRAY(struct hashed_row) hashed;
    struct list sources;
    byte_array form;
    uint64_t skipped;
    bool saw_source;
};

static hlg_status hash_element(struct worker *worker, hlg_bytes element, struct hashed_row *row)
{
    const hlg_canon canon = (hlg_canon)options.key.canon.index;
    char token[HLG_TOKEN_LENGTH + 1];
    hlg_bytes identity = element;
    hlg_status status = HLG_OK;

    if (worker->scope != NULL) {
        status = hlg_token(worker->scope, element.data, element.size, token);
        identity = element = (hlg_bytes){token, HLG_TOKEN_LENGTH};
    } else if (canon != HLG_CANON_NONE) {
        if (!array_reserve(&worker->form, element.size + 16))
            return HLG_ERR_MEMORY;
        identity.data = worker->form.items;
        status = hlg_canonical(canon, element.data, element.size, worker->form.items,
                               worker->form.capacity, &identity.size);
    }
    if (status == HLG_OK)
        *row = replay_hash(worker->replay, element, identity);
    return status;
}

static int hash_batch(void *context, struct batch *batch)
{
    struct worker *worker = context;
    int code = array_reserve(&worker->hashed, batch->count) ? EXIT_DONE : out_of_memory();

    watch_for_nat64(batch, (hlg_canon)options.key.canon.index);
    for (size_t i = 0; i < batch->count && code == EXIT_DONE; i++) {
        const hlg_status status =
            hash_element(worker, batch->elements[i], &worker->hashed.items[worker->hashed.count]);

        if (status != HLG_OK) {
            code = reject_element(&options.key, batch, i, status);
            continue;
        }
        worker->hashed.count++;
        if (options.source == NULL)
            continue;

        const hlg_bytes source = batch->fields[i][0];
        worker->saw_source |= source.size > 0;
        if (!list_append(&worker->sources, options.input.strip_port ? strip_port(source) : source))
            code = out_of_memory();
    }
    worker->skipped = batch->skipped;
    return code;
}

static int replay_rows(void *context)
{
    struct worker *worker = context;

    if (!replay_add(worker->replay, worker->hashed.items, worker->hashed.count, &worker->sources))
        return out_of_memory();
    worker->hashed.count = worker->sources.bytes.count = worker->sources.ends.count = 0;
    if (worker->replay->seen.used > HELD_ELEMENTS_MAX)
        return fail(EXIT_USAGE,
                    "--source remembers each distinct element, and can hold %s; give a shorter "
                    "period, or leave it out",
                    grouped(HELD_ELEMENTS_MAX).text);
    return EXIT_DONE;
}

static int replay_logs(struct replay *replay, const hlg_scope *scope,
                       const struct arguments *arguments, uint64_t *skipped)
{
    const unsigned threads = (unsigned)smaller(thread_count(options.threads), READERS_MAX);
    struct worker workers[READERS_MAX];
    void *contexts[READERS_MAX];
    bool saw_source = false;

    for (size_t i = 0; i < threads; i++) {
        workers[i] = (struct worker){replay, scope};
        contexts[i] = &workers[i];
    }

    const int code = read_elements_in_turns(&options.input, arguments->operands, arguments->count,
                                            hash_batch, replay_rows, contexts, threads);
    for (struct worker *worker = workers; worker < workers + threads; worker++) {
        *skipped += worker->skipped;
        saw_source |= worker->saw_source;
        array_free(&worker->hashed);
        array_free(&worker->form);
        list_free(&worker->sources);
    }
    if (code == EXIT_DONE && replay->rows == 0)
        return fail(EXIT_USAGE, "the log has no identifiers, so there is nothing to explain");
    if (code == EXIT_DONE && options.source != NULL && !saw_source)
        return fail(EXIT_USAGE,
                    "%s has no value in any row with an identifier, so it names no source",
                    options.source);
    return code;
}

static int load_stored(struct stored_counter *counter)
{
    if (options.sketch_file == NULL && options.redis_key == NULL)
        return EXIT_DONE;

    int code = options.sketch_file != NULL
                   ? read_sketch(options.sketch_file, &counter->stored)
                   : fetch_sketch(&options.server, options.redis_key, &counter->stored);
    if (code == EXIT_DONE)
        code = require_sketch(counter->stored);
    return code == EXIT_DONE ? decode_sketch(counter->stored, &counter->sketch) : code;
}

/* Without a key, --canon is for the recount alone. */
static int load_keying(struct stored_counter *counter)
{
    const struct sketch_source *stored = counter->stored;
    const bool is_keyed_file = stored != NULL && stored->key_id[0] != '\0';
    const bool holds_tokens = is_keyed_file || (stored != NULL && stored->mark != MARK_NONE);
    const char *name = options.key.scopes.items[0];
    hlg_key *key;

    if (options.key.file == NULL && holds_tokens)
        return fail(EXIT_USAGE,
                    "%s counts tokens, so the log can match it only with its -K and --scope",
                    stored->name);
    if (options.key.file == NULL)
        return name == NULL ? EXIT_DONE : fail(EXIT_USAGE, "--scope needs a key: add -K FILE");

    int code = load_key(&options.key, 1, &key);
    if (code == EXIT_DONE)
        code = derive_scope(&options.key, key, name, &counter->scope);
    if (code == EXIT_DONE && is_keyed_file)
        code = authenticate_sketch(stored, key, name);
    if (code == EXIT_DONE && is_keyed_file &&
        strcmp(stored->key_id, hlg_scope_key_id(counter->scope)) != 0)
        code = fail(EXIT_USAGE, "%s was made under another canonical form; give that with --canon",
                    stored->name);
    hlg_key_free(key);
    return code;
}

static int explain_logs(const struct stored_counter *counter, const struct arguments *arguments,
                        double rate)
{
    struct explanation_report report = {0};
    struct replay replay;
    int code = replay_open(&replay, options.source != NULL)
                   ? replay_logs(&replay, counter->scope, arguments, &report.skipped)
                   : out_of_memory();

    if (counter->scope != NULL)
        report.key_id = hlg_scope_key_id(counter->scope);
    else if (options.key.canon.index != HLG_CANON_NONE)
        report.canon = canon_name(options.key.canon.index);
    if (code == EXIT_DONE &&
        !explain(&report.explanation, &replay, counter->sketch,
                 counter->stored != NULL ? &counter->stored->info : NULL, rate))
        code = out_of_memory();
    if (code == EXIT_DONE)
        code = publish(&options.report,
                       &(struct publication){"What was the true count, and who bent it?", &report,
                                             explanation_page, explanation_json,
                                             .names_clients = options.source != NULL});
    if (code == EXIT_DONE && report.explanation.has_findings)
        code = EXIT_FINDINGS;
    explanation_free(&report.explanation);
    replay_close(&replay);
    return code;
}

static int run(const struct arguments *arguments)
{
    struct stored_counter counter = {0};
    double rate;

    if ((options.server.uri != NULL) != (options.redis_key != NULL))
        return fail(EXIT_USAGE, "-u and --redis-key go together");
    if (options.sketch_file != NULL && options.redis_key != NULL)
        return fail(EXIT_USAGE, "give --sketch-file or --redis-key, not both");
    if (options.source != NULL)
        options.input.fields[options.input.field_count++] = options.source;

    int code = parse_false_alarm_rate(options.false_alarm_rate, &rate);
    if (code == EXIT_DONE)
        code = check_format(&options.input);
    if (code == EXIT_DONE)
        code = load_stored(&counter);
    if (code == EXIT_DONE)
        code = load_keying(&counter);
    if (code == EXIT_DONE)
        code = prepare_publication(&options.report, NULL);
    if (code == EXIT_DONE)
        code = explain_logs(&counter, arguments, rate);
    hlg_sketch_free(counter.sketch);
    hlg_scope_free(counter.scope);
    free(counter.stored);
    return code;
}

static const struct option_row rows[] = {
    TEXT("source", 0, options.source, "FIELD", "the column or field that says who sent each row"),
    TEXT("sketch-file", 0, options.sketch_file, "FILE", "check the log against this stored value"),
    TEXT("redis-key", 0, options.redis_key, "KEY",
         "or against this key, which is only read; needs -u"),
    RATE_OPTION(options.false_alarm_rate),
    INPUT_OPTIONS(options.input),
    KEY_OPTIONS(options.key),
    CANON_OPTION(options.key),
    SERVER_OPTIONS(options.server),
    THREADS_OPTION(options.threads),
    TEXT("format", 0, options.report.format, "F", "text (default), json or html"),
    TEXT("output", 'o', options.report.output, "DIR", "also write report.json and report.html"),
    JSON_OPTION(options.report.json),
    {0},
};

const struct command explain_command = {
    .name = "explain",
    .summary = "recover the true count from a log, and name the sources that bent it",
    .usage = "LOG... --column ID [--source FIELD] [--sketch-file F | -u URI --redis-key K]",
    .description =
        "Counts the logs as the server would, and again under a fresh key. Give them oldest "
        "first.\n"
        "Exits 1 if the counts differ by more than chance, or a source is named. If the server\n"
        "was given tokens, add its -K, --scope and --canon. --canon alone applies to the recount,\n"
        "and shows identities that were counted in many spellings.",
    .example =
        "hllguard explain access.log.1.gz access.log --log combined --column user --source ip",
    .options = rows,
    .most_operands = INT_MAX,
    .run = run,
};
