/*
 * ACL users whom the module would lock out. The server checks a command after the filter has
 * renamed it, so a user may be allowed PFADD and yet not HLLGUARD.PFADD.
 */
#ifndef HARDENED_MODULE_USERS_H
#define HARDENED_MODULE_USERS_H

#include "hardened/module/server.h"

enum native {
    NATIVE_PFADD,
    NATIVE_PFCOUNT,
    NATIVE_PFMERGE,
    NATIVES
};

/* What the last check found. */
extern struct lockouts {
    bool of[NATIVES];
    unsigned users;
} lockouts;

/* Checks the users and logs each one who is locked out, once the commands in hand have run. At the
 * server's start, that is also after it has read its ACLs. */
void users_check_soon(struct context *context);

#endif
