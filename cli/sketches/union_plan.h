/* Which sketches a union is read from. An int result is an exit code. */
#ifndef CLI_SKETCHES_UNION_PLAN_H
#define CLI_SKETCHES_UNION_PLAN_H

#include "cli/options/server.h"
#include "hardened/policy/policy.h"

/* Each name is followed by a NUL. */
struct member {
    byte_array name;
    bool is_file;
    /* A key that gets the same elements, or none. While it exists, this one may not be skipped. */
    byte_array partner;
    bool stands_in; /* it is the partner's archive, and is read in its place */
};

typedef ARRAY(struct member) member_array;

/* Appends what the words name: files, or with -u keys, unless a word starts with file:. */
int name_members(const struct server_options *server, char *const *words, int count,
                 member_array *members);
void free_members(member_array *members);

/* Makes sure that the keys have one scope, by putting their archives in their place if need be. */
int plan_union(const struct policy *policy, struct member *members, size_t count);

/* Appends each member's witness. */
int append_witnesses(const struct policy *policy, member_array *members);

#endif
