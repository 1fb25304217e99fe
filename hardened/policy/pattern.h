/*
 * Patterns such as visitors:<site>:<day>. One type serves both to match a name and to build one.
 *
 * A <name> is one or more bytes other than ':', and a <name*> one or more of any bytes. A pattern
 * has at most one <name*>, and some text between any two placeholders. One placeholder takes all
 * that it can, and the others as little: that is the <name*>, or else the last. So <a>-<b> reads
 * x-y-z as x and y-z, and <a*>-<b> reads it as x-y and z.
 */
#ifndef HARDENED_POLICY_PATTERN_H
#define HARDENED_POLICY_PATTERN_H

#include <hllguard/base.h>

enum {
    PATTERN_MAX = 255, /* bytes of text */
    PLACEHOLDERS_MAX = 16,
    PATTERN_PROBLEM_MAX = 512
};

struct placeholder {
    hlg_bytes name;
    size_t value; /* its index among the values, which is its place in the counter's `keys` */
    bool starred;
};

/* The text is literals[0], placeholders[0], literals[1], and so on up to literals[count]. */
struct pattern {
    const char *text; /* NULL if the policy has no such pattern */
    size_t count;
    size_t widest; /* the index of the placeholder that takes all that it can */
    struct placeholder placeholders[PLACEHOLDERS_MAX];
    hlg_bytes literals[PLACEHOLDERS_MAX + 1];
    unsigned uses; /* a bit for each value */
};

/* Parses `text`, which must outlive the pattern. If `keys` is not NULL, the placeholders must be
 * among its own, are starred as they are there, and must not give one name for two sets of values.
 * On failure `problem` says what to change. */
bool pattern_parse(struct pattern *pattern, const char *text, const struct pattern *keys,
                   char problem[PATTERN_PROBLEM_MAX]);

/* Tells whether the whole name matches, and if so points the values that it uses into the name. */
bool pattern_match(const struct pattern *pattern, hlg_bytes name,
                   hlg_bytes values[PLACEHOLDERS_MAX]);

/* Tells whether the name would match if every placeholder could be empty or hold a ':'. */
bool pattern_match_loosely(const struct pattern *pattern, hlg_bytes name);

/* Returns the size of the name that the values give, and writes it only if it fits. */
size_t pattern_expand(const struct pattern *pattern, const hlg_bytes values[PLACEHOLDERS_MAX],
                      void *name, size_t capacity);

/* Tells whether the two give the same name for any values. */
bool pattern_equal(const struct pattern *first, const struct pattern *second);

/* Memory for pattern_overlap, which starts zeroed. It is too large for a stack. */
struct overlap_search {
    size_t steps; /* taken by all searches so far */
    uint32_t number, tried[PATTERN_MAX + 1][PATTERN_MAX + 1];
    char example[2 * PATTERN_MAX + 1];
};

/* Tells whether some name matches both, the first one loosely if `loose`, and leaves such a name in
 * search->example. */
bool pattern_overlap(struct overlap_search *search, const struct pattern *first, bool loose,
                     const struct pattern *second);

/* Tells whether `outer` matches every name that `inner` does. */
bool pattern_covers(const struct pattern *outer, const struct pattern *inner);

#endif
