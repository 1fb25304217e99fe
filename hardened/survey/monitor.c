/* A line is a time, the database and the client in brackets, and then words in double quotes. */
#include "hardened/survey/monitor.h"

#include "common/util/escapes.h"
#include "common/util/utf8.h"
#include "hardened/policy/bridge.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static const struct meaning {
    const char *name;
    enum verb verb;
    unsigned fewest_words; /* after the name */
    unsigned value_at; /* of a store: the first value's place, and so the distance between keys */
    bool is_absolute;  /* of an expiry */
    double unit;       /* of an expiry, in seconds */
} meanings[] = {
    {"PFADD", VERB_ADD, 1},
    {"PFCOUNT", VERB_COUNT, 1},
    {"PFMERGE", VERB_MERGE, 1},
    {"RENAME", VERB_MOVE, 2},
    {"RENAMENX", VERB_MOVE, 2},
    {"COPY", VERB_MOVE, 2},
    {"GET", VERB_FETCH, 1},
    {"GETDEL", VERB_FETCH, 1},
    {"MGET", VERB_FETCH, 1},
    {"SET", VERB_STORE, 2, 1},
    {"SETNX", VERB_STORE, 2, 1},
    {"MSET", VERB_STORE, 2, 1},
    {"SETEX", VERB_STORE, 3, 2},
    {"PSETEX", VERB_STORE, 3, 2},
    {"EXPIRE", VERB_EXPIRE, 2, .unit = 1},
    {"PEXPIRE", VERB_EXPIRE, 2, .unit = 0.001},
    {"EXPIREAT", VERB_EXPIRE, 2, .is_absolute = true, .unit = 1},
    {"PEXPIREAT", VERB_EXPIRE, 2, .is_absolute = true, .unit = 0.001},
    {"DEL", VERB_DELETE, 1},
    {"UNLINK", VERB_DELETE, 1},
};

static const struct meaning *meaning_of(const char *name)
{
    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++)
        if (strcasecmp(name, meanings[i].name) == 0)
            return &meanings[i];
    return NULL;
}

/* Decodes the word whose opening quote `at` points to, ends it with a NUL, and steps past it. */
static bool next_word(char **at, const char *end, hlg_bytes *word)
{
    if (*at >= end || **at != '"')
        return false;

    char *start = *at + 1;
    const size_t room = (size_t)(end - start);
    const size_t quote = unescape((hlg_bytes){start, room}, REDIS_ESCAPES, '"', start, &word->size);

    word->data = start;
    start[word->size] = '\0';
    *at = start + quote + (quote + 1 < room ? 2 : 0);
    return quote < room;
}

static void keep_stored_sketches(struct seen_command *command, size_t value_at)
{
    hlg_bytes *words = command->words.items;
    size_t kept = 0;

    for (size_t i = 0; i + value_at < command->words.count; i += value_at + 1)
        if (strncmp(words[i + value_at].data, "HYLL", 4) == 0)
            words[kept++] = words[i];
    command->words.count = kept;
}

static long long seconds_to_live(const struct meaning *meaning, const char *given, double now)
{
    const double ttl = strtod(given, NULL) * meaning->unit - (meaning->is_absolute ? now : 0);

    return ttl > 0 ? (long long)(ttl < INT32_MAX ? ttl : INT32_MAX) : 0;
}

bool monitor_parse(struct seen_command *command, char *line, size_t size, struct problem *problem)
{
    char *at = strstr(line, "] \"");
    const size_t time_size = strspn(line, "0123456789.");
    hlg_bytes name, word;

    command->verb = VERB_OTHER;
    command->words.count = 0;
    if (time_size == 0 || strncmp(line + time_size, " [", 2) != 0 || at == NULL)
        return bad_input(problem, "it is not a command; save the output of `redis-cli monitor` as "
                                  "it is, in UTF-8");
    command->in_script = memcmp(at - 3, "lua", 3) == 0;
    at += 2;

    const struct meaning *meaning =
        next_word(&at, line + size, &name) ? meaning_of(name.data) : NULL;
    while (meaning != NULL && next_word(&at, line + size, &word))
        if (!array_push(&command->words, word))
            return no_memory(problem);
    if (meaning == NULL || command->words.count < meaning->fewest_words)
        return true;

    command->verb = meaning->verb;
    command->name = meaning->name;
    command->is_protected = strncmp(name.data, "pF", 2) == 0;
    if (meaning->verb == VERB_STORE)
        keep_stored_sketches(command, meaning->value_at);
    if (meaning->verb == VERB_EXPIRE && command->words.count > 1)
        command->ttl = seconds_to_live(meaning, command->words.items[1].data, strtod(line, NULL));
    return true;
}

/* A writer that is already on puts bridges in place of a union's keys. */
static const struct seen_command *as_sent(struct seen_command *command)
{
    hlg_bytes key;

    for (size_t i = 0; i < command->words.count && is_union(command); i++)
        if (bridge_key(command->words.items[i], &key))
            command->words.items[i] = key;
    return command;
}

static bool ends_line(const char *text)
{
    return *text != '\0' && text[strlen(text) - 1] == '\n';
}

static bool read_lines(gzFile file, char *line, struct seen_command *command, command_taker *take,
                       void *context, struct problem *problem)
{
    bool at_start = true, has_commands = false;
    int error;

    while (gzgets(file, line, MONITOR_LINE_MAX) != NULL) {
        const bool continues = !at_start;
        char *start = line + byte_order_mark_size(line, strlen(line));

        at_start = ends_line(line);
        command->line += !continues;
        start[strcspn(start, "\r\n")] = '\0';
        /* An interrupted redis-cli leaves its last line unfinished. */
        if (continues || (!at_start && has_commands && gzeof(file)) || strcmp(start, "OK") == 0 ||
            (at_start && *start == '\0'))
            continue;
        if (!monitor_parse(command, start, strlen(start), problem) ||
            (command->verb != VERB_OTHER && !take(context, as_sent(command), problem)))
            return false;
        has_commands = true;
    }
    command->line = 0;

    const char *fault = gzerror(file, &error);
    if (error != Z_OK)
        return bad_input(problem, "%s", strrchr(fault, ':') ? strrchr(fault, ':') + 2 : fault);
    return has_commands || bad_input(problem, "it has no command; run `redis-cli monitor` while "
                                              "the application is at work");
}

bool monitor_read(const char *path, command_taker *take, void *context, struct problem *problem)
{
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
    struct seen_command command = {0};
    struct problem cause;

    if (file == NULL)
        return bad_input(problem, "%s: %s", path, strerror(errno));

    char *line = malloc(MONITOR_LINE_MAX);
    const bool whole =
        line != NULL ? read_lines(file, line, &command, take, context, &cause) : no_memory(&cause);

    if (!whole && command.line > 0)
        problem_set(problem, cause.cause, "%s, line %zu: %s", path, (size_t)command.line,
                    cause.text);
    else if (!whole)
        problem_set(problem, cause.cause, "%s: %s", path, cause.text);
    array_free(&command.words);
    free(line);
    gzclose(file);
    return whole;
}
