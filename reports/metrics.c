#include "reports/metrics.h"
#include "audit/audit.h"
#include "audit/rule.h"

#define PREFIX "hllguard_audit_"

struct metrics {
    FILE *out;
    const char *label; /* the audit's own, or NULL */
    const char *name;  /* of the metric being written */
};

static void begin(struct metrics *metrics, const char *name, const char *help)
{
    metrics->name = name;
    fprintf(metrics->out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s gauge\n", name, help, name);
}

/* `by` names a label whose value is `which`, or is NULL. */
static void sample(const struct metrics *metrics, const char *by, const char *which, double value)
{
    const bool labelled = metrics->label != NULL;

    fprintf(metrics->out, PREFIX "%s%s", metrics->name, labelled || by != NULL ? "{" : "");
    if (labelled)
        fprintf(metrics->out, "audit=\"%s\"%s", metrics->label, by != NULL ? "," : "");
    if (by != NULL)
        fprintf(metrics->out, "%s=\"%s\"", by, which);
    fprintf(metrics->out, "%s %.15g\n", labelled || by != NULL ? "}" : "", value);
}

static void gauge(struct metrics *metrics, const char *name, const char *help, double value)
{
    begin(metrics, name, help);
    sample(metrics, NULL, NULL, value);
}

/* Every rule has a sample, so that a series does not first appear with a finding. */
static void write_rules(const struct metrics *metrics, const struct audit *audit, bool only_new)
{
    size_t totals[RULES] = {0};

    for (size_t i = 0; i < audit->keys.count; i++) {
        const struct audited *key = &audit->keys.items[i];
        const unsigned fired = only_new ? key->fired & ~key->known : key->fired;

        for (enum rule_id rule = 0; rule < RULES; rule++)
            totals[rule] += fired >> rule & 1;
    }
    for (enum rule_id rule = 0; rule < RULES; rule++)
        sample(metrics, "rule", rules[rule]->id, (double)totals[rule]);
}

static void write_policy_totals(struct metrics *metrics, const struct audit *audit)
{
    begin(metrics, "policy_sketches", "Sketches by how the policy treats them.");
    for (enum policy_kind kind = 0; kind < LENGTH(audit->kinds); kind++)
        sample(metrics, "kind", policy_kind_name(kind), (double)audit->kinds[kind]);
    begin(metrics, "companions", "Keys whose companion of this kind was read and usable.");
    for (enum policy_kind role = POLICY_ARCHIVE; role < POLICY_ROLES; role++)
        sample(metrics, "kind", policy_kind_name(role), (double)audit->found[role]);
    gauge(metrics, "marks_required", "1 if the policy's keys had to bear the module's marks.",
          audit->marks_required);
}

bool audit_metrics(FILE *out, const void *result)
{
    const struct audit *audit = result;
    struct metrics metrics = {out, audit->label};

    gauge(&metrics, "complete",
          "1 if every matching key was checked. At 0, the other figures are too low.",
          audit->result != AUDIT_INCOMPLETE);
    gauge(&metrics, "end_time_seconds", "When the audit ended, in Unix time.",
          (double)audit->ended);
    gauge(&metrics, "duration_seconds", "How long the audit took.",
          round(audit->seconds * 1000) / 1000);
    gauge(&metrics, "false_alarm_ratio",
          "The most that the chance of any false alarm in one run can be.",
          audit->false_alarm_rate);
    gauge(&metrics, "nodes", "Nodes that were scanned.", (double)audit->scan.nodes);
    gauge(&metrics, "matched_keys", "Keys of any type that match the pattern.",
          (double)audit->scan.matched);
    gauge(&metrics, "vanished_keys", "Keys that vanished or changed type while they were read.",
          (double)audit->scan.vanished);
    gauge(&metrics, "sketches", "Sketches that were read.", (double)audit->keys.count);
    gauge(&metrics, "flagged_sketches", "Sketches with a finding.", (double)audit->flagged);
    begin(&metrics, "findings", "Findings of each rule.");
    write_rules(&metrics, audit, false);
    begin(&metrics, "new_findings", "Findings of each rule that are not in the baseline.");
    write_rules(&metrics, audit, true);
    if (audit->policy != NULL)
        write_policy_totals(&metrics, audit);
    return true;
}
