/* What stored sketches and saved commands tell about each group of keys. */
#ifndef HARDENED_SURVEY_OBSERVE_H
#define HARDENED_SURVEY_OBSERVE_H

#include "common/redis/scan.h"
#include "hardened/policy/bridge.h"
#include "hardened/survey/groups.h"
#include "hardened/survey/monitor.h"

/* Each takes a `struct groups`. Give them all the keys first, and then the commands. */
bool observe_key(void *groups, const struct scanned_key *key, struct problem *problem);
bool observe_command(void *groups, const struct seen_command *command, struct problem *problem);

#define WITNESS_PREFIX OWN_PREFIX "witness:"

#endif
