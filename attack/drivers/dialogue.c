#include "attack/drivers/dialogue.h"
#include "common/util/clock.h"
#include "common/util/number.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_MILLISECONDS = 500
};

static void become_child(const char *folder, const void *context)
{
    const struct dialogue *dialogue = context;

    dup2(dialogue->talk[1], STDIN_FILENO);
    dup2(dialogue->talk[1], STDOUT_FILENO);
    dup2(dialogue->errors[1], STDERR_FILENO);
    setenv("TMPDIR", folder, 1);
    dialogue->run(folder, dialogue->context);
}

bool dialogue_start(struct dialogue *dialogue)
{
    dialogue->talk[0] = dialogue->talk[1] = dialogue->errors[0] = dialogue->errors[1] = -1;
    return (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, dialogue->talk) == 0 &&
            socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, dialogue->errors) == 0 &&
            child_start(&dialogue->child, become_child, dialogue)) ||
           incomplete(&dialogue->problem, "cannot set up a private folder in %s: %s",
                      temporary_folder(), strerror(errno));
}

/* Returns whether there was more to read. */
static bool read_errors(struct dialogue *dialogue)
{
    char text[sizeof dialogue->last_words + 8192];
    const size_t old = (size_t)(stpcpy(text, dialogue->last_words) - text);
    const ssize_t more = recv(dialogue->errors[0], text + old, sizeof text - 1 - old, MSG_DONTWAIT);
    const size_t size = old + (size_t)(more > 0 ? more : 0);
    const size_t kept = smaller(size, sizeof dialogue->last_words - 1);

    memcpy(dialogue->last_words, text + size - kept, kept);
    dialogue->last_words[kept] = '\0';
    return more > 0;
}

/* Adds the last line of its stderr; or of those that name an error, since Node goes on after it. */
static bool explain(struct dialogue *dialogue, const char *what)
{
    const char *cause = "";

    for (int i = 0; i < 64 && read_errors(dialogue); i++)
        continue;
    for (char *rest = dialogue->last_words, *line; (line = strsep(&rest, "\n")) != NULL;)
        if (*line != '\0' && (strstr(line, "Error:") != NULL || strstr(cause, "Error:") == NULL))
            cause = line;
    return incomplete(&dialogue->problem, "%s %s%s%s", dialogue->name, what,
                      *cause != '\0' ? ": " : "", cause);
}

static bool explain_end(struct dialogue *dialogue)
{
    const struct ending ending = dialogue->child.ending;
    char what[128];

    if (ending.error != 0)
        snprintf(what, sizeof what, "could not be run (%s)", strerror(ending.error));
    else if (WIFSIGNALED(ending.status))
        snprintf(what, sizeof what, "died (%s)", strsignal(WTERMSIG(ending.status)));
    else
        snprintf(what, sizeof what, "ended early, with status %d", WEXITSTATUS(ending.status));
    return explain(dialogue, what);
}

/* Returns the events that are ready, or 0 if the child has ended or stalled. */
static int await(struct dialogue *dialogue, short events, double deadline)
{
    char what[128];

    for (double left; (left = deadline - monotonic_seconds()) > 0;) {
        struct pollfd watched[] = {{dialogue->talk[0], events, 0},
                                   {dialogue->errors[0], POLLIN, 0},
                                   {dialogue->child.news, POLLIN, 0}};

        poll(watched, 3, (int)(1000 * left) + 1);
        if (watched[1].revents != 0)
            read_errors(dialogue);
        if (watched[0].revents != 0)
            return watched[0].revents;
        if (watched[2].revents != 0 && child_has_ended(&dialogue->child, 0))
            return explain_end(dialogue);
    }
    snprintf(what, sizeof what, "%s for %u s", events & POLLOUT ? "read nothing" : "gave no answer",
             dialogue->patience);
    return explain(dialogue, what);
}

static bool is_quiet(struct dialogue *dialogue)
{
    char text[41] = "";

    return recv(dialogue->talk[0], text, sizeof text - 1, MSG_DONTWAIT) <= 0 ||
           incomplete(&dialogue->problem, "%s printed \"%.*s\" when no count was due",
                      dialogue->name, (int)strcspn(text, "\n"), text);
}

static bool flush(struct dialogue *dialogue)
{
    if (dialogue->problem.cause != CAUSE_NONE)
        return false;
    for (size_t done = 0; done < dialogue->queued;) {
        if (!is_quiet(dialogue))
            return false;

        const ssize_t sent = send(dialogue->talk[0], dialogue->queue + done,
                                  dialogue->queued - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0)
            done += (size_t)sent;
        else if (errno != EAGAIN)
            return explain(dialogue, "closed its input");
        else if (await(dialogue, POLLIN | POLLOUT, monotonic_seconds() + dialogue->patience) == 0)
            return false;
    }
    dialogue->queued = 0;
    return true;
}

bool dialogue_say(struct dialogue *dialogue, const void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        if (dialogue->queued == sizeof dialogue->queue && !flush(dialogue))
            return false;
        part = smaller(size - done, sizeof dialogue->queue - dialogue->queued);
        memcpy(dialogue->queue + dialogue->queued, (const char *)bytes + done, part);
        dialogue->queued += part;
    }
    return dialogue->problem.cause == CAUSE_NONE;
}

bool dialogue_hear(struct dialogue *dialogue, char answer[ANSWER_SIZE])
{
    size_t size = 0;
    char *feed = NULL;

    if (!flush(dialogue))
        return false;
    for (const double deadline = monotonic_seconds() + dialogue->patience;
         feed == NULL && size < ANSWER_SIZE - 1; feed = memchr(answer, '\n', size)) {
        if (await(dialogue, POLLIN, deadline) == 0)
            return false;

        const ssize_t more = recv(dialogue->talk[0], answer + size, ANSWER_SIZE - 1 - size, 0);
        if (more <= 0)
            return explain(dialogue, "closed its output");
        size += (size_t)more;
    }
    answer[size] = '\0';
    if (feed != answer + size - 1 || strlen(answer) < size)
        return incomplete(&dialogue->problem,
                          "%s printed more than one short line of text, starting \"%.*s\"",
                          dialogue->name, (int)smaller(strcspn(answer, "\n"), 40), answer);
    *feed = '\0';
    return true;
}

bool dialogue_finish(struct dialogue *dialogue)
{
    if (!flush(dialogue))
        return false;
    shutdown(dialogue->talk[0], SHUT_WR);
    child_has_ended(&dialogue->child, EXIT_MILLISECONDS);
    return is_quiet(dialogue);
}

void dialogue_stop(struct dialogue *dialogue)
{
    child_stop(&dialogue->child);
    for (int i = 0; i < 2; i++) {
        close(dialogue->talk[i]);
        close(dialogue->errors[i]);
    }
}

bool parse_count(const char *answer, uint64_t *count)
{
    char *end;
    const double number = strtod(answer, &end);

    if (end == answer || end[strspn(end, " \t\r")] != '\0' || !(number >= 0 && number < 0x1p63))
        return false;
    /* A large whole number is read as one, because a double would lose its last digits. */
    if (parse_decimal(answer, INT64_MAX, count) != end)
        *count = (uint64_t)llround(number);
    return true;
}
