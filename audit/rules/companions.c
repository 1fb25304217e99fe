/* Keys that lack some of the protection that their policy promises. */
#include "audit/rule.h"

#include <string.h>

static bool lacks_companion(const struct inspection *inspection)
{
    for (size_t role = 0; role < POLICY_ROLES; role++)
        if (inspection->standing.presence[role] > PRESENCE_FOUND)
            return true;
    return false;
}

static const char *lack(enum policy_kind role, enum presence presence)
{
    if (presence == PRESENCE_ABSENT)
        return "is absent";
    if (presence == PRESENCE_COPY)
        return "has the same registers, and so cannot check it";
    return role == POLICY_EVENTS ? "is not a whole number" : "is not a sketch with a count";
}

static void describe_companions(struct finding *finding, const struct inspection *inspection,
                                const struct evidence *evidence)
{
    const uint8_t *presence = inspection->standing.presence;

    (void)evidence;
    for (enum policy_kind role = POLICY_ARCHIVE; role < POLICY_ROLES; role++) {
        const size_t used = strlen(finding->seen);

        if (presence[role] > PRESENCE_FOUND)
            snprintf(finding->seen + used, sizeof finding->seen - used, "%s %s key %s",
                     used == 0 ? "Its" : ". Its", policy_kind_name(role),
                     lack(role, presence[role]));
    }
    if (presence[POLICY_ARCHIVE] <= PRESENCE_FOUND && presence[POLICY_WITNESS] <= PRESENCE_FOUND) {
        finding->attack =
            "an application that does not count its events there, or a key that expired first";
        finding->advice =
            "have the application INCR that key with each add, and keep it as long as this one";
    }
}

const struct rule missing_companion_rule = {
    .id = "missing-companion",
    .summary = "The key's witness, archive or events key is absent or unusable",
    .attack =
        "a key from before the policy, a writer that skips it, or a companion that expired first",
    .advice = "keep companions at least as long as their keys. To mend this one, delete it and any "
              "unusable companion, and replay the log with hllguard add --policy",
    .fires = lacks_companion,
    .about_set_up = true,
    .describe = describe_companions,
};

static bool is_near_miss(const struct inspection *inspection)
{
    return inspection->standing.kind == POLICY_NEAR_MISS ||
           inspection->standing.kind == POLICY_BLOCKED;
}

static void describe_near_miss(struct finding *finding, const struct inspection *inspection,
                               const struct evidence *evidence)
{
    (void)evidence;
    SAY("Its name misses a counter's pattern because a part is empty or holds a colon, so %s",
        inspection->standing.kind == POLICY_NEAR_MISS
            ? "it has no companions"
            : "the policy, which finds a scope of that name, adds nothing to it");
}

const struct rule near_miss_rule = {
    .id = "near-miss",
    .summary = "The key's name almost matches a counter of the policy",
    .attack = "an outsider's text in a key's name",
    .advice = "have the application refuse such names, and delete the key. If a part may hold "
              "colons, write its placeholder with a star",
    .fires = is_near_miss,
    .about_set_up = true,
    .describe = describe_near_miss,
};
