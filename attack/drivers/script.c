/*
 * The drivers that are scripts: one of attack/drivers/scripts/, or a loop around the user's
 * command.
 *
 * A script first prints its program's version. We then write each counter's elements to a file in
 * the private folder, and send the line "PRODUCT TYPE FILE". It answers with a line that holds the
 * count. If it cannot, it ends, and the last line of its stderr says why.
 */
#include "attack/drivers/dialogue.h"
#include "attack/drivers/driver.h"
#include "attack/models/products/table.h"
#include "common/util/array.h"
#include "common/util/number.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 900 /* a Java program on a busy machine takes minutes to start */
};

/* The scripts are built into the program, so that it needs no installed file of its own. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"attack/drivers/scripts/" file "\"\n"       \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[] __attribute__((visibility("hidden")))

/* The file is the command's stdin, and its last argument unless the command names it as $1. */
static const char command_loop[] =
    "case $1 in *'$1'* | *'${1}'*) command=$1 ;; *) command=\"$1\"' \"$1\"' ;; esac\n"
    "set -f\n"
    "echo 'your command'\n"
    "while read -r _ type file; do\n"
    "    count=$(HLLGUARD_TYPE=$type sh -c \"$command\" sh \"$file\" <\"$file\") || exit\n"
    "    echo $count\n"
    "done";

EMBED(common_source, "common.py");

struct script {
    const struct driver *driver;
    const char *command; /* the user's, if the driver has no script */
    unsigned precision;
    struct dialogue dialogue; /* once it has failed, every counter reports its problem */
    pthread_mutex_t lock;
    unsigned files;
};

struct script_counter {
    struct script *script;
    const struct script_counter *base;
    const struct model *model;
    byte_array lines;
};

static bool write_source(const char *name, const char *source)
{
    FILE *file = fopen(name, "we");

    return file != NULL && (fputs(source, file) >= 0) + (fclose(file) == 0) == 2;
}

/* The programs are in HLLGUARD_PRODUCTS; or beside this one, where `make setup products` puts them;
 * or else among the user's data. */
static bool find_programs(char home[PATH_MAX])
{
    const char *given = getenv("HLLGUARD_PRODUCTS"), *user = getenv("HOME");
    char start[PATH_MAX / 2];

    if (given != NULL && *given == '/') {
        snprintf(home, PATH_MAX, "%s", given);
    } else if (given != NULL && *given != '\0' && getcwd(start, sizeof start) != NULL) {
        snprintf(home, PATH_MAX, "%s/%s", start, given);
    } else if (realpath("/proc/self/exe", home) != NULL && strlen(home) < sizeof start) {
        stpcpy(strrchr(home, '/'), "/products");
        if (access(home, F_OK) != 0 && user != NULL && *user == '/')
            snprintf(home, PATH_MAX, "%s/.local/share/hllguard/products", user);
    } else {
        return false;
    }
    return true;
}

static void become_script(const char *folder, const void *context)
{
    const struct script *script = context;
    char home[PATH_MAX], *path;

    setenv("HLLGUARD_PRECISION", grouped(script->precision).text, 1);
    if (script->driver->script == NULL) {
        execl("/bin/sh", "sh", "-c", command_loop, "sh", script->command, (char *)NULL);
    } else if (find_programs(home) && chdir(folder) == 0 &&
               write_source("common.py", common_source) &&
               write_source("run.py", script->driver->script) &&
               asprintf(&path, "PATH=%s/%s/bin:%s", home, script->driver->name,
                        getenv("PATH") != NULL ? getenv("PATH") : "/usr/bin:/bin") >= 0) {
        setenv("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=. -XX:-UsePerfData", 1); /* no stray files */
        putenv(path);
        setenv("HLLGUARD_PRODUCTS", home, 1);
        execlp("python3", "python3", "run.py", (char *)NULL);
    }
    dprintf(STDERR_FILENO, "its script needs python3\n");
}

static bool start(struct program *program, const char *command, struct problem *problem)
{
    struct script *script = program->state = malloc(sizeof *script);
    const struct driver *driver = program->driver;
    char line[ANSWER_SIZE];

    if (script == NULL)
        return no_memory(problem);
    *script = (struct script){driver,
                              command,
                              program->precision,
                              {driver->script != NULL ? driver->name : "the command",
                               PATIENCE_SECONDS, become_script, script},
                              PTHREAD_MUTEX_INITIALIZER};
    if (!dialogue_start(&script->dialogue) || !dialogue_hear(&script->dialogue, line))
        return incomplete(problem, "%s", script->dialogue.problem.text);
    snprintf(program->version, sizeof program->version, "%.63s", line);
    return true;
}

