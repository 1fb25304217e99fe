/* A finished report, to stdout and to the folder of -o. */
#ifndef CLI_PUBLISH_H
#define CLI_PUBLISH_H

#include "cli/command.h"
#include "cli/files.h"

struct publication {
    const char *title;
    const void *result;
    void (*page)(struct page *page, const void *result);
    json_t *(*json)(const void *result);
    void (*extras)(struct bundle *bundle, const void *result); /* further files; may be NULL */
};

/* Prints text or, under --json, JSON. Under -o it also writes report.json and report.html. */
int publish(const struct arguments *arguments, const struct publication *publication);

#endif
