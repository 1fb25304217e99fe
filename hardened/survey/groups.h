/*
 * Sorts key names into groups, each of which a pattern describes. Memory is by groups, not by keys.
 *
 * A name's head is its first word with the separator after it, and its fields lie between its
 * colons. Names with the same head and number of fields are one group. In its pattern, a field
 * stays literal only if it is the same plain word in every name, so an outsider's text never does.
 * The braces of a hash tag stay too, since a companion must be in its key's cluster slot.
 */
#ifndef HARDENED_SURVEY_GROUPS_H
#define HARDENED_SURVEY_GROUPS_H

#include "hardened/policy/policy.h"
#include "hardened/survey/period.h"

enum {
    GROUPS_MAX = POLICY_COUNTERS_MAX,
    FIELDS_MAX = 12,
    WORD_MAX = 32
};

/* In a set of placeholders, bit N is field N, and this bit is a period at the name's end. */
#define FINAL_PERIOD (1U << FIELDS_MAX)

struct field {
    char word[WORD_MAX + 1]; /* the text that every name has here, or has at the start */
    bool varies;             /* something follows `word` */
    bool is_number;
    uint64_t days, other_periods;
};

/* What is known of a group's keys, and what the application was seen to do with them. */
struct usage {
    uint64_t stored, marked, lasting; /* sketches; those with a mark; those that never expire */
    uint64_t adds, elements, addresses, uuids, unions;
    long long ttl;   /* the longest */
    long long reach; /* of the widest union whose names have periods, in seconds */
    unsigned united; /* the placeholders that differ within a union */
    bool counted, with_others, undated_unions, in_script, fetched;
    bool replaced; /* by RENAME or COPY, after which a witness would accuse the key */
};

struct group {
    char head[WORD_MAX + 1];
    size_t field_count; /* 0 for names that have an empty field, or too many */
    struct field fields[FIELDS_MAX];
    char period_separator;     /* in every name's last field, before a period; or 0 */
    struct field final_period; /* what follows it */
    struct field whole_end;    /* the last field with that period, in case some name has none */
    unsigned tag_ends;         /* the first and last field of a hash tag that every name has */
    bool tag_has_tail;         /* that last field goes on after the tag */
    bool is_bare;              /* its one name is its head, which no placeholder could follow */
    bool takes_any_head;
    bool needs_bridges; /* a union with its keys would be refused without them */
    uint64_t names;
    struct period periods; /* around those of its names */
    unsigned family;       /* the same in groups whose keys are united */
    struct usage usage;
};

struct groups {
    size_t count;
    unsigned families;
    struct group items[GROUPS_MAX];
};

/* The field as the pattern has it: the last one includes its period unless every name has one. */
static inline const struct field *field_at(const struct group *group, size_t at)
{
    return at + 1 == group->field_count && group->period_separator == '\0' ? &group->whole_end
                                                                           : &group->fields[at];
}

/* Returns the name's group, made or widened to fit it. Any other group may move. */
struct group *groups_add(struct groups *groups, hlg_bytes whole);

/* Returns the group that the name already fits, or NULL. */
struct group *groups_find(struct groups *groups, hlg_bytes whole);

/* Puts the two groups in one family. */
void groups_link(struct groups *groups, struct group *first, struct group *second);

/* Ends the adding. Joins groups that differ only in their heads, as tenants' do, and sorts the rest
 * so that no pattern takes the names of a later one. */
void groups_finish(struct groups *groups);

bool have_one_head(hlg_bytes first, hlg_bytes second);

/* Returns the placeholders in which two names of one group differ. */
unsigned names_differ(hlg_bytes first, hlg_bytes second);

/* Writes the group's pattern, with the word `all` in place of the placeholders in `without`. */
void group_pattern(const struct group *group, unsigned without, char text[PATTERN_MAX + 1]);

#endif
