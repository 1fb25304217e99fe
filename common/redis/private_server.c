#include "common/redis/private_server.h"
#include "common/util/table.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_inside(const char *folder, const char *name, int flags)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    return open(path, flags | O_CLOEXEC, 0600);
}

static bool copy_snapshot(const char *folder, int snapshot)
{
    int copy = open_inside(folder, "dump.rdb", O_WRONLY | O_CREAT);
    off_t offset = 0;
    ssize_t moved = -1;

    while (copy >= 0 && (moved = sendfile(copy, snapshot, &offset, 1 << 30)) > 0)
        continue;
    return moved == 0 && close(copy) == 0;
}

/* Of two settings, a server obeys the later. It enters its folder before it loads a module, so a
 * module's path is made absolute. Returns NULL if memory ran out. */
static const char **command_line(const struct launch *launch, const char *folder,
                                 const char *socket)
{
    // clang-format off
    const char *const fixed[] = {
        "--port", "0", "--unixsocket", socket, "--dir", folder, "--dbfilename", "dump.rdb",
        "--save", "", "--appendonly", "no", "--daemonize", "no", "--requirepass", "", NULL};
    // clang-format on
    const char **words = calloc(3 + launch->argument_count + LENGTH(fixed), sizeof *words);
    size_t count = 0;

    if (words == NULL)
        return NULL;
    words[count++] = launch->binary;
    words[count++] = "--databases";
    words[count++] = "1024";
    for (size_t i = 0; i < launch->argument_count; i++, count++) {
        const char *word = launch->arguments[i];
        const char *whole =
            strcmp(words[count - 1], "--loadmodule") == 0 ? realpath(word, NULL) : NULL;

        words[count] = whole != NULL ? whole : word;
    }
    memcpy(words + count, fixed, sizeof fixed);
    return words;
}

static void become_server(const char *folder, const void *context)
{
    const struct launch *launch = context;
    const int log = open_inside(folder, "log", O_WRONLY | O_CREAT);
    char socket[SOCKET_PATH_SIZE];

    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    signal(SIGXFSZ, SIG_IGN); /* so that a full quota is an error, with its cause in the log */
    if (launch->snapshot >= 0 && !copy_snapshot(folder, launch->snapshot)) {
        dprintf(log, "cannot copy the RDB file to TMPDIR: %s\n", strerror(errno));
        return;
    }
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    snprintf(socket, sizeof socket, "%s/socket", folder);
    setenv("LC_ALL", "C", 1); /* some servers will not start in a locale that is not installed */

    const char **words = command_line(launch, folder, socket);
    if (words != NULL)
        execvp(launch->binary, (char *const *)words);
    dprintf(log, "%s (`make setup` installs redis-server)\n", strerror(errno));
    free(words);
}

void server_stop(struct server *server)
{
    child_stop(&server->child);
}

static bool read_version(struct server *server, struct client *client)
{
    char valkey[32];

    if (client_info(client, "server", "valkey_version", valkey, sizeof valkey) && *valkey != '\0')
        snprintf(server->version, sizeof server->version, "valkey %s", valkey);
    else
        client_info(client, "server", "redis_version", server->version, sizeof server->version);
    return server->version[0] != '\0';
}

/* Copying and loading a snapshot take time in proportion to it: allow a second a megabyte. */
static bool await_ready(struct server *server, int snapshot)
{
    struct stat status = {0};
    bool ready = false, hopeless = false;

    if (snapshot >= 0)
        fstat(snapshot, &status);

    const double deadline =
        monotonic_seconds() + DEFAULT_TIMEOUT_SECONDS + (double)status.st_size / 1e6;
    while (!ready && !hopeless && !child_has_ended(&server->child, 5) &&
           monotonic_seconds() < deadline) {
        struct client client;

        client_open(&client, &server->endpoint);
        client_queue(&client, "DBSIZE"); /* refused while the server is loading */
        ready = client_expect(&client, REDIS_REPLY_INTEGER, "DBSIZE") != NULL &&
                read_version(server, &client);
        hopeless = client_failed(&client) && !client.transient;
        if (hopeless)
            snprintf(server->reason, sizeof server->reason, "%.399s",
                     client.problem.text + strlen(server->endpoint.path) + strlen(": "));
        client_close(&client);
    }
    return ready;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A line of the log is "PID:ROLE DAY MONTH YEAR TIME LEVEL message", and a warning's level is #. */
static const char *message_of(const char *line, bool *is_warning)
{
    char level = '\0';
    int start = 0;

    sscanf(line, "%*[0-9]:%*c %*s %*s %*s %*s %c %n", &level, &start);
    *is_warning = level == '#';
    return line + start;
}

/* A server that fails while it sets itself up says why last. One that fails later says why first,
 * after notes on the kernel's settings and those of modules, and a long report may follow. */
static void find_reason(struct server *server)
{
    FILE *log = fdopen(open_inside(server->child.folder, "log", O_RDONLY), "r");
    bool is_set_up = false, is_warning;
    char line[1024];

    while (log != NULL && !server->failed_loading && fgets(line, sizeof line, log) != NULL) {
        line[strcspn(line, "\n")] = '\0';

        const char *message = message_of(line, &is_warning);
        if (starts_with(message, "Server initialized")) {
            is_set_up = true;
            *server->reason = '\0';
        } else if (is_set_up && is_warning && !starts_with(message, "WARNING") && *message != '<') {
            server->failed_loading = true;
            snprintf(server->reason, sizeof server->reason, "%.399s", message);
        } else if (!is_set_up && *message != '\0' && !starts_with(message, "Can't load module")) {
            /* A bad option is quoted on the line before the complaint. */
            const size_t kept = starts_with(server->reason, ">>>") ? strlen(server->reason) : 0;

            snprintf(server->reason + kept, sizeof server->reason - kept, "%s%.300s",
                     kept > 0 ? " " : "", message);
        }
    }
    if (log != NULL)
        fclose(log);
}

static void explain_failure(struct server *server, const char *binary)
{
    const bool ended = child_has_ended(&server->child, 0);
    const int status = server->child.ending.status;

    if (*server->reason == '\0')
        find_reason(server);
    server->failed_loading &= ended;
    if (*server->reason == '\0' && ended && WIFSIGNALED(status))
        snprintf(server->reason, sizeof server->reason, "it was ended by signal %d%s",
                 WTERMSIG(status),
                 WTERMSIG(status) == SIGKILL ? ", perhaps for want of memory" : "");
    problem_set(&server->problem, CAUSE_INCOMPLETE, "%.200s %s as a Redis server%s%s", binary,
                ended ? "did not start" : "did not answer", *server->reason != '\0' ? ": " : "",
                server->reason);
}

bool server_start_with(struct server *server, const struct launch *launch)
{
    const char *parent = temporary_folder();

    *server = (struct server){.endpoint.timeout_seconds = DEFAULT_TIMEOUT_SECONDS};
    if (strlen(parent) + sizeof "/hllguard-XXXXXX/socket" > SOCKET_PATH_SIZE)
        return incomplete(
            &server->problem,
            "TMPDIR is too long a path to hold a Unix socket; set it to a shorter one");
    if (!child_start(&server->child, become_server, launch))
        return incomplete(&server->problem, "cannot set up a private server in %s: %s", parent,
                          strerror(errno));
    stpcpy(stpcpy(server->endpoint.path, server->child.folder), "/socket");

    if (await_ready(server, launch->snapshot))
        return true;
    explain_failure(server, launch->binary);
    server_stop(server);
    return false;
}
