/* Lists of elements, read the same way by every command, in constant memory. */
#ifndef COMMON_INPUT_ELEMENTS_H
#define COMMON_INPUT_ELEMENTS_H

#include "common/input/batch.h"

enum {
    READERS_MAX = 16,
    STOP_READING = -1
};

/* A batch may be empty. Returns an exit code, or STOP_READING to end early without an error. */
typedef int batch_handler(void *context, struct batch *batch);

/* Reads each file in turn; none, or "-", is stdin. Before it waits for a pipe, it hands over all
 * the whole rows that it has, in a batch that is marked `starved`. */
int read_elements(const struct input_format *format, char *const *paths, int count,
                  batch_handler *handle, void *context);

/* The same on up to READERS_MAX threads, with a context for each, where a file can be shared. The
 * batches then come in no order; notes and errors are those of one thread. */
int read_elements_in_parallel(const struct input_format *format, char *const *paths, int count,
                              batch_handler *handle, void *const *contexts, unsigned threads);

/* Uses what the batch handler has put by in `context`. Returns an exit code. */
typedef int turn_handler(void *context);

/* The same again, for work of which a part depends on the order of the rows. After each few batches
 * a thread calls `take_turn`. Those calls come one at a time, in the order of the file. */
int read_elements_in_turns(const struct input_format *format, char *const *paths, int count,
                           batch_handler *handle, turn_handler *take_turn, void *const *contexts,
                           unsigned threads);

#endif
