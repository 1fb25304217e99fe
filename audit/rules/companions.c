/*
 * A key against the keys beside it. Its witness and its bridge count the same elements under
 * independent hashes, and its archive and its events key count at least those.
 *
 * A gap shows tampering only if the companion must have had every add since the key's birth. One
 * that can begin late, or begin again after an eviction, leaves the same gap with no attack.
 */
#include "audit/rule.h"

#define GAP(key, name, companion)                                                                  \
    "The count is %s, but its " name " %s", grouped((key)->count).text,                            \
        grouped((key)->standing.counts[companion]).text

/* A plain key is reported already, and is not expected to have a witness or an archive. */
static const char *fault_of(const struct inspection *key, enum policy_kind role)
{
    if (key->standing.keying == KEYING_PLAIN && role != POLICY_EVENTS)
        return NULL;
    switch (key->standing.presence[role]) {
    case PRESENCE_ABSENT:
        return key->count > 0 ? "is absent" : NULL;
    case PRESENCE_UNUSABLE:
        return role == POLICY_EVENTS ? "is not a whole number" : "is not a sketch with a count";
    case PRESENCE_COPY:
        return "has the same registers, and so cannot check it";
    default:
        return NULL;
    }
}

static bool missing(const struct inspection *key, struct finding *finding)
{
    char seen[sizeof finding->seen];
    int size = 0;

    for (enum policy_kind role = POLICY_ARCHIVE; role < POLICY_ROLES; role++)
        if (fault_of(key, role) != NULL)
            size += snprintf(seen + size, sizeof seen - (size_t)size, "%sIts %s key %s",
                             size > 0 ? ". " : "", policy_kind_name(role), fault_of(key, role));
    return size > 0 &&
           found(finding, OUTCOME_NOT_PROTECTED,
                 "a key that is older than its companions or was recounted, a roll-up by PFMERGE, "
                 "a companion that was evicted or expired, or a writer that skips the policy",
                 "keep companions at least as long as their keys, and have the application INCR "
                 "any events key with each add. " ACCEPT_OLD_KEYS,
                 "%s", seen);
}

static bool exceeds_events(const struct inspection *key, struct finding *finding)
{
    if (key->standing.presence[POLICY_EVENTS] == PRESENCE_FOUND &&
        key->standing.counts[POLICY_EVENTS] == key->events)
        return found(finding, OUTCOME_NOT_PROTECTED,
                     "either an inflated key, or an events key that began after it, was evicted or "
                     "missed a PFMERGE",
                     "do not trust this count until hllguard explain has recounted the log. If it "
                     "is right, INCRBY the events key by the events that it missed",
                     GAP(key, "events key holds only", POLICY_EVENTS));
    return found(finding, OUTCOME_TAMPERING,
                 "any inflation, or a merge of keys whose events were not added up",
                 "check the event total. If it is right, " RECOUNT,
                 "The count is %s, from only %s events", grouped(key->count).text,
                 grouped(key->events).text);
}

static bool witness(const struct inspection *key, struct finding *finding)
{
    if (key->standing.witness_is_whole)
        return found(finding, OUTCOME_TAMPERING,
                     "an attack, a write that skipped the policy, or a key that was replaced by "
                     "RENAME, COPY, SET or RESTORE",
                     RECOUNT ". If it was an attack, change the master key first",
                     GAP(key, "witness counts", POLICY_WITNESS));
    return found(finding, OUTCOME_NOT_PROTECTED,
                 "either an attack, or a witness that began after its key, missed a PFMERGE or "
                 "outlived an earlier key of that name",
                 "do not trust this count until hllguard explain has recounted the log. If it is "
                 "right, fill a short witness from the log with hllguard add --policy, or accept "
                 "the gap with --baseline. Do so before you move to version 2 of the policy, whose "
                 "witnesses are taken to be whole",
                 GAP(key, "witness counts", POLICY_WITNESS));
}

static bool bridge(const struct inspection *key, struct finding *finding)
{
    return found(finding, OUTCOME_TAMPERING,
                 "an attack on the one of the two that is plain or under a leaked master key, or a "
                 "write to the key that skipped the policy",
                 "do not trust a union that joins this key to those of another master key, since "
                 "it reads the bridge. hllguard explain on the log alone gives the true count, and "
                 "with --source names who attacked a plain sketch",
                 GAP(key, "bridge counts", COMPANION_BRIDGE));
}

static bool short_archive(const struct inspection *key, struct finding *finding)
{
    return found(finding, OUTCOME_NOT_PROTECTED,
                 "either an inflated key, or an archive that began after it, was evicted or missed "
                 "a PFMERGE",
                 "replay the key's log with hllguard add --policy, which fills the archive. If the "
                 "gap remains, the key has elements that the log lacks",
                 GAP(key, "archive counts only", POLICY_ARCHIVE));
}

const struct rule missing_companion_rule = {
    "missing-companion", "The key's witness, archive or events key is absent or unusable", missing};
const struct rule events_rule = {"exceeds-events", "The count is above the number of events",
                                 exceeds_events};
const struct rule witness_rule = {
    "witness", "The count differs from its witness's by more than chance", witness};
const struct rule bridge_rule = {"bridge",
                                 "The count differs from its bridge's by more than chance", bridge};
const struct rule short_archive_rule = {
    "short-archive", "The key's archive counts less than the key", short_archive};
