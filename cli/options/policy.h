/* The policy file that a command was given. An int result is an exit code. */
#ifndef CLI_OPTIONS_POLICY_H
#define CLI_OPTIONS_POLICY_H

#include "cli/options/options.h"
#include "hardened/policy/keyring.h"

/* Also warns of each shared scope that has no witness. Free the policy even after a failure. */
int load_policy(const char *path, struct policy *policy);

/* Reads the policy's masters. `file` is -K's, which replaces `key_file`, or else NULL. */
int load_keyring(const struct policy *policy, const char *file, struct keyring *keyring);

#endif
