/* What the experiments of `hllguard reproduce` share. */
#ifndef ATTACK_STUDIES_STUDY_H
#define ATTACK_STUDIES_STUDY_H

#include "common/util/problem.h"

#include <stddef.h>
#include <stdint.h>

struct study {
    unsigned trials; /* at least 2 */
    uint64_t seed;
    unsigned threads;              /* no result depends on their number */
    void (*progress)(double done); /* 0 to 1, from any thread */
    bool confirm;                  /* on the real programs, where a study can */
};

/* Fills a zeroed `result`, and says whether its figures agree with what is expected. */
typedef bool study_runner(void *result, const struct study *study, bool *agrees,
                          struct problem *problem);

/* One part of a study. It can fail only by running out of memory. */
typedef bool study_job(void *context, const struct study *study, size_t job);

/* Runs jobs 0 to count - 1 on the study's threads, and shows progress. */
bool study_run_jobs(const struct study *study, size_t count, study_job *job, void *context,
                    struct problem *problem);

#endif
