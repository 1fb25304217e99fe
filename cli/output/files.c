#include "cli/output/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct staged_file {
    char path[PATH_MAX];
    char temporary[PATH_MAX + 16]; /* empty if the bytes went straight to a device or a pipe */
};

static int cannot_write(const char *path, int error)
{
    if (error == EEXIST)
        return fail(EXIT_USAGE, "%s exists, and is left as it is; choose another name", path);
    if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO)
        return fail(EXIT_INCOMPLETE, "%s: cannot write it: %s; free some space, or write elsewhere",
                    path, strerror(error));
    return fail(EXIT_USAGE, "%s: cannot write it: %s; check the path", path, strerror(error));
}

static bool holds_key(const char *path)
{
    static const char label[] = "hllguard-key-v";
    char head[4096];
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = descriptor >= 0 ? read(descriptor, head, sizeof head) : 0;
    const bool found = size > 0 && memmem(head, (size_t)size, label, sizeof label - 1) != NULL;

    sodium_memzero(head, sizeof head);
    if (descriptor >= 0)
        close(descriptor);
    return found;
}

/* Takes the descriptor, which may be the -1 of a failed open. */
static int fill(int descriptor, const struct output_file *file, bool durable)
{
    FILE *out = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;

    if (out == NULL)
        return descriptor >= 0 ? out_of_memory() : cannot_write(file->path, errno);
    if (file->privacy == PRIVACY_SECRET) /* a buffer would keep a copy */
        setvbuf(out, NULL, _IONBF, 0);

    const bool whole = file->write(out, file->content);
    int error = fflush(out) != 0 || ferror(out) || (durable && fsync(descriptor) != 0) ? errno : 0;

    if (ferror(out) && error == 0)
        error = EIO;
    if (fclose(out) != 0 && error == 0)
        error = errno;
    if (error != 0)
        return cannot_write(file->path, error);
    return whole ? EXIT_DONE : out_of_memory();
}

static int stage(struct staged_file *staged, const struct output_file *file)
{
    const char *path = file->path;
    const mode_t mask = umask(0);
    struct stat status = {.st_mode = 0666 & ~mask};
    const bool exists = stat(path, &status) == 0;
    sigset_t all;

    umask(mask);
    staged->temporary[0] = '\0';
    if (exists && file->privacy == PRIVACY_SECRET)
        return cannot_write(path, EEXIST);
    if (exists && !S_ISREG(status.st_mode))
        return fill(open(path, O_WRONLY | O_CLOEXEC), file, false);
    if (exists && holds_key(path))
        return fail(EXIT_USAGE, "%s holds a key, and is left as it is; choose another name", path);
    if (realpath(path, staged->path) == NULL && /* a link keeps pointing to the file */
        (size_t)snprintf(staged->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return cannot_write(path, ENAMETOOLONG);
    snprintf(staged->temporary, sizeof staged->temporary, "%s.XXXXXX", staged->path);

    /* Signals wait while a temporary file exists, so that Ctrl-C leaves none behind. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);

    const int descriptor = mkostemp(staged->temporary, O_CLOEXEC); /* with mode 0600 */
    if (descriptor < 0)
        staged->temporary[0] = '\0';
    else if (file->privacy == PRIVACY_NONE)
        fchmod(descriptor, status.st_mode & 0777);
    return fill(descriptor, file, true);
}

int write_files(const struct output_file *files, size_t count)
{
    struct staged_file staged[OUTPUT_FILES_MAX];
    sigset_t before;
    size_t begun = 0;
    int code = EXIT_DONE;

    sigprocmask(SIG_SETMASK, NULL, &before);
    for (; begun < count && code == EXIT_DONE; begun++)
        code = stage(&staged[begun], &files[begun]);
    for (size_t i = 0; i < begun; i++) {
        if (code == EXIT_DONE && *staged[i].temporary != '\0' &&
            (files[i].privacy == PRIVACY_SECRET ? link : rename)(staged[i].temporary,
                                                                 staged[i].path) != 0)
            code = cannot_write(staged[i].path, errno);
        unlink(staged[i].temporary);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return code;
}

static bool put_bytes(FILE *out, const void *content)
{
    const hlg_bytes *bytes = content;

    fwrite(bytes->data, 1, bytes->size, out);
    return true;
}

int write_file(const char *path, enum privacy privacy, hlg_bytes bytes)
{
    if (privacy == PRIVACY_SECRET || strcmp(path, "-") != 0)
        return write_files(&(struct output_file){path, privacy, put_bytes, &bytes}, 1);
    put_bytes(stdout, &bytes);
    return EXIT_DONE;
}

int prepare_folder(const char *folder)
{
    char path[PATH_MAX];

    if (*folder == '\0' || (size_t)snprintf(path, sizeof path, "%s/", folder) >= sizeof path - 64)
        return cannot_write(folder, *folder == '\0' ? ENOENT : ENAMETOOLONG);
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return cannot_write(path, errno);
    }
    return access(path, W_OK | X_OK) == 0 ? EXIT_DONE : cannot_write(folder, errno);
}
