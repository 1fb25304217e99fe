/* The first screen: can the count be bent, how far, at what cost, and what about the alarm. */
#include "attack/evaluate/budgets.h"
#include "reports/evaluation.h"

#include <math.h>

/* Seconds are worked out from these rates, so that a seeded report is the same on any machine. */
#define HASHES_A_SECOND 2e7
#define REQUESTS_A_SECOND 1e3

static bool has_own_question(const struct experiment *experiment)
{
    return experiment->plan.limit > 0 || experiment->tolerance > 0;
}

static struct sentence describe_figure(const struct evaluation *evaluation, enum defence_id lead)
{
    const struct experiment *experiment = evaluation->experiment;
    const struct headline headline = headline_of(evaluation, lead);
    struct sentence sentence = {""};

    if (headline.row == NULL || !has_own_question(experiment))
        return sentence;
    extend(&sentence, "%s identifier%s ", grouped(headline.at.sent).text,
           headline.at.sent == 1 ? " moves" : "s move");
    if (headline.at.reported == SATURATED)
        extend(&sentence, "the count beyond any number");
    else
        extend(&sentence, "the count %s by %s", headline.move < 0 ? "down" : "up",
               percent(fabs(headline.move), 1).text);
    if (headline.row->worst->side != 0 && fabs(headline.move) <= experiment->tolerance)
        extend(&sentence, ", or %s with honest error",
               percent(fabs(reading_factor(headline.at) - 1), 1).text);
    if (experiment->tolerance > 0)
        extend(&sentence, ", against your tolerance of %g%%", 100 * experiment->tolerance);
    extend(&sentence, ". ");
    return sentence;
}

static void write_lead(struct page *page, const struct evaluation *evaluation, enum defence_id lead)
{
    static const char *const openings[] = {
        [VERDICT_NOT_APPLICABLE] = "No attack applied in this run.",
        [VERDICT_HOLDS] = "The count held in this run.",
        [VERDICT_INCONCLUSIVE] =
            "This run is inconclusive: it did not test all that the outsider can do.",
        [VERDICT_DETECTED] = "An outsider can make this count wrong, but the witness reveals it.",
        [VERDICT_BROKEN] = "An outsider can make this count wrong."};
    const enum verdict verdict = defence_verdict(evaluation, lead);
    struct sentence sentence = describe_figure(evaluation, lead);

    if (evaluation->seen.exact && verdict == VERDICT_INCONCLUSIVE)
        extend(&sentence, "This counter is exact up to %s. Beyond that it was not tested.",
               grouped(evaluation->seen.pool).text);
    else
        extend(&sentence, "%s", openings[verdict]);
    if (lead != DEFENCE_PUBLIC)
        extend(&sentence, " That is with the defence %s; the undefended count was not tested.",
               defences[lead]->name);
    page_lead(page, verdict == VERDICT_NOT_APPLICABLE ? TONE_WARNING : verdict_tone(verdict),
              sentence.text);
}

/* What is wrong with the count before any attack. */
static void write_honest_faults(struct page *page, const struct evaluation *evaluation)
{
    const struct reading *wrong = honest_failure(evaluation, CULPRIT_ESTIMATOR);
    const struct reading *bent = honest_failure(evaluation, CULPRIT_FILE);
    const struct honest_error error = evaluation->seen.error;

    if (wrong != NULL)
        page_paragraph(page,
                       "This estimator is out of its range here: with no attack at all, %s read as "
                       "%s. So BROKEN below need not be an outsider's doing.",
                       grouped(wrong->truth).text, grouped(wrong->reported).text);
    else if (bent != NULL)
        page_paragraph(page,
                       "Your file seems to hold identifiers that were chosen already: with no "
                       "attack of ours, %s read as %s. hllguard explain tests a log for that.",
                       grouped(bent->truth).text, grouped(bent->reported).text);
    if (error.at > 0 && fabs(error.mean - 1) > fmax(0.01, HONEST_DEVIATIONS * error.deviation))
        page_paragraph(page,
                       "This counter is biased: with no attack, it reads %s of the truth near %s. "
                       "We judged attacks against that.",
                       percent(error.mean, 1).text, grouped(error.at).text);
    if (tolerance_is_too_tight(evaluation))
        page_paragraph(page,
                       "Honest error already exceeds your tolerance: with no attack, counts are "
                       "commonly off by up to %s "
                       "(%d standard errors). A key does not change that; more registers do. We "
                       "blamed an attack only for what it added.",
                       percent(HONEST_DEVIATIONS * evaluation->honest_error, 1).text,
                       HONEST_DEVIATIONS);
}

/* With a question of the user's own, the furthest push answers it. Otherwise, take the one that
 * asks least of the outsider. */
static const struct row *push_row(const struct evaluation *evaluation, enum defence_id defence,
                                  int direction)
{
    const struct row *plainest = plainest_row(evaluation, defence, direction);
    const struct row *furthest = furthest_row(evaluation, defence, direction);

    if (plainest != NULL &&
        (!has_own_question(evaluation->experiment) || furthest->worst->side != direction))
        return plainest;
    return furthest;
}

static struct bar bar_of(const char *label, double factor, uint64_t truth, enum tone tone)
{
    return (struct bar){label, factor, rounded(factor * (double)truth), tone};
}

