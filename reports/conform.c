#include "reports/conform.h"
#include "fuzz/conform/describe.h"
#include "reports/conform_defects.h"

#include <string.h>

static const char *const headings[JUDGEMENTS] = {
    [JUDGED_PASSES] = "Answered correctly",
    [JUDGED_NOTED] = "Irregular or saturated, so only reported",
    [JUDGED_INCOMPLETE] = "Not checked, since a command is missing",
    [JUDGED_MISCOUNTS] = "Miscounted",
    [JUDGED_REFUSES_VALID] = "Valid, but refused",
    [JUDGED_ACCEPTS_INVALID] = "Invalid, but accepted",
    [JUDGED_CRASHES] = "Crashed or hung"};

static const char *decoder_name(const struct conformance *conformance)
{
    return conformance->launch.binary != NULL ? conformance->server.version
                                              : conformance->program[0];
}

static void write_noted(struct page *page, const struct conformance *conformance)
{
    page_heading(page, headings[JUDGED_NOTED]);
    page_columns(page, "value|it is|the decoder");
    for (size_t i = 0; i < list_count(&conformance->suite.values); i++) {
        const struct examination *examination = &conformance->examinations[i];
        const hlg_reason reason = examination->info.reason;

        if (examination->judgement != JUDGED_NOTED)
            continue;
        page_text(page, suite_name(&conformance->suite, i));
        page_text(page, reason == HLG_REASON_NONE ? "saturated" : hlg_reason_name(reason));
        page_text(page, examination->answer.detail);
    }
    page_table_end(page);
}

static size_t cases_of(const struct write_check *check)
{
    size_t cases = 0;

    for (size_t i = 0; i < JUDGEMENTS; i++)
        cases += check->cases[i];
    return cases;
}

static size_t writes_with(const struct conformance *conformance, enum judgement judgement)
{
    size_t checks = 0;

    for (size_t i = 0; i < conformance->writes.count; i++)
        checks += conformance->writes.items[i].judgement == judgement;
    return checks;
}

struct cause why_incomplete(const struct conformance *conformance)
{
    struct cause cause = {""};

    for (size_t i = 0; i < conformance->missing.count; i++) {
        append_text(cause.text, sizeof cause.text, "", i == 0 ? "the server lacks " : ", ");
        append_text(cause.text, sizeof cause.text, "", conformance->missing.items[i]);
    }
    if (*conformance->refusal != '\0') {
        append_text(cause.text, sizeof cause.text, "; ", "the server refused ");
        append_text(cause.text, sizeof cause.text, "", conformance->refusal);
    }
    if (*cause.text == '\0' && writes_with(conformance, JUDGED_INCOMPLETE) > 0)
        return (struct cause){"out of memory"};
    return cause;
}

/* Whether the program crashed by an exit code, and never refused a value in the proper way. */
static bool may_refuse_by_exit_code(const struct conformance *conformance)
{
    bool exits = false, refuses = false;

    for (size_t i = 0; i < list_count(&conformance->suite.values); i++) {
        const struct answer *answer = &conformance->examinations[i].answer;

        exits |= answer->response == RESPONSE_CRASHED && strncmp(answer->detail, "exit ", 5) == 0;
        refuses |= answer->response == RESPONSE_REFUSED;
    }
    return exits && !refuses && conformance->refusal_code == 0;
}

