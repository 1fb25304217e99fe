#include "attack/studies/study.h"
#include "common/util/parallel.h"

#include <stdatomic.h>

struct jobs {
    const struct study *study;
    size_t count;
    study_job *job;
    void *context;
    atomic_uint done;
    const char *_Atomic problem;
};

static void run_job(void *context, size_t job, unsigned worker)
{
    struct jobs *jobs = context;
    const char *problem = jobs->job(jobs->context, jobs->study, job);

    (void)worker;
    if (problem != NULL)
        jobs->problem = problem;
    jobs->study->progress((double)++jobs->done / (double)jobs->count);
}

const char *study_run_jobs(const struct study *study, size_t count, study_job *job, void *context)
{
    struct jobs jobs = {study, count, job, context};

    parallel_for(study->threads, count, run_job, &jobs);
    return jobs.problem;
}
