/* Shares each file among the threads, and says at its end what they found. */
#include "common/input/elements.h"

#include "common/input/files.h"
#include "common/input/rows.h"
#include "common/util/parallel.h"

#include <inttypes.h>
#include <sys/stat.h>

struct turns {
    turn_handler *take; /* NULL if the order does not matter */
    pthread_mutex_t lock;
    pthread_cond_t passed;
    uint64_t next_block;
    bool failed;
};

struct readers {
    struct line_reader source;
    struct turns turns;
    uint64_t valueless; /* rows, in all the files */
    unsigned absent;    /* a bit for each wanted field that no row had */
    unsigned size;
    struct reader readers[];
};

/* A thread that has failed waits its turn too, so that those after it are not left waiting. */
static void take_turn_in_order(struct turns *turns, struct reader *reader)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->next_block != reader->block.number)
        pthread_cond_wait(&turns->passed, &turns->lock);
    if (reader->code == EXIT_DONE && !turns->failed)
        reader->code = turns->take(reader->context);
    turns->failed |= reader->code != EXIT_DONE;
    turns->next_block++;
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}

static void read_blocks(void *context, size_t job, unsigned worker)
{
    struct readers *all = context;
    struct reader *reader = &all->readers[job];

    (void)worker;
    while (reader->code == EXIT_DONE && next_block(&all->source, &reader->block)) {
        reader->code = reader_take_block(reader);
        if (all->turns.take != NULL)
            take_turn_in_order(&all->turns, reader);
    }
    all->source.ended = true;
    if (reader->code != EXIT_DONE || reader->table == NULL)
        return;
    reader->code = reader_finish_file(reader);
    if (reader->code == EXIT_DONE && all->turns.take != NULL)
        reader->code = all->turns.take(reader->context);
}

/* The rows of a table, and of some logs, depend on those before them; and a thread that waits on a
 * pipe cannot be told of another's error. */
static unsigned threads_for(const struct readers *all, int descriptor)
{
    const struct reader *leader = all->readers;
    const bool in_order =
        leader->table != NULL || (leader->log.kind != NULL && leader->log.kind->has_directives);
    struct stat status;

    return !in_order && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
                   status.st_size > READ_SIZE
               ? all->size
               : 1;
}

static uint64_t skipped_by(const struct readers *all)
{
    uint64_t skipped = 0;

    for (size_t i = 0; i < all->size; i++)
        skipped += all->readers[i].batch.skipped;
    return skipped;
}

static void write_notes(struct readers *all, uint64_t skipped)
{
    const struct batch *batch = &all->readers->batch;
    const struct input_format *format = batch->format;
    struct doubts doubts = {0};
    uint64_t valueless = 0;

    for (const struct reader *next = all->readers; next < all->readers + all->size; next++) {
        merge_doubts(&doubts, &next->doubts);
        valueless += next->valueless;
        all->absent &= next->log.absent;
        if (next->batch.first_skipped > 0 &&
            (batch->first_skipped == 0 || next->batch.first_skipped < batch->first_skipped))
            batch = &next->batch;
    }
    all->valueless += valueless;
    note_doubts(&doubts, batch->source);
    if (valueless > 0)
        note("%s: %s%s is %s in %s of the rows, which count for nothing", batch->source,
             format->log != NULL      ? "field "
             : format->column != NULL ? "column "
                                      : "",
             format->column != NULL ? format->column : "the element",
             format->log != NULL || format->missing.count > 0 ? "missing" : "empty",
             grouped(valueless).text);
    if (skipped > 0)
        note("%s: skipped %s invalid %s, the first on line %" PRIu64 ": %s", batch->source,
             grouped(skipped).text, skipped == 1 ? "element" : "elements", batch->first_skipped,
             batch->first_cause);
}

/* All blocks before a failed one are finished, so the earliest failure is the file's first. */
static int conclude(struct readers *all, uint64_t skipped)
{
    const struct reader *first = all->readers;

    for (const struct reader *next = first; next < all->readers + all->size; next++)
        if (next->code != EXIT_DONE &&
            (first->code == EXIT_DONE || next->block.number < first->block.number))
            first = next;
    if (first->batch.error[0] != '\0')
        note("%s: %s", first->batch.source, first->batch.error);
    if (first->code <= EXIT_DONE)
        write_notes(all, skipped);
    return first->code;
}

static int read_file(struct readers *all, const char *path)
{
    const uint64_t skipped_before = skipped_by(all);
    int descriptor;
    int code = open_input(path, &descriptor);

    for (size_t i = 0; i < all->size && code == EXIT_DONE; i++)
        code = reader_begin_file(&all->readers[i], input_name(path));
    if (code == EXIT_DONE) {
        const unsigned threads = threads_for(all, descriptor);

        all->turns.next_block = 0;
        line_reader_open(&all->source, descriptor, all->readers->batch.format->nul ? '\0' : '\n');
        parallel_for(threads, threads, read_blocks, all);
        code = conclude(all, skipped_by(all) - skipped_before);
        line_reader_close(&all->source);
    }
    for (size_t i = 0; i < all->size; i++)
        reader_close_file(&all->readers[i]);
    close_input(descriptor);
    return code;
}

/* A count of 0 that comes of a wrong option must not pass for a result. */
static int check_totals(const struct readers *all)
{
    const struct input_format *format = all->readers->batch.format;
    uint64_t taken = 0;

    for (size_t i = 0; i < all->size; i++)
        taken += all->readers[i].taken;
    if (taken == 0 && skipped_by(all) > 0)
        return fail(EXIT_USAGE, "every element was invalid; check --canon, --column and --hex");
    if (all->absent != 0 && taken + all->valueless > 0)
        return fail(EXIT_USAGE, "no row has a field %s; %s",
                    wanted_name(format, (size_t)__builtin_ctz(all->absent)),
                    all->readers->log.kind == &combined_log
                        ? "the log is in the common format, which ends at the size"
                        : "check its name, and its letter case");
    return EXIT_DONE;
}

int read_elements_in_turns(const struct input_format *format, char *const *paths, int count,
                           batch_handler *handle, turn_handler *take_turn, void *const *contexts,
                           unsigned threads)
{
    int code = check_format(format);

    if (code != EXIT_DONE)
        return code;

    struct readers *all = calloc(1, sizeof *all + threads * sizeof *all->readers);
    if (all == NULL)
        return out_of_memory();
    all->turns = (struct turns){take_turn, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    all->absent = ~0U;
    for (; all->size < threads; all->size++) {
        all->readers[all->size].batch.format = format;
        all->readers[all->size].handle = handle;
        all->readers[all->size].context = contexts[all->size];
    }
    for (int i = 0; i < (count > 0 ? count : 1) && code == EXIT_DONE; i++)
        code = read_file(all, count > 0 ? paths[i] : "-");
    if (code == EXIT_DONE)
        code = check_totals(all);
    free(all);
    return code == STOP_READING ? EXIT_DONE : code;
}

int read_elements_in_parallel(const struct input_format *format, char *const *paths, int count,
                              batch_handler *handle, void *const *contexts, unsigned threads)
{
    return read_elements_in_turns(format, paths, count, handle, NULL, contexts, threads);
}

int read_elements(const struct input_format *format, char *const *paths, int count,
                  batch_handler *handle, void *context)
{
    return read_elements_in_parallel(format, paths, count, handle, &context, 1);
}
