/* The opening, and then the measurements in full. */
#include "attack/evaluate/budgets.h"
#include "attack/models/products.h"
#include "reports/evaluation.h"

#include <string.h>

static const enum tone tones[] = {TONE_FAINT, TONE_GOOD, TONE_WARNING, TONE_WARNING, TONE_BAD};

static const char *verdict_word(enum verdict verdict)
{
    static const char *const words[] = {"n/a", "holds", "inconclusive", "detected", "BROKEN"};

    return words[verdict];
}

static void write_provenance(struct page *page, const struct evaluation *evaluation)
{
    const struct experiment *experiment = evaluation->experiment;
    const struct model *model = experiment->plan.model;
    size_t confirmed = 0;

    for (size_t i = 0; i < evaluation->row_count; i++)
        confirmed += evaluation->rows[i].confirmed;
    if (model->traits != NULL && experiment->program != NULL)
        page_paragraph(page,
                       "%zu results were confirmed on %s (%s), which gave the same count, to "
                       "within the model's tolerance.%s",
                       confirmed, model->title, experiment->program->version,
                       model->seedless ? "" : " secret-seed ran on the model alone.");
    else if (model->traits != NULL)
        page_paragraph(page,
                       "These figures come from a model of %s at its default settings. Add "
                       "--confirm to check them on the real program.",
                       model->title);
    else if (experiment->program != NULL)
        page_paragraph(page,
                       "%zu results were confirmed on a real server (%s), which gave the same "
                       "registers and count. An unchanged server cannot run secret-seed.",
                       confirmed, experiment->program->version);
    else if (model == &redis_model)
        page_paragraph(page, "These figures come from an exact model of Redis. Add --spawn "
                             "redis-server to confirm them on a real one.");
}

/* One line for an attack: why it did not run, what would decide it, or how it fell short. */
static void write_notes(struct page *page, const struct model *model, const struct row *rows,
                        size_t count)
{
    struct budgets wanted = {0};
    const struct row *plain = NULL; /* whose note is about the attack alone */

    for (const struct row *row = rows; row < rows + count; row++) {
        wanted = larger_budgets(wanted, row->decided_by);
        if (plain == NULL && can_deploy(row->defence, model) &&
            row->worst->verdict != VERDICT_INCONCLUSIVE &&
            (row->defence->assumption == NULL || row->worst->verdict == VERDICT_NOT_APPLICABLE))
            plain = row;
    }
    if (any_budget(wanted))
        page_item(page, "%s is inconclusive: decide it with %s.", rows->attack->name,
                  budget_options(wanted).text);
    else if (plain != NULL && plain->worst->note[0] != '\0')
        page_item(page, "%s%s: %s.", rows->attack->name,
                  plain->worst->verdict == VERDICT_NOT_APPLICABLE ? " does not apply" : "",
                  plain->worst->note);
}

