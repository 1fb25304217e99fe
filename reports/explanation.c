#include "reports/explanation.h"

#include <math.h>

enum {
    SOURCES_SHOWN = 50 /* on a page; the JSON has all */
};

static const char *const sign_names[SIGNS] = {[SIGN_HIGH_RANKS] = "high-ranks",
                                              [SIGN_MANY_RAISES] = "many-raises",
                                              [SIGN_LOW_RANKS] = "low-ranks",
                                              [SIGN_FEW_RAISES] = "few-raises"};

static const char *direction_of(const struct named_source *named)
{
    return named->pushes_up ? "up" : "down";
}

static double mean_rank(const struct source *source)
{
    return (double)source->rank_sum / (double)source->elements;
}

static double as_number(uint64_t count)
{
    return count == UINT64_MAX ? NAN : (double)count;
}

static double ratio_of(const struct explanation *result)
{
    return as_number(result->total.public_count) / as_number(result->total.recount);
}

static void write_counts(struct page *page, const struct explanation_report *report)
{
    const struct explanation *result = &report->explanation;

    page_columns(page, "what|>count");
    page_text(page, "the log, as the server would count it");
    page_cell(page, result->differ ? TONE_BAD : TONE_PLAIN, "%s",
              grouped(result->total.public_count).text);
    page_text(page, "the log, recounted under a fresh key");
    page_text(page, grouped(result->total.recount).text);
    if (result->replay->follows_sources) {
        page_text(page, "distinct elements in the log, exactly");
        page_text(page, grouped(result->replay->seen.used).text);
    }
    if (result->has_stored) {
        page_text(page, "the stored value");
        page_cell(page, result->stored.differs ? TONE_BAD : TONE_PLAIN, "%s",
                  grouped(result->stored.count).text);
    }
    page_text(page, "rows with an identifier");
    page_text(page, grouped(result->total.rows).text);
    page_table_end(page);
}

static void write_gap(struct page *page, const struct explanation_report *report)
{
    const struct explanation *result = &report->explanation;

    if (!result->differ)
        page_item(page,
                  "No evidence that the log's count was manipulated: for honest traffic the two "
                  "counts are this far apart with a chance of %.2g.",
                  result->chance);
    else if (result->total.public_count == UINT64_MAX)
        page_item(page, "The counts DIFFER: this log saturates the server's sketch, which honest "
                        "traffic never does. Trust the recount.");
    else
        page_item(
            page,
            "The counts DIFFER: the server would read %s times the recount. For honest "
            "traffic the chance of that is %s%.2g. Trust the recount, whose standard error is "
            "at most %s.",
            factor(ratio_of(result)).text, result->chance < 1e-300 ? "below " : "",
            fmax(result->chance, 1e-300), percent(hlg_standard_error(HLG_REDIS_PRECISION), 2).text);
    if (result->differ && report->canon != NULL)
        page_item(page,
                  "Only the recount used the form %s, so the cause may be identities that have "
                  "many spellings, as well as chosen elements.",
                  report->canon);
    if (report->outside_period > 0)
        page_item(page, "Rows outside the period, which are in neither count: %s.",
                  grouped(report->outside_period).text);
    if (report->skipped > 0)
        page_item(page, "Invalid rows were skipped, %s in all, and are in neither count.",
                  grouped(report->skipped).text);
}

static void write_stored(struct page *page, const struct explanation_report *report)
{
    const struct stored_check *stored = &report->explanation.stored;

    if (stored->matches) {
        page_item(page, "The stored value matches the log, register for register.");
        return;
    }
    if (stored->is_unrelated)
        page_item(page,
                  "The stored value CANNOT BE CHECKED against this log, with which it shares no "
                  "more registers than chance gives. The server was given other bytes than the "
                  "log's field, or tokens of another master key, scope or canonical form.");
    page_item(page, "The stored value DOES NOT MATCH the log%s.",
              stored->differs ? ", and its count differs from the recount by more than chance"
                              : ", though its count is within chance of the recount");
    if (stored->forged_cache)
        page_item(page, "Its cached count is forged: someone wrote the value, as with SET.");
    if (stored->higher > 0)
        page_item(page,
                  "%s of its registers are higher, so it has elements that this log lacks, "
                  "or was written directly.",
                  grouped(stored->higher).text);
    if (stored->lower > 0)
        page_item(page, "%s of its registers are lower, so the log has elements that it never got.",
                  grouped(stored->lower).text);
    if (stored->higher > 0 || stored->lower > 0)
        page_item(page, "The log may cover another period than the key. %s",
                  report->has_period ? "Check --since, --until and --zone, and give every file "
                                       "that has rows of that period."
                                     : "A rotated log usually holds parts of two days: select the "
                                       "key's own with --time FIELD, --since and --until.");
}

