#include "reports/survey.h"

static const char *const meanings[] = {
    [POLICY_COUNTER] = "an add is keyed, and also goes to any archive and witness",
    [POLICY_ARCHIVE] = "it takes adds only through its counter, and outsiders must not see it",
    [POLICY_WITNESS] = "it takes adds only through its counter, and outsiders must not see it",
    [POLICY_EVENTS] = "it is a plain integer, which bounds a counter",
    [POLICY_NEAR_MISS] =
        "a value is empty or holds a ':', so it is keyed alone, with no companions",
    [POLICY_BLOCKED] = "its name is empty or is another key's scope, so an add is refused",
    [POLICY_BRIDGE] = "it takes adds only through its key",
    [POLICY_UNCOVERED] = "no counter matches it, so it is NOT keyed",
};

static const char *const mishaps[] = {
    [MISHAP_STAYS_PLAIN] = "would stay plain, since no counter covers the key. Add one that does.",
    [MISHAP_RESERVED_NAME] = "would be refused, since the policy gives that name to a companion or "
                             "a scope. Change that pattern.",
    [MISHAP_MOVED_VALUE] = "would be refused, since the key holds a value that was keyed under "
                           "another name. Cover both names, with one \"scope\".",
    [MISHAP_SCOPES_DIFFER] = "would be refused, since the keys do not share a scope. Cover them "
                             "all, with one \"scope\" and one \"canon\".",
    [MISHAP_BRIDGE_LACKING] =
        "would be refused while old and new keys meet, since this one has no bridge. A merge's "
        "destination gets one if it is covered with its sources' \"scope\", and \"previous\" is "
        "not empty. A value that is renamed, or moved by GET and SET, never does.",
};

struct numeral duration(long long seconds)
{
    const long long unit = seconds > 2LL * DAY ? DAY : HOUR, count = (seconds + unit - 1) / unit;
    struct numeral time;

    snprintf(time.text, sizeof time.text, "%.20s %s%s", grouped((uint64_t)count).text,
             unit == DAY ? "day" : "hour", count == 1 ? "" : "s");
    return time;
}

/* The caller releases it. A long name is cut short; the JSON has all of it. */
static json_t *shown(struct page *page, const void *name, size_t size)
{
    json_t *text = json_text(name, smaller(size, SHOWN_NAME_MAX));
    json_t *cut = json_sprintf("%s%s", text != NULL ? json_string_value(text) : "",
                               size > SHOWN_NAME_MAX ? "..." : "");

    page->out_of_memory |= text == NULL || cut == NULL;
    json_decref(text);
    return cut;
}

static const char *text_of(const json_t *string)
{
    return string != NULL ? json_string_value(string) : "";
}

static void name_cell(struct page *page, const byte_array *name)
{
    json_t *text = shown(page, name->items, name->count);

    page_text(page, text_of(text));
    json_decref(text);
}

static void write_patterns(struct page *page, const struct policy *policy)
{
    page_columns(page, "role|keys|scope|canon|>window or expiry");
    for (const struct policy_counter *counter = policy->counters;
         counter < policy->counters + policy->count; counter++) {
        for (enum policy_kind role = POLICY_COUNTER; role < POLICY_ROLES; role++) {
            const struct policy_role *own = &counter->roles[role];
            const long seconds = role == POLICY_COUNTER ? counter->window : own->expire;
            const bool has_lives =
                policy->version > 1 ? !own->has_scope : role == POLICY_COUNTER && counter->fresh;

            if (own->name.text == NULL)
                continue;
            page_cell(page, TONE_PLAIN, "%s%s", role == POLICY_COUNTER ? "" : "  ",
                      policy_kind_name(role));
            page_text(page, own->name.text);
            page_text(page, role == POLICY_EVENTS ? ""
                            : has_lives           ? "(new for each life)"
                                                  : own->scope.text);
            page_text(page, role == POLICY_COUNTER ? hlg_canon_name(counter->canon) : "");
            page_cell(page, TONE_PLAIN, "%s%s", seconds > 0 ? grouped((uint64_t)seconds).text : "",
                      seconds > 0 ? " s" : "");
        }
    }
    page_table_end(page);
}

