/* The filter leads to these, which take the arguments of the commands that they stand for. A
 * refused command has changed nothing. */
#ifndef HARDENED_MODULE_COMMANDS_H
#define HARDENED_MODULE_COMMANDS_H

#include "hardened/module/server.h"

command_function command_pfadd, command_pfcount, command_pfmerge;

#endif
