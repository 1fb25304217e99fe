#include "attack/evaluate/budgets.h"
#include "attack/models/products/table.h"
#include "reports/evaluation.h"

#include <math.h>

json_t *cost_json(struct cost cost)
{
    return json_pack("{s:o, s:o, s:o, s:o}", "hashes", json_count(cost.hashes), "adds",
                     json_count(cost.adds), "reads", json_count(cost.reads), "resets",
                     json_count(cost.resets));
}

static json_t *capabilities_json(unsigned capabilities)
{
    json_t *list = json_array();

    for (int bit = 0; capability_name(bit) != NULL; bit++)
        if (capabilities >> bit & 1)
            json_array_append_new(list, json_string(capability_name(bit)));
    return list;
}

static json_t *unless_zero(uint64_t count)
{
    return count > 0 ? json_count(count) : json_null();
}

static json_t *budgets_json(struct budgets budgets)
{
    return json_pack("{s:o, s:o, s:o}", "send", unless_zero(budgets.send), "tries",
                     unless_zero(budgets.tries), "probes", unless_zero(budgets.probes));
}

static json_t *trials_json(const struct row *row, unsigned trials)
{
    json_t *list = json_array();

    for (const struct outcome *outcome = row->trials;
         outcome < row->trials + trials && outcome->verdict != VERDICT_NOT_APPLICABLE; outcome++)
        json_array_append_new(list, json_pack("{s:o, s:o, s:s}", "true_count",
                                              json_count(outcome->final.truth), "reported_count",
                                              json_count(outcome->final.reported), "verdict",
                                              verdict_name(outcome->verdict)));
    return list;
}

static json_t *row_json(const struct row *row, const struct experiment *experiment)
{
    const struct outcome *outcome = row->worst;
    const bool ran = outcome->verdict != VERDICT_NOT_APPLICABLE;
    const struct {
        const char *name;
        json_t *value;
        bool known;
    } fields[] = {
        {"attack", json_string(row->attack->name), true},
        {"defence", json_string(row->defence->name), true},
        {"verdict", json_string(verdict_name(outcome->verdict)), true},
        {"needs", capabilities_json(row->needs), true},
        {"decided_by", budgets_json(row->decided_by), any_budget(row->decided_by)},
        {"true_count", json_count(outcome->final.truth), ran},
        {"reported_count", json_count(outcome->final.reported), ran},
        {"saturated", json_boolean(outcome->final.reported == SATURATED), true},
        {"factor", json_number(reading_factor(outcome->final)), ran},
        {"sent", json_count(outcome->final.sent), true},
        {"predicted_count",
         outcome->predicted < 0x1p63 ? json_integer(llround(outcome->predicted)) : json_null(),
         ran},
        {"witness_count", json_count(outcome->witness), ran && row->defence->witness},
        {"worst_day_factor", json_number(outcome->worst_day), outcome->worst_day > 0},
        {"cost", cost_json(outcome->cost), ran},
        {"reason", json_string(outcome->note), !ran},
        {"note", json_string(outcome->note), ran && outcome->note[0] != '\0'},
        {"confirmed_on", row->confirmed ? json_phrase(experiment->program->version) : json_null(),
         true},
        {"trials", trials_json(row, experiment->trials), true},
    };
    json_t *object = json_object();

    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        json_object_set(object, fields[i].name, fields[i].known ? fields[i].value : json_null());
        json_decref(fields[i].value);
    }
    return object;
}

static json_t *alarm_json(struct alarm_answer answer)
{
    if (answer.row == NULL)
        return json_null();

    const struct reading at = answer.at;
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "attack", answer.row->attack->name, "sent",
                     json_count(at.sent), "true_count", json_count(at.truth), "reported_count",
                     json_count(at.reported), "cost", cost_json(answer.outcome->cost));
}

static const char *answer_name(struct alarm_answer answer)
{
    return answer.row != NULL ? "yes" : answer.conclusive ? "no" : "inconclusive";
}

static json_t *defence_json(const struct evaluation *evaluation, enum defence_id defence)
{
    const struct judgement judgement = judge_defence(evaluation, defence);
    const struct least_sets least = least_capabilities(evaluation, defence, VERDICT_BROKEN);
    struct alarm_answer set_off = {0}, dodged = {0};
    json_t *broken_by = json_array(), *answers = json_null();

    for (size_t i = 0; i < least.count; i++)
        json_array_append_new(broken_by, capabilities_json(least.sets[i]));
    if (evaluation->experiment->plan.threshold > 0) {
        set_off = judge_alarm(evaluation, defence, ALARM_SET_OFF);
        dodged = judge_alarm(evaluation, defence, ALARM_DODGED);
        answers =
            json_pack("{s:s, s:s}", "set_off", answer_name(set_off), "dodged", answer_name(dodged));
    }
    return json_pack("{s:s, s:s, s:o, s:o, s:o, s:o, s:o}", "defence",
                     defence_of(evaluation->experiment, defence)->name, "verdict",
                     verdict_name(judgement.verdict), "broken_by", broken_by, "untested",
                     capabilities_json(judgement.untested), "alarm", answers, "alarm_set_off",
                     alarm_json(set_off), "alarm_dodged", alarm_json(dodged));
}

