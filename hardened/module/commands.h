/* The module's commands. Each checks all that it can before it changes anything. */
#ifndef HARDENED_MODULE_COMMANDS_H
#define HARDENED_MODULE_COMMANDS_H

#include "hardened/module/server.h"

#define IS_BLOCKED "is empty or is another key's scope, so it takes no adds; use another name"

/* The filter leads to these, which take the arguments of the commands that they stand for. */
command_function command_pfadd, command_pfcount, command_pfmerge;

/* HLLGUARD.TOKENS key key_id token... */
command_function command_tokens;

/* HLLGUARD.ADOPT key key_id */
command_function command_adopt;

#endif
