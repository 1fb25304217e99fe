/* Our commands, the filter that leads to them, and the users whom that would lock out. */
#ifndef HARDENED_MODULE_COMMANDS_H
#define HARDENED_MODULE_COMMANDS_H

#include "hardened/module/server.h"

/* Each takes the arguments of the command that it stands for. If it refuses, it changes nothing. */
command_function command_pfadd, command_pfcount, command_pfmerge;

void filter_start(struct context *context);

/* Tells whether our command's first word stands for CHECKED_PFADD. */
bool filter_saw_checked(const struct string *word);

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
