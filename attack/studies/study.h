/* What the experiments of `hllguard reproduce` share. */
#ifndef ATTACK_STUDIES_STUDY_H
#define ATTACK_STUDIES_STUDY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct study {
    unsigned trials; /* at least 2 */
    uint64_t seed;
    unsigned threads;              /* no result depends on their number */
    void (*progress)(double done); /* 0 to 1, from any thread */
    bool confirm;                  /* on the real programs, where a study can */
};

/* Fills a zeroed `result`, and says whether it came out as it should. Returns NULL, or why the
 * study could not be run. */
typedef const char *study_runner(void *result, const struct study *study, bool *agrees);

/* One part of a study. Returns NULL, or why it failed. */
typedef const char *study_job(void *context, const struct study *study, size_t job);

/* Runs jobs 0 to count - 1 on the study's threads, and shows progress. Returns a failure, if any.
 */
const char *study_run_jobs(const struct study *study, size_t count, study_job *job, void *context);

#endif
