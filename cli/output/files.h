/*
 * Writing files. A file appears whole or not at all, and never in place of a key file. An int
 * result is an exit code, whose cause has been printed.
 */
#ifndef CLI_OUTPUT_FILES_H
#define CLI_OUTPUT_FILES_H

#include "cli/output/console.h"

#include <hllguard/base.h>

enum {
    OUTPUT_FILES_MAX = 8
};

enum privacy {
    PRIVACY_NONE,  /* it keeps the mode of the file that it replaces, or else follows the umask */
    PRIVACY_OWNER, /* mode 0600: for keyed sketches, and reports that name clients */
    PRIVACY_SECRET /* mode 0600, and it replaces nothing: for keys */
};

struct output_file {
    const char *path;
    enum privacy privacy;
    file_writer *write;
    const void *content; /* given to `write` */
};

/* Streams each to a temporary file, and puts them in place only once all have been written. */
int write_files(const struct output_file *files, size_t count);

/* "-" is stdout, unless the file is secret. */
int write_file(const char *path, enum privacy privacy, hlg_bytes bytes);

/* Creates the folder and its parents, so that a bad path is found before long work begins. */
int prepare_folder(const char *folder);

#endif
