#include "cli/output/files.h"
#include "common/input/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct staged {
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
    close_input(descriptor);
    return found;
}

/* Closes the descriptor, and returns 0 or errno. */
static int fill(int descriptor, const char *bytes, size_t size, bool durable)
{
    int error = descriptor < 0 ? errno : 0;

    for (ssize_t put; error == 0 && size > 0; bytes += put, size -= (size_t)put)
        if ((put = write(descriptor, bytes, size)) < 0)
            error = errno;
    if (error == 0 && durable && fsync(descriptor) != 0)
        error = errno;
    if (descriptor >= 0 && close(descriptor) != 0 && error == 0)
        error = errno;
    return error;
}

static int stage(struct staged *staged, const char *path, const void *bytes, size_t size,
                 bool secret)
{
    const mode_t mask = umask(0);
    struct stat status = {.st_mode = secret ? 0600 : 0666 & ~mask};
    const bool exists = stat(path, &status) == 0;

    umask(mask);
    staged->temporary[0] = '\0';
    if (exists && secret)
        return cannot_write(path, EEXIST);
    if (exists && !S_ISREG(status.st_mode)) {
        const int error = fill(open(path, O_WRONLY | O_CLOEXEC), bytes, size, false);

        return error == 0 ? EXIT_DONE : cannot_write(path, error);
    }
    if (exists && holds_key(path))
        return fail(EXIT_USAGE, "%s holds a key, and is left as it is; choose another name", path);
    if (realpath(path, staged->path) == NULL && /* a link keeps pointing to the file */
        (size_t)snprintf(staged->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return cannot_write(path, ENAMETOOLONG);
    snprintf(staged->temporary, sizeof staged->temporary, "%s.XXXXXX", staged->path);

    const int descriptor = mkostemp(staged->temporary, O_CLOEXEC);
    if (descriptor < 0)
        staged->temporary[0] = '\0';
    else
        fchmod(descriptor, status.st_mode & 0777);

    const int error = fill(descriptor, bytes, size, true);
    return error == 0 ? EXIT_DONE : cannot_write(path, error);
}

/* Puts the file in place if `code` is success, and removes the temporary one in any case. */
static int settle(const struct staged *staged, int code, bool secret)
{
    if (staged->temporary[0] == '\0')
        return code;
    if (code == EXIT_DONE && (secret ? link : rename)(staged->temporary, staged->path) != 0)
        code = cannot_write(staged->path, errno);
    unlink(staged->temporary);
    return code;
}

struct content {
    const char *path;
    const void *bytes;
    size_t size;
};

/* Ctrl-C waits for the few milliseconds in which a temporary file exists. */
static int write_all(const struct content *contents, size_t count, bool secret)
{
    struct staged staged[BUNDLE_MAX];
    sigset_t all, before;
    size_t begun = 0;
    int code = EXIT_DONE;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, NULL, &before);
    for (; begun < count && code == EXIT_DONE; begun++) {
        struct stat status;

        if (stat(contents[begun].path, &status) != 0 ||
            S_ISREG(status.st_mode)) /* a pipe may block */
            sigprocmask(SIG_SETMASK, &all, NULL);
        code = stage(&staged[begun], contents[begun].path, contents[begun].bytes,
                     contents[begun].size, secret);
    }
    for (size_t i = 0; i < begun; i++)
        code = settle(&staged[i], code, secret);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return code;
}

int write_file(const char *path, const void *bytes, size_t size)
{
    if (strcmp(path, "-") != 0)
        return write_all(&(struct content){path, bytes, size}, 1, false);
    fwrite(bytes, 1, size, stdout);
    return EXIT_DONE;
}

int write_secret_file(const char *path, const void *bytes, size_t size)
{
    return write_all(&(struct content){path, bytes, size}, 1, true);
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

FILE *bundle_add(struct bundle *bundle, const char *name)
{
    struct bundled *file = &bundle->files[bundle->count];

    file->name = name;
    file->stream = open_memstream(&file->bytes, &file->size);
    bundle->count += file->stream != NULL;
    bundle->out_of_memory |= file->stream == NULL;
    return file->stream;
}

int bundle_write(struct bundle *bundle, const char *folder)
{
    char paths[BUNDLE_MAX][PATH_MAX];
    struct content contents[BUNDLE_MAX];

    for (size_t i = 0; i < bundle->count; i++) {
        struct bundled *file = &bundle->files[i];

        bundle->out_of_memory |= ferror(file->stream) != 0;
        bundle->out_of_memory |= fclose(file->stream) != 0;
        snprintf(paths[i], PATH_MAX, "%s/%s", folder, file->name);
        contents[i] = (struct content){paths[i], file->bytes, file->size};
    }
    const int code =
        bundle->out_of_memory ? out_of_memory() : write_all(contents, bundle->count, false);

    while (bundle->count > 0)
        free(bundle->files[--bundle->count].bytes);
    return code;
}
