/* The first screen: can the count be bent, by whom, how far, at what cost, and what to do. */
#include "attack/evaluate/budgets.h"
#include "attack/models/products.h"
#include "reports/evaluation.h"

#include <math.h>
#include <string.h>

struct sentence {
    char text[1024];
};

static void write_lead(struct page *page, const struct evaluation *evaluation, enum defence_id lead)
{
    static const char *const openings[] = {
        [VERDICT_NOT_APPLICABLE] = "No attack applied in this run.",
        [VERDICT_HOLDS] = "The count held in this run.",
        [VERDICT_INCONCLUSIVE] =
            "This run is inconclusive: it did not test all that the outsider can do.",
        [VERDICT_DETECTED] = "An outsider can make this count wrong, but the witness reveals it.",
        [VERDICT_BROKEN] = "An outsider can make this count wrong."};
    static const enum tone tones[] = {[VERDICT_NOT_APPLICABLE] = TONE_WARNING,
                                      [VERDICT_HOLDS] = TONE_GOOD,
                                      [VERDICT_INCONCLUSIVE] = TONE_WARNING,
                                      [VERDICT_DETECTED] = TONE_WARNING,
                                      [VERDICT_BROKEN] = TONE_BAD};
    const enum verdict verdict = defence_verdict(evaluation, lead);
    struct sentence sentence = {""};

    append_text(sentence.text, sizeof sentence.text, "", openings[verdict]);
    if (lead != DEFENCE_PUBLIC)
        snprintf(strchr(sentence.text, '\0'), sizeof sentence.text / 2,
                 " That is with the defence %s; the undefended count was not tested.",
                 defences[lead]->name);
    page_lead(page, tones[verdict], sentence.text);
}

static void write_assumptions(struct page *page, const struct evaluation_report *report)
{
    const struct experiment *experiment = report->evaluation->experiment;
    const struct plan *plan = &experiment->plan;
    char limits[128] = "", users[256] = "";

    if (plan->twins > 0)
        snprintf(limits, sizeof limits, " It can fill %s other counter%s.",
                 grouped(plan->twins).text, plan->twins == 1 ? "" : "s");
    if (plan->reads > 0)
        snprintf(strchr(limits, '\0'), sizeof limits / 2, " It can read a count %s time%s.",
                 grouped(plan->reads).text, plan->reads == 1 ? "" : "s");
    if (report->honest_shape != NULL)
        snprintf(users, sizeof users, " shaped as %s", report->honest_shape);
    page_paragraph(
        page,
        "We assumed an outsider who can %s.%s We tested %s with %s honest users%s, "
        "and let the outsider send up to %s identifiers %s %s.%s",

        capability_words(CAN_ALL & ~experiment->lacks).text, limits, plan->model->title,
        grouped(report->evaluation->honest).text, users, grouped(plan->budgets.send).text,
        plan->shape->list != NULL ? "from" : "shaped as", report->source,
        experiment->outsider_stated ? "" : " If yours can do less, say so with --outsider.");
}

static struct sentence describe_cost(struct cost cost)
{
    const struct {
        uint64_t amount;
        const char *one, *many;
    } parts[] = {{cost.hashes, "hash on its own computer", "hashes on its own computer"},
                 {cost.adds, "add to another counter", "adds to other counters"},
                 {cost.reads, "read", "reads"}};
    struct sentence sentence = {""};

    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (parts[i].amount == 0)
            continue;
        append_text(sentence.text, sizeof sentence.text, " and ", grouped(parts[i].amount).text);
        append_text(sentence.text, sizeof sentence.text, " ",
                    parts[i].amount == 1 ? parts[i].one : parts[i].many);
    }
    return sentence.text[0] != '\0' ? sentence : (struct sentence){"no search"};
}

static void write_push(struct page *page, const struct evaluation *evaluation,
                       enum defence_id defence, int direction)
{
    const struct row *row = plainest_row(evaluation, defence, direction);
    const char *way = direction > 0 ? "Up" : "Down";
    char result[160] = "left it with no count at all";