static void write_verdict(struct page *page, const struct conformance *conformance)
{
    static const char *const verdicts[] = {[JUDGED_PASSES] = "passes",
                                           [JUDGED_INCOMPLETE] = "is NOT FULLY CHECKED",
                                           [JUDGED_FAILS] = "FAILS"};
    const size_t writes =
        writes_with(conformance, JUDGED_FAILS) + writes_with(conformance, JUDGED_CRASHES);
    const struct cause cause = why_incomplete(conformance);
    char of_writes[80] = "";

    if (conformance->writes.count > 0)
        snprintf(of_writes, sizeof of_writes, ", and failed %zu of %zu checks of its writes",
                 writes, conformance->writes.count);
    page_paragraph(page, "%s%s %s: it got %zu of %zu values wrong%s.",
                   conformance->launch.binary != NULL ? "The server " : "",
                   decoder_name(conformance), verdicts[conformance->result],
                   conformance->failures - writes, conformance->judged, of_writes);
    if (conformance->only_count > 0)
        page_paragraph(page, "Only the checks and values named by --only were run.");
    if (*cause.text != '\0')
        page_paragraph(page, "INCOMPLETE, so this is not a pass: %s.", cause.text);
    else if (is_chosen(conformance, CHECK_OF_VALUES) && !conformance->accepted_any)
        page_paragraph(page,
                       "It accepted no value at all, so its refusals prove nothing. Run it by hand "
                       "on a valid value to see its own errors, and check --encoding.");
    if (may_refuse_by_exit_code(conformance))
        page_paragraph(
            page,
            "An exit code other than 0 counts as a crash. To refuse a value, print \"invalid\", "
            "or exit with a code that no crash gives and name it with --refusal-code.");
}

static void write_totals(struct page *page, const struct conformance *conformance)
{
    page_columns(page, "result|>values");
    for (enum judgement i = 0; i < JUDGEMENTS; i++) {
        if (headings[i] == NULL || (i == JUDGED_INCOMPLETE && conformance->totals[i] == 0))
            continue;
        page_text(page, headings[i]);
        page_cell(page, is_failure(i) && conformance->totals[i] > 0 ? TONE_BAD : TONE_PLAIN, "%zu",
                  conformance->totals[i]);
    }
    page_table_end(page);
}

static void write_checks(struct page *page, const struct conformance *conformance)
{
    static const enum tone tones[JUDGEMENTS] = {
        [JUDGED_INCOMPLETE] = TONE_WARNING, [JUDGED_FAILS] = TONE_BAD, TONE_BAD};
    const struct write_check *checks = conformance->writes.items;

    page_heading(page, "Writes, each read back and compared with ours");
    page_columns(page, "check|result|>cases|>wrong|>noted");
    for (const struct write_check *check = checks; check < checks + conformance->writes.count;
         check++) {
        page_text(page, check->name);
        page_cell(page, tones[check->judgement], "%s", judgement_name(check->judgement));
        page_text(page, grouped(cases_of(check)).text);
        page_text(page, grouped(check->cases[JUDGED_FAILS] + check->cases[JUDGED_CRASHES]).text);
        page_text(page, grouped(check->cases[JUDGED_NOTED]).text);
    }
    page_table_end(page);
    for (const struct write_check *check = checks; check < checks + conformance->writes.count;
         check++)
        if (check->judgement == JUDGED_NOTED || check->judgement == JUDGED_INCOMPLETE)
            page_item(page, "%s, first in the case %s.", check->name, check->detail);
}

void conform_page(struct page *page, const void *result)
{
    const struct conformance *conformance = result;

    write_verdict(page, conformance);
    if (conformance->judged > 0)
        write_totals(page, conformance);
    if (conformance->failures > 0)
        page_paragraph(page, "-o DIR saves each value that failed in DIR/values/.");
    defects_page(page, conformance);
    if (conformance->writes.count > 0)
        write_checks(page, conformance);
    if (conformance->totals[JUDGED_NOTED] > 0)
        write_noted(page, conformance);
}

static json_t *writes_json(const struct conformance *conformance)
{
    json_t *writes = json_array();

    for (size_t i = 0; i < conformance->writes.count; i++) {
        const struct write_check *check = &conformance->writes.items[i];

        json_array_append_new(
            writes, json_pack("{s:s, s:s, s:o, s:o, s:o, s:o}", "name", check->name, "result",
                              judgement_name(check->judgement), "cases",
                              json_count(cases_of(check)), "wrong",
                              json_count(check->cases[JUDGED_FAILS] + check->cases[JUDGED_CRASHES]),
                              "noted", json_count(check->cases[JUDGED_NOTED]), "detail",
                              check->judgement != JUDGED_PASSES ? json_phrase(check->detail)
                                                                : json_null()));
    }
    return writes;
}

