/* A contest runs its rivals by turns, several times, and keeps each one's best time. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#include "common/redis/private_server.h"
#include "reports/page.h"

#include <stdlib.h>

/* Does the work once, and returns the seconds that one unit of it took. */
typedef double timer(void *context);

struct rival {
    timer *time;
    void *context;
    double best;
};

void contest(struct rival *rivals, size_t count, int rounds);

enum aim {
    TIMES_FASTER, /* at least */
    TIMES_SLOWER, /* at most */
    TIMES_ABOUT   /* within a factor of 1.5 */
};

void report_ratio(const char *work, double ours, const char *peer, double theirs, enum aim aim,
                  double target);
void report_memory(const char *work, double kilobytes, double target);

#define CHECK(condition) ((condition) ? (void)0 : give_up(#condition))
_Noreturn void give_up(const char *what);

/* Runs the program whose words, ending in NULL, are `context`. */
timer time_program;
/* Runs it once, and leaves nothing in `folder`. */
double peak_kilobytes(const char *const *words, const char *folder);

void bench_library(const struct server *server);
void bench_search(void);
/* These run the program `hllguard`. */
void bench_add(const char *hllguard, const struct server *server);
void bench_count(const char *hllguard, const char *folder);
void bench_logs(const char *hllguard, const char *folder);
void bench_audit(const char *hllguard, const struct server *server);
/* The module lies beside `hllguard`; `binary` is a server. */
void bench_module(const char *hllguard, const char *binary);
void bench_evaluate(const char *hllguard, const char *folder);

#endif
