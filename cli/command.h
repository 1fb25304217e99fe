/* A command: its help, its options, and the function that does it. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "cli/options/common.h"
#include "common/util/table.h"

struct arguments {
    int count;
    char **operands;
    int word_count;
    char **words; /* the command line as typed, from the command's name on */
};

struct command {
    const char *name;
    const char *summary;
    const char *usage;
    const char *description;
    const char *example;
    const struct option_row *options; /* filled in before `run` is called */
    int fewest_operands, most_operands;
    int (*run)(const struct arguments *arguments);
    void (*more_help)(void); /* may be NULL */
};

#define COMMAND_TABLE(ROW)                                                                         \
    ROW(COMMAND_EVALUATE, evaluate_command)                                                        \
    ROW(COMMAND_ATTACK, attack_command)                                                            \
    ROW(COMMAND_COUNT, count_command)                                                              \
    ROW(COMMAND_MERGE, merge_command)                                                              \
    ROW(COMMAND_INTERSECT, intersect_command)                                                      \
    ROW(COMMAND_CONVERT, convert_command)                                                          \
    ROW(COMMAND_INSPECT, inspect_command)                                                          \
    ROW(COMMAND_AUDIT, audit_command)                                                              \
    ROW(COMMAND_COMPARE, compare_command)                                                          \
    ROW(COMMAND_EXPLAIN, explain_command)                                                          \
    ROW(COMMAND_KEYGEN, keygen_command)                                                            \
    ROW(COMMAND_TOKEN, token_command)                                                              \
    ROW(COMMAND_POLICY, policy_command)                                                            \
    ROW(COMMAND_ADD, add_command)                                                                  \
    ROW(COMMAND_ADOPT, adopt_command)                                                              \
    ROW(COMMAND_CONFORM, conform_command)                                                          \
    ROW(COMMAND_REPRODUCE, reproduce_command)

enum {
    COMMAND_TABLE(ROW_INDEX) COMMANDS
};

extern const struct command COMMAND_TABLE(ROW_OBJECT) *const commands[COMMANDS];

/* `words` starts with the command's name. Returns the exit code. */
int run_command(const struct command *command, int count, char **words);

/* The command line, quoted for a shell, with the seed made explicit. The caller frees it. */
char *repeat_command(const struct arguments *arguments, struct number seed);

#endif
