/*
 * Reads every key that matches a pattern, from a server or from every primary of its cluster.
 *
 * Besides AUTH it sends CLUSTER SLOTS, CLUSTER NODES, INFO, SELECT, SCAN, TYPE, STRLEN and
 * GETRANGE; TTL if asked to; HELLO if INFO is refused, and GET if GETRANGE is; and SENTINEL and
 * ROLE to find a primary through a Sentinel.
 */
#ifndef COMMON_REDIS_SCAN_H
#define COMMON_REDIS_SCAN_H

#include "common/redis/client.h"
#include "common/util/set.h"

enum {
    SCAN_PROBLEMS_MAX = 8,
    SCAN_HEAD_SIZE = 64,
    SCAN_NAMES_MAX = 12000000 /* other than sketches' that are remembered, in 256 MiB */
};

/* It lasts only for the call to `take`. */
struct scanned_key {
    const struct endpoint *node; /* its `database` is the key's */
    hlg_bytes name;
    const char *type; /* as TYPE gives it */
    long long ttl;    /* in seconds; -1 if it has no expiry, or that was not asked for */
    uint64_t size;    /* of a string; otherwise 0 */
    bool is_sketch;   /* a string that starts with HYLL */
    hlg_bytes value;  /* all of a sketch within `limit`; otherwise at most SCAN_HEAD_SIZE bytes */
};

struct scan {
    const char *pattern;
    size_t limit;        /* sketches of up to this size are read whole */
    uint64_t rate;       /* keys a second, or 0 */
    uint64_t keys_max;   /* in one database of one node; 0 means 2^32, which is Redis's own limit */
    bool every_database; /* unless the URI names one */
    bool with_ttl;
    /* Remember no names, so that memory does not grow with the keys. A key may then come twice if
     * the server shrinks its table meanwhile, and a cluster that changes is not read again. */
    bool constant_memory;
    /* Called once for each key, of any type. To return false stops the reading of that node. */
    bool (*take)(void *context, const struct scanned_key *key, struct problem *problem);
    void *context;

    bool is_cluster;
    size_t nodes;
    uint64_t matched;     /* keys of any kind, including the next two */
    uint64_t vanished;    /* or changed type, while they were being read */
    uint64_t unread;      /* the server refused to show them */
    size_t problem_count; /* reasons why it is incomplete; the first few are kept */
    char problems[SCAN_PROBLEMS_MAX][PROBLEM_SIZE];

    double due;             /* when the rate allows the next page */
    struct set taken, gone; /* since SCAN may return a key twice */
};

/* Adds to the totals. A replica that has lost its primary is read, and is a problem. */
void scan_server(struct scan *scan, const struct endpoint *endpoint);

void scan_problem(struct scan *scan, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The rest are parts of scan_server. */

void scan_node(struct scan *scan, struct client *client);
/* Reads the database that the client has selected. */
void scan_database(struct scan *scan, struct client *client);

/* `seed` is open to `endpoint`, has just had its reply to CLUSTER SLOTS, and is closed here.
 * Returns true if the cluster changed meanwhile, and is worth reading again. */
bool scan_cluster(struct scan *scan, struct client *seed, const struct endpoint *endpoint);

/* Closes a client, and records its failure as a problem. */
void scan_close(struct scan *scan, struct client *client);

#endif