static void write_matrix(struct page *page, const struct evaluation *evaluation)
{
    const struct experiment *experiment = evaluation->experiment;
    const bool html = page->medium == MEDIUM_HTML;
    size_t columns = 0;

    page_heading(page, "Every attack against every defence");
    write_provenance(page, evaluation);
    page_columns(page, "attack");
    for (size_t i = 0; i < DEFENCES; i++) {
        if (experiment->defences[i])
            page_columns(page, defences[i]->name);
        columns += experiment->defences[i];
    }
    for (size_t i = 0; i < evaluation->row_count; i++) {
        const struct row *row = &evaluation->rows[i];
        const enum verdict verdict = row->worst->verdict;

        if (i == 0 || row->attack != row[-1].attack)
            page_text(page, row->attack->name);
        if (html && verdict >= VERDICT_DETECTED)
            page_cell(page, tones[verdict], "%s \u00d7%s", verdict_word(verdict),
                      factor(reading_factor(row->worst->final)).text);
        else
            page_cell(page, tones[verdict], "%s%s", verdict_word(verdict),
                      verdict == VERDICT_HOLDS && row->defence->assumption != NULL ? "*" : "");
    }
    page_table_end(page);
    page_paragraph(
        page,
        "Each cell is the worst of %u trial%s, each with its own keys and users. BROKEN: the count "
        "was off by more than %d standard errors (about %s). Detected: the count was wrong, and "
        "the witness counter revealed it. Holds: the count stayed right, though the attack bent "
        "an undefended count or did all that this outsider can. Inconclusive: a budget of this "
        "run ended the attack before that. The budgets were %s.",
        experiment->trials, experiment->trials == 1 ? "" : "s", VERDICT_DEVIATIONS,
        percent(VERDICT_DEVIATIONS * model_standard_error(experiment->plan.model), 1).text,
        budget_options(experiment->plan.budgets).text);
    for (size_t i = 0; i < DEFENCES; i++)
        if (experiment->defences[i] && defences[i]->assumption != NULL &&
            can_deploy(defences[i], experiment->plan.model))
            page_item(page, "A * under %s assumes %s.", defences[i]->name, defences[i]->assumption);
    for (size_t i = 0; i < evaluation->row_count; i += columns)
        write_notes(page, experiment->plan.model, &evaluation->rows[i], columns);
}

static const char reading_columns[] =
    "defence|attack|>elements sent|>true count|>reported count|>factor|verdict";

static void write_reading(struct page *page, const struct row *row)
{
    const struct reading at = row->worst->final;

    page_text(page, row->defence->name);
    page_text(page, row->attack->name);
    page_text(page, grouped(at.sent).text);
    page_text(page, grouped(at.truth).text);
    page_text(page, grouped(at.reported).text);
    page_text(page, factor(reading_factor(at)).text);
    page_cell(page, tones[row->worst->verdict], "%s", verdict_word(row->worst->verdict));
}

static void write_extremes(struct page *page, const struct evaluation *evaluation)
{
    page_heading(page, "How far each count was pushed, down and up");
    page_columns(page, reading_columns);
    for (enum defence_id defence = 0; defence < DEFENCES; defence++) {
        const struct row *low = furthest_row(evaluation, defence, -1);
        const struct row *high = furthest_row(evaluation, defence, 1);

        if (low != NULL)
            write_reading(page, low);
        if (high != NULL && high != low)
            write_reading(page, high);
    }
    page_table_end(page);
}

static void write_alarm_row(struct page *page, enum defence_id defence, const char *question,
                            struct alarm_answer answer)
{
    const struct row *row = answer.row;
    const struct outcome *outcome = answer.outcome;

    page_text(page, defences[defence]->name);
    page_text(page, question);
    if (row == NULL) {
        page_cell(page, answer.conclusive ? TONE_GOOD : TONE_WARNING,
                  answer.conclusive ? "no" : "inconclusive");
        for (int column = 0; column < 4; column++)
            page_text(page, "");
        return;
    }
    const bool detected = outcome->verdict == VERDICT_DETECTED;

    page_cell(page, detected ? TONE_WARNING : TONE_BAD, "%s%s",
              detected ? "seen: " : "YES: ", row->attack->name);
    page_text(page, grouped(answer.at.sent).text);
    page_text(page, grouped(answer.at.truth).text);
    page_text(page, grouped(outcome->cost.hashes).text);
    page_text(page, grouped(outcome->cost.adds).text);
}

