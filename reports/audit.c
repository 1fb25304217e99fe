#include "reports/audit.h"

enum {
    KEYS_SHOWN = 100,
    NAME_SHOWN = 30000 /* bytes; quoted, no more would fit in an argument to inspect */
};

static const char *const outcome_labels[OUTCOMES] = {[OUTCOME_TAMPERING] = "tampering",
                                                     [OUTCOME_NOT_PROTECTED] = "not protected",
                                                     [OUTCOME_UNCHECKED] = "cannot be checked"};

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

struct message audit_unchecked_keys(const struct audit *audit)
{
    const struct cause *causes = audit->all.causes[OUTCOME_UNCHECKED];
    const size_t keys = audit->all.outcomes[OUTCOME_UNCHECKED];
    struct message message;
    enum rule_id rule = 0;

    while (causes[rule].new_keys == 0)
        rule++;
    snprintf(message.text, sizeof message.text, "%s key%s cannot be checked (%s); %s",
             grouped(keys).text, plural(keys), rules[rule]->id,
             finding_of(&causes[rule].examples[0]->inspection, rule).advice);
    return message;
}

static void write_verdict(struct page *page, const struct audit *audit)
{
    const size_t *outcomes = audit->all.new_outcomes;
    const struct numeral keys = grouped(audit->keys.count), sketches = grouped(audit->sketches);
    const char *es = audit->sketches == 1 ? "" : "es";
    const char *novelty = audit->baseline != NULL ? "new " : "";

    if (outcomes[OUTCOME_TAMPERING] > 0)
        page_paragraph(page, "FINDINGS: %ssigns of tampering in %s of %s sketches.", novelty,
                       grouped(outcomes[OUTCOME_TAMPERING]).text, sketches.text);
    if (outcomes[OUTCOME_NOT_PROTECTED] > 0)
        page_paragraph(page, "NOT PROTECTED: %s of %s keys%s.",
                       grouped(outcomes[OUTCOME_NOT_PROTECTED]).text, keys.text,
                       audit->baseline != NULL ? ", beyond the baseline" : "");
    if (outcomes[OUTCOME_UNCHECKED] > 0)
        page_paragraph(page, "CANNOT BE CHECKED: %s of %s keys, so this is not a pass.",
                       grouped(outcomes[OUTCOME_UNCHECKED]).text, keys.text);
    if (audit->result == AUDIT_FINDINGS && audit->newly_flagged == 0)
        page_paragraph(page, "No new findings in %s sketch%s, but known ones remain.",
                       sketches.text, es);
    if (audit->result == AUDIT_NO_EVIDENCE)
        page_paragraph(page,
                       "No evidence of tampering in %s sketch%s. That is no proof: see below.",
                       sketches.text, es);
    if (audit->scan.problem_count > 0)
        page_paragraph(page, "INCOMPLETE, so this is not a pass. Sketches read: %s.",
                       sketches.text);
    for (size_t i = 0; i < smaller(audit->scan.problem_count, SCAN_PROBLEMS_MAX); i++)
        page_paragraph(page, "Cause: %s", audit->scan.problems[i]);
}

static void write_row(struct page *page, const char *counter, size_t keys, enum tone tone,
                      const char *outcome, const char *causes)
{
    page_text(page, counter != NULL ? counter : "(no counter)");
    page_text(page, grouped(keys).text);
    page_cell(page, tone, "%s", outcome);
    page_text(page, causes);
}

static void write_counter(struct page *page, const char *counter, const struct total *total)
{
    for (enum finding_outcome outcome = 0; outcome < OUTCOMES; outcome++) {
        char causes[1024] = "", cause[64];

        for (enum rule_id rule = 0; rule < RULES; rule++) {
            const size_t keys = total->causes[outcome][rule].new_keys;

            snprintf(cause, sizeof cause, "%s (%s)", rules[rule]->id, grouped(keys).text);
            if (keys > 0)
                append_text(causes, sizeof causes, ", ", cause);
        }
        if (total->new_outcomes[outcome] > 0)
            write_row(page, counter, total->new_outcomes[outcome],
                      outcome == OUTCOME_TAMPERING ? TONE_BAD : TONE_WARNING,
                      outcome_labels[outcome], causes);
    }
    if (total->without_findings > 0 || (counter != NULL && total->keys == 0))
        write_row(page, counter, total->without_findings, TONE_PLAIN,
                  total->keys > 0 ? "no finding" : "none was read", "");
    if (total->accepted > 0)
        write_row(page, counter, total->accepted, TONE_PLAIN, "in the baseline", "");
}

static void write_policy_totals(struct page *page, const struct audit *audit)
{
    page_item(page,
              "Keys of the policy's counters: %s. Of those, %s were checked against a witness, "
              "%s against events, %s against an archive and %s against a bridge.",
              grouped(audit->kinds[POLICY_COUNTER]).text,
              grouped(audit->found[POLICY_WITNESS]).text, grouped(audit->found[POLICY_EVENTS]).text,
              grouped(audit->found[POLICY_ARCHIVE]).text,
              grouped(audit->found[COMPANION_BRIDGE]).text);
    if (audit->kinds[POLICY_UNCOVERED] > 0)
        page_item(page,
                  "Sketches that no counter covers, and whose adds are therefore not keyed: %s. "
                  "hllguard policy lists them.",
                  grouped(audit->kinds[POLICY_UNCOVERED]).text);
}

