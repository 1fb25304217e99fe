/* One of the sketches that a union is read from. An int result is an exit code. */
#ifndef CLI_SKETCHES_TERM_H
#define CLI_SKETCHES_TERM_H

#include "cli/sketches/source.h"
#include "hardened/policy/bridge.h"
#include "hardened/policy/policy.h"

struct term {
    byte_array name; /* followed by a NUL */
    bool is_file;
    /* The rest is filled in by reading. The value of an absent key has no bytes. */
    byte_array value, bridge;
    char key_id[HLG_KEY_ID_LENGTH + 1]; /* empty unless it is a keyed sketch file */
    hlg_value_info info;
};

typedef ARRAY(struct term) term_array;

/* Appends what the words name: files, or with -u keys, unless a word starts with file:. */
int name_terms(const struct server_options *server, char *const *words, int count,
               term_array *terms);
void term_free(struct term *term);
void free_terms(term_array *terms);

/* A file is uncovered, and so is every key under a zeroed policy. */
struct policy_match term_match(const struct policy *policy, const struct term *term);

/* Names the key that has `role` beside the matched one, or leaves the zeroed `other` nameless if
 * there is none. */
int name_companion(const struct policy_match *match, enum policy_kind role, struct term *other);

/* Reads a file, and authenticates it under `scope_name` if there is a master key. */
int read_file_term(struct term *term, const hlg_key *key, const char *scope_name);
int read_key_term(struct key_reader *server, struct term *term);
int read_bridge(struct key_reader *server, struct term *term);

/* What a term that has been read offers to a union. */
struct member term_member(const struct policy *policy, const struct term *term);

/* The bits of a member's mark that a value can hold. */
#define STORED_MARK(mark) ((mark) >> 8 * MARK_SIZE == 0 ? (mark) : MARK_NONE)

#endif
