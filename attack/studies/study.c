#include "attack/studies/study.h"
#include "common/util/parallel.h"

#include <stdatomic.h>

struct jobs {
    const struct study *study;
    size_t count;
    study_job *job;
    void *context;
    atomic_uint done;
    atomic_bool failed;
};

static void run_job(void *context, size_t job, unsigned worker)
{
    struct jobs *jobs = context;

    (void)worker;
    if (!jobs->job(jobs->context, jobs->study, job))
        jobs->failed = true;
    jobs->study->progress((double)++jobs->done / (double)jobs->count);
}

bool study_run_jobs(const struct study *study, size_t count, study_job *job, void *context,
                    struct problem *problem)
{
    struct jobs jobs = {study, count, job, context};

    parallel_for(study->threads, count, run_job, &jobs);
    return !jobs.failed || no_memory(problem);
}
