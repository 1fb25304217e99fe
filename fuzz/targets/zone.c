/* The lines of an input are --zone and --since. A zone that is an offset becomes the C library's
 * own, and a time is moved into it. */
#include "fuzz/logs.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct settings settings;
    struct input input = {data, size};
    const hlg_bytes first = take_until(&input, '\n');
    char *zone = as_string(first.data, first.size), *since = as_string(input.data, input.size);
    struct problem problem;
    struct tm stated = {0};

    settings = (struct settings){{.column = "id", .time = "t", .zone = zone, .since = since}};
    /* A name is looked up as a file, which must stay inside the folder of zones. */
    if (strstr(zone, "..") == NULL && choose_settings(&settings, &problem)) {
        const struct timestamp time = settings.since.written;
        const char *rest = strptime(zone, "%z", &stated);

        REQUIRE(time.has_date && (time.has_offset || settings.since.wall == time.wall));
        if (time.has_offset && rest != NULL && *rest == '\0')
            REQUIRE(settings.since.wall == time.wall - time.offset + stated.tm_gmtoff);
    }
    free(zone);
    free(since);
    return 0;
}