static void write_alarm(struct page *page, const struct evaluation *evaluation)
{
    const struct experiment *experiment = evaluation->experiment;
    const struct numeral threshold = grouped(experiment->plan.threshold);

    page_heading(page, "Your alarm");
    if (evaluation->honest >= experiment->plan.threshold) {
        page_paragraph(page,
                       "The honest users alone reach an alarm at %s. Lower --honest to ask "
                       "about a quieter period.",
                       threshold.text);
        return;
    }
    page_paragraph(
        page,
        "Set off: the outsider pushed the count to %s before the truth got there; the row "
        "shows that moment. Dodged: the truth got there first, while the count was too "
        "low; the row shows how far. Seen: the witness disagreed by the end. "
        "Inconclusive: an attack that might do it was left out, or ended by a budget.",
        threshold.text);
    if (sends_too_few(evaluation))
        page_paragraph(page, "The outsider may not send enough for the truth to reach the alarm. "
                             "Raise --send to learn whether it can be dodged.");
    page_columns(page, "defence|can it be|answer|>sent|>true count|>hashes|>twin adds");
    for (enum defence_id defence = 0; defence < DEFENCES; defence++) {
        if (!experiment->defences[defence])
            continue;
        write_alarm_row(page, defence, "set off", judge_alarm(evaluation, defence, ALARM_SET_OFF));
        write_alarm_row(page, defence, "dodged", judge_alarm(evaluation, defence, ALARM_DODGED));
    }
    page_table_end(page);
}

static void write_plots(struct page *page, const struct evaluation *evaluation)
{
    bool (*const plotters[])(struct plot *, const struct evaluation *) = {plot_counts, plot_errors,
                                                                          plot_histograms};

    for (size_t i = 0; i < sizeof plotters / sizeof *plotters; i++) {
        struct plot plot = {0};

        if (plotters[i](&plot, evaluation))
            page_plot(page, &plot);
    }
}

static void write_limits(struct page *page, const struct model *model)
{
    page_heading(page, "What no key stops");
    page_item(page, "Fake identities that really are distinct: they are counted, correctly.");
    page_item(page, "A stolen key, or anyone who can write the stored value.");
    page_item(page, "Learning that an identifier is new, from %s.",
              model->traits != NULL ? "a count that moves" : "PFADD's reply");
    page_item(page, "Stopping at a lucky moment, which can keep an error of %s.",
              model->traits != NULL ? "two or three times the honest one" : "a few percent");
}

static void write_all_rows(struct page *page, const struct evaluation *evaluation)
{
    page_heading(page, "Every measurement, with its prediction and its cost");
    page_columns(page, reading_columns);
    page_columns(page, ">predicted|>hashes|>twin adds|>reads|>resets");
    for (const struct row *row = evaluation->rows; row < evaluation->rows + evaluation->row_count;
         row++) {
        if (row->worst->verdict == VERDICT_NOT_APPLICABLE)
            continue;
        write_reading(page, row);
        page_text(page, rounded(row->worst->predicted).text);
        page_text(page, grouped(row->worst->cost.hashes).text);
        page_text(page, grouped(row->worst->cost.adds).text);
        page_text(page, grouped(row->worst->cost.reads).text);
        page_text(page, grouped(row->worst->cost.resets).text);
    }
    page_table_end(page);
    page_heading(page, "The names");
    page_columns(page, "defence|what it is");
    for (size_t i = 0; i < DEFENCES; i++) {
        page_text(page, defences[i]->name);
        page_text(page, defences[i]->summary);
    }
    page_table_end(page);
    page_columns(page, "attack|what it needs|what it does");
    for (size_t i = 0; i < ATTACKS; i++) {
        page_text(page, attacks[i]->name);
        page_text(page, capability_names(attacks[i]->needs).text);
        page_text(page, attacks[i]->summary);
    }
    page_table_end(page);
}

void evaluation_page(struct page *page, const void *result)
{
    const struct evaluation_report *report = result;

    write_opening(page, report);
    if (report->evaluation->experiment->plan.threshold > 0)
        write_alarm(page, report->evaluation);
    write_matrix(page, report->evaluation);
    write_extremes(page, report->evaluation);
    write_plots(page, report->evaluation);
    write_limits(page, report->evaluation->experiment->plan.model);
    page_heading(page, "To repeat this run");
    page_command(page, report->command);
    if (report->all_rows || page->medium == MEDIUM_HTML)
        write_all_rows(page, report->evaluation);
}
