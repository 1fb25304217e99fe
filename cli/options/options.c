#include "cli/options/options.h"

#include <getopt.h>
#include <string.h>

enum {
    OPTIONS_MAX = 96,
    FIRST_LONG = 256
};

static const struct option_row help_row = {"help", 'h', "", "show this help"};

int parse_number(const char *option, const char *text, uint64_t low, uint64_t high, uint64_t *value)
{
    const char *end = parse_decimal(text, high, value);

    if (end != NULL && *end == '\0' && *value >= low)
        return EXIT_DONE;
    return fail(EXIT_USAGE, "--%s takes a whole number from %s to %s, in plain digits; not \"%s\"",
                option, grouped(low).text, grouped(high).text, text);
}

int parse_choice(const char *what, const char *text, choice_name *name)
{
    char choices[512] = "";

    for (int i = 0; name(i) != NULL; i++) {

        if (strcmp(name(i), text) == 0)
            return i;
        append_text(choices, sizeof choices, ", ", name(i));
    }
    return fail(-1, "unknown %s \"%s\"; choose from %s", what, text, choices);
}

void print_choices(const char *heading, choice_name *name)
{
    int width = 0;

    printf("\n%s:\n ", heading);
    for (int i = 0; name(i) != NULL; i++) {
        if (width > 70) {
            fputs("\n ", stdout);
            width = 0;
        }
        width += printf(" %s", name(i));
    }
    fputc('\n', stdout);
}

static bool is_heading(const struct option_row *row)
{
    return row->name[0] == '\0';
}

static void print_row(const struct option_row *row)
{
    int width = row->letter ? printf("  -%c, ", row->letter) : printf("      ");

    width += printf("--%s %s", row->name, row->value);
    printf("%*s%s\n", width < 29 ? 29 - width : 1, "", row->help);
}

void print_options(const struct option_row *rows)
{
    print_row(&help_row);
    for (; rows->name != NULL; rows++) {
        if (is_heading(rows))
            printf("\n%s:\n", rows->help);
        else
            print_row(rows);
    }
}

static int store(const struct option_row *row, int count, char **words)
{
    struct texts *texts = row->pairs != NULL ? row->pairs : row->texts;

    if (row->flag != NULL) {
        *row->flag = true;
    } else if (row->text != NULL && *row->text == NULL) {
        *row->text = optarg;
    } else if (row->number != NULL && !row->number->given) {
        row->number->given = true;
        return parse_number(row->name, optarg, row->low, row->high, &row->number->value);
    } else if (row->choice != NULL && !row->choice->given) {
        *row->choice = (struct choice){true, parse_choice(row->what, optarg, row->names)};
        return row->choice->index < 0 ? EXIT_USAGE : EXIT_DONE;
    } else if (texts == NULL || texts->count == REPEATS_MAX) {
        return fail(EXIT_USAGE, "--%s is given too many times", row->name);
    } else if (row->pairs != NULL && (optind == count || words[optind][0] == '-')) {
        return fail(EXIT_USAGE, "--%s takes two values, %s", row->name, row->value);
    } else {
        texts->items[texts->count++] = optarg;
        if (row->pairs != NULL)
            texts->items[texts->count++] = words[optind++];
    }
    return EXIT_DONE;
}

/* Abbreviations are refused, or adding an option could break a script that used one. */
static bool is_spelt_out(const struct option_row *row, char **words)
{
    const char *word = words[optind - (optarg == words[optind - 1] ? 2 : 1)];

    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): getopt finds only rows that exist */
    return strcspn(word + 2, "=") == strlen(row->name);
}

int parse_options(const struct option_row *rows, int count, char **words, int *first_operand,
                  bool *help)
{
    struct option_row all[OPTIONS_MAX] = {help_row};
    struct option options[OPTIONS_MAX] = {{0}};
    char letters[2 * OPTIONS_MAX] = ":";
    int found;

    all->flag = help;
    for (int i = 0; all[i].name != NULL; i++) {
        while (rows->name != NULL && is_heading(rows))
            rows++;
        all[i + 1] = *rows;
        rows += rows->name != NULL;
        options[i] = (struct option){all[i].name, all[i].flag == NULL, NULL, FIRST_LONG + i};
        if (all[i].letter != 0)
            snprintf(strchr(letters, '\0'), 3, "%c%s", all[i].letter,
                     options[i].has_arg ? ":" : "");
    }
    while ((found = getopt_long(count, words, letters, options, NULL)) != -1) {
        const struct option_row *row = all;
        const char *word = words[optind - 1];

        if (found == ':')
            return fail(EXIT_USAGE, "%s needs a value", word);
        if (found == '?' && optopt > 0 && optopt < FIRST_LONG)
            return fail(EXIT_USAGE, "unknown option -%c; see hllguard %s --help", optopt, *words);
        if (found == '?')
            return fail(EXIT_USAGE, "unknown option %.*s; see hllguard %s --help",
                        (int)strcspn(word, "="), word, *words);
        if (found >= FIRST_LONG && !is_spelt_out(row += found - FIRST_LONG, words))
            return fail(EXIT_USAGE, "write --%s in full", row->name);
        while (found < FIRST_LONG && row->letter != found)
            row++;
        if (store(row, count, words) != EXIT_DONE)
            return EXIT_USAGE;
    }
    *first_operand = optind;
    return EXIT_DONE;
}
