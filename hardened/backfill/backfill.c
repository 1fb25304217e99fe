/*
 * Outsiders choose a row's fields, so the name that they make is trusted no further than one that
 * an application sends: the policy alone says what it is.
 */
#include "hardened/backfill/backfill.h"

#include "common/util/number.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool pipeline_failed(const struct backfill *backfill, struct problem *problem)
{
    const struct pipeline *pipeline = &backfill->sender.pipeline;

    if (backfill->sender.totals.met_unmarked_key)
        return incomplete(problem, "%s", backfill->sender.totals.first_refusal);
    return incomplete(problem, "%s is incomplete (%s)",
                      pipeline->failed_key[0] != '\0' ? pipeline->failed_key : "the backfill",
                      pipeline->problem.text);
}

static bool send_key(struct backfill *backfill, struct waiting_key *key, struct problem *problem)
{
    const bool sent = key->count == 0 || sender_send(&backfill->sender, key);

    key->elements.count = key->count = 0;
    key->room = DELIVERY_ELEMENTS;
    return sent || pipeline_failed(backfill, problem);
}

static bool send_backlog(struct backfill *backfill, struct problem *problem)
{
    bool sent = true;

    for (size_t i = 0; i < backfill->backlog.count && sent; i++)
        sent = send_key(backfill, backfill->backlog.keys[i], problem);
    backlog_clear(&backfill->backlog);
    return sent;
}

static bool send_everything(struct backfill *backfill, struct problem *problem)
{
    return send_backlog(backfill, problem) &&
           (pipeline_drain(&backfill->sender.pipeline) || pipeline_failed(backfill, problem));
}

static bool hold(struct backfill *backfill, struct waiting_key *key, hlg_bytes element,
                 struct row_order row, struct problem *problem)
{
    if (!backlog_add(&backfill->backlog, key, element, row))
        return no_memory(problem);
    return (key->count < key->room && key->elements.count < DELIVERY_BYTES) ||
           send_key(backfill, key, problem);
}

/* Says why a row may not be added to this key, or returns NULL. */
static const char *objection(const struct waiting_key *key)
{
    static const char *const objections[] = {
        [POLICY_ARCHIVE] = "is an archive, which gets elements only through its counter's key",
        [POLICY_WITNESS] = "is a witness, which gets elements only through its counter's key",
        [POLICY_BRIDGE] = "is a bridge, which gets elements only through its own key",
        [POLICY_EVENTS] = "is a number of events, not a sketch",
        [POLICY_BLOCKED] = "is blocked, since it is empty or is another key's scope",
        [POLICY_UNCOVERED] = "matches no counter of the policy (is the template right?)"};

    return objections[key->kind] == NULL && key->counter->fresh
               ? "is a fresh counter's, which only the server module can key"
               : objections[key->kind];
}

/* Whether the row's element is to be counted, even if it does not parse. Without the memory to
 * tell, it is: only the report of it is lost. */
static bool admit(struct backfill *backfill, struct batch *batch, size_t row, hlg_canon canon)
{
    const hlg_bytes element = batch->elements[row];
    byte_array *form = &backfill->form;
    size_t size;

    return canon == HLG_CANON_NONE || !array_reserve(form, element.size + 16) ||
           hlg_canonical(canon, element.data, element.size, form->items, form->capacity, &size) !=
               HLG_ERR_ELEMENT ||
           admit_unparsed(batch, row, canon);
}

static bool route_by_policy(struct backfill *backfill, struct batch *batch, size_t row)
{
    const struct policy *policy = backfill->sender.writing.keyring->policy;
    const byte_array *name = &backfill->template->name;
    struct waiting_key *key =
        template_expand(backfill->template, batch, row)
            ? backlog_key(&backfill->backlog, (hlg_bytes){name->items, name->count})
            : NULL;
    const int shown = (int)smaller(name->count, NAME_SHOWN);
    struct policy_match match;

    if (key == NULL)
        return no_memory(&batch->problem);
    if (key->counter == NULL) {
        key->kind = policy_match(policy, name->items, name->count, &match);
        key->counter = match.counter;
    }
    if (objection(key) != NULL)
        return reject_row(batch, row, "the key \"%.*s\" %s", shown, name->items, objection(key));
    if (!admit(backfill, batch, row, key->counter->canon))
        return true;
    if (key->kind == POLICY_COUNTER)
        backfill->rows[key->counter - policy->counters]++;
    else if (backfill->near_misses++ == 0 && backfill->input.note != NULL)
        backfill->input.note("warning: %s: line %llu: the key \"%.*s\" misses %s, because a value "
                             "is empty or holds a separator. Such a key is keyed by itself, and "
                             "has no companions",
                             batch->source, (unsigned long long)batch->lines[row], shown,
                             name->items, key->counter->roles[POLICY_COUNTER].name.text);

    const struct row_order order = {template_time(backfill->template, batch, row),
                                    backfill->row_count++};
    return hold(backfill, key, batch->elements[row], order, &batch->problem);
}

