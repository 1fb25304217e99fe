#include "audit/compare.h"
#include "audit/rule.h"

const struct rule *const rules[RULES] = {RULE_TABLE(ROW_ADDRESS)};

const struct companion companions[COMPANIONS_END] = {
    [POLICY_ARCHIVE] = {"archive", "archive_count", RULE_SHORT_ARCHIVE},
    [POLICY_WITNESS] = {"witness", "witness_count", RULE_WITNESS},
    [POLICY_EVENTS] = {"events", "events", RULE_EXCEEDS_EVENTS},
    [COMPANION_BRIDGE] = {"bridge", "bridge_count", RULE_BRIDGE}};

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

/* Gives a rule its share of the false-alarm rate, and returns its evidence. */
static struct evidence *test(struct inspection *inspection, enum rule_id rule, double chance)
{
    inspection->tested |= 1U << rule;
    EVIDENCE(inspection, rule).chance = chance;
    return &EVIDENCE(inspection, rule);
}

void inspect_registers(struct inspection *inspection, const uint8_t *registers,
                       const hlg_histogram *histogram, uint64_t events)
{
    struct sample sample = {registers, histogram};

    *inspection = (struct inspection){.count = UINT64_MAX, .events = events};
    if (hlg_estimate_count(histogram, HLG_ESTIMATOR_ERTL, &inspection->count) != HLG_OK)
        return;
    sample.elements = expected_histogram(histogram, sample.expected);
    for (enum rule_id rule = RULE_HISTOGRAM; rule < RULES; rule++)
        if (rules[rule]->measure != NULL)
            rules[rule]->measure(&sample, test(inspection, rule, 1));
    if (events != NO_EVENTS)
        test(inspection, RULE_EXCEEDS_EVENTS,
             chance_of_excess(inspection->count, events, HLG_REDIS_PRECISION));
}

void inspect_value(struct inspection *inspection, hlg_bytes value, uint64_t events,
                   hlg_sketch *scratch)
{
    hlg_histogram histogram;

    *inspection = (struct inspection){.count = UINT64_MAX, .events = events};
    if (hlg_sketch_decode(scratch, value.data, value.size) == HLG_OK) {
        hlg_sketch_histogram(scratch, &histogram);
        inspect_registers(inspection, hlg_sketch_registers(scratch), &histogram, events);
    }
    inspection->mark = mark_inspect(value.data, value.size, &inspection->info);
}

void inspect_companion(struct inspection *inspection, size_t companion, uint64_t count,
                       uint64_t companion_count)
{
    inspection->standing.presence[companion] = PRESENCE_FOUND;
    inspection->standing.counts[companion] = companion_count;
    if (companion == POLICY_EVENTS)
        inspection->events = smaller(inspection->events, companion_count);
    if (companion == POLICY_ARCHIVE) /* it may also hold other keys' elements */
        companion_count = smaller(count, companion_count);
    test(inspection, companions[companion].rule,
         companion == POLICY_EVENTS ? chance_of_excess(smaller(inspection->count, count),
                                                       inspection->events, HLG_REDIS_PRECISION)
                                    : chance_of_gap(count, companion_count, HLG_REDIS_PRECISION));
}

unsigned rules_fired(const struct inspection *inspection, double rate)
{
    const int sharing = __builtin_popcount(inspection->tested);
    struct finding finding;
    unsigned fired = 0;

    for (enum rule_id rule = 0; rule < RULES; rule++)
        if (rule < RULE_HISTOGRAM ? rules[rule]->find(inspection, &finding)
                                  : inspection->tested >> rule & 1 &&
                                        EVIDENCE(inspection, rule).chance < rate / sharing)
            fired |= 1U << rule;
    return fired;
}

bool found(struct finding *finding, enum finding_outcome outcome, const char *attack,
           const char *advice, const char *format, ...)
{
    va_list arguments;

    *finding = (struct finding){outcome, attack, advice};
    va_start(arguments, format);
    vsnprintf(finding->seen, sizeof finding->seen, format, arguments);
    va_end(arguments);
    return true;
}

struct finding finding_of(const struct inspection *inspection, enum rule_id rule)
{
    struct finding finding = {0};

    rules[rule]->find(inspection, &finding);
    if (rule >= RULE_HISTOGRAM)
        finding.chance = fmax(EVIDENCE(inspection, rule).chance, 1e-99);
    return finding;
}

const char *finding_outcome_name(enum finding_outcome outcome)
{
    static const char *const names[OUTCOMES] = {[OUTCOME_TAMPERING] = "tampering",
                                                [OUTCOME_NOT_PROTECTED] = "not-protected",
                                                [OUTCOME_UNCHECKED] = "cannot-be-checked"};

    return names[outcome];
}
