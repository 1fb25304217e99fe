/* Opening and reading what the user named. "-" is stdin. */
#ifndef COMMON_INPUT_FILES_H
#define COMMON_INPUT_FILES_H

#include "common/util/problem.h"

const char *input_name(const char *path);

bool open_for_reading(const char *path, int *descriptor, struct problem *problem);
void close_input(int descriptor);

/* Reads until `capacity` bytes or the end, so a larger file costs no more. */
bool read_up_to(const char *path, int descriptor, void *bytes, size_t capacity, size_t *size,
                struct problem *problem);

#endif
