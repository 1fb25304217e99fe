/*
 * The policy file, which says how a service's counters are keyed. docs/policy.md is its reference.
 *
 * A loaded policy never changes, so any number of threads may share it. Key names may be any bytes,
 * of any length. The functions that take one allocate nothing, and take time linear in its length.
 */
#ifndef HARDENED_POLICY_POLICY_H
#define HARDENED_POLICY_POLICY_H

#include "common/util/problem.h"
#include "hardened/policy/pattern.h"

#include <hllguard/key.h>

#include <string.h>

enum {
    POLICY_FILE_MAX = 1 << 20,
    POLICY_COUNTERS_MAX = 256,
    POLICY_PREVIOUS_MAX = 4,
    POLICY_GROWTH_MAX = PATTERN_MAX /* the most by which a name or scope is longer than its key */
};

/* What a key is. The first four are also the roles that a counter's keys have. */
enum policy_kind {
    POLICY_COUNTER,
    POLICY_ARCHIVE,
    POLICY_WITNESS,
    POLICY_EVENTS,
    POLICY_NEAR_MISS, /* keyed as if its counter had no scope and no companions */
    POLICY_BLOCKED,   /* version 1 only: a near miss whose name is empty or a scope; add nothing */
    POLICY_BRIDGE,    /* it belongs to no counter, and takes only the adds to its key */
    POLICY_UNCOVERED
};

#define POLICY_ROLES (POLICY_EVENTS + 1)

struct policy_counter {
    struct policy_role {
        struct pattern name;  /* name.text is NULL if the counter has no key in this role */
        struct pattern scope; /* a copy of `name` by default; none for events */
        bool has_scope;       /* the policy gives one; otherwise version 2 begins a life */
        long expire;          /* in seconds, or 0 */
    } roles[POLICY_ROLES];
    hlg_canon canon;
    long window;       /* in seconds, or 0; a bridge expires so long after the last add */
    bool fresh;        /* version 1 only */
    bool shares_scope; /* several of its keys have one scope */
    bool has_twins;    /* they do, or another counter has its scope */
};

/* Whether what an outsider learns from one of the counter's keys works, unseen, on the others. */
static inline bool lacks_witness(const struct policy_counter *counter)
{
    return counter->has_twins && counter->roles[POLICY_WITNESS].name.text == NULL;
}

/* Stands for "no master key" in place of a key file's path. */
#define POLICY_PLAIN "plain"

static inline bool master_is_plain(const char *path)
{
    return path != NULL && strcmp(path, POLICY_PLAIN) == 0;
}

struct policy {
    int version;
    /* Each is a path joined to the policy's folder, or POLICY_PLAIN, or NULL if there is none. */
    char *key_file, *next, *previous[POLICY_PREVIOUS_MAX];
    size_t count;
    struct policy_counter *counters;
    struct name_index *index;
    struct json_t *document; /* holds the patterns' text */
};

/* An error gives the place in the file and the cure, in printable ASCII, but not the file's name.
 * After one, the policy is empty and need not be freed. */
bool policy_read(struct policy *policy, const char *path, struct problem *problem);

/* The same for text in memory. `path` serves only to find the key file, and is not opened. */
bool policy_from_text(struct policy *policy, const char *text, size_t size, const char *path,
                      struct problem *problem);

void policy_free(struct policy *policy);

/* Tells whether each key's archive and witness have its hash tag, as the module needs on a cluster.
 * Braces inside a value can still part them, so also ask same_hash_tag about each name. */
bool policy_suits_cluster(const struct policy *policy, struct problem *problem);

/* Tells whether no counter's `keys` holds another language's placeholder, such as {day} or %Y,
 * which would match no key. A version 2 policy is read only if so. One of version 1 must still
 * load. */
bool policy_lacks_templates(const struct policy *policy, struct problem *problem);

/* It points into the policy and into the key's name. */
struct policy_match {
    enum policy_kind kind;
    const struct policy_counter *counter; /* NULL only if the key is uncovered or a bridge */
    hlg_bytes key;
    hlg_bytes values[PLACEHOLDERS_MAX];
    unsigned known; /* a bit for each value that the name gave */
};

/* Finds what a key is, and returns match->kind. Only a counter or a near miss may take an
 * application's adds; an archive or a witness takes only those that its counter passes on. */
enum policy_kind policy_match(const struct policy *policy, const void *key, size_t size,
                              struct policy_match *match);

/*
 * These give the name or the scope of the key that has `role` beside the matched one. So a
 * counter's key leads to its witness, and a witness back to the key. A near miss has only
 * POLICY_COUNTER.
 *
 * They return the size, or 0 if there is no such key or the matched name does not determine it.
 * They write the bytes, with no NUL, only if they fit: nothing is ever cut short. A scope may hold
 * NULs, so give it to hlg_scope_init, not hlg_scope_new.
 */
size_t policy_name(const struct policy_match *match, enum policy_kind role, void *name,
                   size_t capacity);
size_t policy_scope(const struct policy_match *match, enum policy_kind role, void *scope,
                    size_t capacity);

/* Returns the role that the matched key has itself. A near miss has POLICY_COUNTER. */
static inline enum policy_kind policy_own_role(const struct policy_match *match)
{
    return match->kind == POLICY_NEAR_MISS ? POLICY_COUNTER : match->kind;
}

/* Returns a stable name, such as "counter" or "near-miss". */
const char *policy_kind_name(enum policy_kind kind);

#endif
