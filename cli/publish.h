/* A finished report, to stdout and to the folder of -o. */
#ifndef CLI_PUBLISH_H
#define CLI_PUBLISH_H

#include "cli/command.h"
#include "cli/files.h"

/* One more form of a report. `write` returns false if memory ran out. */
struct rendering {
    const char *format; /* its name for --format */
    const char *file;
    bool (*write)(FILE *out, const void *result);
};

struct publication {
    const char *title;
    const void *result;
    void (*page)(struct page *page, const void *result);
    json_t *(*json)(const void *result); /* NULL if one of the renderings is "json" */
    const struct rendering *renderings;  /* ended by a zeroed one; may be NULL */
};

/* Checks --format and creates the folder, before the work is done. */
int prepare_publication(const struct arguments *arguments, const struct rendering *renderings);

/* Prints the form that was asked for. Under -o it also writes every form but text. */
int publish(const struct arguments *arguments, const struct publication *publication);

#endif
