/* A key against the keys beside it. Its witness and its bridge count the same elements under
 * independent hashes, and its archive counts at least those. */
#include "audit/rule.h"

#include <string.h>

static bool is_missing(const struct inspection *inspection, enum policy_kind role)
{
    const enum presence presence = inspection->standing.presence[role];

    return presence > PRESENCE_ABSENT || (presence == PRESENCE_ABSENT && inspection->count > 0);
}

static bool lacks_companion(const struct inspection *inspection)
{
    return is_missing(inspection, POLICY_ARCHIVE) || is_missing(inspection, POLICY_WITNESS) ||
           is_missing(inspection, POLICY_EVENTS);
}

static const char *fault_of(enum policy_kind role, enum presence presence)
{
    if (presence == PRESENCE_ABSENT)
        return "is absent";
    if (presence == PRESENCE_COPY)
        return "has the same registers, and so cannot check it";
    return role == POLICY_EVENTS ? "is not a whole number" : "is not a sketch with a count";
}

static void describe_missing(struct finding *finding, const struct inspection *inspection,
                             const struct evidence *evidence)
{
    (void)evidence;
    for (enum policy_kind role = POLICY_ARCHIVE; role < POLICY_ROLES; role++) {
        const size_t used = strlen(finding->seen);

        if (is_missing(inspection, role))
            snprintf(finding->seen + used, sizeof finding->seen - used, "%s %s key %s",
                     used == 0 ? "Its" : ". Its", policy_kind_name(role),
                     fault_of(role, inspection->standing.presence[role]));
    }
}

const struct rule missing_companion_rule = {
    .id = "missing-companion",
    .summary = "The key's witness, archive or events key is absent or unusable",
    .attack = "a key that is older than its companions, a roll-up by PFMERGE, a companion that "
              "was evicted or expired, or a writer that skips the policy",
    .advice = "keep companions at least as long as their keys, and have the application INCR the "
              "events key with each add. " ACCEPT_OLD_KEYS,
    .fires = lacks_companion,
    .outcome = not_protected,
    .describe = describe_missing,
};

static bool has_witness(const struct inspection *inspection)
{
    return inspection->standing.presence[POLICY_WITNESS] == PRESENCE_FOUND;
}

/* A witness that began late counts less than its key, just as if the key were inflated. A plain or
 * foreign key may stand beside the witness of an earlier value. */
static enum finding_outcome witness_outcome(const struct inspection *inspection)
{
    const struct standing *standing = &inspection->standing;

    return standing->keying == KEYING_NOT_IN_DOUBT &&
                   (standing->witness_is_whole ||
                    inspection->count < standing->counts[POLICY_WITNESS])
               ? OUTCOME_TAMPERING
               : OUTCOME_NOT_PROTECTED;
}

static void describe_witness(struct finding *finding, const struct inspection *inspection,
                             const struct evidence *evidence)
{
    const uint64_t witness = inspection->standing.counts[POLICY_WITNESS];

    (void)evidence;
    SAY("The count is %s, but its witness counts %s", grouped(inspection->count).text,
        grouped(witness).text);
    if (finding->outcome == OUTCOME_NOT_PROTECTED) {
        finding->attack = "a witness that began after its key or missed a PFMERGE, and just as "
                          "well an inflated key";
        finding->advice = "do not trust this count until hllguard explain has recounted the log. "
                          "If it is right, replay the log with hllguard add --policy, which fills "
                          "the witness. Version 2 of the policy keeps new witnesses whole";
    } else if (inspection->count < witness) {
        finding->attack = "any deflation, or a key that was replaced while its witness was kept";
    }
}

const struct rule witness_rule = {
    .id = "witness",
    .summary = "The count differs from its witness's by more than chance",
    .attack = "any inflation, or a write to the key that skipped the policy",
    .advice = "do not trust this count; hllguard explain --policy recounts the log. If it was an "
              "attack, change the master key",
    .applies = has_witness,
    .outcome = witness_outcome,
    .describe = describe_witness,
};

static bool has_bridge(const struct inspection *inspection)
{
    return inspection->standing.presence[COMPANION_BRIDGE] == PRESENCE_FOUND;
}

static void describe_bridge(struct finding *finding, const struct inspection *inspection,
                            const struct evidence *evidence)
{
    (void)evidence;
    SAY("The count is %s, but its bridge counts %s", grouped(inspection->count).text,
        grouped(inspection->standing.counts[COMPANION_BRIDGE]).text);
}

const struct rule bridge_rule = {
    .id = "bridge",
    .summary = "The count differs from its bridge's by more than chance",
    .attack = "an attack on the one of the two that is plain or under a leaked master key, or a "
              "write to the key that skipped the policy",
    .advice = "do not trust a union that joins this key to those of another master key, since it "
              "reads the bridge; hllguard explain --policy recounts the log",
    .applies = has_bridge,
    .describe = describe_bridge,
};

static bool has_archive(const struct inspection *inspection)
{
    return inspection->standing.presence[POLICY_ARCHIVE] == PRESENCE_FOUND;
}

static void describe_archive(struct finding *finding, const struct inspection *inspection,
                             const struct evidence *evidence)
{
    (void)evidence;
    SAY("The count is %s, but its archive counts only %s", grouped(inspection->count).text,
        grouped(inspection->standing.counts[POLICY_ARCHIVE]).text);
}

const struct rule short_archive_rule = {
    .id = "short-archive",
    .summary = "The key's archive counts less than the key",
    .attack = "an archive that began after its key, was evicted or missed a PFMERGE, and just as "
              "well an inflated key",
    .advice = "replay the key's log with hllguard add --policy, which fills the archive. If the "
              "gap remains, the key has elements that the log lacks",
    .applies = has_archive,
    .outcome = not_protected,
    .describe = describe_archive,
};
