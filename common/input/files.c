#include "common/input/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

int open_input(const char *path, int *descriptor)
{
    *descriptor = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0)
        return fail(EXIT_USAGE, "%s: cannot open it: %s; check the path", path, strerror(errno));
    return EXIT_DONE;
}

void close_input(int descriptor)
{
    if (descriptor > STDIN_FILENO)
        close(descriptor);
}

int read_bytes(const char *path, int descriptor, void *bytes, size_t capacity, size_t *size)
{
    ssize_t got = 1;

    for (*size = 0; *size < capacity && got > 0; *size += (size_t)got)
        if ((got = read(descriptor, (char *)bytes + *size, capacity - *size)) < 0)
            return fail(EXIT_USAGE, "%s: cannot read it: %s", input_name(path), strerror(errno));
    return EXIT_DONE;
}
