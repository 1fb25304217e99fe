/* Whole files, in and out. Each function that returns int returns an exit code, and has said why.
 */
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "cli/console.h"

/* "-" is stdin. */
const char *input_name(const char *path);
int open_input(const char *path, int *descriptor);
void close_input(int descriptor);

/* Reads until `capacity` bytes or the end, so a larger file costs no more. */
int read_bytes(const char *path, int descriptor, void *bytes, size_t capacity, size_t *size);

/* A file appears whole or not at all, and never in place of a key file. "-" is stdout. */
int write_file(const char *path, const void *bytes, size_t size);

/* The same with mode 0600, and in place of nothing. */
int write_secret_file(const char *path, const void *bytes, size_t size);

/* Creates the folder, and its parents, before long work whose result would have no home. */
int prepare_folder(const char *folder);

enum {
    BUNDLE_MAX = 8
};

/* Files for one folder, which appear together once all have been written. */
struct bundle {
    size_t count;
    struct bundled {
        const char *name;
        char *bytes;
        size_t size;
        FILE *stream;
    } files[BUNDLE_MAX];
    bool out_of_memory;
};

/* Returns a stream for the file's contents, or NULL, which bundle_write then reports. */
FILE *bundle_add(struct bundle *bundle, const char *name);
int bundle_write(struct bundle *bundle, const char *folder);

#endif
