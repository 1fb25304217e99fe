#include "reports/conform_defects.h"
#include "fuzz/conform/describe.h"

#include <inttypes.h>
#include <string.h>

enum {
    LINES_SHOWN = 50 /* of a crashed decoder's output, except in JSON */
};

/* What every format says of a defect. */
struct defect_text {
    char title[120];
    const char *value; /* its name, or NULL if the case stores no value of the suite */
    struct description description;
    char expected[sizeof(struct description) + 40];
    char *replay; /* NULL if memory ran out */
};

static void write_option(FILE *out, const char *option, const char *word)
{
    fputs(option, out);
    write_shell_word(out, word);
}

/* The command of this run, cut down to one value or check. */
static char *replay_command(const struct conformance *conformance, const char *name)
{
    const struct launch *launch = &conformance->launch;
    char *command = NULL;
    size_t size;
    FILE *out = open_memstream(&command, &size);

    if (out == NULL)
        return NULL;
    fprintf(out, "hllguard conform --only %s", name);
    if (conformance->encoding != HLG_ENCODING_REDIS)
        fprintf(out, " --encoding %s", hlg_encoding_name(conformance->encoding));
    if (conformance->estimator != HLG_ESTIMATOR_ERTL)
        fprintf(out, " --estimator %s", hlg_estimator_name(conformance->estimator));
    if (conformance->seed != 1)
        fprintf(out, " --seed %" PRIu64, conformance->seed);
    if (conformance->timeout_seconds != DEFAULT_TIMEOUT_SECONDS)
        fprintf(out, " --timeout %u", conformance->timeout_seconds);
    if (conformance->refusal_code != 0)
        fprintf(out, " --refusal-code %d", conformance->refusal_code);
    if (launch->binary != NULL)
        write_option(out, " --spawn ", launch->binary);
    for (size_t i = 0; i < launch->argument_count; i++)
        write_option(out, " --spawn-arg ", launch->arguments[i]);
    for (size_t i = 0; launch->binary == NULL && conformance->program[i] != NULL; i++)
        write_option(out, i == 0 ? " -- " : " ", conformance->program[i]);
    if (fclose(out) == 0)
        return command;
    free(command);
    return NULL;
}

static void set_expected(struct defect_text *text, const struct examination *examination,
                         hlg_bytes value)
{
    if (examination->info.verdict != HLG_VERDICT_VALID)
        snprintf(text->expected, sizeof text->expected, "%s: it is %s",
                 examination->info.verdict == HLG_VERDICT_IRREGULAR ? "any answer" : "a refusal",
                 describe_verdict(value).text);
    else if (examination->count == UINT64_MAX)
        snprintf(text->expected, sizeof text->expected, "any answer: it is valid, but saturated");
    else
        snprintf(text->expected, sizeof text->expected, "the count %s",
                 grouped(examination->count).text);
}

/* The caller frees `replay`. */
static struct defect_text text_of(const struct conformance *conformance, size_t index)
{
    const struct defect *defect = &conformance->defects.items[index];
    const bool is_write = strcmp(defect->check, CHECK_OF_VALUES) != 0;
    struct defect_text text = {.expected =
                                   "the registers, reply and count that our own sketch gives"};

    snprintf(text.title, sizeof text.title, "Finding %zu of %zu: %s%s%s, in %zu case%s", index + 1,
             conformance->defects.count, is_write ? defect->check : "", is_write ? " " : "",
             judgement_name(defect->judgement), defect->cases, defect->cases == 1 ? "" : "s");
    if (defect->value != NO_VALUE) {
        const struct examination *examination = &conformance->examinations[defect->value];
        const hlg_bytes value = list_at(&conformance->suite.values, defect->value);

        text.value = suite_name(&conformance->suite, defect->value);
        text.description = describe_value(value);
        if (!is_write || examination->info.verdict >= HLG_VERDICT_INVALID)
            set_expected(&text, examination, value);
    }
    text.replay = replay_command(conformance, is_write ? defect->check : text.value);
    return text;
}

