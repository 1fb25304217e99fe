/* Logs: count against awk, and explain against count. */
#include "common/util/random.h"
#include "tests/bench/bench.h"

#include <unistd.h>

enum {
    DISTINCT = 1000000,
    SOURCES = 100000
};

#define REQUEST "[01/Dec/2026:10:00:00 +0000] \"GET /articles/%u HTTP/1.1\" 200 5120"
#define BROWSER                                                                                    \
    " \"https://www.example.org/\" \"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 "    \
    "Firefox/128.0\""

static const char nginx_combined[] =
    "$remote_addr - $remote_user [$time_local] \"$request\" $status "
    "$body_bytes_sent \"$http_referer\" \"$http_user_agent\"";

enum layout {
    COMBINED,
    COMMON,
    TABLE
};

/* Each user is in rows / DISTINCT rows, which lie far apart, and keeps to one address. */
static void write_log(const char *path, enum layout layout, unsigned rows)
{
    FILE *file = fopen(path, "w");
    uint64_t random = 1;

    CHECK(file != NULL);
    if (layout == TABLE)
        fputs("ip,user\n", file);
    for (uint64_t row = 0; row < rows; row++) {
        const unsigned user = (unsigned)(row * 618033 % DISTINCT), host = user % SOURCES;

        fprintf(file, "10.%u.%u.%u%suser%u", host >> 16, host >> 8 & 255, host & 255,
                layout == TABLE ? "," : " - ", user);
        if (layout != TABLE)
            fprintf(file, " " REQUEST, (unsigned)(random_next(&random) % 10000));
        fputs(layout == COMBINED ? BROWSER "\n" : "\n", file);
    }
    CHECK(fclose(file) == 0);
}

static void race_awk(const char *hllguard, const char *path)
{
    const char *words[][10] = {
        {hllguard, "count", path, "--log", "combined", "--column", "ip", "--threads", "1"},
        {hllguard, "count", path, "--log-format", nginx_combined, "--column", "ip", "--threads",
         "1"},
        {"awk", "{print $1}", path}};
    struct rival rivals[] = {
        {time_program, words[0]}, {time_program, words[1]}, {time_program, words[2]}};

    write_log(path, COMBINED, 1000000);
    contest(rivals, 3, 10);
    report_ratio("count, 1 M combined", rivals[0].best, "awk", rivals[2].best, TIMES_SLOWER, 1);
    report_ratio("count, 1 M by --log-format", rivals[1].best, "awk", rivals[2].best, TIMES_SLOWER,
                 1);
}

static void race_count(const char *hllguard, const char *path, const char *folder,
                       enum layout layout)
{
    const char *log = layout == TABLE ? NULL : "--log=combined";
    const char *work = layout == TABLE ? "explain, 10 M CSV rows" : "explain, 10 M log lines";
    const char *words[][10] = {
        {hllguard, "explain", path, "--column=user", "--source=ip", "--false-alarm-rate=1e-9", log},
        {hllguard, "count", path, "--column=user", log}};
    struct rival rivals[] = {{time_program, words[0]}, {time_program, words[1]}};

    write_log(path, layout, 10000000);
    contest(rivals, 2, 5);
    report_ratio(work, rivals[0].best, "count", rivals[1].best, TIMES_SLOWER, 3);
    report_memory(work, peak_kilobytes(words[0], folder), 200);
}

void bench_logs(const char *hllguard, const char *folder)
{
    char path[256];

    snprintf(path, sizeof path, "%s/access", folder);
    race_awk(hllguard, path);
    race_count(hllguard, path, folder, COMMON);
    race_count(hllguard, path, folder, TABLE);
    unlink(path);
}
