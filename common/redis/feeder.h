/* A stream of elements into one key, by pipelined PFADD. It writes to no other key. */
#ifndef COMMON_REDIS_FEEDER_H
#define COMMON_REDIS_FEEDER_H

#include "common/redis/route.h"

enum {
    FEEDER_ELEMENTS = 256, /* in a command: few enough not to hold up the server's other clients */
    FEEDER_COMMANDS = 16   /* in a flight */
};

struct flight {
    char *commands[FEEDER_COMMANDS];
    size_t sizes[FEEDER_COMMANDS];
    size_t count;
};

/* One flight is filled while the server works on the one before. That one is kept until it is
 * acknowledged, and sent again whole after a redirect: repeating a PFADD changes nothing. */
struct feeder {
    struct route route;
    const char *key;
    byte_array elements;
    size_t sizes[2 + FEEDER_ELEMENTS];
    size_t count;
    struct flight filling, sent;
};

/* Each returns false on failure, with the cause in route.client.error. */
bool feeder_open(struct feeder *feeder, const struct endpoint *endpoint, const char *key);
bool feeder_add(struct feeder *feeder, const void *element, size_t size);
/* Returns once the server has acknowledged every element. */
bool feeder_drain(struct feeder *feeder);
void feeder_close(struct feeder *feeder);

#endif
