#include "audit/compare.h"
#include "audit/rule.h"

#define AGREEMENT_CHANCE 1e-6

static bool has_events(const struct inspection *inspection)
{
    return inspection->events != NO_EVENTS;
}

static void measure(const struct sample *sample, struct evidence *worst)
{
    worst->chance = chance_of_excess(sample->count, sample->events, HLG_REDIS_PRECISION);
}

/* A witness that confirms the count shows that the total of events is what falls short. */
static enum finding_outcome outcome(const struct inspection *inspection)
{
    const struct standing *standing = &inspection->standing;

    return standing->presence[POLICY_WITNESS] == PRESENCE_FOUND &&
                   standing->counts[POLICY_WITNESS] > inspection->events &&
                   inspection->evidence[RULE_WITNESS - RULE_HISTOGRAM].chance > AGREEMENT_CHANCE
               ? OUTCOME_NOT_PROTECTED
               : OUTCOME_TAMPERING;
}

static void describe(struct finding *finding, const struct inspection *inspection,
                     const struct evidence *evidence)
{
    (void)evidence;
    SAY("The count is %s, from only %s events", grouped(inspection->count).text,
        grouped(inspection->events).text);
    if (finding->outcome == OUTCOME_NOT_PROTECTED) {
        finding->attack = "events that began after the key or missed a PFMERGE, since its witness "
                          "confirms the count";
        finding->advice =
            "have the application add up the events of the keys that it merges. " ACCEPT_OLD_KEYS;
    }
}

const struct rule events_rule = {
    .id = "exceeds-events",
    .summary = "The count is above the number of events",
    .attack = "any inflation, or a merge of keys whose events were not added up",
    .advice = "check the event total; if it is right, " USE_KEY,
    .measure = measure,
    .applies = has_events,
    .outcome = outcome,
    .describe = describe,
};
