#include "reports/sarif.h"

#include <string.h>

enum {
    NAME_KEPT = 4096 /* bytes, in a URI */
};

/* An error is a rule whose every finding is certain to be tampering. */
static const char *level(enum rule_id rule)
{
    return rule <= RULE_SATURATED && rule != RULE_UNSUPPORTED ? "error" : "warning";
}

static void put(struct sarif *sarif, json_t *value)
{
    sarif->out_of_memory |= !write_json_part(sarif->out, value, 0);
}

void sarif_open(struct sarif *sarif, FILE *out)
{
    json_t *described = json_array();

    *sarif = (struct sarif){.out = out};
    for (enum rule_id rule = 0; rule < RULES; rule++)
        json_array_append_new(described, json_pack("{s:s, s:{s:s}, s:{s:s}}", "id", rules[rule]->id,
                                                   "shortDescription", "text", rules[rule]->summary,
                                                   "defaultConfiguration", "level", level(rule)));
    fputs(
        "{\"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\", \"version\": \"2.1.0\", "
        "\"runs\": [{\n\"tool\": ",
        out);
    put(sarif, json_pack("{s:{s:s, s:s, s:o}}", "driver", "name", "hllguard", "version",
                         HLG_VERSION, "rules", described));
    fputs(",\n\"results\": [", out);
}

/* A key's name is escaped in full, so that it cannot form a scheme, a host or a parent folder. */
static json_t *as_uri(hlg_bytes name, unsigned database)
{
    const uint8_t *bytes = name.data;
    const bool is_file = database == SARIF_FILE;
    const size_t size = name.size < NAME_KEPT ? name.size : NAME_KEPT;
    char uri[32 + 3 * NAME_KEPT];
    char *end = uri + (is_file ? snprintf(uri, sizeof uri, "%s", *bytes == '/' ? "file://" : "")
                               : snprintf(uri, sizeof uri, "db%u/key-", database));

    for (size_t i = 0; i < size; i++) {
        const int letter = bytes[i] | ' ';

        if ((letter >= 'a' && letter <= 'z') || (bytes[i] >= '0' && bytes[i] <= '9') ||
            (is_file && strchr("/.-_", bytes[i]) != NULL))
            end += snprintf(end, 2, "%c", bytes[i]);
        else
            end += snprintf(end, 4, "%%%02X", bytes[i]);
    }
    return json_string(uri);
}

/* In a message {0} is a placeholder, so a literal brace is doubled. */
static json_t *as_message(const char *text)
{
    char *message = malloc(2 * strlen(text) + 1);
    size_t size = 0;

    if (message == NULL)
        return NULL;
    for (; *text != '\0'; text++) {
        if (*text == '{' || *text == '}')
            message[size++] = *text;
        message[size++] = *text;
    }

    json_t *string = json_stringn(message, size);
    free(message);
    return string;
}

/* The name stays out of the message, where a viewer would read [links](...) in it. */
void sarif_add(struct sarif *sarif, hlg_bytes name, unsigned database,
               const struct inspection *inspection, unsigned fired, unsigned known)
{
    for (enum rule_id rule = 0; rule < RULES; rule++) {
        if ((fired >> rule & 1) == 0)
            continue;

        const struct finding finding = finding_of(inspection, rule);
        const char *state = known >> rule & 1 ? "unchanged" : "new";

        fputs(sarif->results++ > 0 ? ",\n" : "\n", sarif->out);
        put(sarif,
            json_pack("{s:s, s:i, s:s, s:{s:s}, s:s*, s:{s:o}, s:[{s:{s:{s:o}}, s:[{s:o, s:s}]}]}",
                      "ruleId", rules[rule]->id, "ruleIndex", (int)rule, "level", level(rule),
                      "properties", "outcome", finding_outcome_name(finding.outcome),
                      "baselineState", sarif->has_baseline ? state : NULL, "message", "text",
                      as_message(finding_message(&finding).text), "locations", "physicalLocation",
                      "artifactLocation", "uri", as_uri(name, database), "logicalLocations", "name",
                      json_text(name.data, name.size), "kind", "resource"));
    }
}

bool sarif_close(struct sarif *sarif, json_t *problems, uint64_t expired)
{
    json_t *notifications = json_array();

    for (size_t i = 0; i < json_array_size(problems); i++)
        json_array_append_new(
            notifications, json_pack("{s:s, s:{s:o}}", "level", "error", "message", "text",
                                     as_message(json_string_value(json_array_get(problems, i)))));
    fputs("],\n\"invocations\": ", sarif->out);
    put(sarif, json_pack("[{s:b, s:o}]", "executionSuccessful", json_array_size(problems) == 0,
                         "toolExecutionNotifications", notifications));
    fputs(",\n\"properties\": ", sarif->out);
    put(sarif, json_pack("{s:o}", "expired", json_count(expired)));
    fputs("}]}\n", sarif->out);
    json_decref(problems);
    return problems != NULL && !sarif->out_of_memory;
}
