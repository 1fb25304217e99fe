/* A loop whose turns run on several threads. */
#ifndef COMMON_UTIL_PARALLEL_H
#define COMMON_UTIL_PARALLEL_H

#include <stddef.h>

enum {
    THREADS_MAX = 256
};

typedef void parallel_job(void *context, size_t job, unsigned worker);

/* Runs jobs 0 to count - 1 in any order, and returns when all are done. No two run at once with
 * the same `worker`, which is below `threads`. */
void parallel_for(unsigned threads, size_t count, parallel_job *job, void *context);

#endif
