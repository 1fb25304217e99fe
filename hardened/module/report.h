/* What the module tells its operator and its callers: INFO, the log and refusals. */
#ifndef HARDENED_MODULE_REPORT_H
#define HARDENED_MODULE_REPORT_H

#include "hardened/module/server.h"

/* Each is a field of INFO; docs/deploy.md says what it counts. */
enum statistic {
    KEYED_ADDS,
    KEYED_ELEMENTS,
    PLAIN_ADDS,
    NEAR_MISS_ADDS,
    UNPARSED_ELEMENTS,
    REFUSED_ADDS,
    REFUSED_UNIONS,
    FAULTY_COMPANIONS,
    FAILED_RELOADS,
    STATISTICS
};

extern unsigned long long statistics[STATISTICS];

struct master;

/* Returns an identifier of the master that is not secret, or "plain". */
const char *fingerprint_or_plain(const struct master *master);

void report_info(struct info *info, int in_crash_report);

/* Counts something that the operator should look into. It is logged the 1st time, the 10th, the
 * 100th and so on, so that an outsider cannot fill the log. */
void report_warning(struct context *context, enum statistic statistic, const struct string *key,
                    const char *what);

/* Counts and logs a refusal likewise, and replies with it after "HLLGUARD ". Returns false. */
bool refuse(struct context *context, enum statistic statistic, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

enum {
    SHOWN_BYTES = 120
};

/* A key's name for a message: in redis-cli's quoting, and cut short if it is long. */
struct shown {
    char text[4 * SHOWN_BYTES + 8];
} shown(const struct string *key);

#endif
