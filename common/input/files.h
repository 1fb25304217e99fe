/* Opening what the user named. An int result is an exit code, whose cause has been printed. */
#ifndef COMMON_INPUT_FILES_H
#define COMMON_INPUT_FILES_H

#include "cli/output/console.h"

/* "-" is stdin. */
const char *input_name(const char *path);
int open_input(const char *path, int *descriptor);
void close_input(int descriptor);

/* Reads until `capacity` bytes or the end, so a larger file costs no more. */
int read_bytes(const char *path, int descriptor, void *bytes, size_t capacity, size_t *size);

#endif
