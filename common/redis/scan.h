/*
 * Reads every value with a given magic from a server, or from every primary of its cluster.
 *
 * Besides AUTH and SELECT it sends CLUSTER SLOTS, CLUSTER NODES, SCAN, TYPE, STRLEN and GETRANGE;
 * INFO if CLUSTER is refused; and SENTINEL and ROLE to find a primary through a Sentinel.
 */
#ifndef COMMON_REDIS_SCAN_H
#define COMMON_REDIS_SCAN_H

#include "common/redis/client.h"
#include "common/util/set.h"

#include <hllguard/base.h>

enum {
    SCAN_PROBLEMS_MAX = 8,
    SCAN_NAMES_MAX = 12000000 /* that are remembered, in 256 MiB, so as to count each key once */
};

struct scan {
    const char *pattern;
    const char *magic;
    size_t limit;      /* of a longer value, only the first 16 bytes are fetched */
    uint64_t rate;     /* keys a second, or 0 */
    uint64_t keys_max; /* that one node can hold; it is not asked for more */
    /* Called once for each key. Returns NULL, or why the scan must stop. */
    const char *(*visit)(void *context, const struct endpoint *node, hlg_bytes key, hlg_bytes value,
                         bool oversized);
    void *context;

    size_t nodes;
    uint64_t matched;     /* keys of any kind */
    uint64_t vanished;    /* or changed type, while they were being read */
    size_t problem_count; /* reasons why it is incomplete; the first few are kept */
    char problems[SCAN_PROBLEMS_MAX][CLIENT_ERROR_SIZE];

    double due;                       /* when the rate allows the next page */
    struct set listed, visited, gone; /* of this database, since SCAN may return a key twice */
};

/* Adds to the totals, so it may be called for several databases. */
void scan_server(struct scan *scan, const struct endpoint *endpoint);

void scan_problem(struct scan *scan, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The rest are parts of scan_server. */

void scan_node(struct scan *scan, struct client *client);

/* `seed` is open to `endpoint`, has just had its reply to CLUSTER SLOTS, and is closed here.
 * Returns true if the cluster changed meanwhile, and is worth reading again. */
bool scan_cluster(struct scan *scan, struct client *seed, const struct endpoint *endpoint);

/* Closes a client, and records its failure as a problem. */
void scan_close(struct scan *scan, struct client *client);

#endif
