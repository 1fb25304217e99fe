#include "audit/baseline.h"
#include "audit/rule.h"

#include <errno.h>
#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* Two counts, each taken twice, differ by this share of the count at six standard errors. */
#define GAP_TOLERANCE 0.1

/* Returns false if this is not an entry of a report's `keys`. */
static bool take_key(struct baseline *baseline, json_t *key)
{
    const char *hex = json_string_value(json_object_get(key, "key_hex"));
    const json_t *database = json_object_get(key, "database"),
                 *findings = json_object_get(key, "findings");
    json_t *name = json_array_size(findings) > 0 && hex != NULL
                       ? json_sprintf("%lld %s", json_integer_value(database), hex)
                       : NULL;

    json_object_set(baseline->keys, json_string_value(name), key);
    json_decref(name);
    return hex != NULL && json_is_integer(database) && json_is_array(findings);
}

bool baseline_load(struct baseline *baseline, const char *path, struct problem *problem)
{
    json_error_t error;
    json_t *document =
        strcmp(path, "-") == 0 ? json_loadf(stdin, 0, &error) : json_load_file(path, 0, &error);
    const json_t *keys = json_object_get(document, "keys");
    bool is_report =
        json_is_array(keys) && json_integer_value(json_object_get(document, "schema")) == 1;

    if (document == NULL && json_error_code(&error) == json_error_cannot_open_file)
        return bad_input(problem, "%s: cannot open it: %s", path, strerror(errno));
    if (document == NULL)
        return bad_input(problem,
                         "%s: line %d: %s. A baseline is the whole output of hllguard audit "
                         "--json, in UTF-8 with no byte-order mark",
                         path, error.line, error.text);
    baseline->keys = json_object();
    for (size_t i = 0; is_report && i < json_array_size(keys); i++)
        is_report = take_key(baseline, json_array_get(keys, i));
    json_decref(document);
    return is_report ||
           bad_input(problem, "%s is JSON, but not a report of hllguard audit --json", path);
}

void baseline_free(struct baseline *baseline)
{
    json_decref(baseline->keys);
}

static bool has_text(const json_t *object, const char *field, const char *text)
{
    const char *value = json_string_value(json_object_get(object, field));

    return value != NULL && strcmp(value, text) == 0;
}

/* Honest adds reach a key and its companion alike, so the gap between them can only close. */
static bool gap_has_widened(const json_t *entry, const struct inspection *now, size_t companion)
{
    const uint64_t other =
        companion == POLICY_EVENTS ? now->events : now->standing.counts[companion];
    const double gap = (double)now->count - (double)other;
    const double old_gap =
        json_number_value(json_object_get(entry, "count")) -
        json_number_value(json_object_get(entry, companions[companion].count_name));
    const double tolerance = GAP_TOLERANCE * (double)now->count;

    return gap > fmax(old_gap, 0) + tolerance || gap < fmin(old_gap, 0) - tolerance ||
           gap * old_gap < 0;
}

unsigned baseline_accepts(const struct baseline *baseline, unsigned database, hlg_bytes key,
                          const struct inspection *inspection)
{
    char *hex = malloc(2 * key.size + 1);
    json_t *name = hex != NULL
                       ? json_sprintf("%u %s", database,
                                      sodium_bin2hex(hex, 2 * key.size + 1, key.data, key.size))
                       : NULL;
    const json_t *entry = json_object_get(baseline->keys, json_string_value(name));
    const json_t *findings = json_object_get(entry, "findings");
    unsigned accepted = 0;

    json_decref(name);
    free(hex);
    for (size_t i = 0; i < json_array_size(findings); i++)
        for (enum rule_id rule = 0; rule < RULES; rule++)
            if (has_text(json_array_get(findings, i), "rule", rules[rule]->id))
                accepted |= 1U << rule;
    for (size_t i = POLICY_ARCHIVE; i < COMPANIONS_END; i++) {
        if (gap_has_widened(entry, inspection, i))
            accepted &= ~(1U << companions[i].rule);
        if (i < POLICY_ROLES && inspection->standing.presence[i] > PRESENCE_FOUND &&
            has_text(json_object_get(entry, "companions"), companions[i].name, "found"))
            accepted &= ~(1U << RULE_MISSING_COMPANION);
    }
    return accepted;
}
