/* bench HLLGUARD REDIS_SERVER [PART]: docs/performance.md has the method. */
#include "core/kernels.h"
#include "tests/bench/bench.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

static struct page page;
static unsigned missed;

void give_up(const char *what)
{
    fprintf(stderr, "bench: failed: %s\n", what);
    exit(EXIT_FAILURE);
}

void contest(struct rival *rivals, size_t count, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        for (struct rival *rival = rivals; rival < rivals + count; rival++) {
            const double seconds = rival->time(rival->context);

            rival->best = round == 0 ? seconds : fmin(rival->best, seconds);
        }
    }
}

static void write_time(double seconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;

    for (seconds *= 1e9; seconds >= 999.5 && unit < 3; unit++)
        seconds /= 1000;
    page_cell(&page, TONE_PLAIN, "%.3g %s", seconds, units[unit]);
}

static void write_result(bool met)
{
    missed += !met;
    page_text(&page, met ? "met" : "MISSED");
}

void report_ratio(const char *work, double ours, const char *peer, double theirs, enum aim aim,
                  double target)
{
    static const char *const bounds[] = {"at least", "at most", "about"};
    const double ratio = aim == TIMES_FASTER ? theirs / ours : ours / theirs;

    page_text(&page, work);
    write_time(ours);
    page_text(&page, peer);
    write_time(theirs);
    page_cell(&page, TONE_PLAIN, "%.3g x %s", ratio, aim == TIMES_FASTER ? "as fast" : "as long");
    page_cell(&page, TONE_PLAIN, "%s %g", bounds[aim], target);
    write_result(aim == TIMES_FASTER   ? ratio >= target
                 : aim == TIMES_SLOWER ? ratio <= target
                                       : fabs(log(ratio / target)) <= log(1.5));
}

void report_memory(const char *work, double kilobytes, double target)
{
    page_text(&page, work);
    page_cell(&page, TONE_PLAIN, "%.1f MB", kilobytes * 1.024e-3);
    for (int column = 0; column < 3; column++)
        page_text(&page, "");
    page_cell(&page, TONE_PLAIN, "under %.0f", target);
    write_result(kilobytes * 1.024e-3 < target);
}

int main(int argc, char **argv)
{
    const char *part = argc > 3 ? argv[3] : "";
    struct server server;

    CHECK(argc >= 3 && sodium_init() >= 0);
    if (!server_start(&server, argv[2], -1))
        give_up(server.problem.text);
    page_open(&page, stdout, MEDIUM_TEXT, "");
    page_paragraph(&page, "hllguard %s with %s kernels; Redis %s; libsodium %s; compiler %s",
                   hlg_version(), hlg_kernels()->name, server.version, sodium_version_string(),
                   __VERSION__);
    page_columns(&page, "work|>ours|against|>theirs|>ratio|target|result");
    if (strstr("library", part) != NULL)
        bench_library(&server);
    if (strstr("search", part) != NULL)
        bench_search();
    if (strstr("count", part) != NULL)
        bench_count(argv[1], server.child.folder);
    if (strstr("logs", part) != NULL)
        bench_logs(argv[1], server.child.folder);
    if (strstr("evaluate", part) != NULL)
        bench_evaluate(argv[1], server.child.folder);
    if (strstr("add", part) != NULL)
        bench_add(argv[1], &server);
    if (strstr("audit", part) != NULL)
        bench_audit(argv[1], &server);
    server_stop(&server);
    if (strstr("module", part) != NULL)
        bench_module(argv[1], argv[2]);
    page_table_end(&page);
    page_paragraph(&page, "Targets missed: %u.", missed);
    return !page_close(&page);
}
