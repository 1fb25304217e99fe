/* Our commands, the filter that leads to them, and what it must know of senders and users. */
#ifndef HARDENED_MODULE_COMMANDS_H
#define HARDENED_MODULE_COMMANDS_H

#include "hardened/module/server.h"

/* Each takes the arguments of the command that it stands for. If it refuses, it changes nothing. */
command_function command_pfadd, command_pfcount, command_pfmerge;

void filter_start(struct context *context);

/* Tells whether our command's first word stands for CHECKED_PFADD. */
bool filter_saw_checked(const struct string *word);

enum sender {
    FROM_CLIENT,
    FROM_SCRIPT,
    /* A primary, the AOF or a slot migration. The command was checked where it began, and its
     * elements are final. No client can claim this. */
    FROM_REPLAY
};

/* A command that may write `key` calls this first. */
enum sender sender_of(struct context *context, const struct string *key);

/* While this is on, the filter says whether the command in hand does nothing but delete. */
extern struct script_watch {
    bool is_on, is_deleting;
} script_watch;

enum native {
    NATIVE_PFADD,
    NATIVE_PFCOUNT,
    NATIVE_PFMERGE,
    NATIVES
};

/* What the last check of the users found. */
extern struct lockouts {
    bool of[NATIVES];
    unsigned users;
} lockouts;

/* Checks the users and logs each one who is locked out, once the commands in hand have run. At the
 * server's start, that is also after it has read its ACLs. */
void users_check_soon(struct context *context);

#endif
