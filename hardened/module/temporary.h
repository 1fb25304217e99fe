/*
 * A script can turn replication off, write a temporary key and delete it. A module cannot see that
 * setting, so our write reaches the replicas and the script's deletion does not. We therefore
 * replicate the deletion too. That is harmless if the script's own is replicated after all.
 */
#ifndef HARDENED_MODULE_TEMPORARY_H
#define HARDENED_MODULE_TEMPORARY_H

#include "hardened/module/server.h"

/* Call this for each key that a command is about to write. It does nothing outside a script. */
void temporary_watch(struct context *context, const struct string *key);

#endif
