#include "reports/audit.h"
#include "reports/sarif.h"

#include <sodium.h>
#include <stdlib.h>

enum {
    KEYS_SHOWN = 100,
    NAME_SHOWN = 30000 /* bytes; quoted, no more would fit in an argument to inspect */
};

static size_t problems_kept(const struct scan *scan)
{
    return scan->problem_count < SCAN_PROBLEMS_MAX ? scan->problem_count : SCAN_PROBLEMS_MAX;
}

static void write_policy_totals(struct page *page, const struct audit *audit)
{
    page_item(page,
              "Keys of the policy's counters: %s. Of those, %s were checked against a witness, and "
              "%s against events.",
              grouped(audit->kinds[POLICY_COUNTER]).text,
              grouped(audit->found[POLICY_WITNESS]).text,
              grouped(audit->found[POLICY_EVENTS]).text);
    if (!audit->marks_required)
        page_item(page,
                  "Marks were not checked%s, so nothing shows whether these keys hold tokens.",
                  audit->marks == MARKS_AUTO ? ", since there is no sign of the module" : "");
    if (audit->kinds[POLICY_UNCOVERED] > 0)
        page_item(page,
                  "Sketches that no counter covers, and that are therefore not keyed: %s. "
                  "hllguard policy lists them.",
                  grouped(audit->kinds[POLICY_UNCOVERED]).text);
}

static void write_summary(struct page *page, const struct audit *audit)
{
    const struct scan *scan = &audit->scan;
    const struct numeral sketches = grouped(audit->keys.count);

    if (audit->newly_flagged > 0)
        page_paragraph(page, "FINDINGS: %ssigns of tampering in %s of %s sketches.",
                       audit->baseline != NULL ? "new " : "", grouped(audit->newly_flagged).text,
                       sketches.text);
    else if (audit->result == AUDIT_FINDINGS)
        page_paragraph(page, "No new findings in %s sketches, but known ones remain.",
                       sketches.text);
    if (audit->result == AUDIT_NO_EVIDENCE)
        page_paragraph(page,
                       "No evidence of tampering in %s sketch%s. That is no proof: see below.",
                       sketches.text, audit->keys.count == 1 ? "" : "es");
    if (audit->result == AUDIT_INCOMPLETE)
        page_paragraph(page, "INCOMPLETE, so this is not a pass. Sketches read: %s.",
                       sketches.text);
    for (size_t i = 0; i < problems_kept(scan); i++)
        page_paragraph(page, "Cause: %s", scan->problems[i]);
    page_item(page, "Keys that match %s: %s, on %zu node%s.", scan->pattern,
              grouped(scan->matched).text, scan->nodes, scan->nodes == 1 ? "" : "s");
    if (audit->baseline != NULL)
        page_item(page, "Sketches whose findings are all in the baseline, and are not shown: %s.",
                  grouped(audit->flagged - audit->newly_flagged).text);
    if (audit->marked > 0)
        page_item(page, "Sketches that bear the module's mark: %s.", grouped(audit->marked).text);
    if (audit->policy != NULL)
        write_policy_totals(page, audit);
    if (scan->vanished > 0)
        page_item(page, "Keys that vanished or changed type while they were read: %s.",
                  grouped(scan->vanished).text);
    if (audit->expired != UINT64_MAX)
        page_item(page, "Keys in the file that had expired, and were not read: %s.",
                  grouped(audit->expired).text);
    page_item(page, "The chance of any false alarm in this whole run is at most %g.",
              audit->false_alarm_rate);
}

static void write_key(struct page *page, const struct audit *audit, const struct audited *key)
{
    const hlg_bytes name = list_at(&audit->names, key->name);
    char *heading = NULL;
    size_t size;
    FILE *out = open_memstream(&heading, &size);

    page->out_of_memory |= out == NULL;
    if (out == NULL)
        return;
    write_quoted(out, name.data, smaller(name.size, NAME_SHOWN));
    fprintf(out, "%s in database %u", name.size > NAME_SHOWN ? "..." : "", key->database);
    if (fclose(out) == 0)
        page_heading(page, heading);
    else
        page->out_of_memory = true;
    free(heading);
    if (key->inspection.count != UINT64_MAX)
        page_paragraph(page, "Its registers count %s.", grouped(key->inspection.count).text);
    write_findings(page, &key->inspection, key->fired & ~key->known);
}

void audit_page(struct page *page, const void *result)
{
    const struct audit *audit = result;
    size_t shown = 0;

    write_summary(page, audit);
    for (size_t i = 0; i < audit->keys.count && shown < KEYS_SHOWN; i++) {
        if (audit->keys.items[i].fired != audit->keys.items[i].known) {
            write_key(page, audit, &audit->keys.items[i]);
            shown++;
        }
    }
    if (shown < audit->newly_flagged) {
        page_heading(page, "More keys");
        page_paragraph(page, "%s more have findings; --format json and sarif list them all.",
                       grouped(audit->newly_flagged - shown).text);
    }
    if (audit->keys.count > 0)
        write_blind_spots(page);
}

static json_t *problems_json(const struct scan *scan)
{
    json_t *problems = json_array();

    for (size_t i = 0; i < problems_kept(scan); i++)
        json_array_append_new(problems, json_phrase(scan->problems[i]));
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
    const uint8_t *presence = standing->presence;

    return json_pack(
        "{s:s, s:{s:s*, s:s*, s:s*}, s:o, s:o}", "kind", policy_kind_name(standing->kind),
        "companions", "archive", presences[presence[POLICY_ARCHIVE]], "witness",
        presences[presence[POLICY_WITNESS]], "events", presences[presence[POLICY_EVENTS]],
        "witness_count",
        json_count(presence[POLICY_WITNESS] == PRESENCE_FOUND ? standing->witness : UINT64_MAX),
        "events", json_count(inspection->events));
}

static json_t *policy_totals_json(const struct audit *audit)
{
    json_t *kinds = json_object();

    for (enum policy_kind kind = 0; kind < LENGTH(audit->kinds); kind++)
        json_object_set_new(kinds, policy_kind_name(kind), json_count(audit->kinds[kind]));
    return json_pack("{s:o, s:b, s:o, s:o}", "kinds", kinds, "marks_required",
                     audit->marks_required, "witness_checks",
                     json_count(audit->found[POLICY_WITNESS]), "events_checks",
                     json_count(audit->found[POLICY_EVENTS]));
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
        json_pack("{s:i, s:s, s:s, s:o, s:o, s:f, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "schema", 1,
                  "version", HLG_VERSION, "result", results[audit->result], "problems",
                  problems_json(scan), "pattern", json_phrase(scan->pattern), "false_alarm_rate",
                  audit->false_alarm_rate, "nodes", json_count(scan->nodes), "matched",
                  json_count(scan->matched), "vanished", json_count(scan->vanished), "expired",
                  json_count(audit->expired), "flagged", json_count(audit->flagged),
                  "newly_flagged", json_count(audit->newly_flagged), "policy",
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
    return sarif_close(&sarif, problems_json(&audit->scan), audit->expired);
}
