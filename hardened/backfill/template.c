#include "hardened/backfill/template.h"

#include "hardened/policy/policy.h"

#include <string.h>

/* Those conversions of strftime that do not depend on the local zone. */
#define CLOCK_CONVERSIONS "HIMSRTp%"
#define DATE_CONVERSIONS "YyGgmbBdejVUWuwaAF"

static bool check_conversions(struct template_part *part, enum field_kind *kind,
                              struct problem *problem)
{
    if (strlen(part->format) > FORMAT_MAX)
        return bad_input(problem, "the template's format for <%s> is longer than %d bytes",
                         part->name, FORMAT_MAX);
    *kind = FIELD_CLOCK;
    part->unit = 86400;
    for (const char *at = part->format; (at = strchr(at, '%')) != NULL; at++) {
        at += at[1] == '-' ? 2 : 1;
        if (*at == '\0' || strchr(CLOCK_CONVERSIONS DATE_CONVERSIONS, *at) == NULL)
            return bad_input(
                problem,
                "the template's <%s:%s> has an unknown conversion, %%%.1s; write a day as "
                "%%Y-%%m-%%d, an hour as %%H, and a week as %%G-W%%V",
                part->name, part->format, at);
        if (strchr(DATE_CONVERSIONS, *at) != NULL)
            *kind = FIELD_DATE;
        else
            part->unit = 1;
    }
    return true;
}

/* `text` is what stood between < and >. A star is allowed, so that a pattern can be pasted. */
static bool parse_placeholder(struct template_part *part, char *text, struct input_format *format,
                              struct problem *problem)
{
    char *colon = strchr(text, ':');
    const size_t size = strlen(text);
    enum field_kind kind = FIELD_TEXT;

    if (colon != NULL && strchr(colon, '%') != NULL) {
        *colon = '\0';
        part->format = colon + 1;
    } else if (size > 0 && text[size - 1] == '*') {
        text[size - 1] = '\0';
    }
    part->name = text;
    if (*text == '\0')
        return bad_input(problem, "the template has a placeholder with no name; write <FIELD>");
    return (part->format == NULL || check_conversions(part, &kind, problem)) &&
           format_add_field(format, text, kind, &part->field, problem);
}

/* With {day} or %Y left as it is, every row would go to one wrong key. */
static bool check_literal(const char *literal, struct problem *problem)
{
    struct policy_counter counter = {.roles[POLICY_COUNTER].name.text = literal};

    return policy_lacks_templates(&(struct policy){.count = 1, .counters = &counter}, problem) ||
           bad_input(problem,
                     "the template's \"%s\" would stay as it is in the key's name; write a field "
                     "as <FIELD>, and a day as <FIELD:%%Y-%%m-%%d>",
                     literal);
}

bool template_parse(struct key_template *template, const char *text, struct input_format *format,
                    struct problem *problem)
{
    *template = (struct key_template){strdup(text)};
    if (template->text == NULL || !array_reserve(&template->name, 1))
        return no_memory(problem);
    for (char *rest = template->text; rest != NULL;) {
        struct template_part part = {strsep(&rest, "<")};
        char *inside = strsep(&rest, ">");

        if (strchr(part.literal, '>') != NULL ||
            (inside != NULL && (rest == NULL || strchr(inside, '<') != NULL)))
            return bad_input(problem, "the template %s has a < or a > without its partner", text);
        if (!check_literal(part.literal, problem) ||
            (inside != NULL && !parse_placeholder(&part, inside, format, problem)))
            return false;
        if (!array_push(&template->parts, part))
            return no_memory(problem);
    }
    return format->field_count == 0 || format->column != NULL ||
           bad_input(problem, "the template names fields of a row, so say with --column which "
                              "field is counted");
}

/* strftime would take a tenth of a backfill's time, so recent results are kept. */
static hlg_bytes format_time(struct template_part *part, time_t time)
{
    const time_t start = time - (time % part->unit + part->unit) % part->unit;
    struct formatted_time *recent = &part->recent[(size_t)(start / part->unit) % RECENT_TIMES];
    struct tm parts;

    if ((recent->size == 0 || recent->start != start) && gmtime_r(&start, &parts) != NULL) {
        recent->start = start;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* check_conversions has read it */
        recent->size = strftime(recent->text, sizeof recent->text, part->format, &parts);
#pragma GCC diagnostic pop
    }
    return (hlg_bytes){recent->text, recent->size};
}

bool template_expand(struct key_template *template, const struct batch *batch, size_t row)
{
    template->name.count = 0;
    for (size_t i = 0; i < template->parts.count; i++) {
        struct template_part *part = &template->parts.items[i];
        hlg_bytes value = {0};

        if (part->format != NULL)
            value = format_time(part, batch->times[row][part->field]);
        else if (part->name != NULL)
            value = batch->fields[row][part->field];
        if (!bytes_append(&template->name, part->literal, strlen(part->literal)) ||
            (value.size > 0 && !bytes_append(&template->name, value.data, value.size)))
            return false;
    }
    return true;
}

time_t template_time(const struct key_template *template, const struct batch *batch, size_t row)
{
    for (size_t i = 0; i < template->parts.count; i++)
        if (template->parts.items[i].format != NULL)
            return batch->times[row][template->parts.items[i].field];
    return 0;
}

void template_free(struct key_template *template)
{
    free(template->text);
    array_free(&template->parts);
    array_free(&template->name);
}