static const char *line_after(const char *line)
{
    const char *end = strchrnul(line, '\n');

    return end + (*end != '\0');
}

static void write_output(FILE *out, const char *line, const char *indent, enum markup markup)
{
    for (size_t shown = 0; *line != '\0' && shown < LINES_SHOWN; shown++, line = line_after(line)) {
        fputs(strchr("\r\n", *line) == NULL ? indent : "", out);
        write_text(out, line, strcspn(line, "\r\n"), markup);
        fputc('\n', out);
    }
    if (*line != '\0')
        fprintf(out, "%s(--json has the rest.)\n", indent);
}

void defects_page(struct page *page, const struct conformance *conformance)
{
    const bool is_html = page->medium == MEDIUM_HTML;

    for (size_t i = 0; i < conformance->defects.count; i++) {
        const struct defect *defect = &conformance->defects.items[i];
        const struct defect_text text = text_of(conformance, i);

        page->out_of_memory |= text.replay == NULL;
        page_heading(page, text.title);
        if (text.value != NULL)
            page_item(page, "Value: %s (%s)", text.value, text.description.text);
        page_item(page, "Expected: %s", text.expected);
        page_item(page, "Got: %s", defect->detail);
        page_item(page, "Replay:");
        page_command(page, text.replay != NULL ? text.replay : "");
        if (defect->output != NULL && *defect->output != '\0') {
            page_item(page, "It printed:");
            fputs(is_html ? "<pre>" : "", page->out);
            write_output(page->out, defect->output, is_html ? "" : "    ",
                         is_html ? AS_XML : AS_PLAIN);
            fputs(is_html ? "</pre>\n" : "", page->out);
        }
        free(text.replay);
    }
}

json_t *defects_json(const struct conformance *conformance)
{
    json_t *findings = json_array();

    for (size_t i = 0; i < conformance->defects.count; i++) {
        const struct defect *defect = &conformance->defects.items[i];
        const struct defect_text text = text_of(conformance, i);
        json_t *output = json_array(), *values = json_array();

        for (const char *line = defect->output; line != NULL && *line != '\0';
             line = line_after(line))
            json_array_append_new(output, json_text(line, strcspn(line, "\r\n")));
        for (size_t j = 0; j < list_count(&conformance->suite.values); j++)
            if (is_failure(conformance->examinations[j].judgement) &&
                conformance->examinations[j].defect == i)
                json_array_append_new(values, json_string(suite_name(&conformance->suite, j)));

        json_t *finding = json_pack(
            "{s:s, s:s, s:o, s:s?, s:s?, s:s, s:o, s:s, s:o, s:o}", "check", defect->check,
            "result", judgement_name(defect->judgement), "cases", json_count(defect->cases),
            "value", text.value, "description", text.value != NULL ? text.description.text : NULL,
            "expected", text.expected, "got", json_phrase(defect->detail), "replay", text.replay,
            "output", output, "values", values);
        free(text.replay);
        if (json_array_append_new(findings, finding) != 0) {
            json_decref(findings);
            return NULL;
        }
    }
    return findings;
}

static void write_field(FILE *out, const char *label, const char *text)
{
    fputs(label, out);
    write_string(out, text, AS_XML);
    fputc('\n', out);
}

bool defect_xml(FILE *out, const struct conformance *conformance, size_t index)
{
    const struct defect *defect = &conformance->defects.items[index];
    const struct defect_text text = text_of(conformance, index);

    if (text.replay == NULL)
        return false;
    write_field(out, "", text.title);
    if (text.value != NULL)
        fprintf(out, "Value: %s (%s)\n", text.value, text.description.text);
    write_field(out, "Expected: ", text.expected);
    write_field(out, "Got: ", defect->detail);
    write_field(out, "Replay: ", text.replay);
    if (defect->output != NULL)
        write_output(out, defect->output, "", AS_XML);
    free(text.replay);
    return true;
}
