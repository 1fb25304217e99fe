/*
 * Makes one run of libFuzzer report each distinct fault. libFuzzer stops at its first, and in fork
 * mode it drops a seed that crashes. So the process forks before libFuzzer reads its options. The
 * parent reports why the child ended, and forks another, which passes over what is known.
 *
 * After a finding the children only sweep the seeds, each from where the last one stopped, so that
 * a frequent crash cannot hide a rare one. Mutation then goes on for the time that is left.
 */
#include "common/util/clock.h"
#include "common/util/number.h"
#include "common/util/table.h"
#include "fuzz/conform/crash.h"
#include "fuzz/kit/findings.h"
#include "fuzz/kit/judge.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIME_OPTION "-max_total_time="

enum {
    EXIT_INCONCLUSIVE = 3
};

struct campaign {
    const char *program;
    long seconds;       /* 0 if the limit is a number of runs */
    bool replays_files; /* and not folders */
    double deadline;
    bool is_swept; /* every seed has been run */
    size_t findings;
    struct transcript transcript;
};

static bool has_prefix(const char *word, const char *prefix)
{
    return strncmp(word, prefix, strlen(prefix)) == 0;
}

/* A run is supervised if it has a limit of time or of runs, unless the caller collects the
 * findings itself, as OSS-Fuzz does, or asks for another of libFuzzer's modes. */
static bool read_options(struct campaign *campaign, int count, char **words)
{
    static const char *const unsupervised[] = {
        "-artifact_prefix=", "-exact_artifact_path=", "-fork=",         "-jobs=", "-merge",
        "-set_cover_merge=", "-minimize_crash",       "-cleanse_crash="};
    bool counts_runs = false;
    struct stat status;

    for (int i = 1; i < count; i++) {
        for (size_t j = 0; j < LENGTH(unsupervised); j++)
            if (has_prefix(words[i], unsupervised[j]))
                return false;
        if (has_prefix(words[i], TIME_OPTION))
            campaign->seconds = strtol(words[i] + strlen(TIME_OPTION), NULL, 10);
        counts_runs |= has_prefix(words[i], "-runs=");
        campaign->replays_files |= stat(words[i], &status) == 0 && S_ISREG(status.st_mode);
    }
    return campaign->seconds > 0 || counts_runs;
}

/* Of two options libFuzzer obeys the later, so the caller's override our defaults. */
static void set_child_options(const struct campaign *campaign, int *count, char ***words)
{
    static char *const defaults[] = {"-timeout=10", "-entropic_scale_per_exec_time=1",
                                     "-exact_artifact_path=/dev/null"};
    static char time_limit[48];
    static char **all;
    const double left = campaign->deadline - monotonic_seconds();

    REQUIRE((all = calloc((size_t)*count + LENGTH(defaults) + 2, sizeof *all)) != NULL);
    all[0] = (*words)[0];
    memcpy(all + 1, defaults, sizeof defaults);
    memcpy(all + 1 + LENGTH(defaults), *words + 1, (size_t)(*count - 1) * sizeof *all);
    *count += (int)LENGTH(defaults);
    snprintf(time_limit, sizeof time_limit, TIME_OPTION "%.0f", left < 1 ? 1 : left);
    if (current_call()->skips_finished || campaign->seconds > 0)
        all[(*count)++] = current_call()->skips_finished ? "-runs=0" : time_limit;
    *words = all;
}

/* Returns the child's status. libFuzzer's progress is passed on until the first finding. */
static int await_child(struct campaign *campaign, pid_t child, int errors)
{
    struct transcript *transcript = &campaign->transcript;
    bool is_shown = campaign->findings == 0;
    int status = 0;

    transcript->size = 0;
    for (size_t size; (size = transcript_read(transcript, errors)) > 0;) {
        const char *fresh = transcript->text + transcript->size - size;

        is_shown = is_shown && sanitizer_report(fresh) == NULL;
        fputs(is_shown ? fresh : "", stderr);
    }
    close(errors);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

/* The file is named after its bytes, so one that exists already is left alone. */
static void save_input(const struct campaign *campaign)
{
    const struct hook_call *call = current_call();
    char name[32], path[PATH_MAX];

    snprintf(name, sizeof name, "crash-%016" PRIx64, call->input_hash);

    FILE *file = fopen(name, "wbxe");
    const bool is_saved =
        file == NULL ? errno == EEXIST
                     : (fwrite(call->input.bytes, 1, call->input.size, file) == call->input.size) &
                           (fclose(file) == 0);
    if (is_saved && realpath(name, path) != NULL) {
        printf("  replay:   %s -runs=0 %s\n", campaign->program, path);
        return;
    }
    printf("  the input could not be saved as %s: %s\n", name, strerror(errno));
    if (file != NULL)
        unlink(name);
}

static void report_finding(struct campaign *campaign, const char *fault, const struct crash *crash)
{
    printf("\nFinding %zu: %s %s\n", ++campaign->findings, hook_name(current_call()->hook), fault);
    print_call(stdout);
    if (crash != NULL)
        printf("  got:      %s\n", crash->title);
    save_input(campaign);
    if (crash != NULL && crash->size > 0)
        printf("\n%.*s\n", (int)crash->size, crash->text);
    fflush(stdout);
}

void __sanitizer_symbolize_pc(void *, const char *, char *, size_t) __attribute__((weak)); // NOLINT

/* Children inherit a running symbolizer, which saves most of the time that a crash takes. */
static void start_symbolizer(void)
{
    char name[8];

    if (__sanitizer_symbolize_pc != NULL)
        __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof name);
}

