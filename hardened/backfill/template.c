#include "hardened/backfill/template.h"

#include "common/util/timestamp.h"

#include <string.h>

/* Those conversions of strftime that do not depend on the local zone. */
#define CLOCK_CONVERSIONS "HIMSRTp%"
#define DATE_CONVERSIONS "YyGgmbBdejVUWuwaAF"

enum {
    FORMAT_MAX = 64,
    FORMATTED_MAX = 5 * FORMAT_MAX + 1 /* no two bytes of a format give more than ten */
};

static int check_conversions(struct template_part *part)
{
    if (strlen(part->format) > FORMAT_MAX)
        return fail(EXIT_USAGE, "the template's format for <%s> is longer than %d bytes",
                    part->name, FORMAT_MAX);
    for (const char *at = part->format; (at = strchr(at, '%')) != NULL; at++) {
        at += at[1] == '-' ? 2 : 1;
        if (*at == '\0' || strchr(CLOCK_CONVERSIONS DATE_CONVERSIONS, *at) == NULL)
            return fail(EXIT_USAGE,
                        "the template's <%s:%s> has an unknown conversion, %%%.1s; write a day as "
                        "%%Y-%%m-%%d, an hour as %%H, and a week as %%G-W%%V",
                        part->name, part->format, at);
        part->needs_date |= strchr(DATE_CONVERSIONS, *at) != NULL;
    }
    return EXIT_DONE;
}

/* `text` is what stood between < and >. A star is allowed, so that a pattern can be pasted. */
static int parse_placeholder(struct template_part *part, char *text, struct input_format *format)
{
    char *colon = strchr(text, ':');
    const size_t size = strlen(text);

    if (colon != NULL && strchr(colon, '%') != NULL) {
        *colon = '\0';
        part->format = colon + 1;
    } else if (size > 0 && text[size - 1] == '*') {
        text[size - 1] = '\0';
    }
    part->name = text;
    if (*text == '\0')
        return fail(EXIT_USAGE, "the template has a placeholder with no name; write <FIELD>");
    while (part->field < format->field_count && strcmp(format->fields[part->field], text) != 0)
        part->field++;
    if (part->field == FIELDS_MAX)
        return fail(EXIT_USAGE, "the template names more than %d fields", FIELDS_MAX);
    if (part->field == format->field_count)
        format->fields[format->field_count++] = text;
    return part->format != NULL ? check_conversions(part) : EXIT_DONE;
}

int template_parse(struct key_template *template, const char *text, const char *time_layout,
                   struct input_format *format)
{
    bool has_time = false;

    *template = (struct key_template){strdup(text), .time_layout = time_layout};
    if (template->text == NULL)
        return out_of_memory();
    for (char *rest = template->text; rest != NULL;) {
        struct template_part part = {strsep(&rest, "<")};
        char *inside = strsep(&rest, ">");

        if (strchr(part.literal, '>') != NULL ||
            (inside != NULL && (rest == NULL || strchr(inside, '<') != NULL)))
            return fail(EXIT_USAGE, "the template %s has a < or a > without its partner", text);

        const int code = inside != NULL ? parse_placeholder(&part, inside, format) : EXIT_DONE;
        if (code != EXIT_DONE)
            return code;
        if (!array_push(&template->parts, part))
            return out_of_memory();
        has_time |= part.format != NULL;
    }
    if (time_layout != NULL && !has_time)
        return fail(EXIT_USAGE, "--time-format needs a time in the template, as in "
                                "<time:%%Y-%%m-%%d>");
    if (time_layout != NULL && strstr(time_layout, "%Z") != NULL &&
        strstr(time_layout, "%z") == NULL)
        return fail(EXIT_USAGE,
                    "--time-format cannot get an offset from %%Z, since a name such as "
                    "CST has several. If the zone is UTC, write its name in place of "
                    "%%Z. Otherwise put offsets, such as -0600, in the log, and use %%z");
    if (format->field_count > 0 && format->column == NULL)
        return fail(EXIT_USAGE, "the template names fields of a row, so say with --column which "
                                "field is counted");
    return EXIT_DONE;
}

static bool read_time(struct key_template *template, const struct template_part *part,
                      hlg_bytes value, struct tm *parts)
{
    time_t seconds;
    const enum timestamp_kind kind = parse_timestamp(value, template->time_layout, &seconds);

    if (kind == TIMESTAMP_DATED || (kind == TIMESTAMP_CLOCK && !part->needs_date))
        return gmtime_r(&seconds, parts) != NULL;
    if (value.size == 0)
        snprintf(template->problem, sizeof template->problem, "<%.64s> has no value", part->name);
    else
        snprintf(template->problem, sizeof template->problem, "<%.64s> is \"%.*s\", which %s",
                 part->name, (int)smaller(value.size, 80), (const char *)value.data,
                 kind == TIMESTAMP_CLOCK ? "has no date (in a W3C log, use <date> or <date-time>)"
                 : template->time_layout != NULL
                     ? "is not a date, with its year, in the form of --time-format"
                     : "is not a time in a known form (--time-format can describe it, as in "
                       "'%m/%d/%Y %H:%M')");
    return false;
}

int template_expand(struct key_template *template, const hlg_bytes fields[FIELDS_MAX])
{
    template->name.count = 0;
    for (size_t i = 0; i < template->parts.count; i++) {
        const struct template_part *part = &template->parts.items[i];
        hlg_bytes value = part->name != NULL ? fields[part->field] : (hlg_bytes){0};
        char formatted[FORMATTED_MAX];
        struct tm parts;

        if (part->format != NULL) {
            if (!read_time(template, part, value, &parts))
                return EXIT_USAGE;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* check_conversions has read it */
            value =
                (hlg_bytes){formatted, strftime(formatted, sizeof formatted, part->format, &parts)};
#pragma GCC diagnostic pop
        }
        if (!bytes_append(&template->name, part->literal, strlen(part->literal)) ||
            (value.size > 0 && !bytes_append(&template->name, value.data, value.size)))
            return out_of_memory();
    }
    return EXIT_DONE;
}

void template_free(struct key_template *template)
{
    free(template->text);
    array_free(&template->parts);
    array_free(&template->name);
}
