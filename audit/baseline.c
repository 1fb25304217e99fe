#include "audit/baseline.h"
#include "audit/rule.h"

#include <errno.h>
#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static char *name_entry(long long database, const char *key_hex)
{
    char *name;

    return asprintf(&name, "%lld %s", database, key_hex) >= 0 ? name : NULL;
}

/* Returns false if this is not an entry of a report's `keys`. A later release's rules are passed
 * over. */
static bool take_key(struct baseline *baseline, json_t *key)
{
    const char *hex, *id;
    json_int_t database, fired = 0;
    json_t *findings;

    if (json_unpack(key, "{s:s, s:I, s:o}", "key_hex", &hex, "database", &database, "findings",
                    &findings) != 0)
        return false;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        if (json_unpack(json_array_get(findings, i), "{s:s}", "rule", &id) != 0)
            return false;
        for (enum rule_id rule = 0; rule < RULES; rule++)
            fired |= (strcmp(rules[rule]->id, id) == 0) << rule;
    }
    if (fired != 0) {
        char *name = name_entry(database, hex);

        json_object_set_new(baseline->rules, name, json_integer(fired));
        free(name);
    }
    return true;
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
    baseline->rules = json_object();
    for (size_t i = 0; is_report && i < json_array_size(keys); i++)
        is_report = take_key(baseline, json_array_get(keys, i));
    json_decref(document);
    return is_report ||
           bad_input(problem, "%s is JSON, but not a report of hllguard audit --json", path);
}

void baseline_free(struct baseline *baseline)
{
    json_decref(baseline->rules);
}

unsigned baseline_rules(const struct baseline *baseline, unsigned database, hlg_bytes key)
{
    char *hex = malloc(2 * key.size + 1);
    char *name = hex != NULL ? name_entry(database,
                                          sodium_bin2hex(hex, 2 * key.size + 1, key.data, key.size))
                             : NULL;
    const json_int_t fired = json_integer_value(json_object_get(baseline->rules, name));

    free(name);
    free(hex);
    return (unsigned)fired;
}
