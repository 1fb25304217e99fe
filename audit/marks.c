#include "audit/marks.h"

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

/* Version 2 gives a key a life, or the mark of a shared scope with its top bit clear. */
static bool predates_version_2(const struct feed *feed, const struct policy_match *match)
{
    return feed->kind == FEED_SCOPE &&
           ((feed->mark & MARK_TOP_BIT) != 0 || !match->counter->roles[POLICY_COUNTER].has_scope);
}

/* Returns false if that needs the master keys, and they cannot be read. */
static bool check_mark(const struct audit *audit, struct audited *key)
{
    const hlg_bytes name = list_at(&audit->names, key->name);
    struct standing *standing = &key->inspection.standing;
    struct policy_match match;

    policy_match(audit->policy, name.data, name.size, &match);
    if (policy_own_role(&match) >= POLICY_EVENTS || !is_filled(key))
        return true;
    if (!is_keyed(key)) {
        standing->keying = (uint8_t)keying_of_unmarked(audit, &match);
        return true;
    }
    standing->witness_is_whole =
        audit->policy->version > 1 && standing->writer == WRITER_NOT_IN_DOUBT;
    if (audit->marks == MARKS_IGNORE)
        return true;

    struct keyring *keyring = audit->get_keyring();
    if (keyring == NULL)
        return false;

    const struct feed feed =
        keyring_feed(keyring, &match, policy_own_role(&match), key->inspection.mark);

    if (feed.kind == FEED_NONE)
        standing->keying = KEYING_FOREIGN;
    if (predates_version_2(&feed, &match))
        standing->witness_is_whole = false;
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
