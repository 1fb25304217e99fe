/* The user's program as the decoder: one process for each value, which it finds in a file. */
#include "common/util/table.h"
#include "fuzz/conform/conform.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct question {
    char *const *program;
    hlg_bytes value;
    int output[2], errors[2];      /* pipes */
    char printed[64];              /* the start of the output */
    struct transcript *transcript; /* of both pipes */
};

/* The value's file takes the place of @@ in the command line, and is stdin too. */
static void become_decoder(const char *folder, const void *context)
{
    const struct question *question = context;
    ARRAY(char *) words = {0};
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/value.hll", folder);
    signal(SIGXFSZ, SIG_IGN);

    FILE *file = fopen(path, "wbe");
    if (file == NULL ||
        fwrite(question->value.data, 1, question->value.size, file) != question->value.size ||
        fclose(file) != 0)
        return;
    signal(SIGXFSZ, SIG_DFL);
    for (char *const *next = question->program; *next != NULL; next++) {
        const char *mark = strstr(*next, "@@");
        char *word = *next;

        if ((mark != NULL &&
             asprintf(&word, "%.*s%s%s", (int)(mark - *next), *next, path, mark + 2) < 0) ||
            !array_push(&words, word))
            return;
    }
    dup2(open(path, O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(question->output[1], STDOUT_FILENO);
    dup2(question->errors[1], STDERR_FILENO);
    if (array_push(&words, NULL))
        execvp(*words.items, words.items);
}

/* Takes what the pipe holds now, which is at most 64 KB. */
static void read_pipe(struct question *question, int pipe)
{
    struct transcript *transcript = question->transcript;

    for (size_t total = 0; total < 1 << 16 && poll(&(struct pollfd){pipe, POLLIN, 0}, 1, 0) > 0;
         total += TRANSCRIPT_READ) {
        const size_t size = transcript_read(transcript, pipe), used = strlen(question->printed);

        if (pipe == question->output[0])
            snprintf(question->printed + used, sizeof question->printed - used, "%.63s",
                     transcript->text + transcript->size - size);
    }
}

/* Returns when the program has ended and its output is read, or at the deadline. */
static void await_program(struct child *child, struct question *question, double deadline)
{
    struct pollfd watched[] = {{question->output[0], POLLIN, 0},
                               {question->errors[0], POLLIN, 0},
                               {child->news, POLLIN, 0}};

    while (!child->ended && monotonic_seconds() < deadline) {
        poll(watched, LENGTH(watched), 100);
        child_has_ended(child, 0);
        read_pipe(question, question->output[0]);
        read_pipe(question, question->errors[0]);
    }
}

static struct answer interpret(struct conformance *conformance, const struct child *child,
                               struct question *question)
{
    const int status = child->ending.status, code = WEXITSTATUS(status);
    char *printed = question->printed;
    char *end;

    printed[strcspn(printed, "\r\n")] = '\0';

    const bool says_invalid = strcmp(printed, "invalid") == 0;
    struct answer answer = {RESPONSE_CRASHED, strtod(printed, &end), ""};
    if (end == printed || end[strspn(end, " ")] != '\0')
        answer.count = NAN;
    if (!child->ended) {
        snprintf(answer.detail, sizeof answer.detail, "no answer in %u s",
                 conformance->timeout_seconds);
    } else if (WIFSIGNALED(status)) {
        snprintf(answer.detail, sizeof answer.detail, "%s", strsignal(WTERMSIG(status)));
    } else if (code == 0 && !says_invalid) {
        answer.response = RESPONSE_ACCEPTED;
        snprintf(answer.detail, sizeof answer.detail, "printed \"%s\"", printed);
    } else {
        if (code == conformance->refusal_code || (says_invalid && code <= 1))
            answer.response = RESPONSE_REFUSED;
        snprintf(answer.detail, sizeof answer.detail, "%sexit %d",
                 says_invalid ? "printed \"invalid\", " : "", code);
    }
    /* A sanitizer's report is a crash, even if a script around the decoder hid the signal. */
    if (answer.response == RESPONSE_CRASHED ||
        sanitizer_report(conformance->transcript.text) != NULL) {
        conformance->crash = crash_of(answer.detail, conformance->transcript.text);
        answer.response = RESPONSE_CRASHED;
        snprintf(answer.detail, sizeof answer.detail, "%s", conformance->crash.title);
    }
    return answer;
}

bool ask_program(struct conformance *conformance, hlg_bytes value, struct examination *examination,
                 struct problem *problem)
{
    struct question question = {conformance->program,    value, {-1, -1}, {-1, -1}, "",
                                &conformance->transcript};
    struct child child = {0};

    conformance->transcript.text[conformance->transcript.size = 0] = '\0';

    const bool started = pipe2(question.output, O_CLOEXEC) == 0 &&
                         pipe2(question.errors, O_CLOEXEC) == 0 &&
                         child_start(&child, become_decoder, &question);
    const int start_error = errno;

    if (started)
        await_program(&child, &question, monotonic_seconds() + conformance->timeout_seconds);
    child_stop(&child);
    for (size_t end = 0; end < 2; end++) {
        close(question.output[end]);
        close(question.errors[end]);
    }

    const int error = child.ending.error;
    if (!started)
        return incomplete(problem, "cannot write a temporary file: %s; check TMPDIR",
                          strerror(start_error));
    if (error != 0) {
        problem_set(problem,
                    error == ENOENT || error == EACCES || error == ENOEXEC ? CAUSE_INPUT
                                                                           : CAUSE_INCOMPLETE,
                    "cannot run %.400s: %s", conformance->program[0], strerror(error));
        return false;
    }

    const struct answer answer = interpret(conformance, &child, &question);
    examination_record(examination, &answer);
    return true;
}
