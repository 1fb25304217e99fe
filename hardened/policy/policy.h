/*
 * The policy file, which says how a service's counters are keyed. docs/policy.md is its reference.
 *
 * A loaded policy never changes, so any number of threads may share it. Key names may be any bytes,
 * of any length. The functions that take one allocate nothing, and take time linear in its length.
 */
#ifndef HARDENED_POLICY_POLICY_H
#define HARDENED_POLICY_POLICY_H

#include "hardened/policy/pattern.h"

#include <hllguard/key.h>

enum {
    POLICY_FILE_MAX = 1 << 20,
    POLICY_COUNTERS_MAX = 256,
    POLICY_ERROR_MAX = 1024,
    POLICY_GROWTH_MAX = PATTERN_MAX /* the most by which a name or scope is longer than its key */
};

/* What a key is. The first four are also the roles that a counter's keys have. */
enum policy_kind {
    POLICY_COUNTER,
    POLICY_ARCHIVE,
    POLICY_WITNESS,
    POLICY_EVENTS,
    POLICY_NEAR_MISS, /* keyed under its own name, with no companions */
    POLICY_BLOCKED,   /* a near miss whose name is empty or is another key's scope: add nothing */
    POLICY_UNCOVERED
};

#define POLICY_ROLES (POLICY_EVENTS + 1)

struct policy_counter {
    struct policy_role {
        struct pattern name;  /* name.text is NULL if the counter has no key in this role */
        struct pattern scope; /* a copy of `name` by default; none for events */
        long expire;          /* in seconds, or 0 */
    } roles[POLICY_ROLES];
    hlg_canon canon;
    bool fresh;
    bool shares_scope; /* several of its keys have one scope: without a witness, warn the user */
};

struct policy {
    char *key_file; /* joined to the policy's folder; NULL if the policy names none */
    size_t count;
    struct policy_counter *counters;
    struct json_t *document; /* holds the patterns' text */
};

/* An error gives the place in the file and the cure, in printable ASCII, but not the file's name.
 * After one, the policy is empty and need not be freed. */
bool policy_load(struct policy *policy, const char *path, char error[POLICY_ERROR_MAX]);

/* The same for text in memory. `path` serves only to find the key file, and is not opened. */
bool policy_parse(struct policy *policy, const char *text, size_t size, const char *path,
                  char error[POLICY_ERROR_MAX]);

void policy_free(struct policy *policy);

/* Tells whether each key's archive and witness have its hash tag, as the module needs on a cluster.
 * Braces inside a value can still part them, so also ask policy_same_tag about each name. */
bool policy_check_cluster(const struct policy *policy, char error[POLICY_ERROR_MAX]);

/* It points into the policy and into the key's name. */
struct policy_match {
    enum policy_kind kind;
    const struct policy_counter *counter; /* NULL only if the key is uncovered */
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

/* Tells whether a cluster hashes the same bytes of both names, and so keeps them in one slot. */
bool policy_same_tag(hlg_bytes first, hlg_bytes second);

/* Stable names: "counter", "archive", "witness", "events", "near-miss", "blocked", "uncovered". */
const char *policy_kind_name(enum policy_kind kind);

#endif
