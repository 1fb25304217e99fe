#include "cli/options/attack_settings.h"
#include "common/util/number.h"

#include <string.h>

int parse_shape(const char *text, struct shape *shape)
{
    struct problem problem;

    return shape_parse(shape, text, &problem) ? EXIT_DONE : report_problem(&problem);
}

void list_shapes(void)
{
    puts("\nshapes (ranges include both ends; addresses are only text to be counted):");
    for (size_t i = 0; i < SHAPE_KINDS; i++)
        printf("  %s", shape_kinds[i]->syntax);
    puts("\n  In a mask, ?d is a digit, ?h lower-case hex, ?l a letter, ?b base64url, ?? a "
         "question mark.");
}

int parse_capabilities(const char *text, unsigned *has)
{
    if (strcmp(text, "none") == 0)
        return EXIT_DONE;
    for (bool more = true; more; text += *text == ',') {
        char name[64];

        text += strspn(text, " ");

        const int size = (int)strcspn(text, ", ");
        snprintf(name, sizeof name, "%.*s", size, text);
        if (strcmp(name, "none") == 0)
            return fail(EXIT_USAGE, "--outsider none stands alone: it means no capability at all");

        const int bit = parse_choice("capability", name, capability_name);
        if (bit < 0)
            return EXIT_USAGE;
        *has |= 1U << bit;
        text += size;
        text += strspn(text, " ");
        more = *text != '\0';
    }
    return EXIT_DONE;
}

void list_capabilities(void)
{
    puts("\ncapabilities, for --outsider (the outsider can):");
    for (int bit = 0; capability_name(bit) != NULL; bit++)
        printf("  %-11s%s\n", capability_name(bit), capability_words(1U << bit).text);
    printf("  %-11s%s\n", "none", capability_words(0).text);
}

static int parse_shard(const char *text, const struct attack *attack, struct plan *plan)
{
    const char *end = parse_decimal(text, UINT32_MAX, &plan->shard);

    end = end != NULL && *end == '/' ? parse_decimal(end + 1, UINT32_MAX, &plan->shards) : NULL;
    if (end == NULL || *end != '\0' || plan->shard == 0 || plan->shard > plan->shards)
        return fail(EXIT_USAGE, "--shard takes I/N, with I from 1 to N; not \"%s\"", text);
    if ((attack->settings & SETTING_SHARD) == 0)
        return fail(EXIT_USAGE, "%s is no search, and cannot be split with --shard", attack->name);
    plan->shard--; /* the plan counts from 0 */
    return EXIT_DONE;
}

static int refuse_setting(const char *option, enum setting setting, const struct attack *attack)
{
    char takers[256] = "";

    for (size_t i = 0; i < ATTACKS; i++)
        if (attacks[i]->settings & setting)
            append_text(takers, sizeof takers, " ", attacks[i]->name);
    return fail(EXIT_USAGE, "%s is not for %s, but for: %s", option, attack->name, takers);
}

int parse_settings(const struct attack_settings *given, const struct attack *attack,
                   struct plan *plan)
{
    const struct {
        const char *option;
        enum setting setting;
        bool given;
    } settings[] = {
        {"--registers", SETTING_REGISTERS, given->registers.given},
        {"--max-rank", SETTING_MAX_RANK, given->max_rank.given},
        {"--threshold", SETTING_THRESHOLD, given->threshold.given},
        {"--count", SETTING_COUNT, given->count != NULL},
        {"--prefix-length", SETTING_PREFIX_LENGTH, given->prefix_length != NULL},
    };
    uint64_t prefix = 0;

    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (settings[i].given && (attack->settings & settings[i].setting) == 0)
            return refuse_setting(settings[i].option, settings[i].setting, attack);
    plan->registers = given->registers.value;
    plan->threshold = given->threshold.value;
    plan->max_rank = (unsigned)given->max_rank.value;
    if (plan->registers > model_registers(plan->model))
        return fail(EXIT_USAGE, "--registers must be from 1 to %s for this sketch",
                    grouped(model_registers(plan->model)).text);
    if (given->count != NULL && strcmp(given->count, "max") == 0)
        plan->count = SATURATED;
    else if (given->count != NULL &&
             parse_number("count", given->count, 1, INT64_MAX, &plan->count) != 0)
        return EXIT_USAGE;
    if (given->prefix_length != NULL && strcmp(given->prefix_length, "any") == 0)
        plan->prefix_length = PREFIX_UNKNOWN;
    else if (given->prefix_length != NULL &&
             parse_number("prefix-length", given->prefix_length, 0, ELEMENT_MAX, &prefix) != 0)
        return EXIT_USAGE;
    else
        plan->prefix_length = (int)prefix;
    return given->shard != NULL ? parse_shard(given->shard, attack, plan) : EXIT_DONE;
}
