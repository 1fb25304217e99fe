/* A driver runs a real program privately, so that a model's counts can be confirmed on it. */
#ifndef ATTACK_DRIVERS_DRIVER_H
#define ATTACK_DRIVERS_DRIVER_H

#include "attack/models/model.h"
#include "common/util/problem.h"

/* One running program. The counters of different threads may share it. */
struct program {
    const struct driver *driver;
    unsigned precision;
    char version[64]; /* as the program states it */
    void *state;      /* the driver's */
};

/* A counter is opaque. `close` follows every `open` that set it, even if that failed. */
struct driver {
    const char *name;
    bool (*start)(struct program *program, const char *command, struct problem *problem);
    /* The new counter has the elements of `base`, which has been read, or none if that is NULL. */
    bool (*open)(const struct program *program, const struct model *model, const char *name,
                 const void *base, void **counter, struct problem *problem);
    bool (*add)(void *counter, hlg_bytes element, struct problem *problem);
    /* `count` may be SATURATED. The caller frees `registers`, which is set if the program shows
     * them. */
    bool (*read)(void *counter, uint64_t *count, hlg_sketch **registers, struct problem *problem);
    void (*close)(void *counter);
    void (*stop)(struct program *program);
    const char *script; /* the text of one of attack/drivers/scripts/, or NULL */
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

/* Starts the program that counts as `model` does. `command` replaces it, unless that is NULL: a
 * server's binary for Redis, or a shell command for a product. program_stop follows either way. */
bool program_start(struct program *program, const struct model *model, const char *command,
                   struct problem *problem);
/* Does nothing to a zeroed or stopped program. `version` stays readable. */
void program_stop(struct program *program);

#endif