static void write_named(struct page *page, const struct survey *survey, hlg_bytes key)
{
    struct treatment treatment = {0};
    json_t *name = shown(page, key.data, key.size);
    const bool treated = survey_treat(survey, key, &treatment);
    const enum policy_kind kind = treatment.match.kind;

    page->out_of_memory |= !treated;
    page_paragraph(page, "%s: %s; %s.", text_of(name), policy_kind_name(kind), meanings[kind]);
    if (treated && kind <= POLICY_NEAR_MISS) {
        page_columns(page, "role|key|scope|key id");
        for (enum policy_kind role = POLICY_COUNTER; role < POLICY_ROLES; role++) {
            if (treatment.roles[role].name.count == 0)
                continue;
            page_text(page, policy_kind_name(role));
            name_cell(page, &treatment.roles[role].name);
            name_cell(page, &treatment.roles[role].scope);
            page_text(page, treatment.roles[role].key_id);
        }
        page_table_end(page);
    }
    json_decref(name);
    treatment_free(&treatment);
}

static const char *pattern_of(const struct census *census, size_t counter)
{
    return census->policy->counters[counter].roles[POLICY_COUNTER].name.text;
}

static void write_census(struct page *page, const struct census *census)
{
    char pattern[PATTERN_MAX + 1];

    page_columns(page, "counter|>plain|>current|>previous|>foreign|>more memory|drop \"previous\"");
    for (size_t i = 0; i < census->policy->count; i++) {
        const struct counter_census *found = &census->counters[i];

        page_text(page, pattern_of(census, i));
        for (enum standing standing = STANDING_PLAIN; standing <= STANDING_FOREIGN; standing++)
            page_cell(page,
                      standing == STANDING_FOREIGN && found->keys[standing] > 0 ? TONE_BAD
                                                                                : TONE_PLAIN,
                      "%s",
                      standing != STANDING_PLAIN && found->keys[STANDING_UNKNOWN] > 0
                          ? "?"
                          : grouped(found->keys[standing]).text);
        page_cell(page, TONE_PLAIN, "%s kB", grouped((found->added_bytes + 999) / 1000).text);
        if (found->previous_for > 0)
            page_cell(page, TONE_PLAIN, "after %s", duration(found->previous_for).text);
        else
            page_text(page, found->keys[STANDING_UNKNOWN] > 0 ? "?"
                            : found->previous_for == NEVER    ? "never"
                                                              : "now");
    }
    page_table_end(page);
    if (census->uncovered.count == 0)
        return;
    page_columns(page, "uncovered, and so NOT keyed|>sketches");
    for (size_t i = 0; i < census->uncovered.count; i++) {
        group_pattern(&census->uncovered.items[i], 0, pattern);
        page_cell(page, TONE_WARNING, "%s", pattern);
        page_text(page, grouped(census->uncovered.items[i].names).text);
    }
    page_table_end(page);
}

static void write_counter_advice(struct page *page, const struct census *census, size_t index)
{
    const struct counter_census *found = &census->counters[index];
    const char *pattern = pattern_of(census, index);

    if (found->keys[STANDING_FOREIGN] > 0)
        page_item(page,
                  "%s: adds to its foreign keys would be refused, and miss its foreign archives. "
                  "List the key file that made them in "
                  "\"previous\", or give the counter the \"scope\" and \"canon\" that it had. "
                  "If it was \"fresh\" under version 1, neither helps: delete those keys.",
                  pattern);
    if (found->mixes_masters)
        page_item(page,
                  "%s: unions of its old and new keys would be refused, for want of bridges. In a "
                  "policy of "
                  "version 2, put what its oldest keys are under first in \"previous\".",
                  pattern);
    if (found->mixes_lives)
        page_item(
            page,
            "%s: %s of its keys began with no \"scope\", so unions with them would be refused. "
            "Unite only newer keys, or rebuild those from their logs.",
            pattern, grouped(found->lives.count).text);
    if (census_misses(census, index))
        page_item(page,
                  "%s: it matches no key, while some sketches are uncovered. Check its pattern.",
                  pattern);
    if (found->under[UNDER_PLAIN].endless > 0 && !master_is_plain(census->policy->key_file))
        page_item(page,
                  "%s: %s of its plain keys neither expire nor name a period, so they may never be "
                  "protected. hllguard adopt --recount --pattern GLOB protects them, but no plain "
                  "key can then be united with them.",
                  pattern, grouped(found->under[UNDER_PLAIN].endless).text);
    if (found->others > 0)
        page_item(
            page,
            "%s: it also matches keys that are no sketches (%s), which the audit will report. "
            "Write a narrower pattern for each kind of sketch.",
            pattern, grouped(found->others).text);
}

