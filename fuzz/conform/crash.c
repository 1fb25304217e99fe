#include "fuzz/conform/crash.h"
#include "common/util/table.h"

#include <hllguard/murmur.h>

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define UNDEFINED ": runtime error: "

enum {
    LINE_SIZE = 1024,
    FRAMES_COMPARED = 6,
    LINES_COMPARED = 25
};

size_t transcript_read(struct transcript *transcript, int descriptor)
{
    const size_t kept = sizeof transcript->text / 2;

    if (transcript->size + TRANSCRIPT_READ >= sizeof transcript->text) {
        memmove(transcript->text, transcript->text + transcript->size - kept, kept);
        transcript->size = kept;
    }
    char *next = transcript->text + transcript->size;
    const ssize_t size = read(descriptor, next, TRANSCRIPT_READ);

    for (ssize_t i = 0; i < size; i++, next++)
        if (*next == '\0' || *next == '\t')
            *next = ' ';
    *next = '\0';
    transcript->size = (size_t)(next - transcript->text);
    return size > 0 ? (size_t)size : 0;
}

/* Copies the next line, and moves `text` past it. Returns false at the end. */
static bool next_line(const char **text, char line[LINE_SIZE])
{
    const size_t size = strcspn(*text, "\n");

    if (**text == '\0')
        return false;
    snprintf(line, LINE_SIZE, "%.*s", (int)size, *text);
    *text += size + ((*text)[size] == '\n');
    return true;
}

static void absorb(struct crash *crash, const char *text, size_t size)
{
    crash->cause = hlg_murmur64a(text, size, crash->cause);
}

/* UBSan writes "FILE:LINE:COLUMN: runtime error: ...", and the others "==PID==ERROR: NAME: ...". */
static bool starts_report(const char *line)
{
    const char *undefined = strstr(line, UNDEFINED), *error = strstr(line, "==");

    if (undefined != NULL && undefined > line && isdigit((unsigned char)undefined[-1]))
        return true;
    return error != NULL &&
           (strstr(error, "ERROR: ") != NULL || strstr(error, "WARNING: ") != NULL) &&
           (strstr(error, "Sanitizer: ") != NULL || strstr(error, "ERROR: libFuzzer: ") != NULL);
}

const char *sanitizer_report(const char *text)
{
    char line[LINE_SIZE];

    for (const char *start = text; next_line(&text, line); start = text)
        if (starts_report(line))
            return start;
    return NULL;
}

/* Returns the size of a source line's number at `text`, written as ".c:12" or "line 12"; or 0. */
static size_t line_number_at(const char *text)
{
    const size_t suffix = *text == '.' ? strspn(text + 1, LETTERS) : 0;
    const size_t lead = suffix > 0 && text[1 + suffix] == ':' ? suffix + 2
                        : strncmp(text, "line ", 5) == 0      ? 5
                                                              : 0;
    const size_t digits = lead > 0 ? strspn(text + lead, DIGITS) : 0;

    return digits > 0 ? lead + digits : 0;
}

/* Returns whether the text has any. */
static bool absorb_line_numbers(struct crash *crash, const char *text)
{
    bool found = false;

    for (; *text != '\0'; text++) {
        const size_t size = line_number_at(text);

        if (size > 0)
            absorb(crash, text, size);
        found |= size > 0;
    }
    return found;
}

/* Numbers, addresses and the name of the temporary folder differ from one run to the next. */
static void absorb_words(struct crash *crash, const char *text)
{
    char line[LINE_SIZE];

    for (size_t i = 0; i < LINES_COMPARED && next_line(&text, line); i++) {
        for (const char *word = line; *word != '\0'; word += strcspn(word, LETTERS DIGITS)) {
            const size_t size = strspn(word, LETTERS DIGITS);

            if (size > 0 && strspn(word, LETTERS) == size)
                absorb(crash, word, size);
            word += strncmp(word, "hllguard-", 9) == 0 ? strnlen(word, sizeof "hllguard-XXXXXX" - 1)
                                                       : size;
        }
    }
}

