/* Lines to and from a child process that may die, stall or print too much. */
#ifndef ATTACK_DRIVERS_DIALOGUE_H
#define ATTACK_DRIVERS_DIALOGUE_H

#include "common/util/child.h"
#include "common/util/problem.h"

#include <stdint.h>

enum {
    ANSWER_SIZE = 256
};

/* Once a function has returned false, `problem` says why, and the others return false too. */
struct dialogue {
    const char *name;  /* of the child, for messages */
    unsigned patience; /* seconds for which the child may neither read nor answer */
    child_main *run;   /* its standard streams are set up, and TMPDIR is its private folder */
    const void *context;
    struct problem problem;

    struct child child;
    int talk[2], errors[2]; /* our ends first */
    char last_words[704];   /* the end of its stderr */
    size_t queued;
    char queue[1 << 16];
};

/* The caller sets the first four fields, and zeroes the rest. dialogue_stop follows either way. */
bool dialogue_start(struct dialogue *dialogue);
/* Queues bytes for its stdin. */
bool dialogue_say(struct dialogue *dialogue, const void *bytes, size_t size);
/* Sends what is queued, and waits for one line, which it gives without its line feed. */
bool dialogue_hear(struct dialogue *dialogue, char answer[ANSWER_SIZE]);
/* Ends its input, and gives it a moment to exit. Fails if it had printed anything unasked. */
bool dialogue_finish(struct dialogue *dialogue);
void dialogue_stop(struct dialogue *dialogue);

/* Reads an answer as a count below 2^63, rounded. */
bool parse_count(const char *answer, uint64_t *count);

#endif