/* Reports a crash if its cause is new. Returns false if another child would get no further. */
static bool handle_crash(struct campaign *campaign, int status)
{
    const char *report = sanitizer_report(campaign->transcript.text);
    const struct hook_call *call = current_call();
    bool progresses = false;
    char ending[64];

    if (WIFSIGNALED(status))
        snprintf(ending, sizeof ending, "%s", strsignal(WTERMSIG(status)));
    else
        snprintf(ending, sizeof ending, "exit %d", WEXITSTATUS(status));

    const struct crash crash = crash_of(ending, report != NULL ? report : "");
    start_symbolizer();
    if (mark_known(crash.cause))
        report_finding(campaign, call->is_running ? "crashes" : "or an earlier call leaves a fault",
                       &crash);
    /* A leak is reported between calls, and any of them may have caused it. */
    for (enum hook hook = 0; hook < HOOKS; hook++)
        if (hook == call->hook || !call->is_running)
            progresses |= mark_known(key_of_hook(hook));
    /* Each hang takes seconds, so even a sweep ends at the time limit. */
    return progresses && (strstr(crash.title, "libFuzzer: timeout") == NULL ||
                          campaign->seconds <= 0 || monotonic_seconds() < campaign->deadline);
}

static _Noreturn void conclude(const struct campaign *campaign)
{
    const struct hook_call *call = current_call();
    const unsigned unseen = is_judged_at_all() ? decoder_reads & ~call->forms_seen : 0;
    int code = campaign->findings > 0;

    printf("\nhllguard-fuzz: %zu finding%s in %s runs\n", campaign->findings,
           campaign->findings == 1 ? "" : "s", grouped(call->inputs).text);
    if (code != 0 && !campaign->is_swept)
        puts("hllguard-fuzz: not every seed was run, so there may be more");
    if (code == 0 && unseen != 0 && !campaign->replays_files) {
        printf("hllguard-fuzz: this is not a pass, since no input was a valid %s value; make the "
               "corpus with `hllguard conform --export DIR`\n",
               unseen & READS_REDIS ? "Redis" : "ASCII");
        code = EXIT_INCONCLUSIVE;
    }
    fflush(stdout);
    _exit(code);
}

/* Reports what ended the child. Returns whether to start another. */
static bool handle_ending(struct campaign *campaign, int status)
{
    const struct hook_call *call = current_call();
    const char *report = sanitizer_report(campaign->transcript.text);

    /* An option is wrong, say, or a folder is missing. libFuzzer has said so. */
    if (call->inputs == 0 ||
        (status != 0 && call->cause == 0 && !call->is_running && report == NULL)) {
        fprintf(stderr, "%shllguard-fuzz: the fuzzer could not finish\n",
                report != NULL ? report : "");
        _exit(campaign->findings > 0 ? EXIT_FAILURE : EXIT_INCONCLUSIVE);
    }
    if (call->cause != 0 && mark_known(call->cause))
        report_finding(campaign, call->fault, NULL);
    else if (status == 0 && !call->is_running && call->skips_finished)
        campaign->is_swept = true;
    else if ((status == 0 && !call->is_running) || !handle_crash(campaign, status))
        return false;
    return !campaign->is_swept || monotonic_seconds() < campaign->deadline;
}

/* Returns only in a child. */
static void supervise(struct campaign *campaign, int *count, char ***words)
{
    struct hook_call *call = current_call();
    int errors[2];
    pid_t child;

    campaign->deadline = monotonic_seconds() + (double)campaign->seconds;
    for (;;) {
        call->cause = 0;
        call->is_running = false;
        call->skips_finished = campaign->findings > 0 && !campaign->is_swept;
        fflush(NULL);
        REQUIRE(pipe2(errors, O_CLOEXEC) == 0 && (child = fork()) >= 0);
        if (child == 0)
            break;
        close(errors[1]);
        if (!handle_ending(campaign, await_child(campaign, child, errors[0])))
            conclude(campaign);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(errors[1], STDERR_FILENO);
    close(errors[0]);
    close(errors[1]);
    become_supervised();
    set_child_options(campaign, count, words);
}

/* It is weak, so glue may have its own. A run then stops at its first finding. */
__attribute__((weak, visibility("default"))) int LLVMFuzzerInitialize(int *count, char ***words);

int LLVMFuzzerInitialize(int *count, char ***words)
{
    static struct campaign campaign;

    campaign.program = **words;
    announce_hooks();
    if (read_options(&campaign, *count, *words))
        supervise(&campaign, count, words);
    return 0;
}
