/* What a verdict rests on: the outsider that was assumed, and what each defence or black box
 * showed. */
#include "attack/evaluate/budgets.h"
#include "reports/evaluation.h"

#include <string.h>

static void write_assumptions(struct page *page, const struct evaluation_report *report)
{
    const struct experiment *experiment = report->evaluation->experiment;
    const struct plan *plan = &experiment->plan;
    struct sentence text = {""};

    extend(&text, "We assumed an outsider who can %s.",
           capability_words(CAN_ALL & ~experiment->lacks).text);
    if (plan->twins > 0)
        extend(&text, " It can fill %s other counter%s.", grouped(plan->twins).text,
               plan->twins == 1 ? "" : "s");
    if (plan->reads > 0)
        extend(&text, " It can read a count %s time%s.", grouped(plan->reads).text,
               plan->reads == 1 ? "" : "s");
    if (plan->limit > 0)
        extend(&text, " It can have only %s identifiers counted.", grouped(plan->limit).text);
    extend(&text, " We tested %s", plan->model->title);
    if (plan->model->traits != NULL && plan->model->cell_size > 0)
        extend(&text, " at precision %u", plan->model->precision);
    extend(&text, " with %s honest users", grouped(report->evaluation->honest).text);
    if (report->honest_shape != NULL)
        extend(&text, " shaped as %s", report->honest_shape);
    page_paragraph(page, "%s, and let the outsider send up to %s identifiers %s %s.%s", text.text,
                   grouped(plan->budgets.send).text,
                   plan->shape->list != NULL ? "from" : "shaped as", report->source,
                   experiment->outsider_stated ? ""
                                               : " If yours can do less, say so with --outsider.");
}

static void write_observation(struct page *page, const struct observation *seen)
{
    static const char *const sharings[] = {
        [SHARING_UNKNOWN] = "Its counts did not show whether its counters share a hash.",
        [SHARING_NONE] = "Each new counter has a hash of its own.",
        [SHARING_NAME] = "Counters share a hash only if they have the same name.",
        [SHARING_SOME] = "Some of its counters share a hash, or part of one.",
        [SHARING_PROCESS] =
            "The counters of one process share a hash; a second process had another.",
        [SHARING_ALL] = "Its counters share one hash, even in a second process."};

    if (seen->error.at > 0)
        page_item(page, "Near %s, its honest error is %s and its bias is %s%s.",
                  grouped(seen->error.at).text, percent(seen->error.deviation, 1).text,
                  seen->error.mean >= 1 ? "+" : "", percent(seen->error.mean - 1, 1).text);
    page_item(page, "%s", sharings[seen->sharing]);
    if (seen->rounded || seen->noisy)
        page_item(page, "Its counts are %s.", seen->noisy ? "noisy" : "rounded");
    page_item(page, "The largest pool had %s candidates, and the run took %s adds and %s counts.%s",
              grouped(seen->pool).text, grouped(seen->adds).text, grouped(seen->reads).text,
              seen->out_of_time ? " It stopped after a minute." : "");
    if (seen->verdict == VERDICT_BROKEN)
        page_item(page, "A larger pool bends the count further: see --probes.");
    else
        page_item(page,
                  "We did not try other spellings, or strings that collide under every seed.");
}

static bool is_one_more(unsigned set, unsigned common)
{
    return common != 0 && (set & common) == common && __builtin_popcount(set ^ common) == 1;
}

/* Sets that differ in one capability each are told as one. */
static struct sentence describe_outsiders(const char *start, struct least_sets least)
{
    struct sentence sentence = {""};
    char *text = sentence.text;