    if (row == NULL) {
        page_item(page, "%s: no attack in this run pushed it that way.", way);
        return;
    }
    const struct reading at = row->worst->final;

    if (at.reported != SATURATED)
        snprintf(result, sizeof result, "made %s read as %s (%s %s)", grouped(at.truth).text,
                 grouped(at.reported).text,
                 direction > 0 ? factor(reading_factor(at)).text
                               : percent(reading_factor(at), 1).text,
                 direction > 0 ? "times the truth" : "of the truth");
    page_item(page, "%s: by sending %s identifiers, an outsider who can %s %s. That took %s.", way,
              grouped(at.sent).text, capability_words(row->needs).text, result,
              describe_cost(row->worst->cost).text);
}

/* If the unkeyed count holds, omit the caveats about secrets. */
static bool public_holds(const struct evaluation *evaluation)
{
    return defence_verdict(evaluation, DEFENCE_PUBLIC) == VERDICT_HOLDS;
}

/* A coarse counter can be pushed a long way, and hold. */
static void write_margin(struct page *page, const struct evaluation *evaluation,
                         enum defence_id defence)
{
    const double error = model_standard_error(evaluation->experiment->plan.model);

    page_item(page,
              "No final count was off by more than %s. We call this counter wrong only beyond "
              "about %s, since its honest error is %s.",
              percent(worst_error(evaluation, defence), 1).text,
              percent(VERDICT_DEVIATIONS * error, 1).text, percent(error, 1).text);
}