/* A keyed counter may have been sent another number of identifiers, so its bar is scaled. */
static void write_chart(struct page *page, const struct evaluation *evaluation,
                        const struct row *row, int direction)
{
    const struct row *keyed = row_of(evaluation, row->attack, DEFENCE_KEYED_SCOPED);
    const struct reading at = row->worst->final;
    struct bar bars[3] = {bar_of("the truth", 1, at.truth, TONE_PLAIN),
                          {row->defence_id == DEFENCE_PUBLIC ? "today" : row->defence->name,
                           reading_factor(at), grouped(at.reported),
                           row->worst->side != 0 ? TONE_BAD : TONE_GOOD}};
    size_t count = 2;

    if (evaluation->experiment->counter != NULL)
        bars[count++] =
            bar_of("with no attack", row->worst->predicted / (double)at.truth, at.truth, TONE_GOOD);
    else if (keyed != NULL && keyed != row && keyed->worst->verdict != VERDICT_NOT_APPLICABLE)
        bars[count++] = bar_of("with the fix", reading_factor(keyed->worst->final), at.truth,
                               keyed->worst->side != 0 ? TONE_BAD : TONE_GOOD);
    page_bars(page, direction > 0 ? "The count, pushed up" : "The count, pushed down", bars, count);
}

static void describe_answer(struct sentence *sentence, struct alarm_answer answer,
                            enum alarm_question question)
{
    const char *deed = question == ALARM_SET_OFF ? "set off" : "dodged";

    if (answer.row == NULL)
        extend(sentence,
               answer.conclusive ? " It cannot be %s." : " Whether it can be %s is undecided.",
               deed);
    else if (question == ALARM_SET_OFF)
        extend(sentence, " It can be set off by %s identifiers, when the truth is %s.",
               grouped(answer.at.sent).text, grouped(answer.at.truth).text);
    else
        extend(sentence, " It can be dodged: it stays silent while the truth reaches %s%s.",
               grouped(answer.at.truth).text,
               !answer.outcome->alarm.rang && (answer.outcome->stops & STOP_SEND)
                   ? ", where we stopped"
                   : "");
}

static void write_alarm_answer(struct page *page, const struct evaluation *evaluation,
                               enum defence_id lead)
{
    const uint64_t threshold = evaluation->experiment->plan.threshold;
    struct sentence sentence = {""};

    if (threshold == 0)
        return;
    if (evaluation->honest >= threshold) {
        extend(&sentence,
               " The honest users alone reach it. Lower --honest to ask about a quieter period.");
    } else {
        describe_answer(&sentence, judge_alarm(evaluation, lead, ALARM_SET_OFF), ALARM_SET_OFF);
        describe_answer(&sentence, judge_alarm(evaluation, lead, ALARM_DODGED), ALARM_DODGED);
    }
    page_paragraph(page, "Your alarm is at %s.%s", grouped(threshold).text, sentence.text);
}

static struct numeral seconds(double exact)
{
    struct numeral numeral = rounded(exact);

    if (exact < 10)
        snprintf(numeral.text, sizeof numeral.text, "%.1f", fmax(exact, 0.1));
    return numeral;
}

static void write_cost(struct page *page, const struct row *row, int direction)
{
    const struct cost cost = row->worst->cost;
    const uint64_t sent = row->worst->final.sent;
    struct sentence sentence = {""};

    if (cost.hashes > 0)
        extend(&sentence, ", found in about %s s",
               seconds((double)cost.hashes / HASHES_A_SECOND).text);
    if (cost.adds > 0)
        extend(&sentence, ", found by %s requests to other counters",
               grouped(cost.adds + cost.reads).text);
    page_item(page, "%s: %s identifiers%s; %s s at %s requests a second. The outsider must %s.",
              direction > 0 ? "Up" : "Down", grouped(sent).text, sentence.text,
              seconds((double)(sent + cost.adds + cost.reads) / REQUESTS_A_SECOND).text,
              rounded(REQUESTS_A_SECOND).text, capability_words(row->needs).text);
}

/* A coarse counter can be pushed a long way, and hold. */
static void write_margin(struct page *page, const struct evaluation *evaluation,
                         enum defence_id defence)
{
    const double error = evaluation->honest_error, tolerance = evaluation->experiment->tolerance;

    page_item(page,
              "No final count was off by more than %s. We call this counter wrong only if an "
              "attack takes it beyond "
              "about %s; its honest error is %s.",
              percent(worst_error(evaluation, defence), 1).text,
              percent(tolerance > 0 ? tolerance : VERDICT_DEVIATIONS * error, 1).text,
              percent(error, 1).text);
}

void write_opening(struct page *page, const struct evaluation_report *report)
{
    const struct evaluation *evaluation = report->evaluation;
    const enum defence_id lead = leading_defence(evaluation);
    const enum verdict verdict = defence_verdict(evaluation, lead);
    const struct row *rows[] = {push_row(evaluation, lead, -1), push_row(evaluation, lead, 1)};
    struct sentence byline = {""};

    extend(&byline, "%s, hllguard %s", report->date, HLG_VERSION);
    page_byline(page, report->title, byline.text);
    write_lead(page, evaluation, lead);
    write_honest_faults(page, evaluation);
    page_panel(page);
    for (int i = 0; i < 2; i++)
        if (rows[i] != NULL && (rows[i]->worst->side == 2 * i - 1 ||
                                (verdict < VERDICT_DETECTED && rows[i] != rows[1 - i])))
            write_chart(page, evaluation, rows[i], 2 * i - 1);
    write_alarm_answer(page, evaluation, lead);
    for (int i = 0; i < 2 && verdict >= VERDICT_DETECTED; i++) {
        if (rows[i] != NULL && rows[i]->worst->side == 2 * i - 1)
            write_cost(page, rows[i], 2 * i - 1);
        else
            page_item(page, "%s: no attack in this run made it wrong that way.",
                      i > 0 ? "Up" : "Down");
    }
    if (verdict == VERDICT_HOLDS)
        write_margin(page, evaluation, lead);
    page_panel(page);
    write_advice(page, report);
    page_panels_end(page);
}
