/* The opening, and then the measurements in full. */
#include "attack/evaluate/budgets.h"
#include "attack/models/products/table.h"
#include "reports/evaluation.h"

#include <string.h>

void extend(struct sentence *sentence, const char *format, ...)
{
    const size_t used = strlen(sentence->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(sentence->text + used, sizeof sentence->text - used, format, arguments);
    va_end(arguments);
}

enum tone verdict_tone(enum verdict verdict)
{
    static const enum tone tones[] = {TONE_FAINT, TONE_GOOD, TONE_WARNING, TONE_WARNING, TONE_BAD};

    return tones[verdict];
}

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
                       "These figures come from a model of %s. Add "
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

static bool applies(const struct row *rows, size_t count)
{
    while (count > 0 && rows[count - 1].worst->verdict == VERDICT_NOT_APPLICABLE)
        count--;
    return count > 0;
}

/* One line for an attack: why it did not run, what would decide it, or how it fell short. */
static void write_note(struct page *page, const struct model *model, const struct row *rows,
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
        page_item(page, "%s: %s.", rows->attack->name, plain->worst->note);
}

/* The rows of one attack stand together, one for each of `columns` defences. */
static void write_unused(struct page *page, const struct evaluation_report *report, size_t columns)
{
    const struct evaluation *evaluation = report->evaluation;
    struct sentence names = {""};

    for (size_t i = 0; i < evaluation->row_count; i += columns)
        if (!applies(&evaluation->rows[i], columns))
            extend(&names, "%s%s", *names.text != '\0' ? ", " : "Attacks that do not apply: ",
                   evaluation->rows[i].attack->name);
    if (*names.text == '\0')
        return;

    const bool explained =
        report->all_rows || page->medium == MEDIUM_HTML ||
        (evaluation->experiment->counter == NULL && leaves_out_attacks(evaluation->experiment));
    extend(&names, explained ? "." : ". --all-rows says why.");
    page_fold(page, names.text);
    for (size_t i = 0; i < evaluation->row_count && explained; i += columns)
        if (!applies(&evaluation->rows[i], columns))
            write_note(page, evaluation->experiment->plan.model, &evaluation->rows[i], columns);
    page_fold_end(page);
    if (explained)
        page_break(page);
}

static void write_legend(struct page *page, const struct evaluation *evaluation)
{
    const struct experiment *experiment = evaluation->experiment;
    struct sentence bound = {""};

    if (experiment->tolerance > 0)
        extend(&bound, "your tolerance of %g%%", 100 * experiment->tolerance);
    else
        extend(&bound, "%d standard errors (about %s)", VERDICT_DEVIATIONS,
               percent(VERDICT_DEVIATIONS * evaluation->honest_error, 1).text);
    if (experiment->counter != NULL) {
        page_paragraph(
            page,
            "BROKEN: %u new counters all read the attack's identifiers further from ordinary ones "
            "than %s. "
            "Holds: none did, and its counters share no hash. Inconclusive: neither was shown.",
            experiment->trials, bound.text);
        return;
    }
    page_paragraph(
        page,
        "Each cell is the worst of %u trial%s, each with its own keys and users. BROKEN: the count "
        "was off by more than %s. Detected: the count was wrong, and "
        "the witness counter revealed it. Holds: the count stayed right, though the attack bent "
        "an undefended count or did all that this outsider can. Inconclusive: a budget of this "
        "run ended the attack before that. The budgets were %s.",
        experiment->trials, experiment->trials == 1 ? "" : "s", bound.text,
        budget_options(experiment->plan.budgets).text);
    for (size_t i = 0; i < DEFENCES; i++)
        if (experiment->defences[i] && defences[i]->assumption != NULL &&
            can_deploy(defences[i], experiment->plan.model))
            page_item(page, "A * under %s assumes %s.", defences[i]->name, defences[i]->assumption);
}

static void write_matrix(struct page *page, const struct evaluation_report *report)
{
    const struct evaluation *evaluation = report->evaluation;
    const struct experiment *experiment = evaluation->experiment;
    size_t columns = 0;

    page_heading(page, "Every attack against every defence");
    write_provenance(page, evaluation);
    page_columns(page, "attack");
    for (enum defence_id i = 0; i < DEFENCES; i++) {
        if (experiment->defences[i])
            page_name_column(page, defence_of(experiment, i)->name);
        columns += experiment->defences[i];
    }
    for (size_t i = 0; i < evaluation->row_count; i++) {
        const struct row *row = &evaluation->rows[i];
        const enum verdict verdict = row->worst->verdict;

        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there are rows only if there are columns
         */
        if (!applies(row - i % columns, columns))
            continue;
        if (i % columns == 0)
            page_name(page, row->attack->name);
        if (page->medium == MEDIUM_HTML && verdict >= VERDICT_DETECTED)
            page_cell(page, verdict_tone(verdict), "%s \u00d7%s", verdict_word(verdict),
                      factor(reading_factor(row->worst->final)).text);
        else
            page_cell(page, verdict_tone(verdict), "%s%s", verdict_word(verdict),
                      verdict == VERDICT_HOLDS && row->defence->assumption != NULL ? "*" : "");
    }
    page_table_end(page);
    write_unused(page, report, columns);
    write_legend(page, evaluation);
    for (size_t i = 0; i < evaluation->row_count; i += columns)
        if (applies(&evaluation->rows[i], columns))
            write_note(page, experiment->plan.model, &evaluation->rows[i], columns);
}

static const char reading_columns[] =
    "defence|attack|>elements sent|>true count|>reported count|>factor|verdict";

static void write_reading(struct page *page, const struct row *row)
{
    const struct reading at = row->worst->final;

    page_name(page, row->defence->name);
    page_name(page, row->attack->name);
    page_text(page, grouped(at.sent).text);
    page_text(page, grouped(at.truth).text);
    page_text(page, grouped(at.reported).text);
    page_text(page, factor(reading_factor(at)).text);
    page_cell(page, verdict_tone(row->worst->verdict), "%s", verdict_word(row->worst->verdict));
}

static void write_extremes(struct page *page, const struct evaluation *evaluation)
{
    if (furthest_row(evaluation, leading_defence(evaluation), 1) == NULL)
        return;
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

static void write_alarm_row(struct page *page, const struct evaluation *evaluation,
                            enum defence_id defence, enum alarm_question question)
{
    const struct alarm_answer answer = judge_alarm(evaluation, defence, question);
    const struct row *row = answer.row;
    const struct outcome *outcome = answer.outcome;

    page_name(page, defence_of(evaluation->experiment, defence)->name);
    page_text(page, question == ALARM_SET_OFF ? "set off" : "dodged");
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

    page_heading(page, "Your alarm, under each defence");
    page_paragraph(
        page,
        "Set off: the outsider pushed the count to %s before the truth got there; the row "
        "shows that moment. Dodged: the truth got there first, while the count was too "
        "low; the row shows how far. Seen: the witness disagreed by the end. "
        "Inconclusive: an attack that might do it was left out, or ended by a budget.",
        threshold.text);
    if (sends_too_few(evaluation))
        page_paragraph(page,
                       "The outsider may not send enough for the truth to reach the alarm. "
                       "Raise %s to learn whether it can be dodged.",
                       experiment->counter != NULL ? "--probes" : "--send");
    page_columns(page, "defence|can it be|answer|>sent|>true count|>hashes|>twin adds");
    for (enum defence_id defence = 0; defence < DEFENCES; defence++) {
        if (!experiment->defences[defence])
            continue;
        write_alarm_row(page, evaluation, defence, ALARM_SET_OFF);
        write_alarm_row(page, evaluation, defence, ALARM_DODGED);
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
              model != &redis_model ? "a count that moves" : "PFADD's reply");
    page_item(page, "Stopping at a lucky moment, which can keep an error of %s.",
              model != &redis_model ? "two or three times the honest one" : "a few percent");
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
}

static void write_names(struct page *page, const struct evaluation *evaluation)
{
    const struct row *end = evaluation->rows + evaluation->row_count;

    page_heading(page, "The names");
    page_columns(page, "defence|what it is");
    for (const struct row *row = evaluation->rows;
         row < end && row->attack == evaluation->rows->attack; row++) {
        page_meaning(page, row->defence->name);
        page_text(page, row->defence->summary);
    }
    page_table_end(page);
    page_columns(page, "attack|what it needs|what it does");
    for (const struct row *row = evaluation->rows; row < end; row++) {
        if (row->defence != evaluation->rows->defence)
            continue;
        page_meaning(page, row->attack->name);
        page_text(page, capability_names(row->attack->needs).text);
        page_text(page, row->attack->summary);
    }
    page_table_end(page);
}

void evaluation_page(struct page *page, const void *result)
{
    const struct evaluation_report *report = result;
    const struct evaluation *evaluation = report->evaluation;

    write_opening(page, report);
    write_matrix(page, report);
    write_basis(page, report);
    if (evaluation->experiment->plan.threshold > evaluation->honest)
        write_alarm(page, evaluation);
    write_extremes(page, evaluation);
    write_plots(page, evaluation);
    write_limits(page, evaluation->experiment->plan.model);
    page_heading(page, "To repeat this run");
    page_command(page, report->command);
    if (report->all_rows || page->medium == MEDIUM_HTML) {
        write_all_rows(page, evaluation);
        write_names(page, evaluation);
    }
}
