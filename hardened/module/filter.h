/*
 * The filter, which sends a command to ours by changing its name, and the calls that get past it.
 *
 * A filter cannot tell a client's command from a primary's, and some servers filter one command
 * twice. So it makes no tokens: renaming a second time changes nothing, and the command that it
 * leads to knows who is calling. It adds no arguments either, since that corrupts the memory of
 * Lua scripts in servers before 7.0.8.
 */
#ifndef HARDENED_MODULE_FILTER_H
#define HARDENED_MODULE_FILTER_H

#include "hardened/module/server.h"

/* How PFADD is spelled by whoever sends tokens. Servers ignore the case, and keep it. */
#define PFADD_OF_TOKENS "pFADd"

/* With `every_key`, keys that the policy does not cover are sent to our commands too. */
bool filter_start(struct context *context, bool every_key);

/* Tells whether our command's first word stands for PFADD_OF_TOKENS. */
bool filter_saw_tokens(const struct string *word);

/* Tells whether the command comes from a primary, the AOF or a slot migration. It was checked where
 * it began, and its elements are final. No client can claim this. */
bool is_replayed(struct context *context);

enum authority {
    AS_CALLER, /* under the caller's ACL */
    AS_READER, /* the same, for a command that changes nothing and so is not replicated */
    AS_MODULE
};

/* Runs and replicates one of the server's own commands. Returns its reply, for pass_on. After a
 * failure it has already replied with the error, and returns NULL. */
struct reply *call_native(struct context *context, enum authority authority, const char *command,
                          struct string *key, struct string **words, size_t count);

/* Gives the caller a reply from call_native, unless that failed, and frees it. */
int pass_on(struct context *context, struct reply *reply);

/* Runs a command of the module's own, and drops the reply. Otherwise it is like call_native. */
bool call_quietly(struct context *context, const char *command, struct string *key,
                  long long number, hlg_bytes bytes);

#endif
