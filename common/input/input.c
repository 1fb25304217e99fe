/* Shares each file among the threads, and says at its end what they found. */
#include "common/input/input.h"

#include "common/input/files.h"
#include "common/input/rows.h"
#include "common/util/number.h"
#include "common/util/parallel.h"

#include <inttypes.h>
#include <sys/stat.h>

struct turns {
    pthread_mutex_t lock;
    pthread_cond_t passed;
    uint64_t next_block;
    bool stopped;
};

struct readers {
    struct input input; /* the caller's, with the format below and a note that is not NULL */
    struct input_format format; /* the caller's, with the field of --time */
    struct calendar calendar;
    struct line_reader source;
    struct turns turns;
    uint64_t rows;   /* that could be read, in all the files */
    unsigned absent; /* a bit for each wanted field that none of them had */
    bool has_enough;
    struct reader readers[];
};

/* A thread that has stopped waits its turn too, so that those after it are not left waiting. */
static void take_turn_in_order(struct turns *turns, struct reader *reader)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->next_block != reader->block.number)
        pthread_cond_wait(&turns->passed, &turns->lock);
    if (!reader->stopped && !turns->stopped)
        reader->stopped = !reader->input->take_turn(reader->context, &reader->batch.problem);
    turns->stopped |= reader->stopped;
    turns->next_block++;
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}

static void read_blocks(void *context, size_t job, unsigned worker)
{
    struct readers *all = context;
    struct reader *reader = &all->readers[job];
    const bool in_turns = all->input.take_turn != NULL;

    (void)worker;
    while (!reader->stopped && next_block(&all->source, &reader->block)) {
        reader->stopped = !reader_take_block(reader);
        if (in_turns)
            take_turn_in_order(&all->turns, reader);
    }
    all->source.ended = true;
    if (!reader->stopped && reader->table != NULL)
        reader->stopped =
            !reader_finish_table(reader) ||
            (in_turns && !all->input.take_turn(reader->context, &reader->batch.problem));
}

/* The rows of a table, and of some logs, depend on those before them; and a thread that waits on a
 * pipe cannot be told of another's error. */
static bool can_be_shared(const struct reader *reader, int descriptor)
{
    struct stat status;

    return reader->table == NULL &&
           (reader->log.kind == NULL || !reader->log.kind->has_directives) &&
           fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > READ_SIZE;
}

static void note_counts(const struct input *input, const char *source,
                        const struct row_counts *counts)
{
    const struct input_format *format = input->format;

    if (counts->valueless > 0)
        input->note("%s: %s%s is %s in %s of the rows, which count for nothing", source,
                    is_log(format)           ? "field "
                    : format->column != NULL ? "column "
                                             : "",
                    format->column != NULL ? format->column : "the element",
                    is_log(format) || format->missing.count > 0 ? "missing" : "empty",
                    grouped(counts->valueless).text);
    if (counts->outside_period > 0)
        input->note("%s: left out %s of the rows, as outside the period", source,
                    grouped(counts->outside_period).text);
    if (counts->skipped > 0)
        input->note("%s%s: skipped %s invalid %s, the first on line %" PRIu64 ": %s",
                    format->skip_invalid ? "" : "warning: ", source, grouped(counts->skipped).text,
                    counts->skipped == 1 ? "element" : "elements", counts->first_skipped,
                    counts->first_cause);
}

static void merge_counts(struct row_counts *into, const struct row_counts *from)
{
    if (from->skipped > 0 && (into->skipped == 0 || from->first_skipped < into->first_skipped)) {
        into->first_skipped = from->first_skipped;
        memcpy(into->first_cause, from->first_cause, sizeof into->first_cause);
    }
    into->taken += from->taken;
    into->skipped += from->skipped;
    into->valueless += from->valueless;
    into->outside_period += from->outside_period;
}

/* All blocks before a failed one are finished, so the earliest failure is the file's first. */
static bool conclude(struct readers *all, struct problem *problem)
{
    struct reader *leader = all->readers, *stopped = NULL;

    for (struct reader *next = leader; next < leader + all->input.threads; next++) {
        if (next->stopped && (stopped == NULL || next->block.number < stopped->block.number))
            stopped = next;
        all->absent &= next->log.absent;
        if (next > leader) {
            merge_counts(&leader->counts, &next->counts);
            merge_doubts(&leader->doubts, &next->doubts);
        }
    }
    all->input.taken += leader->counts.taken;
    all->input.skipped += leader->counts.skipped;
    all->input.outside_period += leader->counts.outside_period;
    all->rows += leader->counts.taken + leader->counts.valueless + leader->counts.outside_period;
    all->has_enough = stopped != NULL && stopped->batch.problem.cause == CAUSE_NONE;
    if (stopped != NULL && !all->has_enough) {
        *problem = stopped->batch.problem;
        return false;
    }
    if (!judge_doubts(&leader->doubts, &all->format, leader->batch.source, problem))
        return false;
    note_doubts(&leader->doubts, &all->input, leader->batch.source);
    note_counts(&all->input, leader->batch.source, &leader->counts);
    return true;
}

