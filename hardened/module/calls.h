/* Calls of the server's own commands. They bypass the filter, and go to replicas and the AOF. */
#ifndef HARDENED_MODULE_CALLS_H
#define HARDENED_MODULE_CALLS_H

#include "hardened/module/server.h"

/* These spellings say that the sender has checked the marks. Servers ignore case, but keep it. */
#define CHECKED_PFADD "pFADd"
#define CHECKED_PFCOUNT "pFCOUNt"
#define CHECKED_PFMERGE "pFMERGe"

/* A native command. Its arguments are `key` and then `words`. */
struct call {
    const char *command;
    struct string *key;
    struct string **words;
    size_t count;
    bool only_reads; /* so it is not replicated */
};

/* Runs the command under the caller's ACL, and returns its reply, for pass_on. After a failure it
 * has already replied with the error, and returns NULL. */
struct reply *call_as_caller(struct context *context, struct call call);

/* The same, with no ACL. */
struct reply *call_as_module(struct context *context, struct call call);

/* Gives the caller a reply, unless it is NULL, and frees it. */
int pass_on(struct context *context, struct reply *reply);

/* Frees a reply, and tells whether there was one and it was no error. */
bool succeeded(struct reply *reply);

/* These run with no ACL, tell the caller nothing, and return whether the command succeeded. */
bool call_quietly(struct context *context, struct call call);
bool call_stamp(struct context *context, struct string *key, unsigned mark);
bool call_expire(struct context *context, struct string *key, long long seconds);
bool call_empty(struct context *context, struct string *key); /* it keeps its expiry */
bool call_unlink(struct context *context, struct string *key);

/* For the filter: tells whether the command in hand is one of these calls. */
bool call_is_ours(void);

#endif
