/* A finished evaluation: its report, the commands that repeat or decide it, and its exit code. */
#ifndef CLI_OUTPUT_EVALUATION_H
#define CLI_OUTPUT_EVALUATION_H

#include "attack/evaluate/evaluation.h"
#include "cli/command.h"
#include "cli/output/publish.h"

struct evaluation_request {
    const struct arguments *arguments;
    const struct report_options *options;
    struct number seed;
    const char *source;               /* the shape, or the name of the file of candidates */
    const char *title, *honest_shape; /* NULL unless the user gave them */
    bool all_rows;
    const bool *fail_on; /* for each defence */
};

int publish_evaluation(const struct evaluation *evaluation,
                       const struct evaluation_request *request);

#endif
