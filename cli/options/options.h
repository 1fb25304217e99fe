/* A command lists its options as rows, which drive both the parser and --help. */
#ifndef CLI_OPTIONS_OPTIONS_H
#define CLI_OPTIONS_OPTIONS_H

#include "cli/output/console.h"
#include "common/util/list.h"

/* An option that was not given is zero, in each of these. */
struct number {
    bool given;
    uint64_t value;
};

struct choice {
    bool given;
    int index;
};

/* The names of a choice: name(0), name(1) and so on, up to the first NULL. */
typedef const char *choice_name(int index);

/* One of `flag`, `text`, `number`, `choice`, `texts` and `pairs` says where the value goes. */
struct option_row {
    const char *name;
    char letter;
    const char *value; /* what --help calls it */
    const char *help;

    bool *flag;
    const char **text;
    struct number *number;
    uint64_t low, high;
    struct choice *choice;
    const char *what; /* is being chosen */
    choice_name *names;
    struct texts *texts; /* it may be repeated */
    struct texts *pairs; /* the same, with two values each time */
};

// clang-format off
#define HEADING(text) {"", .help = (text)} /* --help lists the rows that follow under it */
#define FLAG(name, letter, into, help) {name, letter, "", help, .flag = &(into)}
#define TEXT(name, letter, into, value, help) {name, letter, value, help, .text = &(into)}
#define TEXTS(name, into, value, help) {name, 0, value, help, .texts = &(into)}
#define NUMBER(name, letter, into, low, high, help) {name, letter, "N", help, .number = &(into), low, high}
#define CHOICE(name, into, value, what, names, help) {name, 0, value, help, .choice = &(into), what, names}
// clang-format on

static inline uint64_t number_or(struct number number, uint64_t otherwise)
{
    return number.given ? number.value : otherwise;
}

/* Stores the options among `words`, which start with the command's name, and moves the operands
 * to the end, from `*first_operand` on. `rows` end with a zeroed one. Returns an exit code. */
int parse_options(const struct option_row *rows, int count, char **words, int *first_operand,
                  bool *help);
void print_options(const struct option_row *rows);

int parse_number(const char *option, const char *text, uint64_t low, uint64_t high,
                 uint64_t *value);

/* Returns the index of `text` among the names; or says what the choices are, and returns -1. */
int parse_choice(const char *what, const char *text, choice_name *name);

/* For --help: the names on one line, under a heading. */
void print_choices(const char *heading, choice_name *name);

#endif
