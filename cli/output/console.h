/* Exit codes, and what the program says on stderr. */
#ifndef CLI_OUTPUT_CONSOLE_H
#define CLI_OUTPUT_CONSOLE_H

#include "common/util/problem.h"
#include "reports/page.h"

enum {
    EXIT_DONE = 0,
    EXIT_FINDINGS = 1,
    EXIT_USAGE = 2,     /* or unreadable input */
    EXIT_INCOMPLETE = 3 /* or an unreachable server */
};

/* One line, with anything unprintable escaped. */
void note(const char *format, ...) PRINTF_LIKE(1);

/* Says why, and has the value `code`. */
#define fail(code, ...) (note(__VA_ARGS__), (code))
#define out_of_memory() fail(EXIT_INCOMPLETE, "out of memory")

/* Says what went wrong, and returns the exit code for it. */
static inline int report_problem(const struct problem *problem)
{
    return fail(problem->cause == CAUSE_INPUT ? EXIT_USAGE : EXIT_INCOMPLETE, "%s", problem->text);
}

/* Shown only on a terminal, and erased at 1 or by the next note. Safe from any thread. */
void show_progress(double done);

enum medium stdout_medium(void);
int print_json(json_t *document);

/* Closes stdout, and turns a failure to write it into the exit code. */
int finish_stdout(int code);

#endif
