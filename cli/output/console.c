#include "cli/output/console.h"

#include "common/redis/uri.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void show_progress(double done)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int percent_shown = -1;
    const int now = done < 1 ? (int)(100 * done) : -1;

    pthread_mutex_lock(&lock);
    if (now != percent_shown && isatty(STDERR_FILENO)) {
        if (now < 0)
            fputs("\r             \r", stderr);
        else
            fprintf(stderr, "\rworking: %2d%%", now);
        fflush(stderr);
    }
    percent_shown = now;
    pthread_mutex_unlock(&lock);
}

void note(const char *format, ...)
{
    char line[8192];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    uri_remove_password(line); /* a URI in the wrong place is quoted as a bad file name or value */
    show_progress(1);
    fputs("hllguard: ", stderr);
    write_string(stderr, line, AS_PLAIN);
    fputc('\n', stderr);
}

enum medium stdout_medium(void)
{
    const char *refusal = getenv("NO_COLOR");

    return isatty(STDOUT_FILENO) && (refusal == NULL || *refusal == '\0') ? MEDIUM_COLOUR
                                                                          : MEDIUM_TEXT;
}

int print_json(json_t *document)
{
    return write_json(stdout, document) ? EXIT_DONE : out_of_memory();
}

int finish_stdout(int code)
{
    const bool failed_before = ferror(stdout);

    /* After an earlier failure errno is long gone, so one more write finds the cause. */
    if (failed_before)
        fputc('\n', stdout);
    if (fflush(stdout) == 0 && !failed_before)
        return code;
    if (errno == EPIPE) { /* the reader has had enough: end as any filter does */
        signal(SIGPIPE, SIG_DFL);
        raise(SIGPIPE);
    }
    return fail(EXIT_INCOMPLETE, "cannot write the output: %s", strerror(errno));
}
