/* An audit as Prometheus metrics. No label comes from the server, so their number is fixed. */
#include "reports/audit.h"

#include <string.h>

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

static void write_label(FILE *out, const char *name, const char *value)
{
    fprintf(out, "%s=\"", name);
    for (; *value != '\0'; value++) {
        if (strchr("\\\"\n", *value) != NULL)
            fputc('\\', out);
        fputc(*value == '\n' ? 'n' : *value, out);
    }
    fputc('"', out);
}

/* A sample has up to two labels of its own. One whose value is NULL is left out. */
static void sample(const struct metrics *metrics, const char *counter, const char *by,
                   const char *which, double value)
{
    const char *const labels[][2] = {{"audit", metrics->label}, {"counter", counter}, {by, which}};
    size_t written = 0;

    fprintf(metrics->out, PREFIX "%s", metrics->name);
    for (size_t i = 0; i < LENGTH(labels); i++) {
        if (labels[i][1] != NULL) {
            fputc(written++ == 0 ? '{' : ',', metrics->out);
            write_label(metrics->out, labels[i][0], labels[i][1]);
        }
    }
    fprintf(metrics->out, "%s %.15g\n", written > 0 ? "}" : "", value);
}

static void gauge(struct metrics *metrics, const char *name, const char *help, double value)
{
    begin(metrics, name, help);
    sample(metrics, NULL, NULL, NULL, value);
}

/* Every rule has a sample, so that a series does not first appear with a finding. */
static void write_rules(const struct metrics *metrics, const struct audit *audit, bool only_new)
{
    for (enum rule_id rule = 0; rule < RULES; rule++) {
        size_t total = 0;

        for (enum finding_outcome outcome = 0; outcome < OUTCOMES; outcome++)
            total += only_new ? audit->all.causes[outcome][rule].new_keys
                              : audit->all.causes[outcome][rule].keys;
        sample(metrics, NULL, "rule", rules[rule]->id, (double)total);
    }
}

static void write_outcomes(const struct metrics *metrics, const struct audit *audit, bool only_new)
{
    for (size_t i = 0; i < audit->totals.count; i++) {
        const struct total *total = &audit->totals.items[i];

        for (enum finding_outcome outcome = 0; outcome < OUTCOMES; outcome++)
            sample(metrics, audit_counter_name(audit, i), "outcome", finding_outcome_name(outcome),
                   (double)(only_new ? total->new_outcomes : total->outcomes)[outcome]);
    }
}

static void write_policy_totals(struct metrics *metrics, const struct audit *audit)
{
    begin(metrics, "policy_sketches", "Sketches by how the policy treats them.");
    for (enum policy_kind kind = 0; kind < LENGTH(audit->kinds); kind++)
        sample(metrics, NULL, "kind", policy_kind_name(kind), (double)audit->kinds[kind]);
    begin(metrics, "companions", "Keys whose companion of this kind was read and usable.");
    for (size_t i = POLICY_ARCHIVE; i < COMPANIONS_END; i++)
        sample(metrics, NULL, "kind", companions[i].name, (double)audit->found[i]);
    gauge(metrics, "marks_required", "1 if the policy's keys had to be marked.",
          audit->marks_required);
}

bool audit_metrics(FILE *out, const void *result)
{
    const struct audit *audit = result;
    struct metrics metrics = {out, audit->label};

    gauge(&metrics, "complete",
          "1 if every matching key was checked. At 0, the other figures are too low.",
          audit->scan.problem_count == 0 && audit->all.outcomes[OUTCOME_UNCHECKED] == 0);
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
    gauge(&metrics, "sketches", "Sketches that were read.", (double)audit->sketches);
    gauge(&metrics, "flagged_sketches", "Keys that were tampered with, or are not protected.",
          (double)audit->flagged);
    begin(&metrics, "findings", "Findings of each rule.");
    write_rules(&metrics, audit, false);
    begin(&metrics, "new_findings", "Findings of each rule that are not in the baseline.");
    write_rules(&metrics, audit, true);
    begin(&metrics, "keys", "Keys of each counter that have this outcome.");
    write_outcomes(&metrics, audit, false);
    begin(&metrics, "new_keys", "Those of them that the baseline does not accept.");
    write_outcomes(&metrics, audit, true);
    /* These are gauges too, since a sum over nodes falls when one of them restarts. */
    for (size_t i = 0; audit->has_module_statistics && i < MODULE_STATISTICS; i++)
        gauge(&metrics, module_statistic_names[i],
              "The module's count of this name since it was loaded, summed over the nodes.",
              (double)audit->module_statistics[i]);
    if (audit->policy != NULL)
        write_policy_totals(&metrics, audit);
    return true;
}
