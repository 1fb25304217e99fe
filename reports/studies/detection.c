#include "attack/studies/detection.h"
#include "reports/findings.h"
#include "reports/studies/studies.h"

static void write_calibration(struct page *page, const struct calibration *calibration)
{
    page_text(page, calibration->count > 0 ? grouped(calibration->count).text : "all");
    page_text(page, grouped(calibration->sketches).text);
    for (size_t rate = 0; rate < NOMINAL_RATES; rate++)
        page_cell(page, is_calibrated(calibration) ? TONE_PLAIN : TONE_BAD, "%s (%s)",
                  percent((double)calibration->alarms[rate][0] / calibration->sketches, 3).text,
                  percent((double)calibration->alarms[rate][1] / calibration->sketches, 3).text);
}

static void write_false_alarms(struct page *page, const struct detection *detection)
{
    const struct calibration sum = detection->all_counts;

    page_paragraph(page,
                   "The audit's false-alarm rate %s. Of %s simulated honest sketches, each "
                   "inspected alone at the default rate, %u raised an alarm. In one audit of them "
                   "all, %u did.",
                   detection->calibrated ? "holds at every count" : "DOES NOT HOLD",
                   grouped(sum.sketches).text, sum.alarms[0][0], sum.alarms_in_one_run);
    page_heading(page, "False alarms, by the rate that was asked for");
    page_columns(page, ">count|>sketches");
    for (size_t rate = 0; rate < NOMINAL_RATES; rate++) {
        char title[40];

        snprintf(title, sizeof title, ">at %s", percent(nominal_rates[rate], 1).text);
        page_columns(page, title);
    }
    for (size_t i = 0; i < HONEST_COUNTS; i++)
        write_calibration(page, &detection->calibrations[i]);
    write_calibration(page, &sum);
    page_table_end(page);
    page_paragraph(page, "In brackets: with --events, set to the true count.");
}

static void write_attack_trials(struct page *page, const struct attack_trials *attack_trials,
                                unsigned trials)
{
    char names[160] = "";

    page_text(page, attack_trials->attack->name);
    page_text(page, grouped(attack_trials->honest).text);
    page_text(page, grouped(attack_trials->send).text);
    page_text(page, factor(attack_trials->factor).text);
    page_cell(page, TONE_PLAIN, "%u", attack_trials->wrong);
    for (size_t events = 0; events < 2; events++) {
        const unsigned caught = attack_trials->caught[events];

        if (2 * caught < attack_trials->wrong)
            page_cell(page, TONE_BAD, "MISSED %u", caught);
        else
            page_cell(page, 2 * caught > trials ? TONE_GOOD : TONE_PLAIN, "%u", caught);
    }
    for (enum rule_id rule = 0; rule < RULES; rule++)
        if (attack_trials->rules >> rule & 1)
            append_text(names, sizeof names, " ", rules[rule]->id);
    page_text(page, names);
}

void detection_page(struct page *page, const void *result)
{
    const struct detection *detection = result;

    write_false_alarms(page, detection);
    page_heading(page, "Our attacks, caught and missed");
    page_paragraph(page,
                   "Each row is %u trials on Redis as shipped, with UUIDs, or raw bytes where the "
                   "attack needs them. The factor is reported over true. Then come the trials in "
                   "which the count was wrong, and those with a finding: by the value alone, and "
                   "with --events set to the honest users plus the elements sent.",
                   detection->trials);
    page_columns(page, "attack|>honest|>may send|>factor|>wrong|>found|>with --events|usual rules");
    for (size_t attack = 0; attack < ATTACKS; attack++)
        for (size_t scene = 0; scene < SCENES && detection->attacked[attack]->attack != NULL;
             scene++)
            write_attack_trials(page, &detection->attacked[attack][scene], detection->trials);
    page_table_end(page);
}

json_t *detection_json(const void *result)
{
    const struct detection *detection = result;
    json_t *alarms = json_array(), *rows = json_array();

    for (const struct calibration *next = detection->calibrations;
         next < detection->calibrations + HONEST_COUNTS; next++)
        for (size_t rate = 0; rate < NOMINAL_RATES; rate++)
            json_array_append_new(
                alarms, json_pack("{s:o, s:f, s:i, s:i, s:i}", "count", json_count(next->count),
                                  "false_alarm_rate", nominal_rates[rate], "sketches",
                                  (int)next->sketches, "alarms", (int)next->alarms[rate][0],
                                  "alarms_with_events", (int)next->alarms[rate][1]));
    for (size_t i = 0; i < (size_t)ATTACKS * SCENES; i++) {
        const struct attack_trials *row = &detection->attacked[i / SCENES][i % SCENES];

        if (row->attack == NULL)
            continue;
        json_array_append_new(
            rows, json_pack("{s:s, s:s, s:o, s:o, s:o, s:i, s:i, s:i}", "attack", row->attack->name,
                            "shape", row->shape, "honest", json_count(row->honest), "send",
                            json_count(row->send), "factor", json_number(row->factor), "wrong",
                            (int)row->wrong, "found", (int)row->caught[0], "found_with_events",
                            (int)row->caught[1]));
    }
    return json_pack("{s:i, s:o, s:o}", "alarms_in_one_run",
                     (int)detection->all_counts.alarms_in_one_run, "false_alarms", alarms, "rows",
                     rows);
}
