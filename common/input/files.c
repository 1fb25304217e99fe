#include "common/input/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : path;
}

bool open_for_reading(const char *path, int *descriptor, struct problem *problem)
{
    *descriptor = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    return *descriptor >= 0 ||
           bad_input(problem, "%s: cannot open it: %s; check the path", path, strerror(errno));
}

void close_input(int descriptor)
{
    if (descriptor > STDIN_FILENO)
        close(descriptor);
}

bool read_up_to(const char *path, int descriptor, void *bytes, size_t capacity, size_t *size,
                struct problem *problem)
{
    ssize_t got = 1;

    for (*size = 0; *size < capacity && got > 0; *size += (size_t)got)
        if ((got = read(descriptor, (char *)bytes + *size, capacity - *size)) < 0)
            return bad_input(problem, "%s: cannot read it: %s", input_name(path), strerror(errno));
    return true;
}
