#include "reports/audit.h"
#include "reports/sarif.h"

#include <sodium.h>
#include <stdlib.h>

static json_t *problems_json(const struct audit *audit)
{
    json_t *problems = json_array();

    for (size_t i = 0; i < smaller(audit->scan.problem_count, SCAN_PROBLEMS_MAX); i++)
        json_array_append_new(problems, json_phrase(audit->scan.problems[i]));
    if (audit->all.outcomes[OUTCOME_UNCHECKED] > 0)
        json_array_append_new(problems, json_phrase(audit_unchecked_keys(audit).text));
    return problems;
}

static json_t *standing_json(const struct inspection *inspection)
{
    static const char *const presences[] = {[PRESENCE_UNREAD] = "unread",
                                            [PRESENCE_FOUND] = "found",
                                            [PRESENCE_ABSENT] = "absent",
                                            [PRESENCE_UNUSABLE] = "unusable",
                                            [PRESENCE_COPY] = "copy"};
    const struct standing *standing = &inspection->standing;
    json_t *presence = json_object();
    json_t *fields =
        json_pack("{s:s, s:O}", "kind", policy_kind_name(standing->kind), "companions", presence);

    for (size_t i = POLICY_ARCHIVE; i < COMPANIONS_END; i++) {
        const uint64_t count = i == POLICY_EVENTS                        ? inspection->events
                               : standing->presence[i] == PRESENCE_FOUND ? standing->counts[i]
                                                                         : UINT64_MAX;

        if (standing->presence[i] != PRESENCE_NOT_SOUGHT)
            json_object_set_new(presence, companions[i].name,
                                json_string(presences[standing->presence[i]]));
        json_object_set_new(fields, companions[i].count_name, json_count(count));
    }
    json_decref(presence);
    return fields;
}

static json_t *outcomes_json(const size_t keys[OUTCOMES])
{
    json_t *outcomes = json_object();

    for (enum finding_outcome outcome = 0; outcome < OUTCOMES; outcome++)
        json_object_set_new(outcomes, finding_outcome_name(outcome), json_count(keys[outcome]));
    return outcomes;
}

static json_t *counters_json(const struct audit *audit)
{
    json_t *counters = json_array();

    for (size_t i = 0; i < audit->totals.count; i++) {
        const struct total *total = &audit->totals.items[i];

        json_array_append_new(counters, json_pack("{s:s?, s:o, s:o, s:o}", "counter",
                                                  audit_counter_name(audit, i), "keys",
                                                  json_count(total->keys), "outcomes",
                                                  outcomes_json(total->outcomes), "new_outcomes",
                                                  outcomes_json(total->new_outcomes)));
    }
    return counters;
}

static json_t *module_json(const struct audit *audit)
{
    json_t *module = json_pack("{s:o}", "nodes", json_count(audit->module_nodes));

    for (size_t i = 0; i < MODULE_STATISTICS; i++)
        json_object_set_new(
            module, module_statistic_names[i],
            json_count(audit->has_module_statistics ? audit->module_statistics[i] : UINT64_MAX));
    return module;
}

static json_t *policy_totals_json(const struct audit *audit)
{
    json_t *kinds = json_object();

    for (enum policy_kind kind = 0; kind < LENGTH(audit->kinds); kind++)
        json_object_set_new(kinds, policy_kind_name(kind), json_count(audit->kinds[kind]));
    return json_pack("{s:o, s:b, s:o, s:o, s:o}", "kinds", kinds, "marks_required",
                     audit->marks_required, "witness_checks",
                     json_count(audit->found[POLICY_WITNESS]), "events_checks",
                     json_count(audit->found[POLICY_EVENTS]), "bridge_checks",
                     json_count(audit->found[COMPANION_BRIDGE]));
}

static json_t *key_json(const struct audit *audit, const struct audited *key)
{
    json_t *fields = inspection_json(&key->inspection, key->fired);
    const json_t *findings = json_object_get(fields, "findings");

    for (unsigned rule = 0, next = 0; audit->baseline != NULL && rule < RULES; rule++)
        if (key->fired >> rule & 1)
            json_object_set_new(json_array_get(findings, next++), "new",
                                json_boolean((key->known >> rule & 1) == 0));
    if (audit->policy != NULL)
        json_object_update_new(fields, standing_json(&key->inspection));
    else if (audit->events != NO_EVENTS) /* a baseline needs it */
        json_object_set_new(fields, "events", json_count(audit->events));
    return fields;
}

static bool write_key_json(FILE *out, const struct audit *audit, const struct audited *key)
{
    const hlg_bytes name = list_at(&audit->names, key->name);
    char *hex = malloc(2 * name.size + 1);

    if (hex == NULL)
        return false;
    fprintf(out, "{\"key_hex\": \"%s\", \"database\": %u, \"key\": ",
            sodium_bin2hex(hex, 2 * name.size + 1, name.data, name.size), key->database);
    free(hex);
    return write_json_part(out, json_text(name.data, name.size), JSON_ENCODE_ANY) &&
           fputs(", ", out) && write_json_part(out, key_json(audit, key), JSON_EMBED) &&
           fputc('}', out);
}

bool audit_json(FILE *out, const void *result)
{
    const struct audit *audit = result;
    const struct scan *scan = &audit->scan;
    static const char *const results[] = {[AUDIT_NO_EVIDENCE] = "no-evidence",
                                          [AUDIT_FINDINGS] = "findings",
                                          [AUDIT_INCOMPLETE] = "incomplete"};

    fputc('{', out);

    bool whole = write_json_part(
        out,
        json_pack(
            "{s:i, s:s, s:s, s:o, s:o, s:f, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
            "schema", 1, "version", HLG_VERSION, "result", results[audit->result], "problems",
            problems_json(audit), "pattern", json_phrase(scan->pattern), "false_alarm_rate",
            audit->false_alarm_rate, "nodes", json_count(scan->nodes), "matched",
            json_count(scan->matched), "vanished", json_count(scan->vanished), "expired",
            json_count(audit->expired), "flagged", json_count(audit->flagged), "newly_flagged",
            json_count(audit->newly_flagged), "outcomes", outcomes_json(audit->all.outcomes),
            "new_outcomes", outcomes_json(audit->all.new_outcomes), "counters",
            counters_json(audit), "module",
            audit->module_nodes > 0 ? module_json(audit) : json_null(), "policy",
            audit->policy != NULL ? policy_totals_json(audit) : json_null()),
        JSON_EMBED);
    fputs(", \"keys\": [", out);
    for (size_t i = 0; whole && i < audit->keys.count; i++) {
        fputs(i > 0 ? ",\n" : "\n", out);
        whole = write_key_json(out, audit, &audit->keys.items[i]);
    }
    fputs("\n]}\n", out);
    return whole;
}

bool audit_sarif(FILE *out, const void *result)
{
    const struct audit *audit = result;
    struct sarif sarif;

    sarif_open(&sarif, out);
    sarif.has_baseline = audit->baseline != NULL;
    for (size_t i = 0; i < audit->keys.count; i++) {
        const struct audited *key = &audit->keys.items[i];

        sarif_add(&sarif, list_at(&audit->names, key->name), key->database, &key->inspection,
                  key->fired, key->known);
    }
    return sarif_close(&sarif, problems_json(audit), audit->expired);
}
