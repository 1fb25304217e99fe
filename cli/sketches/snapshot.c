#include "cli/sketches/snapshot.h"

#include "common/input/files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Its RDB part says so, in a field that has had two names. */
static bool is_append_only(const char *head, size_t size)
{
    return memmem(head, size, "aof-preamble\xc0\1", 14) || memmem(head, size, "aof-base\xc0\1", 10);
}

static bool says(const struct server *server, const char *words)
{
    return strstr(server->reason, words) != NULL;
}

/* Exit 2 blames the file, and exit 3 the server that was to load it. */
static int explain_refusal(const struct server *server, const char *name, const char *magic,
                           const char *binary)
{
    const char *missing = strstr(server->reason, "no matching module");
    const char *module = missing != NULL ? strchr(missing, '\'') : NULL; /* 9 letters, in quotes */

    if (module != NULL)
        return fail(EXIT_INCOMPLETE,
                    "%s needs the module that stores %.11s, which %s lacks. Load it with "
                    "--spawn-arg --loadmodule --spawn-arg MODULE.so; MODULE LIST on the server "
                    "that wrote the file shows its modules",
                    name, module, binary);
    if (says(server, "Can't handle RDB format version") || says(server, "Wrong signature"))
        return fail(EXIT_INCOMPLETE,
                    "%s is too new for %s: its format is %.9s. Name a server that is as new as the "
                    "one that wrote it, with --spawn BINARY",
                    name, binary, magic);
    if (says(server, "configured to handle more than"))
        return fail(EXIT_INCOMPLETE,
                    "%s has more databases than the private server; add --spawn-arg --databases "
                    "--spawn-arg NUMBER",
                    name);
    if (says(server, "Short read") || says(server, "RDB checksum"))
        return fail(EXIT_USAGE, "%s is damaged or cut short; %s says: %s", name, binary,
                    server->reason);
    if (server->failed_loading && !says(server, "Out Of Memory") &&
        strncmp(server->reason, "Module ", strlen("Module ")) != 0)
        return fail(EXIT_USAGE, "%s cannot be loaded; %s says: %s", name, binary, server->reason);
    return fail(EXIT_INCOMPLETE, "%s: %s", name, server->problem.text);
}

int load_snapshot(const char *path, const char *binary, const struct texts *arguments,
                  struct server *server)
{
    struct launch launch = {binary != NULL ? binary : "redis-server", -1, arguments->items,
                            arguments->count};
    const char *name = input_name(path);
    char magic[256] = "";
    struct stat status;

    if (arguments->count > 0 && strncmp(arguments->items[0], "--", 2) != 0)
        return fail(EXIT_USAGE, "each --spawn-arg is one word of the server's options, as in "
                                "--spawn-arg --loadmodule --spawn-arg MODULE.so");

    struct problem problem;
    int code = EXIT_DONE;

    if (!open_for_reading(path, &launch.snapshot, &problem))
        return report_problem(&problem);
    if (fstat(launch.snapshot, &status) != 0 || !S_ISREG(status.st_mode))
        code = fail(EXIT_USAGE, "%s is not a file; name the dump.rdb itself", name);
    else if (pread(launch.snapshot, magic, sizeof magic, 0) < 9 ||
             (strncmp(magic, "REDIS", 5) != 0 && strncmp(magic, "VALKEY", 6) != 0))
        code = fail(EXIT_USAGE,
                    "%s is not an RDB file; unpack it if it is compressed, or make one with "
                    "redis-cli --rdb FILE (on a cluster, one for each primary). For one value, use "
                    "hllguard inspect",
                    name);
    else if (is_append_only(magic, sizeof magic))
        code = fail(EXIT_USAGE,
                    "%s belongs to an append-only file, whose later writes would be missed; "
                    "make an RDB file with redis-cli --rdb FILE",
                    name);
    else if (!server_start_with(server, &launch))
        code = explain_refusal(server, name, magic, launch.binary);
    close_input(launch.snapshot);
    return code;
}
