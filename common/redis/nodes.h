/*
 * The reply to CLUSTER NODES. It has a line for each node that the answering one knows:
 *
 *     id ip:port@bus[,hostname[,more]] flag,flag... primary ping pong epoch link slots...
 *
 * A slot is N or FIRST-LAST. On the answering node's own line it may also be [N->-ID] or [N-<-ID],
 * which is a slot that is being moved away or here.
 */
#ifndef COMMON_REDIS_NODES_H
#define COMMON_REDIS_NODES_H

#include <stdbool.h>

enum {
    SLOTS = 16384
};

/* The strings point into the reply. */
struct node_line {
    const char *id, *ip, *hostname; /* the last two may be empty */
    unsigned port;
    bool myself, primary;
    bool given_up; /* the cluster holds it to have failed, or does not know where it is */
    const char *holdings, *slots; /* the line from the epoch on, and from the slots on */
};

/* Cuts the next line off `*rest`, in place. Returns false at the end, where `*rest` becomes NULL,
 * and at a line that is malformed. */
bool next_node(char **rest, struct node_line *node);

struct slot_range {
    unsigned first, last;
    bool moving; /* one slot, which this entry does not claim */
};

/* Likewise for the entries of a line's `slots`, which next_node has checked. */
bool next_slots(const char **rest, struct slot_range *range);

#endif
