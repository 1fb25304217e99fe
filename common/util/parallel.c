#include "common/util/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

struct pool {
    atomic_size_t next_job;
    atomic_uint next_worker;
    size_t count;
    parallel_job *job;
    void *context;
};

static void *work(void *argument)
{
    struct pool *pool = argument;
    const unsigned worker = pool->next_worker++;

    for (size_t job; (job = pool->next_job++) < pool->count;)
        pool->job(pool->context, job, worker);
    return NULL;
}

void parallel_for(unsigned threads, size_t count, parallel_job *job, void *context)
{
    struct pool pool = {.count = count, .job = job, .context = context};
    pthread_t helpers[THREADS_MAX];
    unsigned started = 0;

    /* The caller works too, so a thread that cannot start costs only time. */
    while (started + 1 < threads && started + 1 < count && started < THREADS_MAX &&
           pthread_create(&helpers[started], NULL, work, &pool) == 0)
        started++;
    work(&pool);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