static void write_keyed(struct page *page, const struct evaluation *evaluation)
{
    const enum verdict verdict = defence_verdict(evaluation, DEFENCE_KEYED_SCOPED);
    const struct row *high = furthest_row(evaluation, DEFENCE_KEYED_SCOPED, 1);

    if (verdict == VERDICT_HOLDS ? public_holds(evaluation) : verdict != VERDICT_BROKEN)
        return;
    if (high->worst->final.reported == SATURATED)
        page_item(page, "With a secret key it had no count either.");
    else
        page_item(page, "With a secret key for each counter and period, %s %s.",
                  verdict == VERDICT_HOLDS
                      ? "no attack worked: no final count was off by more than"
                      : "the count still left its normal range, and was off by",
                  percent(worst_error(evaluation, DEFENCE_KEYED_SCOPED), 1).text);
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
    const char *assumption = public_holds(evaluation) ? NULL : defences[defence]->assumption;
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

static void write_token_commands(struct page *page, const struct evaluation *evaluation,
                                 hlg_canon canon)
{
    struct cursor cursor = {.shape = evaluation->experiment->plan.shape};
    /* An address or a UUID needs no quoting; the identifiers of other shapes may. */
    const hlg_bytes sample =
        canon != HLG_CANON_NONE ? cursor_at(&cursor, 0) : (hlg_bytes){"id-1", 4};
    char command[256];

    page_command(page, evaluation->experiment->plan.model->traits != NULL
                           ? "hllguard keygen --prf hmac-sha256 -o master.key"
                           : "hllguard keygen -o master.key");
    snprintf(command, sizeof command,
             "echo %.*s | hllguard token -K master.key --scope visitors:$(date +%%F)%s%s",
             (int)sample.size, (const char *)sample.data,
             canon != HLG_CANON_NONE ? " --canon " : "",
             canon != HLG_CANON_NONE ? hlg_canon_name(canon) : "");
    page_command(page, command);
}

/* It follows the commands that make tokens outside the product. */
static void write_product_advice(struct page *page, const struct model *model, hlg_canon canon)
{
    const struct product_traits *traits = model->traits;
    char command[256];

    page_break(page);
    page_paragraph(page, "Store the tokens as text, and count them with %s.%s", traits->call,
                   traits->dialect == NULL ? ""
                   : canon == HLG_CANON_NONE
                       ? " To make them in the query instead, put this command's output in place "
                         "of `token`:"
                       : " If the column has only one spelling of each identity, the query can "
                         "make tokens instead. Put this command's output in place of `token`:");
    if (traits->dialect != NULL) {
        snprintf(command, sizeof command,
                 "hllguard token -K master.key --scope visitors:$(date +%%F) --sql %s --column id",
                 traits->dialect);
        page_command(page, command);
        page_break(page);
    }
    page_paragraph(page, "A key leaves this counter's honest error, which is %s.%s",
                   percent(model_standard_error(model), 1).text,
                   model_for_text(model)->uses_murmur3
                       ? " A secret seed is no substitute: MurmurHash3 has strings that collide "
                         "under every seed."
                       : "");
}

const char *untestable_advice(const struct experiment *experiment)
{
    const unsigned beyond = beyond_our_attacks(experiment);

    if (beyond & CAN_TWIN)
        return "Our attacks on a twin all pick what they send. If the outsider can keep some "
               "identifiers and drop others, add choose to --outsider; if not, leave out twin.";
    if (beyond & CAN_RESPELL)
        return "We know other spellings only of UUIDs and addresses. Have your application count "
               "one spelling of each identifier, and then leave respell out of --outsider.";
    return NULL;
}

static void write_advice(struct page *page, const struct evaluation_report *report)
{
    static const char *const remedies[] = {
        [REMEDY_NONE] =
            "Nothing needs to change, so long as the outsider can do no more than we assumed.",
        [REMEDY_CANONICAL] =
            "Count one spelling of each identifier. A keyed token of its canonical "
            "form does that, and protects you if the outsider can do more than we assumed.",
        [REMEDY_KEY] =
            "Count a keyed token in place of each identifier, under a scope that names the "
            "counter and the period (keyed-scoped). The server does not change. If days "
            "must merge, keep an archive that outsiders never see (keyed-archive).",
        [REMEDY_ESTIMATOR] =
            "Change the estimator first: no key mends a count that is wrong with no attack."};
    const struct advice *advice = &report->advice;
    const char *untestable = untestable_advice(report->evaluation->experiment);
    const struct model *model = report->evaluation->experiment->plan.model;

    page_heading(page, "What to do");
    if (untestable != NULL)
        page_paragraph(page, "%s", untestable);
    if (report->deciding_command != NULL) {
        page_paragraph(page, "This run left a defence undecided. To decide it, run:");
        page_command(page, report->deciding_command);
        page_break(page);
    }
    page_paragraph(
        page, "%s%s", remedies[advice->remedy],
        advice->canon == HLG_CANON_IP64 && advice->remedy != REMEDY_ESTIMATOR
            ? " Whoever has one IPv6 address has its whole /64, so count each /64 as one visitor. "
              "Honest users who share a /64 then count as one; the figures here count addresses."
            : "");
    if (advice->remedy != REMEDY_KEY && advice->remedy != REMEDY_CANONICAL)
        return;
    write_token_commands(page, report->evaluation, advice->canon);
    if (model->traits != NULL) {
        write_product_advice(page, model, advice->canon);
    } else if (model->driver != NULL) {
        page_break(page);
        page_paragraph(page, "hllguard's server module, or its Python or Node package, does this "
                             "for an application that you do not want to change.");
    }
}

void write_opening(struct page *page, const struct evaluation_report *report)
{
    const struct evaluation *evaluation = report->evaluation;
    const struct reading *wrong = honest_failure(evaluation, CULPRIT_ESTIMATOR);
    const struct reading *bent = honest_failure(evaluation, CULPRIT_FILE);
    const enum defence_id lead = leading_defence(evaluation);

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
    write_lead(page, evaluation, lead);
    write_assumptions(page, report);
    if (defence_verdict(evaluation, lead) >= VERDICT_DETECTED) {
        write_push(page, evaluation, lead, -1);
        write_push(page, evaluation, lead, 1);
    } else if (defence_verdict(evaluation, lead) == VERDICT_HOLDS) {
        write_margin(page, evaluation, lead);
    }
    write_keyed(page, evaluation);
    write_advice(page, report);
    write_defences(page, evaluation);
}
