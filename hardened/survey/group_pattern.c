/* Writes a group of key names as a pattern of the policy. */
#include "hardened/survey/groups.h"

#include <string.h>

enum {
    LITERALS_MAX = 90 /* bytes in a pattern, which leaves room for placeholders and a witness */
};

static void append(char text[PATTERN_MAX + 1], const char *more)
{
    const size_t size = strlen(text);

    snprintf(text + size, PATTERN_MAX + 1 - size, "%s", more);
}

/* `used` lists the placeholders' names so far, and a repeated one gets a number. */
static void append_placeholder(char *text, const struct field *field, uint64_t names,
                               const char *star, bool is_left_out, unsigned used[4])
{
    static const char *const titles[] = {"day", "time", "id", "name"};
    const size_t kind = 2 * field->days > names                            ? 0
                        : 2 * (field->days + field->other_periods) > names ? 1
                        : field->is_number                                 ? 2
                                                                           : 3;
    char placeholder[WORD_MAX];

    snprintf(placeholder, sizeof placeholder, "<%s%.0u%s>", titles[kind],
             used[kind] > 0 ? used[kind] + 1 : 0, star);
    used[kind]++;
    append(text, is_left_out ? "all" : placeholder);
}

void group_pattern(const struct group *group, unsigned without, char text[PATTERN_MAX + 1])
{
    const char separator[2] = {group->period_separator};
    size_t literals = strlen(group->head);
    unsigned used[4] = {0};

    snprintf(text, PATTERN_MAX + 1, "%s", group->head);
    if (group->field_count == 0)
        append(text, without != 0 ? "all" : "<name*>");
    for (size_t i = 0; i < group->field_count; i++) {
        const struct field *field = field_at(group, i);
        const bool is_last = i + 1 == group->field_count;
        const unsigned bits = 1U << i | (is_last && *separator == '\0' ? FINAL_PERIOD : 0);
        const bool closes_tag = group->tag_ends >> i == 1;
        const bool fits = (literals += strlen(field->word)) <= LITERALS_MAX;

        append(text, i == 0 || (i == 1 && strchr(group->head, ':') != NULL) ? "" : ":");
        append(text, fits ? field->word : "");
        if (!field->varies && fits)
            continue;
        append(text, (group->tag_ends & ((2U << i) - 1)) == 1U << i ? "{" : "");
        if (closes_tag && group->tag_has_tail) {
            append_placeholder(text, field, group->names, "", (without & bits) != 0, used);
            append(text, "}");
        }
        append_placeholder(text, field, group->names, is_last && *separator ? "*" : "",
                           (without & bits) != 0, used);
        append(text, closes_tag && !group->tag_has_tail ? "}" : "");
    }
    append(text, separator);
    if (*separator != '\0')
        append_placeholder(text, &group->final_period, group->names, "",
                           (without & FINAL_PERIOD) != 0, used);
}
