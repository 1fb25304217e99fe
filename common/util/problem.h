/*
 * How the program's parts fail. A function that can fail returns false, and describes the failure
 * in its last parameter. It prints nothing: only cli/ speaks to the user and chooses an exit code.
 */
#ifndef COMMON_UTIL_PROBLEM_H
#define COMMON_UTIL_PROBLEM_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

enum problem_cause {
    CAUSE_NONE,
    CAUSE_INPUT,     /* what the user gave is wrong, or cannot be read */
    CAUSE_INCOMPLETE /* the work could not be finished: a server, a child or memory failed */
};

enum {
    PROBLEM_SIZE = 1024
};

struct problem {
    enum problem_cause cause;
    char text[PROBLEM_SIZE]; /* one line, with any cure; not yet escaped for a terminal */
};

__attribute__((format(printf, 3, 4))) static inline void
problem_set(struct problem *problem, enum problem_cause cause, const char *format, ...)
{
    va_list arguments;

    problem->cause = cause;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
}

/* Each records a failure and has the value false, as in `return bad_input(problem, "...");`. */
#define bad_input(problem, ...) (problem_set(problem, CAUSE_INPUT, __VA_ARGS__), false)
#define incomplete(problem, ...) (problem_set(problem, CAUSE_INCOMPLETE, __VA_ARGS__), false)
#define no_memory(problem) incomplete(problem, "out of memory")

#endif
