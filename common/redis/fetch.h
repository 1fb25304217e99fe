/* The values of named keys, one at a time, from a server or a cluster. */
#ifndef COMMON_REDIS_FETCH_H
#define COMMON_REDIS_FETCH_H

#include "common/redis/pipeline.h"

/* Reads at most `capacity` bytes of a string key. An absent key has size 0. A zeroed pipeline
 * connects to `endpoint`, and serves later calls until pipeline_close. */
bool fetch_key(struct pipeline *pipeline, const struct endpoint *endpoint, hlg_bytes key,
               void *value, size_t capacity, size_t *size, struct problem *problem);

#endif
