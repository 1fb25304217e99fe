#include "audit/checks.h"

/* Under a version 1 policy the packages left their keys unmarked. Only a writer that follows the
 * policy makes a witness or an archive, so where there is one, the companions' rules decide. */
static enum keying keying_of_unmarked(const struct audit *audit, const struct policy_match *match)
{
    const struct policy_role *roles = match->counter->roles;

    if (audit->marks_required)
        return KEYING_PLAIN;
    return audit->marks == MARKS_AUTO && match->kind == POLICY_COUNTER &&
                   roles[POLICY_WITNESS].name.text == NULL &&
                   roles[POLICY_ARCHIVE].name.text == NULL
               ? KEYING_UNKNOWN
               : KEYING_NOT_IN_DOUBT;
}

/* Returns false if that needs the master keys, and they cannot be read. */
static bool check_mark(const struct audit *audit, struct audited *key)
{
    const struct policy_match match = match_of(audit, key);
    struct standing *standing = &key->inspection.standing;

    if (policy_own_role(&match) >= POLICY_EVENTS || !is_filled(key))
        return true;
    if (!is_keyed(key)) {
        standing->keying = (uint8_t)keying_of_unmarked(audit, &match);
        return true;
    }
    /* A witness can outlive its key and its master key. Version 2 drops it at the next add. */
    if (audit->marks == MARKS_IGNORE ||
        (match.kind == POLICY_WITNESS && audit->policy->version > 1))
        return true;

    struct keyring *keyring = audit->get_keyring();
    if (keyring == NULL)
        return false;
    if (keyring_feed(keyring, &match, policy_own_role(&match), key->inspection.mark).kind ==
        FEED_NONE)
        standing->keying = KEYING_FOREIGN;
    return true;
}

void check_marks(struct audit *audit)
{
    bool all_checked = true;

    audit->marks_required = audit->policy->version > 1 || audit->marks == MARKS_REQUIRE ||
                            (audit->marks == MARKS_AUTO && audit->module_nodes > 0);
    for (size_t i = 0; i < audit->keys.count; i++)
        all_checked &= check_mark(audit, &audit->keys.items[i]);
    if (!all_checked)
        scan_problem(&audit->scan, "the keys' marks cannot be checked without the master key; give "
                                   "-K FILE, or --marks ignore");
}