static bool route_by_name(struct backfill *backfill, struct batch *batch, size_t row)
{
    if (!admit(backfill, batch, row, backfill->input.canon))
        return true;
    backfill->row_count++;
    for (size_t i = 0; i < backfill->named_count; i++) {
        const struct named_key *named = &backfill->named[i];
        struct waiting_key *key =
            backlog_key(&backfill->backlog, (hlg_bytes){named->name.items, named->name.count});

        if (key == NULL)
            return no_memory(&batch->problem);
        key->scope = named->scope;
        if (!hold(backfill, key, batch->elements[row], (struct row_order){0, i}, &batch->problem))
            return false;
    }
    return true;
}

/* Returns whether a server has changed since the last call. */
static bool note_losses(struct backfill *backfill)
{
    const bool changed = backfill->sender.pipeline.server_changed;

    backfill->sender.pipeline.server_changed = false;
    backfill->maybe_lost = changed ? backfill->row_count : backfill->maybe_lost;
    return changed;
}

/* A pipe may never end, so what its user must know is said at once. */
static void watch_server(struct backfill *backfill)
{
    const struct sender_totals *totals = &backfill->sender.totals;
    const bool warns = !backfill->can_repeat && backfill->input.note != NULL;

    if (note_losses(backfill) && warns)
        backfill->input.note("warning: the server has changed, and may have lost earlier rows");
    if (warns && totals->refused > 0 && !backfill->told_of_refusal)
        backfill->input.note("warning: %s", totals->first_refusal);
    backfill->told_of_refusal = totals->refused > 0;
}

static bool take_batch(void *context, struct batch *batch)
{
    struct backfill *backfill = context;

    for (size_t row = 0; row < batch->count; row++) {
        if (!(backfill->template != NULL ? route_by_policy : route_by_name)(backfill, batch, row))
            return false;
        if (backlog_is_full(&backfill->backlog) && !send_backlog(backfill, &batch->problem))
            return false;
    }
    if (batch->input_paused && !send_everything(backfill, &batch->problem))
        return false;
    watch_server(backfill);
    return true;
}

static bool run_pass(struct backfill *backfill, struct problem *problem)
{
    void *context = backfill;

    memset(backfill->rows, 0, sizeof backfill->rows);
    backfill->near_misses = backfill->row_count = backfill->maybe_lost = 0;
    backfill->passes++;
    backfill->input.handle = take_batch;
    backfill->input.contexts = &context;

    const bool sent = read_input(&backfill->input, problem) && send_everything(backfill, problem);
    backfill->input.contexts = NULL;
    if (sent)
        pipeline_check_servers(&backfill->sender.pipeline);
    note_losses(backfill);
    return sent;
}

/* `*start` is where a redirected stdin begins, or -1 if it is not read. */
static bool can_repeat(const struct input_job *input, off_t *start)
{
    bool reads_stdin = input->path_count == 0;
    struct stat status;

    *start = -1;
    for (int i = 0; i < input->path_count; i++)
        if (strcmp(input->paths[i], "-") == 0)
            reads_stdin = true;
        else if (stat(input->paths[i], &status) != 0 || !S_ISREG(status.st_mode))
            return false;
    return !reads_stdin || (fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
                            (*start = lseek(STDIN_FILENO, 0, SEEK_CUR)) >= 0);
}

bool backfill_run(struct backfill *backfill, struct problem *problem)
{
    off_t start;

    crypto_shorthash_keygen(backfill->backlog.secret);
    backfill->can_repeat = can_repeat(&backfill->input, &start);
    if (!sender_open(&backfill->sender, backfill->endpoint))
        return incomplete(problem, "nothing was sent: %s", backfill->sender.pipeline.problem.text);
    for (uint64_t owed = 0; run_pass(backfill, problem); owed = backfill->maybe_lost) {
        if (backfill->row_count < owed) /* as when a log was rotated */
            return incomplete(problem, "the server restarted or failed over, and the input no "
                                       "longer has the rows that it may have lost");
        if (backfill->maybe_lost == 0 || !backfill->can_repeat || backfill->passes == PASSES_MAX ||
            (start >= 0 && lseek(STDIN_FILENO, start, SEEK_SET) < 0))
            return true;
        backfill->input.note = NULL;
        sender_reset_totals(&backfill->sender);
    }
    return false;
}

void backfill_free(struct backfill *backfill)
{
    sender_close(&backfill->sender);
    array_free(&backfill->form);
    backlog_clear(&backfill->backlog);
}