static bool read_open_file(struct readers *all, int descriptor, struct problem *problem)
{
    const bool is_shared = can_be_shared(all->readers, descriptor);
    const unsigned threads = is_shared ? all->input.threads : 1;

    all->readers->reads_in_order = !is_shared;
    all->turns.next_block = 0;
    line_reader_open(&all->source, descriptor, all->format.nul ? '\0' : '\n');
    parallel_for(threads, threads, read_blocks, all);
    line_reader_close(&all->source);
    return conclude(all, problem);
}

static bool read_file(struct readers *all, const char *path, struct problem *problem)
{
    int descriptor;
    bool done = open_for_reading(path, &descriptor, problem);

    for (size_t i = 0; i < all->input.threads && done; i++)
        if (!(done = reader_begin_file(&all->readers[i], input_name(path))))
            *problem = all->readers[i].batch.problem;
    done = done && read_open_file(all, descriptor, problem);
    for (size_t i = 0; i < all->input.threads; i++)
        reader_close_file(&all->readers[i]);
    close_input(descriptor);
    return done;
}

/* A count of 0 that comes of a wrong option must not pass for a result. */
static bool check_totals(const struct readers *all, struct problem *problem)
{
    if (all->input.taken + all->input.outside_period == 0 && all->input.skipped > 0)
        return bad_input(problem,
                         "every element was invalid; check the options that describe the input");
    if (all->absent != 0 && all->rows > 0)
        return bad_input(problem, "no row has a field %s; check its name, and its letter case",
                         wanted_name(&all->format, (size_t)__builtin_ctz(all->absent)));
    return true;
}

__attribute__((format(printf, 1, 2))) static void drop_note(const char *format, ...)
{
    (void)format;
}

static bool prepare(struct readers *all, const struct input *input, struct problem *problem)
{
    const char *choice = input->format->forwarded;
    const size_t forwarded = choice == NULL                 ? 0
                             : strcmp(choice, "first") == 0 ? SIZE_MAX
                             : strcmp(choice, "last") == 0  ? 1
                                                            : ordinal(choice, INT32_MAX);
    size_t period_field = FIELDS_MAX;

    all->format = *input->format;
    all->input = *input;
    all->input.format = &all->format;
    all->input.threads = (unsigned)larger(input->threads, 1);
    all->input.note = input->note != NULL ? input->note : drop_note;
    all->turns = (struct turns){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    all->absent = ~0U;
    if (choice != NULL && forwarded == 0)
        return bad_input(problem,
                         "--forwarded takes first, last, or a number that counts from the "
                         "right; not \"%s\"",
                         choice);
    if (!format_check(&all->format, problem) ||
        !calendar_open(&all->calendar, &all->format, problem) ||
        (all->format.time != NULL &&
         !format_add_field(&all->format, all->format.time, FIELD_DATE, &period_field, problem)))
        return false;
    for (size_t i = 0; i < all->input.threads; i++) {
        struct reader *reader = &all->readers[i];

        reader->input = &all->input;
        reader->context = input->contexts[i];
        reader->calendar = &all->calendar;
        reader->period_field = period_field;
        reader->handed_fields = input->format->field_count;
        reader->forwarded = forwarded;
    }
    return true;
}

bool read_input(struct input *input, struct problem *problem)
{
    struct readers *all = calloc(1, sizeof *all + larger(input->threads, 1) * sizeof *all->readers);

    input->taken = input->skipped = input->outside_period = 0;
    if (all == NULL)
        return no_memory(problem);

    bool done = prepare(all, input, problem);
    for (int i = 0; done && !all->has_enough && (i == 0 || i < input->path_count); i++)
        done = read_file(all, input->path_count > 0 ? input->paths[i] : "-", problem);
    done = done && (all->has_enough || check_totals(all, problem));
    input->taken = all->input.taken;
    input->skipped = all->input.skipped;
    input->outside_period = all->input.outside_period;
    free(all);
    return done;
}