json_t *conform_json(const void *result)
{
    const struct conformance *conformance = result;
    const char *decoder = decoder_name(conformance);
    json_t *values = json_array(), *missing = json_array();

    for (size_t i = 0; i < conformance->missing.count; i++)
        json_array_append_new(missing, json_string(conformance->missing.items[i]));
    for (size_t i = 0; i < list_count(&conformance->suite.values); i++) {
        const struct examination *examination = &conformance->examinations[i];

        if (!examination->asked)
            continue;
        json_array_append_new(
            values, json_pack("{s:s, s:s, s:o, s:s, s:s, s:o, s:s, s:o, s:s}", "name",
                              suite_name(&conformance->suite, i), "description",
                              describe_value(list_at(&conformance->suite.values, i)).text, "size",
                              json_count(list_at(&conformance->suite.values, i).size), "verdict",
                              hlg_verdict_name(examination->info.verdict), "reason",
                              hlg_reason_name(examination->info.reason), "count",
                              json_count(examination->count), "response",
                              response_name(examination->answer.response), "detail",
                              json_phrase(examination->answer.detail), "result",
                              judgement_name(examination->judgement)));
    }
    return json_pack("{s:i, s:s, s:o, s:s, s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "schema", 1,
                     "version", HLG_VERSION, "decoder", json_phrase(decoder), "encoding",
                     hlg_encoding_name(conformance->encoding), "seed",
                     json_count(conformance->seed), "result", judgement_name(conformance->result),
                     "failures", json_count(conformance->failures), "findings",
                     defects_json(conformance), "missing", missing, "writes",
                     writes_json(conformance), "values", values);
}

/* A failure's body is the findings that it belongs to: those of a check of writes, or `defect`. */
static bool write_testcase(FILE *out, const struct conformance *conformance, const char *group,
                           const char *name, enum judgement judgement, const char *detail,
                           size_t defect)
{
    const bool has_type = judgement >= JUDGED_INCOMPLETE;
    const char *element = is_failure(judgement) ? "failure" : has_type ? "error" : "system-out";
    bool written = true;

    fprintf(out, "<testcase classname=\"%s\" name=\"%s\"><%s", group, name, element);
    fprintf(out, has_type ? " type=\"%s\" message=\"" : ">", judgement_name(judgement));
    write_string(out, detail, AS_XML);
    fputs(has_type ? "\">" : "", out);
    for (size_t i = 0; is_failure(judgement) && i < conformance->defects.count; i++)
        if (i == defect || strcmp(conformance->defects.items[i].check, name) == 0)
            written &= defect_xml(out, conformance, i);
    fprintf(out, "</%s></testcase>\n", element);
    return written;
}

bool conform_junit(FILE *out, const void *result)
{
    const struct conformance *conformance = result;
    bool written = true;

    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
          "<testsuite name=\"hllguard conform ",
          out);
    write_string(out, decoder_name(conformance), AS_XML);
    fprintf(out, "\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\">\n",
            conformance->judged + conformance->writes.count, conformance->failures,
            conformance->totals[JUDGED_INCOMPLETE] + writes_with(conformance, JUDGED_INCOMPLETE));
    for (size_t i = 0; i < list_count(&conformance->suite.values); i++) {
        const struct examination *examination = &conformance->examinations[i];

        if (examination->asked)
            written &= write_testcase(out, conformance, hlg_verdict_name(examination->info.verdict),
                                      suite_name(&conformance->suite, i), examination->judgement,
                                      examination->answer.detail, examination->defect);
    }
    for (size_t i = 0; i < conformance->writes.count; i++) {
        const struct write_check *check = &conformance->writes.items[i];

        written &= write_testcase(out, conformance, "write", check->name, check->judgement,
                                  check->detail, SIZE_MAX);
    }
    fputs("</testsuite>\n</testsuites>\n", out);
    return written;
}