static bool open_counter(const struct program *program, const struct model *model, const char *name,
                         const void *base, void **opened, struct problem *problem)
{
    struct script_counter *counter = *opened = malloc(sizeof *counter);

    (void)name;
    if (counter == NULL)
        return no_memory(problem);
    *counter = (struct script_counter){program->state, base, model};
    return true;
}

/* Our own scripts take text in hex, so that no element has to be quoted for SQL, CSV or JSON. */
static bool add(void *opened, hlg_bytes element, struct problem *problem)
{
    struct script_counter *counter = opened;
    byte_array *lines = &counter->lines;
    const size_t room = 2 * element.size + 24;
    uint64_t bits;

    if (!array_reserve(lines, room))
        return no_memory(problem);
    if (model_type(counter->model) == TYPE_INT64 &&
        parse_int64(element.data, element.size, &bits)) {
        lines->count +=
            (size_t)snprintf(lines->items + lines->count, room, "%" PRId64, (int64_t)bits);
    } else if (counter->script->driver->script != NULL) {
        sodium_bin2hex(lines->items + lines->count, room, element.data, element.size);
        lines->count += 2 * element.size;
    } else if (element.size == 0 || memchr(element.data, '\n', element.size) != NULL) {
        return incomplete(
            problem, "an element is empty or holds a line feed, so it cannot be a line of a file");
    } else {
        bytes_append(lines, element.data, element.size);
    }
    lines->items[lines->count++] = '\n';
    return true;
}

static bool write_lines(const struct script_counter *counter, FILE *file)
{
    return counter == NULL || counter->lines.count == 0 ||
           fwrite(counter->lines.items, counter->lines.count, 1, file) == 1;
}

/* Each file has a new name, so that no program answers from a cache. */
static bool ask(struct script_counter *counter, char line[ANSWER_SIZE])
{
    struct script *script = counter->script;
    char path[PATH_MAX], request[PATH_MAX + ANSWER_SIZE];

    snprintf(path, sizeof path, "%s/elements-%u.txt", script->dialogue.child.folder,
             script->files++);

    /* Others may enter the folder, where a program that refuses root runs as nobody. */
    FILE *file = fdopen(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "w");
    if (file == NULL ||
        (write_lines(counter->base, file) && write_lines(counter, file)) + (fclose(file) == 0) < 2)
        return incomplete(&script->dialogue.problem,
                          "cannot write the elements to a temporary file: %s; check TMPDIR",
                          strerror(errno));
    snprintf(request, sizeof request, "%s %s %s\n", counter->model->name,
             type_name((int)model_type(counter->model)), path);
    dialogue_say(&script->dialogue, request, strlen(request));

    const bool answered = dialogue_hear(&script->dialogue, line);
    unlink(path);
    return answered;
}

static bool read_counter(void *opened, uint64_t *count, hlg_sketch **registers,
                         struct problem *problem)
{
    struct script_counter *counter = opened;
    struct script *script = counter->script;
    char line[ANSWER_SIZE] = "", *end;

    (void)registers;
    pthread_mutex_lock(&script->lock);
    const bool answered = script->dialogue.problem.cause == CAUSE_NONE && ask(counter, line);
    pthread_mutex_unlock(&script->lock);
    if (!answered)
        return incomplete(problem, "%s", script->dialogue.problem.text);
    if (parse_count(line, count))
        return true;
    *count = SATURATED;
    return strcmp(line, "saturated") == 0 || (!(strtod(line, &end) < 0x1p63) && *end == '\0') ||
           incomplete(problem, "it printed \"%s\", which is not one count", line);
}

static void close_counter(void *opened)
{
    struct script_counter *counter = opened;

    array_free(&counter->lines);
    free(counter);
}

static void stop(struct program *program)
{
    struct script *script = program->state;

    dialogue_stop(&script->dialogue);
    free(script);
}

#define FUNCTIONS start, open_counter, add, read_counter, close_counter, stop
#define SCRIPT(name)                                                                               \
    EMBED(name##_source, "run_" #name ".py");                                                      \
    const struct driver name##_driver = {#name, FUNCTIONS, name##_source}

SCRIPT(postgresql);
SCRIPT(datasketches);
SCRIPT(duckdb);
SCRIPT(clickhouse);
SCRIPT(spark);
SCRIPT(trino);
SCRIPT(opensearch);
const struct driver command_driver = {"command", FUNCTIONS};
