/* A real program, started privately, on which the counts of a model are confirmed. */
#ifndef ATTACK_PRODUCTS_PRODUCT_H
#define ATTACK_PRODUCTS_PRODUCT_H

#include "common/util/table.h"

#include <hllguard/sketch.h>

enum {
    PROBLEM_SIZE = 768
};

/* One running program. The counters of different threads may share it. */
struct product {
    const struct driver *driver;
    char version[64]; /* as the program states it */
    void *state;      /* the driver's */
    char problem[PROBLEM_SIZE];
};

struct product_reading {
    uint64_t count;        /* UINT64_MAX if the program has none to give */
    hlg_sketch *registers; /* NULL if it does not show them; the caller frees them */
};

/* Each function with a result returns NULL, or the cause of its failure. A counter is opaque, and
 * `close` follows every `open` that set it. */
struct driver {
    const char *name;
    const char *(*start)(struct product *product, const char *program);
    /* The new counter has the elements of `base`, which has been read, or none if that is NULL. */
    const char *(*open)(const struct product *product, const char *name, const void *base,
                        void **counter);
    const char *(*add)(void *counter, hlg_bytes element);
    const char *(*read)(void *counter, struct product_reading *reading);
    void (*close)(void *counter);
    void (*stop)(struct product *product);
    /* For a column of integers, which come as decimal text. NULL if the product has none. */
    const char *(*add_integer)(void *counter, hlg_bytes element);
    const char *script; /* the text of one of attack/products/scripts/, or NULL */
};

#define DRIVER_TABLE(ROW)                                                                          \
    ROW(DRIVER_REDIS, redis_driver)                                                                \
    ROW(DRIVER_POSTGRESQL, postgresql_driver)                                                      \
    ROW(DRIVER_DATASKETCHES, datasketches_driver)                                                  \
    ROW(DRIVER_DUCKDB, duckdb_driver)                                                              \
    ROW(DRIVER_CLICKHOUSE, clickhouse_driver)                                                      \
    ROW(DRIVER_SPARK, spark_driver)                                                                \
    ROW(DRIVER_TRINO, trino_driver)                                                                \
    ROW(DRIVER_OPENSEARCH, opensearch_driver)                                                      \
    ROW(DRIVER_COMMAND, command_driver)

enum {
    DRIVER_TABLE(ROW_INDEX) DRIVERS
};

extern const struct driver DRIVER_TABLE(ROW_OBJECT) *const drivers[DRIVERS];

/* Starts the driver of that name. `program` is the binary for Redis, the shell command for
 * "command", and otherwise the name of the product's counter. On failure the cause is in `problem`.
 */
bool product_start(struct product *product, const char *name, const char *program);
/* Does nothing to a zeroed or stopped product. `version` stays readable. */
void product_stop(struct product *product);

#endif
