/* evaluate's default run, beside its one largest search; and its memory with many elements. */
#include "tests/bench/bench.h"

void bench_evaluate(const char *hllguard, const char *folder)
{
    const char *words[][7] = {{hllguard, "evaluate"},
                              {hllguard, "evaluate", "--attack", "inflate"},
                              {hllguard, "evaluate", "--send", "10000000", "--trials", "1"}};
    struct rival rivals[] = {{time_program, words[0]}, {time_program, words[1]}};

    contest(rivals, 2, 2);
    report_ratio("evaluate", rivals[0].best, "inflate alone", rivals[1].best, TIMES_SLOWER, 20);
    report_memory("evaluate --send 10 M", peak_kilobytes(words[2], folder), 346);
}
