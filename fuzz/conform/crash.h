/* What a crashed process printed, and which crashes have the same cause. */
#ifndef FUZZ_CONFORM_CRASH_H
#define FUZZ_CONFORM_CRASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TRANSCRIPT_READ = 1 << 14
};

/* The end of a stream, as a string. A zeroed one is empty. */
struct transcript {
    size_t size;
    char text[4 * TRANSCRIPT_READ];
};

/* Reads once, up to TRANSCRIPT_READ bytes, and returns how many. Old text makes room for them. */
size_t transcript_read(struct transcript *transcript, int descriptor);

struct crash {
    uint64_t cause;   /* a hash, equal for crashes that seem to come from the same fault */
    char title[240];  /* one line */
    const char *text; /* the part of the transcript that is worth keeping; it has no NUL */
    size_t size;
};

/* Returns the start of the first report by a sanitizer or by libFuzzer, or NULL. */
const char *sanitizer_report(const char *text);

/*
 * `ending` says how the process ended, and `text` is what it printed. The cause of a sanitizer's
 * report is the place in the program. Otherwise it is the ending, with the source lines that the
 * text names; or, if it names none, with the text's words that have no digit.
 */
struct crash crash_of(const char *ending, const char *text);

#endif