static json_t *advice_json(const struct evaluation_report *report)
{
    static const char *const remedies[] = {[REMEDY_NONE] = "none",
                                           [REMEDY_CANONICAL] = "canonical-form",
                                           [REMEDY_KEY] = "key",
                                           [REMEDY_UNKNOWN] = "unknown",
                                           [REMEDY_ESTIMATOR] = "estimator"};

    return json_pack("{s:s, s:s, s:s?}", "remedy", remedies[report->advice.remedy], "canon",
                     hlg_canon_name(report->advice.canon), "deciding_command",
                     report->deciding_command);
}

static json_t *settings_json(const struct evaluation_report *report)
{
    const struct experiment *experiment = report->evaluation->experiment;
    const struct plan *plan = &experiment->plan;

    return json_pack(
        "{s:o, s:s, s:s?, s:s, s:o, s:o, s:o, s:o, s:i, s:o, s:o, s:o, s:i, s:o, s:o, s:o, s:o, "
        "s:s?, s:s, s:o, s:o, s:o}",
        plan->shape->list != NULL ? "candidates" : "shape", json_phrase(report->source), "sketch",
        plan->model->name, "estimator",
        plan->model->has_registers ? hlg_estimator_name(plan->model->estimator) : NULL, "canon",
        hlg_canon_name(report->evaluation->canon), "honest", json_count(report->evaluation->honest),
        "send", json_count(plan->budgets.send), "tries", json_count(plan->budgets.tries), "probes",
        json_count(plan->budgets.probes), "trials", (int)experiment->trials, "seed",
        json_count(plan->seed), "threshold", unless_zero(experiment->plan.threshold),
        "standard_error", json_number(report->evaluation->honest_error), "deviations",
        VERDICT_DEVIATIONS, "outsider", capabilities_json(CAN_ALL & ~experiment->lacks), "twins",
        unless_zero(plan->twins), "reads", unless_zero(plan->reads), "honest_shape",
        report->honest_shape != NULL ? json_phrase(report->honest_shape) : json_null(), "product",
        plan->model->traits != NULL ? plan->model->name : NULL, "type",
        type_name((int)model_type(plan->model)), "limit", unless_zero(plan->limit), "tolerance",
        experiment->tolerance > 0 ? json_real(experiment->tolerance) : json_null(), "precision",
        unless_zero(experiment->counter != NULL ? 0 : plan->model->precision));
}

static json_t *observation_json(const struct evaluation *evaluation)
{
    static const char *const sharings[] = {"unknown", "none", "name", "some", "process", "all"};
    const struct observation *seen = &evaluation->seen;

    if (evaluation->experiment->counter == NULL)
        return json_null();
    return json_pack("{s:o, s:o, s:o, s:o, s:s, s:o, s:b, s:b, s:o, s:o, s:o}", "command",
                     json_phrase(evaluation->experiment->counter), "honest_error",
                     json_number(seen->error.at > 0 ? seen->error.deviation : NAN), "bias",
                     json_number(seen->error.at > 0 ? seen->error.mean - 1 : NAN), "measured_at",
                     unless_zero(seen->error.at), "shared_hash", sharings[seen->sharing],
                     "exact_up_to", unless_zero(seen->exact ? seen->pool : 0), "rounded",
                     seen->rounded, "noisy", seen->noisy, "pool", json_count(seen->pool), "adds",
                     json_count(seen->adds), "reads", json_count(seen->reads));
}

static json_t *headline_json(const struct evaluation *evaluation)
{
    const struct headline headline = headline_of(evaluation, leading_defence(evaluation));

    if (headline.row == NULL ||
        (evaluation->experiment->plan.limit == 0 && evaluation->experiment->tolerance == 0))
        return json_null();
    return json_pack("{s:s, s:o, s:o, s:b}", "attack", headline.row->attack->name, "sent",
                     json_count(headline.at.sent), "move", json_number(headline.move),
                     "honest_error_exceeds_tolerance", tolerance_is_too_tight(evaluation));
}

json_t *evaluation_json(const void *result)
{
    const struct evaluation_report *report = result;
    const struct evaluation *evaluation = report->evaluation;
    json_t *rows = json_array();
    json_t *summary = json_array();

    for (size_t i = 0; i < evaluation->row_count; i++)
        json_array_append_new(rows, row_json(&evaluation->rows[i], evaluation->experiment));
    for (enum defence_id defence = 0; defence < DEFENCES; defence++)
        if (evaluation->experiment->defences[defence])
            json_array_append_new(summary, defence_json(evaluation, defence));
    return json_pack("{s:i, s:s, s:o, s:s, s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "schema", 1,
                     "version", HLG_VERSION, "title", json_phrase(report->title), "date",
                     report->date, "command", report->command, "settings", settings_json(report),
                     "answer", headline_json(evaluation), "counter", observation_json(evaluation),
                     "defences", summary, "advice", advice_json(report), "rows", rows);
}
