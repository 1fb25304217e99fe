#include "attack/evaluate/wrapped.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

static void run_shell(const char *folder, const void *command)
{
    (void)folder;
    execl("/bin/sh", "sh", "-c", (const char *)command, (char *)NULL);
}

void wrapped_start(struct wrapped *wrapped, const char *command, unsigned patience,
                   const struct shape *shape)
{
    wrapped->model = wrapped_model;
    wrapped->model.wrapped = wrapped;
    wrapped->cursor = (struct cursor){.shape = shape};
    wrapped->dialogue = (struct dialogue){"the counter", patience, run_shell, command};
    dialogue_start(&wrapped->dialogue);
}

static void say(struct wrapped *wrapped, const char *text)
{
    dialogue_say(&wrapped->dialogue, text, strlen(text));
}

void wrapped_new(struct wrapped *wrapped, uint64_t name)
{
    char line[48];

    snprintf(line, sizeof line, "new counter-%" PRIu64 "\n", name);
    say(wrapped, line);
}

void wrapped_add(struct wrapped *wrapped, hlg_bytes element)
{
    char hex[3];

    wrapped->adds++;
    say(wrapped, "add ");
    if (wrapped->cursor.shape->binary) {
        for (size_t i = 0; i < element.size; i++)
            say(wrapped, sodium_bin2hex(hex, sizeof hex, (const uint8_t *)element.data + i, 1));
    } else if (memchr(element.data, '\n', element.size) == NULL) {
        dialogue_say(&wrapped->dialogue, element.data, element.size);
    } else if (!wrapped_failed(wrapped)) {
        problem_set(&wrapped->dialogue.problem, CAUSE_INPUT,
                    "an identifier holds a line feed, so it cannot be sent to the counter");
    }
    say(wrapped, "\n");
}

uint64_t wrapped_count(struct wrapped *wrapped)
{
    char answer[ANSWER_SIZE];
    uint64_t count = 0;

    wrapped->reads++;
    say(wrapped, "count\n");
    if (dialogue_hear(&wrapped->dialogue, answer) && !parse_count(answer, &count))
        problem_set(&wrapped->dialogue.problem, CAUSE_INCOMPLETE,
                    "the counter printed \"%.40s\", which is not a count", answer);
    return count;
}

/* The state is the number of adds. Only a count can show whether one changed the counter. */
static bool add(const struct model *model, void *state, uint64_t candidate)
{
    struct wrapped *wrapped = model->wrapped;
    uint64_t *added = state;

    if (++*added == 1 && wrapped->record == NULL)
        wrapped_new(wrapped, ++wrapped->names);
    if (wrapped->record == NULL)
        wrapped_add(wrapped, cursor_at(&wrapped->cursor, candidate));
    return true;
}

static uint64_t count(const struct model *model, const void *state)
{
    const uint64_t added = *(const uint64_t *)state, *record = model->wrapped->record;

    return added == 0 ? 0 : record != NULL ? record[added - 1] : wrapped_count(model->wrapped);
}

const struct model wrapped_model = {
    .name = "counter",
    .title = "your counter",
    .precision = 14, /* unknown; it bounds only how many candidates an inflation keeps */
    .state_size = sizeof(uint64_t),
    .add = add,
    .count = count,
};