static bool is_runtime_frame(const char *frame)
{
    static const char *const functions[] = {"__", "fuzzer::", "abort ", "raise ", "gsignal "};
    static const char *const paths[] = {"libc.so", "sysdeps/", "compiler-rt/", "libsanitizer/",
                                        "/include/c++/"};
    bool found = false;

    for (size_t i = 0; i < LENGTH(functions); i++)
        found |= strncmp(frame, functions[i], strlen(functions[i])) == 0;
    for (size_t i = 0; i < LENGTH(paths); i++)
        found |= strstr(frame, paths[i]) != NULL;
    return found;
}

/* Frames are "#1 0xADDRESS in FUNCTION FILE:LINE". The place is the innermost of the program's own
 * that has a line, together with any inside it that were built without debugging information. */
static void absorb_stack(struct crash *crash, const char *report)
{
    char line[LINE_SIZE], place[LINE_SIZE] = "";
    const size_t used = strlen(crash->title);
    bool has_line = false;

    for (size_t frames = 0; !has_line && frames < FRAMES_COMPARED && next_line(&report, line);) {
        int start = 0;

        sscanf(line, " #%*[0-9] %*s %n", &start);
        if (start == 0 && frames > 0)
            break;

        const char *frame = line + start + (strncmp(line + start, "in ", 3) == 0 ? 3 : 0);
        if (start == 0 || is_runtime_frame(frame))
            continue;
        absorb(crash, frame, strlen(frame));
        has_line = absorb_line_numbers(crash, frame);
        if (frames++ == 0 || has_line)
            snprintf(place, sizeof place, " in %.175s", frame);
    }
    snprintf(crash->title + used, sizeof crash->title - used, "%.180s", place);
}

/* The report ends with its summary. What follows is a dump of memory. */
static struct crash sanitizer_crash(const char *report)
{
    static const char *const tails[] = {" on ", " at ", " (", " after ", ": memory ranges"};
    const char *summary = strstr(report, "\nSUMMARY: "), *rest = report;
    struct crash crash = {.text = report};
    char line[LINE_SIZE] = "";

    crash.size = summary != NULL ? (size_t)(summary - report) + 1 + strcspn(summary + 1, "\n")
                                 : strlen(report);
    next_line(&rest, line);
    if (strstr(line, UNDEFINED) != NULL) {
        absorb(&crash, line, (size_t)(strstr(line, UNDEFINED) - line));
        snprintf(crash.title, sizeof crash.title, "%.239s", line);
        return crash;
    }
    const char *kind = strstr(strstr(line, "=="), ": ") + 2;

    for (size_t i = 0; i < LENGTH(tails); i++)
        if (strstr(kind, tails[i]) != NULL)
            *strstr(kind, tails[i]) = '\0';
    snprintf(crash.title, sizeof crash.title, "%.59s", kind);
    /* A time-out interrupts the program anywhere. One wild access has many kinds, but one place. */
    if (strstr(kind, "timeout") == NULL)
        absorb_stack(&crash, rest);
    if (crash.cause == 0)
        absorb(&crash, kind, strlen(kind));
    return crash;
}

struct crash crash_of(const char *ending, const char *text)
{
    const char *report = sanitizer_report(text);
    struct crash crash = {.text = text + strspn(text, "\r\n")};

    if (report != NULL)
        return sanitizer_crash(report);
    crash.size = strlen(crash.text);
    while (crash.size > 0 && isspace((unsigned char)crash.text[crash.size - 1]))
        crash.size--;
    absorb(&crash, ending, strlen(ending));
    if (!absorb_line_numbers(&crash, text))
        absorb_words(&crash, text);
    if (crash.size > 0 && memchr(crash.text, '\n', crash.size) == NULL)
        snprintf(crash.title, sizeof crash.title, "%s: %.*s", ending, (int)crash.size, crash.text);
    else
        snprintf(crash.title, sizeof crash.title, "%s", ending);
    return crash;
}
