/* The service's days: --zone, and the period of --since and --until. */
#ifndef COMMON_INPUT_CALENDAR_H
#define COMMON_INPUT_CALENDAR_H

#include "common/input/format.h"
#include "common/util/timestamp.h"

struct calendar {
    bool has_zone;
    struct bound {
        bool given;
        struct timestamp written;
        time_t wall, instant; /* on the service's clock, and in UTC */
    } since, until;
};

/* Makes --zone the time zone of the process, so no other thread may be reading times. */
bool calendar_open(struct calendar *calendar, const struct input_format *format,
                   struct problem *problem);

/* The time on the service's clock, as seconds for gmtime_r. */
time_t service_time(const struct calendar *calendar, struct timestamp time);

bool is_in_period(const struct calendar *calendar, struct timestamp time);

/* Whether that answer compares a time that states no zone with one that is not in UTC. */
bool period_depends_on_zone(const struct calendar *calendar, struct timestamp time);

#endif
