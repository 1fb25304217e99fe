#include "common/util/clock.h"

#include <time.h>

double monotonic_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void sleep_until(double deadline)
{
    const time_t whole = (time_t)deadline;
    const struct timespec until = {whole, (long)((deadline - (double)whole) * 1e9)};

    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}
