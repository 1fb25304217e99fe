#include "common/input/calendar.h"

#include "common/input/files.h"

#include <limits.h>

enum {
    HOUR = 60 * 60
};

/* The C library takes a name that it does not know for UTC, so the zone's file is checked here. */
static bool is_installed_zone(const char *name)
{
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX], magic[4];
    struct problem ignored;
    size_t size = 0;
    int file;

    snprintf(path, sizeof path, "%s/%s", folder != NULL && *folder ? folder : "/usr/share/zoneinfo",
             name);
    if (*name == '/' || !open_for_reading(path, &file, &ignored))
        return false;
    read_up_to(path, file, magic, sizeof magic, &size, &ignored);
    close_input(file);
    return is_text((hlg_bytes){magic, size}, "TZif");
}

static bool use_zone(const char *name, struct problem *problem)
{
    struct tm fixed = {0};
    const char *rest = strcasecmp(name, "UTC") == 0 ? "" : strptime(name, "%z", &fixed);
    const long minutes = labs(fixed.tm_gmtoff) / 60;
    char rule[PATH_MAX];

    if (rest != NULL && *rest == '\0' && minutes <= 14L * 60) /* POSIX counts westwards */
        snprintf(rule, sizeof rule, "FIXED%c%ld:%02ld", fixed.tm_gmtoff < 0 ? '+' : '-',
                 minutes / 60, minutes % 60);
    else if (is_installed_zone(name))
        snprintf(rule, sizeof rule, ":%s", name);
    else
        return bad_input(problem,
                         "--zone takes UTC, an offset such as +08:00, or a name from the tzdata "
                         "package such as Asia/Shanghai; this system has no \"%s\"",
                         name);
    if (setenv("TZ", rule, 1) != 0)
        return no_memory(problem);
    tzset();
    return true;
}

static time_t wall_at(const struct calendar *calendar, time_t instant)
{
    struct tm parts;

    return calendar->has_zone && localtime_r(&instant, &parts) != NULL ? instant + parts.tm_gmtoff
                                                                       : instant;
}

time_t service_time(const struct calendar *calendar, struct timestamp time)
{
    return time.has_offset ? wall_at(calendar, time.wall - time.offset) : time.wall;
}

/* The first instant at which the service's clock shows `wall` or later. Where daylight saving
 * starts or ends nearby, the offsets of the days before and after each give a candidate. */
static time_t first_instant(const struct calendar *calendar, time_t wall)
{
    const time_t before = wall - 24L * HOUR, after = wall + 24L * HOUR;
    const time_t by_old_offset = wall - (wall_at(calendar, before) - before);
    const time_t by_new_offset = wall - (wall_at(calendar, after) - after);

    return wall_at(calendar, by_old_offset) != wall && wall_at(calendar, by_new_offset) == wall
               ? by_new_offset
               : by_old_offset;
}

static bool read_bound(const struct calendar *calendar, const char *option, const char *text,
                       struct bound *bound, struct problem *problem)
{
    struct timestamp *time = &bound->written;

    bound->given = text != NULL;
    if (text == NULL)
        return true;
    if (!read_timestamp((hlg_bytes){text, strlen(text)}, NULL, time) || !time->has_date)
        return bad_input(problem,
                         "%s takes a time such as 2026-12-25 or 2026-12-25T18:00; not \"%s\"",
                         option, text);
    bound->wall = service_time(calendar, *time);
    bound->instant =
        time->has_offset ? time->wall - time->offset : first_instant(calendar, time->wall);
    return true;
}

bool calendar_open(struct calendar *calendar, const struct input_format *format,
                   struct problem *problem)
{
    *calendar = (struct calendar){format->zone != NULL};
    if ((format->zone != NULL && !use_zone(format->zone, problem)) ||
        !read_bound(calendar, "--since", format->since, &calendar->since, problem) ||
        !read_bound(calendar, "--until", format->until, &calendar->until, problem))
        return false;
    if (calendar->since.given && calendar->until.given &&
        calendar->since.instant >= calendar->until.instant)
        return bad_input(problem, "the period is empty, because it ends just before --until; for "
                                  "one day, give the next day to --until");
    return true;
}

static bool is_before(struct timestamp time, const struct bound *bound)
{
    return time.has_offset ? time.wall - time.offset < bound->instant : time.wall < bound->wall;
}

bool is_in_period(const struct calendar *calendar, struct timestamp time)
{
    return !(calendar->since.given && is_before(time, &calendar->since)) &&
           (!calendar->until.given || is_before(time, &calendar->until));
}

static bool depends_on_zone(struct timestamp time, const struct bound *bound)
{
    return bound->given && time.has_offset != bound->written.has_offset &&
           time.offset != bound->written.offset;
}

bool period_depends_on_zone(const struct calendar *calendar, struct timestamp time)
{
    return depends_on_zone(time, &calendar->since) || depends_on_zone(time, &calendar->until);
}