void write_incidents(struct page *page, const struct rehearsal *rehearsal)
{
    for (const struct incident *one = rehearsal->incidents;
         one < rehearsal->incidents + rehearsal->count; one++) {
        json_t *key = shown(page, one->key, one->key_size);

        page_item(page, "%s with %s (line %s, of %s such) %s", one->command, text_of(key),
                  grouped(one->line).text, grouped(one->count).text, mishaps[one->mishap]);
        json_decref(key);
    }
}

static void write_verdict(struct page *page, const struct survey *survey)
{
    if (survey_finds_refusal(survey))
        page_lead(page, TONE_BAD, "Switching on would make commands fail.");
    else if (survey_finds_miss(survey))
        page_lead(page, TONE_BAD, "A counter matches nothing, while sketches are uncovered.");
    else if (survey->census.scan.problem_count > 0)
        page_lead(page, TONE_WARNING, "The rehearsal is INCOMPLETE.");
    else if (survey->has_commands)
        page_paragraph(page, "None of the %s adds and unions that were read would fail.",
                       grouped(survey->rehearsal.commands).text);
    else
        page_paragraph(
            page,
            "No add to these keys would fail, nor a union within a scope. To check the unions that "
            "the application makes, give --commands.");
}

static void write_server(struct page *page, const struct survey *survey)
{
    const struct census *census = &survey->census;

    write_verdict(page, survey);
    write_census(page, census);
    for (size_t i = 0; i < census->policy->count; i++)
        write_counter_advice(page, census, i);
    write_incidents(page, &survey->rehearsal);
    if (survey->rehearsal.script_adds > 0)
        page_item(page,
                  "%s of the adds come from a script. The module keys those; under a package they "
                  "would stay plain.",
                  grouped(survey->rehearsal.script_adds).text);
    for (enum policy_kind kind = POLICY_NEAR_MISS; kind <= POLICY_BLOCKED; kind++)
        if (census->sketches[kind] > 0)
            page_item(page, "%s %s: %s.", grouped(census->sketches[kind]).text,
                      policy_kind_name(kind), meanings[kind]);
    for (size_t i = 0; i < smaller(census->scan.problem_count, SCAN_PROBLEMS_MAX); i++)
        page_item(page, "INCOMPLETE: %s.", census->scan.problems[i]);
    page_item(page, "A plain key stays plain until it ends. The wait to drop \"previous\" runs "
                    "from the last add to an older key; \"never\" means that one has no expiry.");
}

void survey_page(struct page *page, const void *result)
{
    const struct survey *survey = result;

    if (survey->has_server) {
        write_server(page, survey);
    } else {
        page_paragraph(page, "%s is a valid policy.", survey->path);
        write_patterns(page, survey->census.policy);
    }
    for (size_t i = 0; i < list_count(&survey->named); i++)
        write_named(page, survey, list_at(&survey->named, i));
    if (survey->cluster_problem.cause != CAUSE_NONE &&
        (!survey->has_server || survey->census.scan.is_cluster))
        page_item(page, "The server module could not use it on a cluster: %s.",
                  survey->cluster_problem.text);
}
