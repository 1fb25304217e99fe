/*
 * Reads every value with a given magic from a server, or from every primary of its cluster.
 *
 * Besides AUTH and SELECT it sends CLUSTER SLOTS, CLUSTER NODES, SCAN, TYPE, STRLEN and GETRANGE,
 * and nothing else.
 */
#ifndef REDIS_SCAN_H
#define REDIS_SCAN_H

#include "redis/client.h"

#include <hllguard/base.h>

enum {
    SCAN_PROBLEMS_MAX = 8
};

struct scan {
    const char *pattern;
    const char *magic;
    size_t limit;      /* of a longer value, only the first 16 bytes are fetched */
    uint64_t rate;     /* keys a second, or 0 */
    uint64_t keys_max; /* that one node can hold; it is not asked for more */
    /* Returns NULL, or why the scan must stop. */
    const char *(*visit)(void *context, const struct endpoint *node, hlg_bytes key, hlg_bytes value,
                         bool oversized);
    void *context;

    size_t nodes;
    uint64_t matched;     /* keys of any kind */
    uint64_t vanished;    /* or changed type, while they were being read */
    size_t problem_count; /* reasons why it is incomplete; the first few are kept */
    char problems[SCAN_PROBLEMS_MAX][CLIENT_ERROR_SIZE];
    double due; /* when the rate allows the next page */
};

/* Adds to the totals, so it may be called for several databases. */
void scan_server(struct scan *scan, const struct endpoint *endpoint);

void scan_problem(struct scan *scan, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* One node's keys, for scan_server. */
void scan_node(struct scan *scan, struct client *client);

#endif
