#include "cli/command.h"

#include "common/redis/uri.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

char *repeat_command(const struct arguments *arguments, struct number seed)
{
    char *line = NULL;
    size_t size;
    FILE *out = open_memstream(&line, &size);

    if (out == NULL)
        return NULL;
    fputs("hllguard", out);
    for (int i = 0; i < arguments->word_count; i++) {
        fputc(' ', out);
        write_shell_word(out, arguments->words[i]);
        if (i == 0 && !seed.given)
            fputs(" --seed 1", out);
    }
    fclose(out);
    return line;
}

static void print_help(const struct command *command)
{
    printf("usage: hllguard %s %s\n\n%s\n\noptions:\n", command->name, command->usage,
           command->description);
    print_options(command->options);
    if (command->more_help != NULL)
        command->more_help();
    printf("\nexample:\n  %s\n", command->example);
}

/* The options are read from a copy of the words, which getopt_long may reorder. The originals lose
 * their passwords, since the process list and each report show them. */
static char **copy_words(int count, char **words, size_t *size)
{
    *size = ((size_t)count + 1) * sizeof *words;
    for (int i = 0; i < count; i++)
        *size += strlen(words[i]) + 1;

    char **copy = calloc(1, *size), *next = copy != NULL ? (char *)(copy + count + 1) : NULL;
    for (int i = 0; i < count && copy != NULL; i++) {
        copy[i] = next;
        next = stpcpy(next, words[i]) + 1;
        uri_remove_password(words[i]);
    }
    return copy;
}

int run_command(const struct command *command, int count, char **words)
{
    struct arguments arguments = {.word_count = count, .words = words};
    size_t size;
    char **reordered = copy_words(count, words, &size);

    if (reordered == NULL)
        return out_of_memory();

    bool help = false;
    int first = 0;
    int code = parse_options(command->options, count, reordered, &first, &help);

    arguments.operands = reordered + first;
    arguments.count = count - first;
    if (code == EXIT_DONE && help)
        print_help(command);
    else if (code == EXIT_DONE && (arguments.count < command->fewest_operands ||
                                   arguments.count > command->most_operands))
        code = fail(EXIT_USAGE, "too %s arguments; usage: hllguard %s %s",
                    arguments.count < command->fewest_operands ? "few" : "many", command->name,
                    command->usage);
    else if (code == EXIT_DONE)
        code = command->run(&arguments);
    sodium_memzero(reordered, size);
    free(reordered);
    return code;
}
