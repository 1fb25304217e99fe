/*
 * The filter, which sends PFADD and unions to our commands by changing their names.
 *
 * A filter cannot tell a client's command from a primary's, and some servers filter one command
 * twice. So it makes no tokens: renaming a second time changes nothing, and the command that it
 * leads to knows who is calling. It adds no arguments either, since that corrupts the memory of
 * Lua scripts in servers before 7.0.8.
 */
#ifndef HARDENED_MODULE_FILTER_H
#define HARDENED_MODULE_FILTER_H

#include "hardened/module/server.h"

/* These spellings mean that the sender has checked the marks. Servers ignore the case, and keep it.
 */
#define CHECKED_PFADD "pFADd"
#define CHECKED_PFCOUNT "pFCOUNt"
#define CHECKED_PFMERGE "pFMERGe"

bool filter_start(struct context *context);

/* Tells whether our command's first word stands for CHECKED_PFADD. */
bool filter_saw_checked(const struct string *word);

#endif
