/* The old interface, until its callers have moved. */
#ifndef COMMON_INPUT_ELEMENTS_H
#define COMMON_INPUT_ELEMENTS_H

#include "cli/output/console.h"
#include "common/input/input.h"

#define STOP_READING (-1)
typedef int batch_handler(void *context, struct batch *batch);
typedef int turn_handler(void *context);

struct old_call {
    batch_handler *handle;
    turn_handler *turn;
    void *context;
    int code;
};

static inline size_t row_of_line(const struct batch *batch, uint64_t line)
{
    size_t row = 0;

    while (batch->lines[row] != line)
        row++;
    return row;
}

#define reject_line(batch, line, ...)                                                              \
    (reject_row(batch, row_of_line(batch, line), __VA_ARGS__) ? EXIT_DONE : EXIT_USAGE)

static inline bool old_handle(void *context, struct batch *batch)
{
    struct old_call *call = context;

    return (call->code = call->handle(call->context, batch)) == EXIT_DONE;
}

static inline bool old_turn(void *context, struct problem *problem)
{
    struct old_call *call = context;

    (void)problem;
    return (call->code = call->turn(call->context)) == EXIT_DONE;
}

static inline int check_format(const struct input_format *format)
{
    struct problem problem;

    return format_check(format, &problem) ? EXIT_DONE : report_problem(&problem);
}

static inline int read_elements_in_turns(const struct input_format *format, char *const *paths,
                                         int count, batch_handler *handle, turn_handler *turn,
                                         void *const *contexts, unsigned threads)
{
    struct old_call calls[READERS_MAX];
    void *wrapped[READERS_MAX];
    struct input input = {format,     paths,   count,   HLG_CANON_NONE,
                          old_handle, wrapped, threads, turn != NULL ? old_turn : NULL,
                          note};
    struct problem problem;

    for (unsigned i = 0; i < threads; i++) {
        calls[i] = (struct old_call){handle, turn, contexts[i]};
        wrapped[i] = &calls[i];
    }
    if (!read_input(&input, &problem))
        return report_problem(&problem);
    for (unsigned i = 0; i < threads; i++)
        if (calls[i].code > EXIT_DONE)
            return calls[i].code;
    return EXIT_DONE;
}

static inline int read_elements(const struct input_format *format, char *const *paths, int count,
                                batch_handler *handle, void *context)
{
    return read_elements_in_turns(format, paths, count, handle, NULL, &context, 1);
}

#endif
