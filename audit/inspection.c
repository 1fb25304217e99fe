#include "audit/compare.h"
#include "audit/rule.h"

const struct rule *const rules[RULES] = {RULE_TABLE(ROW_ADDRESS)};

double expected_histogram(const hlg_histogram *histogram, double expected[HLG_RANKS])
{
    double elements = 0;

    if (hlg_estimate(histogram, HLG_ESTIMATOR_ML, &elements) != HLG_OK)
        elements = 0;
    for (int rank = 0; rank < HLG_RANKS; rank++) {
        const double load =
            elements / REGISTERS / (double)(UINT64_C(1) << (rank < TOP_RANK ? rank : TOP_RANK - 1));
        const double at_most = load < 1e-9 ? 1 : exp(-load);
        const double above = load < 1e-9 ? load : load < 1 ? -expm1(-load) : 1 - at_most;

        expected[rank] = REGISTERS * (rank == 0         ? at_most
                                      : rank < TOP_RANK ? at_most * above
                                                        : (rank == TOP_RANK) * above);
    }
    return elements;
}

static bool uses_rate(enum rule_id rule, const struct inspection *inspection)
{
    return rule >= RULE_HISTOGRAM &&
           (rules[rule]->applies == NULL || rules[rule]->applies(inspection));
}

static void start(struct inspection *inspection, uint64_t events)
{
    *inspection = (struct inspection){.count = UINT64_MAX, .events = events};
    for (size_t i = 0; i < LENGTH(inspection->evidence); i++)
        inspection->evidence[i].chance = 1;
}

void inspect_registers(struct inspection *inspection, const uint8_t *registers,
                       const hlg_histogram *histogram, uint64_t events)
{
    struct sample sample = {registers, histogram, .events = events};

    start(inspection, events);
    if (hlg_estimate_count(histogram, HLG_ESTIMATOR_ERTL, &inspection->count) != HLG_OK)
        return;

    sample.count = inspection->count;
    sample.elements = expected_histogram(histogram, sample.expected);
    for (enum rule_id rule = RULE_HISTOGRAM; rule < RULES; rule++)
        if (rules[rule]->measure != NULL && uses_rate(rule, inspection))
            rules[rule]->measure(&sample, &inspection->evidence[rule - RULE_HISTOGRAM]);
}

void inspect_value(struct inspection *inspection, hlg_bytes value, uint64_t events,
                   hlg_sketch *scratch)
{
    hlg_histogram histogram;

    start(inspection, events);
    if (hlg_sketch_decode(scratch, value.data, value.size) == HLG_OK) {
        hlg_sketch_histogram(scratch, &histogram);
        inspect_registers(inspection, hlg_sketch_registers(scratch), &histogram, events);
    }
    inspection->mark = mark_inspect(value.data, value.size, &inspection->info);
}

void inspect_companion(struct inspection *inspection, size_t companion, uint64_t count,
                       uint64_t companion_count)
{
    struct evidence *evidence = inspection->evidence;

    inspection->standing.presence[companion] = PRESENCE_FOUND;
    inspection->standing.counts[companion] = companion_count;
    if (companion == POLICY_EVENTS) {
        inspection->events = smaller(inspection->events, companion_count);
        evidence[RULE_EXCEEDS_EVENTS - RULE_HISTOGRAM].chance = chance_of_excess(
            smaller(inspection->count, count), inspection->events, HLG_REDIS_PRECISION);
    } else if (companion == POLICY_ARCHIVE) { /* which may also hold other keys' elements */
        evidence[RULE_SHORT_ARCHIVE - RULE_HISTOGRAM].chance =
            chance_of_gap(count, smaller(count, companion_count), HLG_REDIS_PRECISION);
    } else {
        evidence[(companion == POLICY_WITNESS ? RULE_WITNESS : RULE_BRIDGE) - RULE_HISTOGRAM]
            .chance = chance_of_gap(count, companion_count, HLG_REDIS_PRECISION);
    }
}

unsigned rules_fired(const struct inspection *inspection, double rate)
{
    unsigned fired = 0, sharing = 0;

    for (enum rule_id rule = 0; rule < RULES; rule++)
        sharing += uses_rate(rule, inspection);
    for (enum rule_id rule = 0; rule < RULES; rule++)
        if (rule < RULE_HISTOGRAM
                ? rules[rule]->fires(inspection)
                : uses_rate(rule, inspection) &&
                      inspection->evidence[rule - RULE_HISTOGRAM].chance < rate / sharing)
            fired |= 1U << rule;
    return fired;
}

enum finding_outcome outcome_of(const struct inspection *inspection, enum rule_id rule)
{
    return rules[rule]->outcome != NULL ? rules[rule]->outcome(inspection) : OUTCOME_TAMPERING;
}

unsigned rules_with_outcome(const struct inspection *inspection, unsigned fired,
                            enum finding_outcome outcome)
{
    for (enum rule_id rule = 0; fired >> rule != 0; rule++)
        if (fired >> rule & 1 && outcome_of(inspection, rule) != outcome)
            fired &= ~(1U << rule);
    return fired;
}

const char *finding_outcome_name(enum finding_outcome outcome)
{
    static const char *const names[OUTCOMES] = {[OUTCOME_TAMPERING] = "tampering",
                                                [OUTCOME_NOT_PROTECTED] = "not-protected",
                                                [OUTCOME_UNCHECKED] = "cannot-be-checked"};

    return names[outcome];
}

struct finding finding_of(const struct inspection *inspection, enum rule_id rule)
{
    const struct evidence *evidence =
        rule >= RULE_HISTOGRAM ? &inspection->evidence[rule - RULE_HISTOGRAM] : NULL;
    struct finding finding = {outcome_of(inspection, rule), rules[rule]->attack,
                              rules[rule]->advice,
                              evidence != NULL ? fmax(evidence->chance, 1e-99) : 0};

    rules[rule]->describe(&finding, inspection, evidence);
    return finding;
}
