/* All that `hllguard policy FILE` finds out: about the file, the keys named, a server and its
 * commands. */
#ifndef HARDENED_SURVEY_SURVEY_H
#define HARDENED_SURVEY_SURVEY_H

#include "hardened/survey/census.h"
#include "hardened/survey/rehearsal.h"

struct survey {
    const char *path;
    struct census census; /* has the policy and its keyring, even if no server is read */
    struct rehearsal rehearsal;
    struct problem cluster_problem; /* why a cluster could not use the policy, if it could not */
    struct list named;
    bool has_server, has_commands;
};

/* Tells whether switching the policy on would make a command fail. */
bool survey_finds_refusal(const struct survey *survey);
/* Tells whether a counter seems to miss the keys that it was written for. */
bool survey_finds_miss(const struct survey *survey);
/* Returns how many keys, named or stored, are uncovered, blocked or near misses. */
uint64_t survey_strays(const struct survey *survey);

/* What an add to one key leads to. A role that the key lacks has an empty name. */
struct treatment {
    struct policy_match match;
    struct treated_role {
        byte_array name, scope;             /* the scope is empty if each life has its own */
        char key_id[HLG_KEY_ID_LENGTH + 1]; /* empty if it is not known */
    } roles[POLICY_ROLES];
};

/* Returns false if memory ran out. A treatment starts zeroed, and may be used again. */
bool survey_treat(const struct survey *survey, hlg_bytes key, struct treatment *treatment);
void treatment_free(struct treatment *treatment);

#endif
