/*
 * A child process that cannot outlive us, with a private folder that goes when it does.
 *
 * A keeper process stands between us and the child. When our end of a pipe closes, however this
 * process ended, the keeper kills the child and all that it started, and removes the folder. Run
 * one child at a time, and start it before any thread.
 */
#ifndef COMMON_UTIL_CHILD_H
#define COMMON_UTIL_CHILD_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct child {
    char folder[PATH_MAX - NAME_MAX - 1]; /* any file's name fits after it */
    pid_t keeper;                         /* 0 if there is no child */
    int lifeline;                         /* closing it stops the child */
    int news;                             /* readable once the child has ended */
    bool ended;
    struct ending {
        int error;  /* errno, if the program could not be started */
        int status; /* otherwise, as waitpid gives it */
    } ending;
};

/* Runs in the new process: it sets up the standard streams and calls exec. It returns only if that
 * fails, with errno set. */
typedef void child_main(const char *folder, const void *context);

/* Where private folders are made: TMPDIR, or /tmp. */
const char *temporary_folder(void);

/* Returns false, with errno set, if no process could be made. There is then nothing to stop. */
bool child_start(struct child *child, child_main *run, const void *context);

/* Waits up to `milliseconds` for the child to end by itself. If it has, `ending` says how. */
bool child_has_ended(struct child *child, int milliseconds);

/* Returns when the child and its folder are gone. Does nothing to a zeroed or stopped child. */
void child_stop(struct child *child);

#endif
