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

enum {
    RUST_PANIC_CODE = 101,
    TIMEOUT_CODE = 124, /* of timeout(1) */
    CANNOT_EXECUTE_CODE = 126,
    NOT_FOUND_CODE = 127,
    SIGN_MAX = 48
};

/* How runtimes end a program that panics, or does not catch an exception. */
static const struct runtime_ending {
    const char *what;
    int code;         /* the runtime's own exit code for it */
    const char *sign; /* some of what it prints */
} endings[] = {
    {"a Python exception", 1, "Traceback (most recent call last):"},
    {"a Node.js exception", 1, "\nNode.js v"},
    {"a Java exception", 1, "Exception in thread \""},
    {"a Ruby exception", 1, ":in `"},
    {"a Ruby exception", 1, ":in '"},
    {"a Go panic", 2, "\ngoroutine "},
    {"a Rust panic", RUST_PANIC_CODE, " panicked at "},
    {"a PHP exception", 255, "Fatal error: Uncaught "},
    {"a fatal error of PHP", 255, "PHP Fatal error: "},
};

struct stream {
    int pipe[2];
    char tail[SIGN_MAX]; /* of what has been read, since a sign may come in two parts */
};

struct question {
    char *const *program;
    hlg_bytes value;
    struct stream output, errors;
    char printed[64];                    /* the start of the output */
    const struct runtime_ending *ending; /* the first whose sign was in either stream, or NULL */
};

/* A sanitizer's report would end in exit 1, and pass for a refusal. The last option wins. */
static void make_sanitizers_abort(void)
{
    static const char *const names[] = {"ASAN_OPTIONS", "UBSAN_OPTIONS", "MSAN_OPTIONS"};

    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *given = getenv(names[i]);
        char *options;

        if (asprintf(&options, "%s=detect_leaks=0:%s:abort_on_error=1:halt_on_error=1", names[i],
                     given != NULL ? given : "") >= 0)
            putenv(options);
    }
}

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
    dup2(question->output.pipe[1], STDOUT_FILENO);
    dup2(question->errors.pipe[1], STDERR_FILENO);
    make_sanitizers_abort();
    unsetenv("GOTRACEBACK"); /* which can hide the trace by which a panic is known */
    if (array_push(&words, NULL))
        execvp(*words.items, words.items);
}

/* Takes all that the pipe holds now. */
static void read_stream(struct question *question, struct stream *stream)
{
    char bytes[SIGN_MAX + (1 << 16)];
    char *fresh = mempcpy(bytes, stream->tail, SIGN_MAX);

    if (poll(&(struct pollfd){stream->pipe[0], POLLIN, 0}, 1, 0) <= 0)
        return;

    const ssize_t size = read(stream->pipe[0], fresh, sizeof bytes - SIGN_MAX);
    const size_t used = strlen(question->printed);
    if (size <= 0)
        return;
    if (stream == &question->output)
        snprintf(question->printed + used, sizeof question->printed - used, "%.*s", (int)size,
                 fresh);
    for (size_t i = 0; question->ending == NULL && i < LENGTH(endings); i++)
        if (memmem(bytes, SIGN_MAX + (size_t)size, endings[i].sign, strlen(endings[i].sign)) !=
            NULL)
            question->ending = &endings[i];
    memcpy(stream->tail, bytes + size, SIGN_MAX);
}

/* Returns when the program has ended and its output is read, or at the deadline. */
static void await_program(struct child *child, struct question *question, double deadline)
{
    struct pollfd watched[] = {{question->output.pipe[0], POLLIN, 0},
                               {question->errors.pipe[0], POLLIN, 0},
                               {child->news, POLLIN, 0}};

    while (!child->ended && monotonic_seconds() < deadline) {
        poll(watched, LENGTH(watched), 100);
        child_has_ended(child, 0);
        read_stream(question, &question->output);
        read_stream(question, &question->errors);
    }
}

/* What a shell exits with when a signal has ended its command. */
static bool relays_a_crash(int code)
{
    return code > 128 && code <= 128 + SIGSYS;
}

/* `code` is not 0. A decoder that has its own code for a refusal may well print the exception that
 * it caught, so with that code a runtime's sign counts only if the runtime uses the code too. */
static void interpret_code(struct answer *answer, int code, const struct runtime_ending *ending,
                           int refusal_code)
{
    const bool is_agreed = code == refusal_code;
    char meaning[80] = "";

    if (ending != NULL && (!is_agreed || ending->code == code))
        snprintf(meaning, sizeof meaning, ", after %s", ending->what);
    else if (!is_agreed && relays_a_crash(code))
        snprintf(meaning, sizeof meaning, ", a shell's for: %s", strsignal(code - 128));
    else if (!is_agreed && (code == CANNOT_EXECUTE_CODE || code == NOT_FOUND_CODE))
        snprintf(meaning, sizeof meaning, ", a shell's for a command that it cannot run");
    else if (!is_agreed && code == TIMEOUT_CODE)
        snprintf(meaning, sizeof meaning, ", timeout's for a command that hung");
    else if (!is_agreed && code == RUST_PANIC_CODE)
        snprintf(meaning, sizeof meaning, ", Rust's for a panic");
    else if (!is_agreed && refusal_code != 0)
        snprintf(meaning, sizeof meaning, ", which is not the refusal code");
    answer->response = *meaning != '\0' ? RESPONSE_CRASHED : RESPONSE_REFUSED;
    snprintf(answer->detail, sizeof answer->detail, "exit %d%s", code, meaning);
}

static struct answer interpret(const struct conformance *conformance, const struct child *child,
                               struct question *question)
{
    const int status = child->ending.status;
    char *printed = question->printed;
    char *end;

    printed[strcspn(printed, "\r\n")] = '\0';

    struct answer answer = {RESPONSE_CRASHED, strtod(printed, &end), ""};
    if (end == printed || end[strspn(end, " \t")] != '\0')
        answer.count = NAN;
    if (!child->ended) {
        snprintf(answer.detail, sizeof answer.detail, "no answer in %u s",
                 conformance->timeout_seconds);
    } else if (WIFSIGNALED(status)) {
        snprintf(answer.detail, sizeof answer.detail, "%s", strsignal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) != 0) {
        interpret_code(&answer, WEXITSTATUS(status), question->ending, conformance->refusal_code);
    } else {
        answer.response = RESPONSE_ACCEPTED;
        snprintf(answer.detail, sizeof answer.detail, "printed \"%s\"", printed);
    }
    return answer;
}

bool ask_program(struct conformance *conformance, hlg_bytes value, struct examination *examination,
                 struct problem *problem)
{
    struct question question = {conformance->program, value, {{-1, -1}}, {{-1, -1}}};
    struct child child = {0};

    const bool started = pipe2(question.output.pipe, O_CLOEXEC) == 0 &&
                         pipe2(question.errors.pipe, O_CLOEXEC) == 0 &&
                         child_start(&child, become_decoder, &question);
    const int start_error = errno;

    if (started)
        await_program(&child, &question, monotonic_seconds() + conformance->timeout_seconds);
    child_stop(&child);
    for (size_t end = 0; end < 2; end++) {
        close(question.output.pipe[end]);
        close(question.errors.pipe[end]);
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
