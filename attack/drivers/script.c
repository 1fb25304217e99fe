/*
 * The drivers that are scripts: one of attack/drivers/scripts/, or a loop around the user's
 * command.
 *
 * A script first prints its program's version. We then write each counter's elements to a file in
 * the private folder, and send the line "PRODUCT TYPE FILE". It answers with a line that holds the
 * count. If it cannot, it ends, and the last line of its stderr says why.
 */
#include "attack/drivers/driver.h"
#include "attack/models/products.h"
#include "common/util/array.h"
#include "common/util/child.h"
#include "common/util/clock.h"
#include "common/util/number.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 900, /* a Java program on a busy machine takes minutes to start */
    LINE_SIZE = 256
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
    "    count=$(HLLGUARD_TYPE=$type sh -c \"$command\" sh \"$file\" <\"$file\") || {\n"
    "        status=$?; test -s \"${file%/*}/log\" || echo \"exit $status\" >&2; exit\n"
    "    }\n"
    "    echo $count\n"
    "done";

EMBED(common_source, "common.py");

struct script {
    const struct driver *driver;
    const char *command; /* the user's, if the driver has no script */
    struct child child;
    int ends[2]; /* ours, and the script's stdin and stdout */
    pthread_mutex_t lock;
    unsigned files;
    struct problem problem; /* once it has failed, every counter reports this */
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
static bool find_products(char home[PATH_MAX])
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
    char home[PATH_MAX], log[PATH_MAX], *path;

    snprintf(log, sizeof log, "%s/log", folder);
    dup2(open(log, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
    dup2(script->ends[1], STDIN_FILENO);
    dup2(script->ends[1], STDOUT_FILENO);
    if (script->driver->script == NULL) {
        execl("/bin/sh", "sh", "-c", command_loop, "sh", script->command, (char *)NULL);
    } else if (find_products(home) && chdir(folder) == 0 &&
               write_source("common.py", common_source) &&
               write_source("run.py", script->driver->script) &&
               asprintf(&path, "PATH=%s/%s/bin:%s", home, script->driver->name,
                        getenv("PATH") != NULL ? getenv("PATH") : "/usr/bin:/bin") >= 0) {
        setenv("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=. -XX:-UsePerfData", 1); /* no stray files */
        putenv(path);
        setenv("HLLGUARD_PRODUCTS", home, 1);
        setenv("TMPDIR", folder, 1);
        execlp("python3", "python3", "run.py", (char *)NULL);
    }
    dprintf(STDERR_FILENO, "cannot run its script, which needs python3: %s\n", strerror(errno));
}

static bool explain_silence(struct script *script, bool timed_out)
{
    char path[PATH_MAX], tail[704];

    snprintf(path, sizeof path, "%s/log", script->child.folder);

    const int log = open(path, O_RDONLY | O_CLOEXEC);
    lseek(log, 1 - (off_t)sizeof tail, SEEK_END); /* a shorter log stays at its start */
    ssize_t size = read(log, tail, sizeof tail - 1);
    close(log);
    while (size > 0 && tail[size - 1] == '\n')
        size--;
    tail[size > 0 ? size : 0] = '\0';

    const char *feed = strrchr(tail, '\n');
    return incomplete(&script->problem, "%s %s%s%s",
                      script->driver->script != NULL ? script->driver->name : "the command",
                      timed_out ? "gave no answer in 15 minutes" : "failed",
                      *tail != '\0' ? ": " : "", feed != NULL ? feed + 1 : tail);
}

/* Keeps the start of the script's next line. */
static bool read_line(struct script *script, char *line, size_t capacity)
{
    const double deadline = monotonic_seconds() + PATIENCE_SECONDS;
    size_t size = 0;
    char next = '\0';

    while (next != '\n') {
        if (poll(&(struct pollfd){script->ends[0], POLLIN, 0}, 1, 100) <= 0) {
            if (child_has_ended(&script->child, 0) || monotonic_seconds() > deadline)
                return explain_silence(script, !script->child.ended);
        } else if (read(script->ends[0], &next, 1) != 1) {
            return explain_silence(script, false);
        } else if (next != '\n' && size + 1 < capacity) {
            line[size++] = next;
        }
    }
    line[size] = '\0';
    return true;
}

static bool start(struct program *program, const char *command, struct problem *problem)
{
    struct script *script = program->state = malloc(sizeof *script);

    if (script == NULL)
        return no_memory(problem);
    *script = (struct script){program->driver, command, .ends = {-1, -1},
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, script->ends) != 0 ||
        !child_start(&script->child, become_script, script))
        return incomplete(problem, "cannot set up a private folder in %s: %s", temporary_folder(),
                          strerror(errno));
    return read_line(script, program->version, sizeof program->version) ||
           incomplete(problem, "%s", script->problem.text);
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
static bool ask(struct script_counter *counter, char line[LINE_SIZE])
{
    struct script *script = counter->script;
    char path[PATH_MAX], request[PATH_MAX + LINE_SIZE];

    snprintf(path, sizeof path, "%s/elements-%u.txt", script->child.folder, script->files++);

    /* Others may enter the folder, where a program that refuses root runs as nobody. */
    FILE *file = fdopen(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "w");
    if (file == NULL ||
        (write_lines(counter->base, file) && write_lines(counter, file)) + (fclose(file) == 0) < 2)
        return incomplete(&script->problem,
                          "cannot write the elements to a temporary file: %s; check TMPDIR",
                          strerror(errno));
    snprintf(request, sizeof request, "%s %s %s\n", counter->model->name,
             type_name((int)model_type(counter->model)), path);
    send(script->ends[0], request, strlen(request), MSG_NOSIGNAL);

    const bool answered = read_line(script, line, LINE_SIZE);
    unlink(path);
    return answered;
}

static bool read_counter(void *opened, uint64_t *count, hlg_sketch **registers,
                         struct problem *problem)
{
    struct script_counter *counter = opened;
    struct script *script = counter->script;
    char line[LINE_SIZE] = "", *end = line;

    (void)registers;
    pthread_mutex_lock(&script->lock);
    const bool answered = script->problem.cause == CAUSE_NONE && ask(counter, line);
    pthread_mutex_unlock(&script->lock);
    if (!answered)
        return incomplete(problem, "%s", script->problem.text);

    const double number = strcmp(line, "saturated") == 0 ? NAN : strtod(line, &end);
    if (!isnan(number) && (end == line || *end != '\0' || number < 0))
        return incomplete(problem, "it printed \"%s\", which is not one count", line);
    /* A large whole number is read as one, because a double would lose its last digits. */
    const char *rest = parse_decimal(line, INT64_MAX, count);
    if (rest == NULL || *rest != '\0')
        *count = number < 0x1p63 ? (uint64_t)llround(number) : SATURATED;
    return true;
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

    child_stop(&script->child);
    close(script->ends[0]);
    close(script->ends[1]);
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
