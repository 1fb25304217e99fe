#include "cli/options/common.h"

#include "attack/models/model.h"
#include "audit/compare.h"
#include "common/util/parallel.h"

#include <sched.h>

const char *estimator_name(int estimator)
{
    return hlg_estimator_name((hlg_estimator)estimator);
}

const char *encoding_name(int encoding)
{
    return hlg_encoding_name((hlg_encoding)encoding);
}

const char *model_name(int index)
{
    return index < MODELS ? models[index]->name : NULL;
}

void list_estimators(void)
{
    print_choices("estimators", estimator_name);
}

int parse_false_alarm_rate(const char *text, double *rate)
{
    char *end;

    *rate = text != NULL ? strtod(text, &end) : DEFAULT_FALSE_ALARM_RATE;
    if (text == NULL || (*end == '\0' && *rate >= 1e-12 && *rate <= 0.1))
        return EXIT_DONE;
    return fail(EXIT_USAGE, "--false-alarm-rate takes a number from 1e-12 to 0.1; not \"%s\"",
                text);
}

unsigned thread_count(struct number threads)
{
    cpu_set_t cores;
    const int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;

    return (unsigned)number_or(threads, smaller((unsigned)count, THREADS_MAX));
}
