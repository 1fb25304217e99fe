/* evaluate against the first release, which has the same budgets and fewer rows. */
#include "tests/bench/bench.h"

#include <stdio.h>

void bench_evaluate(const char *hllguard, const char *folder)
{
    char released[256];
    const char *words[][7] = {{hllguard, "evaluate"},
                              {released, "evaluate"},
                              {hllguard, "evaluate", "--send", "10000000", "--trials", "1"},
                              {released, "evaluate", "--send", "10000000", "--trials", "1"}};
    struct rival rivals[] = {{time_program, words[0]}, {time_program, words[1]}};

    snprintf(released, sizeof released, "%s-released", hllguard);
    contest(rivals, 2, 2);
    report_ratio("evaluate", rivals[0].best, "first release", rivals[1].best, TIMES_FASTER, 3);
    report_memory("evaluate --send 10 M", peak_kilobytes(words[2], folder),
                  peak_kilobytes(words[3], folder) * 1.024e-3 / 2);
}