    append_text(text, sizeof sentence, "", start);
    for (size_t first = 0, end; first < least.count; first = end) {
        const unsigned *sets = least.sets;
        const unsigned common = first + 1 < least.count ? sets[first] & sets[first + 1] : 0;

        for (end = first; end < least.count && is_one_more(sets[end], common);)
            end++;

        const bool shared = end > first + 1;
        end = shared ? end : first + 1;
        append_text(text, sizeof sentence,
                    first > 0 ? "; or by one who can " : " an outsider who can ",
                    capability_words(shared ? common : sets[first]).text);
        for (size_t i = first; shared && i < end; i++)
            append_text(text, sizeof sentence,
                        i == first    ? ", if it can also "
                        : i + 1 < end ? ", "
                                      : " or ",
                        capability_words(sets[i] & ~common).text);
    }
    return sentence;
}

static struct sentence describe_defence(const struct evaluation *evaluation,
                                        enum defence_id defence)
{
    const struct judgement judgement = judge_defence(evaluation, defence);
    const struct least_sets least = least_capabilities(evaluation, defence, judgement.verdict);
    /* If the unkeyed count holds, omit the caveats about secrets. */
    const char *assumption = defence_verdict(evaluation, DEFENCE_PUBLIC) == VERDICT_HOLDS
                                 ? NULL
                                 : defences[defence]->assumption;
    struct sentence sentence = {"not tested, because no attack applied"};

    if (!can_deploy(defences[defence], evaluation->experiment->plan.model))
        return (struct sentence){"not possible, because this hash has no seed"};
    if (judgement.verdict == VERDICT_BROKEN)
        return describe_outsiders("BROKEN by", least);
    if (judgement.verdict == VERDICT_DETECTED)
        return describe_outsiders("bent, though the witness revealed it, by", least);
    if (judgement.verdict == VERDICT_HOLDS)
        snprintf(sentence.text, sizeof sentence.text, "holds against this outsider%s%s",
                 assumption != NULL ? ", if " : "", assumption != NULL ? assumption : "");
    else if (judgement.verdict == VERDICT_INCONCLUSIVE && judgement.untested != 0)
        snprintf(sentence.text, sizeof sentence.text,
                 "inconclusive, because no attack really tested an outsider who can %s",
                 capability_words(judgement.untested).text);
    else if (judgement.verdict == VERDICT_INCONCLUSIVE && judgement.pending == NULL)
        snprintf(sentence.text, sizeof sentence.text,
                 "inconclusive, because enough twins would reveal the hash, with which %s breaks "
                 "the count",
                 judgement.by_known_hash->name);
    else if (judgement.verdict == VERDICT_INCONCLUSIVE)
        snprintf(sentence.text, sizeof sentence.text,
                 "inconclusive, because %s might break it, and was not run in full",
                 judgement.pending->name);
    return sentence;
}

/* Defences of which the same can be said share a line. */
static void write_defences(struct page *page, const struct evaluation *evaluation)
{
    bool told[DEFENCES] = {false};

    page_heading(page, "The least that breaks each defence");
    if (leaves_out_attacks(evaluation->experiment))
        page_paragraph(page, "Only some of the attacks were run, so less may be enough.");
    for (enum defence_id first = 0; first < DEFENCES; first++) {
        const struct sentence sentence = describe_defence(evaluation, first);
        char names[256] = "";

        for (enum defence_id other = first; other < DEFENCES; other++) {
            if (told[other] || !evaluation->experiment->defences[other] ||
                strcmp(describe_defence(evaluation, other).text, sentence.text) != 0)
                continue;
            append_text(names, sizeof names, ", ", defences[other]->name);
            told[other] = true;
        }
        if (names[0] != '\0')
            page_item(page, "%s: %s.", names, sentence.text);
    }
}

void write_basis(struct page *page, const struct evaluation_report *report)
{
    const struct evaluation *evaluation = report->evaluation;

    page_heading(page, "What was tested");
    write_assumptions(page, report);
    if (evaluation->experiment->counter != NULL)
        write_observation(page, &evaluation->seen);
    if (defence_verdict(evaluation, leading_defence(evaluation)) >= VERDICT_DETECTED)
        write_rerun(page, report);
    if (evaluation->experiment->counter == NULL)
        write_defences(page, evaluation);
}