static void write_source(struct page *page, const struct named_source *named)
{
    const struct source *source = named->source;
    json_t *name = json_text(named->name.data, named->name.size); /* it may hold a NUL */

    page->out_of_memory |= name == NULL;
    page_text(page, json_string_length(name) > 0 ? json_string_value(name) : "(no source)");
    json_decref(name);
    page_cell(page, TONE_BAD, "%s", direction_of(named));
    page_text(page, grouped(source->elements).text);
    page_cell(page, TONE_PLAIN, "%.2f", mean_rank(source));
    page_text(page, grouped(source->raises).text);
    page_text(page, rounded(source->expected_raises).text);
    page_cell(page, TONE_PLAIN, "%s to %s", grouped(source->first_row).text,
              grouped(source->last_row).text);
    page_cell(page, TONE_PLAIN, "%.2g", named->chance);
}

static void write_sources(struct page *page, const struct explanation *result)
{
    const struct numeral tested = grouped(result->replay->sources.all.count);

    page_heading(page, "Sources");
    if (!result->replay->follows_sources) {
        page_paragraph(page, "None was tested. --source names the field that says who sent a row.");
        return;
    }
    if (result->named.count == 0) {
        page_paragraph(page,
                       "None of the %s is named. That clears nobody: an outsider who sends "
                       "only a few elements from each of many sources is never named.",
                       tested.text);
        return;
    }
    page_paragraph(
        page,
        "Of %s sources, %s sent elements that were chosen. Unchosen ones have a mean "
        "rank of 2, and raise about as many registers as expected. The last column bounds "
        "the chance that any of this many honest sources is as unusual.",
        tested.text, grouped(result->named.count).text);
    page_columns(page, "source|direction|>elements|>mean rank|>raised|>expected|rows|>chance");
    for (size_t i = 0; i < smaller(result->named.count, SOURCES_SHOWN); i++)
        write_source(page, &result->named.items[i]);
    page_table_end(page);
    if (result->named.count > SOURCES_SHOWN)
        page_paragraph(page, "These are the %d most certain; --json lists all.", SOURCES_SHOWN);
    page_paragraph(page,
                   "There may be more: an outsider who sends only a few elements from each of "
                   "many sources is never named.");
}

/* The last checkpoint is the total. Returns NULL after that. */
static const struct checkpoint *checkpoint_at(const struct explanation *result, size_t index)
{
    const struct replay *replay = result->replay;

    if (index < replay->checkpoint_count)
        return &replay->checkpoints[index];
    return index == 0 || (index == replay->checkpoint_count &&
                          replay->checkpoints[index - 1].rows < result->total.rows)
               ? &result->total
               : NULL;
}

static void plot_counts(struct page *page, const struct explanation *result)
{
    struct plot plot = {
        "Both counts along the log", {"rows read"}, {"count", ratio_of(result) > 10}};
    const struct checkpoint *checkpoint;

    plot_series(&plot, STROKE_LINE, "as the server would count");
    for (size_t i = 0; (checkpoint = checkpoint_at(result, i)) != NULL; i++)
        plot_point(&plot, (double)checkpoint->rows, as_number(checkpoint->public_count));
    plot_series(&plot, STROKE_LINE, "recounted under a fresh key");
    for (size_t i = 0; (checkpoint = checkpoint_at(result, i)) != NULL; i++)
        plot_point(&plot, (double)checkpoint->rows, as_number(checkpoint->recount));
    page_plot(page, &plot);
}

