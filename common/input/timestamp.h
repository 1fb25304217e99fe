/* Times as logs write them. docs/cli.md lists the forms. */
#ifndef COMMON_INPUT_TIMESTAMP_H
#define COMMON_INPUT_TIMESTAMP_H

#include <hllguard/base.h>

#include <stdbool.h>
#include <time.h>

struct timestamp {
    time_t wall;     /* the date and time as written, in seconds since 1970 */
    long offset;     /* in seconds east of UTC; 0 if there is none */
    bool has_offset; /* it states its zone, or is a number of seconds */
    bool has_date;   /* otherwise it is given as on 1 January 1970 */
};

/* `layout` is for strptime, or NULL for any of the usual forms. The result does not depend on the
 * zone of this process. */
bool read_timestamp(hlg_bytes text, const char *layout, struct timestamp *time);

#endif
