/* The times of rows, in the service's own days: --zone, --since and --until. */
#include "common/input/reader.h"

#include <limits.h>

/* The C library takes a name that it does not know for UTC, so the zone's file is checked here. */
static bool is_installed_zone(const char *name)
{
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX], magic[5] = "";

    snprintf(path, sizeof path, "%s/%s", folder != NULL ? folder : "/usr/share/zoneinfo", name);

    FILE *file = *name != '/' ? fopen(path, "re") : NULL;
    const bool is_zone =
        file != NULL && fread(magic, 4, 1, file) == 1 && strcmp(magic, "TZif") == 0;
    if (file != NULL)
        fclose(file);
    return is_zone;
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

/* A time that states no zone is on the service's clock already. */
static struct moment moment_of(const struct input_format *format, struct timestamp time)
{
    const time_t instant = time.wall - time.offset;
    struct tm parts = {0};

    if (time.has_offset && format->zone != NULL)
        localtime_r(&instant, &parts);
    return (struct moment){time, instant + parts.tm_gmtoff};
}

/* By the service's clock, which also names its keys; unless both state their zones. */
static bool is_before(struct moment first, struct moment second)
{
    const struct timestamp a = first.written, b = second.written;

    return a.has_offset && b.has_offset ? a.wall - a.offset < b.wall - b.offset
                                        : first.wall < second.wall;
}

static bool read_bound(const struct input_format *format, const char *text, struct moment *bound,
                       struct problem *problem)
{
    struct timestamp time = {0};

    if (text != NULL && (!read_timestamp(bytes_of(text), NULL, &time) || !time.has_date))
        return bad_input(problem,
                         "--since and --until take a time such as 2026-12-25 or "
                         "2026-12-25T18:00; not \"%s\"",
                         text);
    *bound = moment_of(format, time);
    return true;
}

bool set_period(struct settings *settings, struct problem *problem)
{
    struct input_format *format = &settings->format;

    settings->period_field = FIELDS_MAX;
    if ((format->zone != NULL && !use_zone(format->zone, problem)) ||
        !read_bound(format, format->since, &settings->since, problem) ||
        !read_bound(format, format->until, &settings->until, problem))
        return false;
    if (format->until != NULL && !is_before(settings->since, settings->until))
        return bad_input(problem, "the period is empty; for one day, give the next day to --until");
    return format->time == NULL ||
           format_add_field(format, format->time, FIELD_DATE, &settings->period_field, problem);
}

/* Whether one of the two states no zone, and the other is not in UTC. */
static bool depends_on_zone(struct timestamp time, struct timestamp bound)
{
    return bound.has_date && time.has_offset != bound.has_offset && time.offset != bound.offset;
}

/* Returns NULL after filling reader->latest, or else why the value is no use. */
static const char *read_time(struct reader *reader, size_t field, hlg_bytes value)
{
    const struct input_format *format = reader->format;
    struct latest_time *latest = &reader->latest[field];
    struct timestamp time;

    if (same_bytes(value, (hlg_bytes){latest->text, latest->size}))
        return NULL;
    latest->size = 0;
    if (!read_timestamp(value, format->time_format, &time))
        return format->time_format != NULL
                   ? "is not a date, with its year, in the form of --time-format"
                   : "is not a time in a known form (--time-format can describe it, as in "
                     "'%m/%d/%Y %H:%M')";
    /* Without a date, daylight saving is unknown too. */
    if (!time.has_date && (format->kinds[field] == FIELD_DATE || (time.has_offset && format->zone)))
        return "has no date";
    latest->moment = moment_of(format, time);
    if (value.size <= sizeof latest->text)
        memcpy(latest->text, value.data, latest->size = value.size);
    return NULL;
}

bool take_times(struct reader *reader, uint64_t line, bool *is_wanted)
{
    const struct input_format *format = reader->format;
    const struct moment *since = &reader->settings->since, *until = &reader->settings->until;

    *is_wanted = false;
    for (size_t i = 0; i < format->field_count; i++) {
        const hlg_bytes value = reader->values[i + 1];
        const bool is_period = i == reader->settings->period_field;

        if (format->kinds[i] == FIELD_TEXT)
            continue;
        if (value.size == 0 || is_missing(format, value))
            return refuse(reader, INVALID, line, "<%s> has no value", format->fields[i]);

        const char *fault = read_time(reader, i, value);
        const struct moment moment = reader->latest[i].moment;
        const struct timestamp time = moment.written;
        if (fault != NULL)
            return refuse(reader, INVALID, line, "<%s> is \"%.*s\", which %s", format->fields[i],
                          QUOTED(value), fault);
        if (format->zone == NULL && ((i < reader->input->format->field_count && time.offset != 0) ||
                                     (is_period && (depends_on_zone(time, since->written) ||
                                                    depends_on_zone(time, until->written)))))
            return refuse(
                reader, FATAL, line,
                "not every time is in UTC, so the day of \"%.*s\" depends on the service's "
                "zone. Name it, as in --zone Asia/Shanghai, --zone +08:00 or --zone UTC",
                QUOTED(value));
        if (is_period && ((format->since != NULL && is_before(moment, *since)) ||
                          (format->until != NULL && !is_before(moment, *until)))) {
            reader->tally.odd[ODD_OUTSIDE_PERIOD].count++;
            return true;
        }
        reader->batch.times[reader->batch.count][i] = moment.wall;
    }
    return *is_wanted = true;
}