void explanation_page(struct page *page, const void *context)
{
    const struct explanation_report *report = context;
    const struct explanation *result = &report->explanation;

    /* A replay as tokens says nothing more about such a value. */
    if (result->stored.holds_unkeyed) {
        page_paragraph(page,
                       "NOT PROTECTED: the stored value holds unkeyed identifiers. It began before "
                       "the switch to tokens or during a rollback, or a writer skips the policy.");
        if (report->key_id != NULL) {
            page_item(page, "It counts %s, and the log's true count is about %s.",
                      grouped(result->stored.count).text, grouped(result->total.recount).text);
            page_item(page, "If it has no mark, explain it again without -K or --policy, to check "
                            "it against the log as it is.");
            return;
        }
    }
    write_counts(page, report);
    write_gap(page, report);
    if (result->has_stored)
        write_stored(page, report);
    page_item(page, "The false-alarm rate of this check is %g.", result->false_alarm_rate);
    plot_counts(page, result);
    write_sources(page, result);
}

static json_t *source_json(const struct named_source *named)
{
    const struct source *source = named->source;

    return json_pack("{s:o, s:o, s:s, s:f, s:s, s:f, s:o, s:f, s:o, s:o}", "source",
                     json_text(named->name.data, named->name.size), "elements",
                     json_count(source->elements), "direction", direction_of(named), "chance",
                     named->chance, "sign", sign_names[named->sign], "mean_rank", mean_rank(source),
                     "raises", json_count(source->raises), "expected_raises",
                     source->expected_raises, "first_row", json_count(source->first_row),
                     "last_row", json_count(source->last_row));
}

static const char *verdict_of(const struct explanation *result)
{
    if (result->has_findings)
        return "findings";
    return result->stored.is_unrelated ? "incomplete" : "no-evidence";
}

static json_t *stored_json(const struct stored_check *stored)
{
    return json_pack("{s:o, s:b, s:b, s:o, s:o}", "count", json_count(stored->count), "differs",
                     stored->differs, "forged_cache", stored->forged_cache, "registers_higher",
                     json_count(stored->higher), "registers_lower", json_count(stored->lower));
}

json_t *explanation_json(const void *context)
{
    const struct explanation_report *report = context;
    const struct explanation *result = &report->explanation;
    const struct replay *replay = result->replay;
    const struct checkpoint *checkpoint;
    json_t *sources = json_array(), *readings = json_array();

    for (size_t i = 0; i < result->named.count; i++)
        json_array_append_new(sources, source_json(&result->named.items[i]));
    for (size_t i = 0; (checkpoint = checkpoint_at(result, i)) != NULL; i++)
        json_array_append_new(readings,
                              json_pack("{s:o, s:o, s:o}", "rows", json_count(checkpoint->rows),
                                        "public_count", json_count(checkpoint->public_count),
                                        "recount", json_count(checkpoint->recount)));

    return json_pack(
        "{s:i, s:s, s:b, s:o, s:o, s:o, s:o, s:f, s:b, s:f, s:o, s:o, s:o, s:s?, s:o, s:o, s:o, "
        "s:o, s:o}",
        "schema", 1, "verdict", verdict_of(result), "holds_unkeyed", result->stored.holds_unkeyed,
        "outside_period", json_count(report->outside_period), "public_count",
        json_count(result->total.public_count), "recount", json_count(result->total.recount),
        "ratio", json_number(ratio_of(result)), "chance", result->chance, "differ", result->differ,
        "false_alarm_rate", result->false_alarm_rate, "rows", json_count(result->total.rows),
        "skipped", json_count(report->skipped), "distinct",
        replay->follows_sources ? json_count(replay->seen.used) : json_null(), "key_id",
        report->key_id, "matches_stored",
        result->has_stored ? json_boolean(result->stored.matches) : json_null(), "stored",
        result->has_stored ? stored_json(&result->stored) : json_null(), "sources_tested",
        json_count(replay->sources.all.count), "sources", sources, "readings", readings);
}
