#include "cli/output/backfill.h"

#include "cli/output/console.h"
#include "common/util/number.h"

#define SAFE_AGAIN "it is safe to run the same command again: a repeated element changes nothing"

struct phrase {
    char text[80];
};

static struct phrase count_of(uint64_t count, const char *one, const char *many)
{
    struct phrase phrase;

    snprintf(phrase.text, sizeof phrase.text, "%s %s", grouped(count).text,
             count == 1 ? one : many);
    return phrase;
}

static struct phrase tally_of(const struct key_tally *tally, const char *one, const char *many)
{
    struct phrase phrase = count_of(tally->names.used, one, many);

    if (tally->names.used > TALLY_MAX)
        snprintf(phrase.text, sizeof phrase.text, "more than %s %s", grouped(TALLY_MAX).text, many);
    return phrase;
}

static json_t *tally_json(const struct key_tally *tally)
{
    return tally->names.used > TALLY_MAX ? json_null() : json_count(tally->names.used);
}

static json_t *name_json(const byte_array *name)
{
    return name->items != NULL ? json_text(name->items, name->count) : json_null();
}

/* The next two say what was sent, and return the same as fields of the JSON report. */

static json_t *tell_named_keys(const struct backfill *backfill)
{
    json_t *keys = json_array();

    for (size_t i = 0; i < backfill->named_count; i++) {
        const struct named_key *key = &backfill->named[i];
        json_t *name = name_json(&key->name);

        if (name != NULL)
            note("sent %s to %s (key id %s)", count_of(backfill->row_count, "token", "tokens").text,
                 json_string_value(name), hlg_scope_key_id(key->scope));
        json_array_append_new(
            keys, json_pack("{s:o, s:s}", "key", name, "key_id", hlg_scope_key_id(key->scope)));
    }
    return json_pack("{s:o}", "keys", keys);
}

static json_t *tell_counters(const struct backfill *backfill)
{
    const struct policy *policy = backfill->sender.writing.keyring->policy;
    const struct sender_totals *totals = &backfill->sender.totals;
    const struct key_tally *written = &totals->tallies[KEYS_WRITTEN];
    const byte_array *first = &totals->first.name, *last = &totals->last.name;
    json_t *counters = json_array();

    for (size_t i = 0; i < policy->count; i++) {
        const char *keys = policy->counters[i].roles[POLICY_COUNTER].name.text;

        if (backfill->rows[i] > 0)
            note("sent %s to %s", count_of(backfill->rows[i], "row", "rows").text, keys);
        json_array_append_new(counters, json_pack("{s:o, s:o}", "keys", json_phrase(keys),
                                                  "elements", json_count(backfill->rows[i])));
    }
    if (backfill->near_misses > 0)
        note("sent %s to near misses", count_of(backfill->near_misses, "row", "rows").text);
    if (written->names.used == 0)
        note("wrote no key");
    else if (written->names.used == 1)
        note("wrote 1 key, %.*s", (int)smaller(first->count, NAME_SHOWN), first->items);
    else
        note("wrote %s, from %.*s to %.*s", tally_of(written, "key", "keys").text,
             (int)smaller(first->count, NAME_SHOWN), first->items,
             (int)smaller(last->count, NAME_SHOWN), last->items);
    return json_pack("{s:o, s:o, s:o, s:o}", "key_count", tally_json(written), "plain_keys",
                     tally_json(&totals->tallies[KEYS_PLAIN]), "near_misses",
                     json_count(backfill->near_misses), "counters", counters);
}

static void warn(const struct backfill *backfill)
{
    static const struct {
        const char *one, *many, *what, *cure;
    } warnings[TALLIES] = {
        [KEYS_PLAIN] = {"key is", "keys are", "plain, and not protected",
                        "Keys from before the switch are fed identifiers until they end; for one "
                        "that never ends, see hllguard adopt --recount --pattern GLOB"},
        [KEYS_DROPPED] = {"bridge or witness was", "bridges or witnesses were", "deleted",
                          "They could not be fed; the keys are complete"},
        [KEYS_WITHOUT_WITNESS] = {
            "key has", "keys have", "no witness",
            "It would be in another slot; give both patterns one {hash tag}"}};

    for (size_t i = KEYS_PLAIN; i < TALLIES; i++) {
        const struct key_tally *tally = &backfill->sender.totals.tallies[i];

        if (tally->names.used > 0)
            note("warning: %s %s (the first is %s). %s",
                 tally_of(tally, warnings[i].one, warnings[i].many).text, warnings[i].what,
                 tally->first, warnings[i].cure);
    }
    if (backfill->passes > 1)
        note("the server restarted or failed over, so the input was sent %u times",
             backfill->passes);
}

int report_backfill(const struct backfill *backfill, bool json)
{
    const struct sender_totals *totals = &backfill->sender.totals;
    const struct pipeline *pipeline = &backfill->sender.pipeline;
    json_t *fields =
        backfill->template != NULL ? tell_counters(backfill) : tell_named_keys(backfill);
    json_t *report = json_pack(
        "{s:i, s:o, s:o, s:o, s:o, s:o, s:i, s:o, s:o}", "schema", 1, "elements",
        json_count(backfill->row_count), "skipped", json_count(backfill->input.skipped), "refused",
        json_count(totals->refused), "maybe_lost", json_count(backfill->maybe_lost),
        "reconnections", json_count(pipeline->reconnections), "passes", (int)backfill->passes,
        "first_key", name_json(&totals->first.name), "last_key", name_json(&totals->last.name));
    int code = json_object_update(report, fields) == 0 ? EXIT_DONE : out_of_memory();

    if (code == EXIT_DONE && json)
        code = print_json(json_incref(report));
    json_decref(report);
    json_decref(fields);
    warn(backfill);
    if (totals->refused > 0)
        code = fail(EXIT_INCOMPLETE,
                    "%s refused, first because %s. The other keys are complete. Once that is "
                    "mended, " SAFE_AGAIN,
                    count_of(totals->refused, "element was", "elements were").text,
                    totals->first_refusal);
    if (backfill->maybe_lost > 0)
        code =
            fail(EXIT_INCOMPLETE,
                 "%s, so any of the first %s may be lost. Send them again%s: a repeated element "
                 "changes nothing",
                 pipeline->lacks_info ? "a connection broke, and only a user with +info can tell "
                                        "whether the server restarted or failed over"
                                      : "the server restarted or failed over",
                 count_of(backfill->maybe_lost, "row", "rows").text,
                 backfill->can_repeat ? " once it is steady" : ", from a file");
    return code;
}

int report_failed_backfill(const struct backfill *backfill, const struct problem *problem)
{
    const struct pipeline *pipeline = &backfill->sender.pipeline;

    if (backfill->sender.totals.met_unmarked_key)
        return fail(
            EXIT_INCOMPLETE,
            "%s. If it holds this scope's tokens, mark it once, with this command's values: "
            "hllguard adopt -u URI REDISKEY -K KEY --scope S [--canon C]. If it holds plain "
            "identifiers, use hllguard add --policy, which goes on adding those",
            problem->text);
    if (pipeline->failed_key[0] != '\0')
        return fail(EXIT_INCOMPLETE, "%s. Once that is mended, " SAFE_AGAIN, problem->text);

    const int code = report_problem(problem);
    if (pipeline->any_done || pipeline->sent.count > 0)
        note("some earlier elements may have been sent, but " SAFE_AGAIN);
    return code;
}
