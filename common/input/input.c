/* Shares each file among the threads, and says at its end what they found. */
#include "common/input/files.h"
#include "common/input/reader.h"
#include "common/util/number.h"
#include "common/util/parallel.h"

#include <sys/stat.h>

struct turns {
    pthread_mutex_t lock;
    pthread_cond_t passed;
    uint64_t next_block;
    bool stopped;
};

struct readers {
    struct input_job *input;
    struct settings settings;
    struct line_reader source;
    struct turns turns;
    bool has_rows, has_enough;
    unsigned size;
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
    const struct input_job *input = all->input;
    const struct row_kind *kind = all->settings.kind;

    (void)worker;
    while (!reader->stopped && next_block(&all->source, &reader->block)) {
        reader->stopped = !take_block(reader);
        if (input->take_turn != NULL)
            take_turn_in_order(&all->turns, reader);
    }
    all->source.ended = true;
    if (!reader->stopped && kind != NULL && kind->finish != NULL)
        reader->stopped = !kind->finish(reader);
}

/* All blocks before a failed one are finished, so the earliest failure is the file's first. */
static bool conclude(struct readers *all, struct problem *problem)
{
    struct reader *leader = all->readers, *stopped = NULL;
    const struct odd_rows *odd = leader->tally.odd;

    for (struct reader *next = leader; next < leader + all->size; next++) {
        if (next->stopped && (stopped == NULL || next->block.number < stopped->block.number))
            stopped = next;
        if (next > leader)
            merge_tally(&leader->tally, &next->tally);
    }
    all->input->skipped += odd[ODD_SKIPPED].count;
    all->input->outside_period += odd[ODD_OUTSIDE_PERIOD].count;
    all->has_rows |= leader->tally.rows + odd[ODD_VALUELESS].count > 0;
    all->has_enough = stopped != NULL && stopped->batch.problem.cause == CAUSE_NONE;
    if ((stopped != NULL && !all->has_enough) || !judge_tally(stopped = leader)) {
        *problem = stopped->batch.problem;
        return false;
    }
    if (all->input->note != NULL)
        note_tally(leader);
    return true;
}

static bool begin_file(struct reader *reader, const char *path)
{
    const struct row_kind *kind = reader->settings->kind;

    reader->batch.source = input_name(path);
    reader->tally = (struct tally){0};
    if (kind != NULL && (reader->state = calloc(1, kind->state_size)) == NULL)
        return no_memory(&reader->batch.problem);
    return kind == NULL || kind->open == NULL || kind->open(reader);
}

static bool read_file(struct readers *all, const char *path, struct problem *problem)
{
    const struct row_kind *kind = all->settings.kind;
    struct stat status;
    int descriptor;
    bool done = open_for_reading(path, &descriptor, problem);

    for (size_t i = 0; i < all->size && done; i++)
        if (!(done = begin_file(&all->readers[i], path)))
            *problem = all->readers[i].batch.problem;
    if (done) {
        /* A thread that waits on a pipe cannot be told of another's error. */
        const bool in_order = (kind != NULL && kind->needs_order) ||
                              fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) ||
                              status.st_size <= READ_SIZE;

        all->readers->reads_in_order = in_order;
        all->turns.next_block = 0;
        line_reader_open(&all->source, descriptor, all->settings.format.nul ? '\0' : '\n');
        parallel_for(in_order ? 1 : all->size, in_order ? 1 : all->size, read_blocks, all);
        stream_close(&all->source.stream);
        done = conclude(all, problem);
    }
    for (struct reader *reader = all->readers; reader < all->readers + all->size; reader++) {
        if (kind != NULL && kind->close != NULL && reader->state != NULL)
            kind->close(reader);
        free(reader->state);
        reader->state = NULL;
    }
    close_input(descriptor);
    return done;
}

bool read_input(struct input_job *input, struct problem *problem)
{
    const unsigned size = (unsigned)larger(input->threads, 1);
    struct readers *all = calloc(1, sizeof *all + size * sizeof *all->readers);

    input->skipped = input->outside_period = 0;
    if (all == NULL)
        return no_memory(problem);
    all->input = input;
    all->settings.format = *input->format;
    all->turns = (struct turns){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

    bool done = choose_settings(&all->settings, problem);
    unsigned absent = (2U << all->settings.format.field_count) - 1;
    uint64_t taken = 0;
    for (struct reader *reader = all->readers; all->size < size; reader++) {
        reader->input = input;
        reader->settings = &all->settings;
        reader->format = &all->settings.format;
        reader->wanted = 1 + reader->format->field_count;
        reader->context = input->contexts[all->size++];
    }
    for (int i = 0; done && !all->has_enough && (i == 0 || i < input->path_count); i++)
        done = read_file(all, input->path_count > 0 ? input->paths[i] : "-", problem);
    for (unsigned i = 0; i < size; i++) {
        taken += all->readers[i].taken;
        absent &= ~all->readers[i].present;
    }
    /* A count of 0 that comes of a wrong option must not pass for a result. */
    if (done && taken + input->outside_period == 0 && input->skipped > 0)
        done = bad_input(problem, "every element was invalid; check the options for the input");
    if (done && all->settings.kind == &json_log && absent != 0 && all->has_rows && !all->has_enough)
        done = bad_input(problem, "no row has a field %s; check its name, and its letter case",
                         wanted_name(&all->settings.format, (size_t)__builtin_ctz(absent)));
    free(all);
    return done;
}
