#ifndef COMMON_UTIL_CLOCK_H
#define COMMON_UTIL_CLOCK_H

/* Seconds on a clock that never steps back. Deadlines are given in them. */
double monotonic_seconds(void);
/* Returns at once if the deadline has passed. */
void sleep_until(double deadline);

#endif