static void write_totals(struct page *page, const struct audit *audit)
{
    const struct scan *scan = &audit->scan;
    const uint64_t *statistics = audit->module_statistics;

    page_item(page, "Keys that match %s: %s, on %zu node%s.", scan->pattern,
              grouped(scan->matched).text, scan->nodes, plural(scan->nodes));
    if (audit->baseline != NULL)
        page_item(page, "Keys whose findings are all in the baseline, and are not shown: %s.",
                  grouped(audit->all.accepted).text);
    if (audit->marked > 0)
        page_item(page, "Sketches that are marked as keyed: %s.", grouped(audit->marked).text);
    if (audit->marks == MARKS_IGNORE)
        page_item(page, "Marks were not checked, so nothing shows whose tokens these keys hold, or "
                        "that adds to them are still keyed.");
    if (audit->policy != NULL)
        write_policy_totals(page, audit);
    if (audit->has_module_statistics)
        page_item(page,
                  "Since the module was loaded: %s adds and %s unions refused, and %s adds made to "
                  "plain keys.",
                  grouped(statistics[MODULE_REFUSED_ADDS]).text,
                  grouped(statistics[MODULE_REFUSED_UNIONS]).text,
                  grouped(statistics[MODULE_PLAIN_ADDS]).text);
    else if (audit->module_nodes > 0)
        page_item(page, "The module's refused and plain adds are unknown, since INFO did not show "
                        "them; allow this user +info.");
    if (scan->vanished > 0)
        page_item(page, "Keys that vanished or changed type while they were read: %s.",
                  grouped(scan->vanished).text);
    if (audit->expired != UINT64_MAX)
        page_item(page, "Keys in the file that had expired, and were not read: %s.",
                  grouped(audit->expired).text);
    page_item(page, "The chance of any false alarm in this whole run is at most %g.",
              audit->false_alarm_rate);
}

/* Returns "NAME" in database N, which lasts until the next call. */
static const char *describe_key(struct page *page, const struct audit *audit,
                                const struct audited *key)
{
    static char text[4 * NAME_SHOWN + 64];
    const hlg_bytes name = list_at(&audit->names, key->name);
    FILE *out = fmemopen(text, sizeof text, "w");

    page->out_of_memory |= out == NULL;
    if (out == NULL)
        return "";
    write_quoted(out, name.data, smaller(name.size, NAME_SHOWN));
    fprintf(out, "%s in database %u", name.size > NAME_SHOWN ? "..." : "", key->database);
    fclose(out);
    return text;
}

static void write_tampered_keys(struct page *page, const struct audit *audit)
{
    const size_t tampered = audit->all.new_outcomes[OUTCOME_TAMPERING];
    size_t shown = 0;

    for (size_t i = 0; i < audit->keys.count && shown < smaller(tampered, KEYS_SHOWN); i++) {
        const struct audited *key = &audit->keys.items[i];
        const unsigned signs = key->tampered & ~key->known;

        if (signs == 0)
            continue;
        shown++;
        page_heading(page, describe_key(page, audit, key));
        if (key->inspection.count != UINT64_MAX)
            page_paragraph(page, "Its registers count %s.", grouped(key->inspection.count).text);
        write_findings(page, &key->inspection, signs);
    }
    if (shown < tampered) {
        page_heading(page, "More keys");
        page_paragraph(page, "%s more have such signs; --format json and sarif list them all.",
                       grouped(tampered - shown).text);
    }
}

/* A rule gives the same advice for every key that has this outcome, so it is said once. */
static void write_cause(struct page *page, const struct audit *audit, enum finding_outcome outcome,
                        enum rule_id rule)
{
    const struct cause *cause = &audit->all.causes[outcome][rule];
    const struct finding first = finding_of(&cause->examples[0]->inspection, rule);
    char heading[128];

    snprintf(heading, sizeof heading, "%s: %s key%s, %s", rules[rule]->id,
             grouped(cause->new_keys).text, plural(cause->new_keys), outcome_labels[outcome]);
    page_heading(page, heading);
    page_paragraph(page, "%s. It fits %s. What to do: %s.", rules[rule]->summary, first.attack,
                   first.advice);
    for (size_t i = 0; i < smaller(cause->new_keys, EXAMPLES_MAX); i++)
        page_item(page, "%s: %s.", describe_key(page, audit, cause->examples[i]),
                  finding_of(&cause->examples[i]->inspection, rule).seen);
    if (cause->new_keys > EXAMPLES_MAX)
        page_item(page, "%s more, which --format json and sarif list.",
                  grouped(cause->new_keys - EXAMPLES_MAX).text);
}

void audit_page(struct page *page, const void *result)
{
    const struct audit *audit = result;

    write_verdict(page, audit);
    if (audit->policy != NULL && audit->keys.count > 0) {
        page_columns(page, "counter|>keys|outcome|causes");
        for (size_t i = 0; i < audit->totals.count; i++)
            write_counter(page, audit_counter_name(audit, i), &audit->totals.items[i]);
        page_table_end(page);
    }
    write_totals(page, audit);
    write_tampered_keys(page, audit);
    for (enum finding_outcome outcome = OUTCOME_NOT_PROTECTED; outcome < OUTCOMES; outcome++)
        for (enum rule_id rule = 0; rule < RULES; rule++)
            if (audit->all.causes[outcome][rule].new_keys > 0)
                write_cause(page, audit, outcome, rule);
    if (audit->sketches > 0)
        write_blind_spots(page);
}
