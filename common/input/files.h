/* Opening and reading what the user named. "-" is stdin. */
#ifndef COMMON_INPUT_FILES_H
#define COMMON_INPUT_FILES_H

#include "cli/output/console.h"
#include "common/util/problem.h"

const char *input_name(const char *path);

/* Whether it can be read a second time, as stdin and a pipe cannot. */
bool is_regular_file(const char *path);

bool open_for_reading(const char *path, int *descriptor, struct problem *problem);
void close_input(int descriptor);

/* Reads until `capacity` bytes or the end, so a larger file costs no more. */
bool read_up_to(const char *path, int descriptor, void *bytes, size_t capacity, size_t *size,
                struct problem *problem);

/* The old forms, until their callers have moved. */
static inline int open_input(const char *path, int *descriptor)
{
    struct problem problem;

    return open_for_reading(path, descriptor, &problem) ? EXIT_DONE : report_problem(&problem);
}

static inline int read_bytes(const char *path, int file, void *bytes, size_t capacity, size_t *size)
{
    struct problem problem;

    return read_up_to(path, file, bytes, capacity, size, &problem) ? 0 : report_problem(&problem);
}

#endif
