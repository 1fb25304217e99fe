/* Keys whose names do not fit what the policy says of them. */
#include "audit/rule.h"

static bool is_near_miss(const struct inspection *inspection)
{
    return inspection->standing.kind == POLICY_NEAR_MISS ||
           inspection->standing.kind == POLICY_BLOCKED;
}

static void describe_near_miss(struct finding *finding, const struct inspection *inspection,
                               const struct evidence *evidence)
{
    (void)evidence;
    SAY("A part of its name is empty or holds a separator, so %s",
        inspection->standing.kind == POLICY_NEAR_MISS
            ? "it has no companions"
            : "the policy, which finds a scope of that name, adds nothing to it");
}

const struct rule near_miss_rule = {
    .id = "near-miss",
    .summary = "The key's name almost matches a counter of the policy",
    .attack = "an outsider's text in a key's name, or a pattern that is too narrow",
    .advice = "have the application refuse such names. If a part may hold any text, write its "
              "placeholder with a star",
    .fires = is_near_miss,
    .outcome = not_protected,
    .describe = describe_near_miss,
};

static bool is_not_a_sketch(const struct inspection *inspection)
{
    return inspection->standing.not_a_sketch;
}

static void describe_not_a_sketch(struct finding *finding, const struct inspection *inspection,
                                  const struct evidence *evidence)
{
    (void)inspection, (void)evidence;
    SAY("It has no count, and PFADD and PFCOUNT fail on it");
}

const struct rule not_a_sketch_rule = {
    .id = "not-a-sketch",
    .summary = "The key has a counter's name, but holds text or another type",
    .attack = "a sketch that was overwritten, or a pattern that also matches the application's "
              "other keys",
    .advice = "if it was a sketch, find who overwrote it. Otherwise narrow the counter's pattern, "
              "or accept the key with --baseline",
    .fires = is_not_a_sketch,
    .outcome = not_protected,
    .describe = describe_not_a_sketch,
};
