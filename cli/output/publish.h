/* A finished report, to stdout and to the folder of -o. */
#ifndef CLI_OUTPUT_PUBLISH_H
#define CLI_OUTPUT_PUBLISH_H

#include "cli/output/files.h"

struct report_options {
    bool json;
    const char *format;
    const char *output; /* a folder */
};

/* One more form of a report. */
struct rendering {
    const char *format; /* its name for --format */
    const char *file;
    file_writer *write;
    bool is_anonymous; /* it names no client, even if the other forms do */
};

struct publication {
    const char *title;
    const void *result;
    page_writer *page;
    json_maker *json;                   /* NULL if one of the renderings is "json" */
    const struct rendering *renderings; /* ended by a zeroed one; may be NULL */
    bool names_clients;                 /* or keys, which may name them: its files get mode 0600 */
};

/* Checks --format and creates the folder, before the work is done. */
int prepare_publication(const struct report_options *options, const struct rendering *renderings);

/* Prints the form that was asked for. Under -o it also writes every form but text. */
int publish(const struct report_options *options, const struct publication *publication);

#endif
