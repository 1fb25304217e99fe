/* What a draft saw and what it assumed, in a few lines for each counter. */
#include "reports/survey.h"

static void write_scope(struct page *page, const struct draft *draft,
                        const struct drafted_counter *counter)
{
    static const char *const windows[] = {
        [WINDOW_OF_EXPIRY] = "a little more than its keys live",
        [WINDOW_OF_TEMPORARY] = "enough for temporary keys",
        [WINDOW_OF_UNIONS] = "twice the widest union",
        [WINDOW_GUESSED] = "a guess; set it to how far back your unions reach",
    };

    if (counter->scope_reason == SCOPE_NOT_UNITED) {
        page_item(page, "Its keys were not united, so it has no scope. Assumed: they never are.");
        return;
    }
    if (counter->scope_reason == SCOPE_UNIONS_UNSEEN)
        page_item(page,
                  "%s, so it shares one scope with all such counters, which no union can break.",
                  draft->has_commands ? "No command reads it" : "Unions cannot be seen");
    else if (counter->scope_reason == SCOPE_UNITED_WITH_OTHERS)
        page_item(page, "Its keys meet keys of another pattern, so all of them share the scope %s.",
                  counter->scope);
    else
        page_item(page,
                  "Its keys are united, so those that meet share the scope %s. Assumed: no union "
                  "goes beyond that.",
                  counter->scope);
    page_item(page, "Its window is %s, which is %s.", duration(counter->window).text,
              windows[counter->window_reason]);
    if (counter->group->usage.replaced)
        page_item(page, "It has no witness, since one cannot follow its RENAME or COPY, and the "
                        "audit would take the gap for tampering.");
    else if (!witness_expires(counter))
        page_item(page,
                  "Its witnesses never expire. If its keys are deleted, give them an \"expire\".");
}

static void write_counter(struct page *page, const struct draft *draft,
                          const struct drafted_counter *counter)
{
    const struct usage *usage = &counter->group->usage;

    page_paragraph(page, "%s: %s stored%s%s.", counter->keys, grouped(usage->stored).text,
                   usage->stored == 0               ? ""
                   : usage->lasting == 0            ? ", expiring within "
                   : usage->lasting < usage->stored ? ", some with no expiry"
                                                    : ", with no expiry",
                   usage->stored > 0 && usage->lasting == 0 ? duration(usage->ttl).text : "");
    write_scope(page, draft, counter);
    if (counter->canon != HLG_CANON_NONE)
        page_item(page, "Every element is %s.",
                  counter->canon == HLG_CANON_UUID
                      ? "a UUID"
                      : "an address. The form ip64 would count each IPv6 /64 once, which an "
                        "outsider cannot inflate");
    if (usage->in_script)
        page_item(page, "A script adds to it, which the module keys and the packages cannot.");
    if (usage->marked > 0)
        page_item(page,
                  "%s of its keys are KEYED ALREADY, and adds to them would be refused unless it "
                  "keeps their scope, canon and key file. Copy those from your policy.",
                  grouped(usage->marked).text);
    else if (usage->lasting > 0 && counter->group->periods.end == 0)
        page_item(page, "Its keys never end, so they stay plain until hllguard adopt --recount "
                        "--pattern GLOB.");
}

void draft_page(struct page *page, const void *result)
{
    const struct draft *draft = result;

    page_paragraph(
        page, draft->has_commands
                  ? "This assumes that the commands show every kind of union, and that "
                    "a word which is the same in all the names is fixed."
                  : "Without --commands this cannot see unions or elements. It chooses what cannot "
                    "break them: one scope, with a witness, and no canonical form. It assumes that "
                    "no value is moved by RENAME, or GET and SET. Separate scopes are safer, so "
                    "draft again "
                    "with the output of `redis-cli monitor` if you can.");
    for (size_t i = 0; i < draft->count; i++) {
        write_counter(page, draft, &draft->counters[i]);
        page_break(page);
    }
    if (draft->rehearsal.refused > 0) {
        page_paragraph(page, "NO POLICY WORKS for all the commands. Under this one:");
        write_incidents(page, &draft->rehearsal);
    }
}
