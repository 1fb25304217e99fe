/* Times as logs write them. docs/add.md lists the forms. */
#ifndef COMMON_UTIL_TIMESTAMP_H
#define COMMON_UTIL_TIMESTAMP_H

#include <hllguard/base.h>

#include <time.h>

enum timestamp_kind {
    TIMESTAMP_INVALID,
    TIMESTAMP_CLOCK, /* a time of day with no date, given as on 1 January 1970 */
    TIMESTAMP_DATED
};

/* Gives the seconds since 1970. `layout` is for strptime, or NULL for any of the usual forms. A
 * time with no zone is in UTC, whatever the zone of this process. */
enum timestamp_kind parse_timestamp(hlg_bytes text, const char *layout, time_t *seconds);

#endif
