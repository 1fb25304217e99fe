/* Any second, written in any zone and in each usual form, is read back. Other text does no harm. */
#include "common/input/timestamp.h"
#include "fuzz/fuzz.h"

#include <time.h>

enum {
    DAY = 24 * 60 * 60,
    ZONE_MAX = 14 * 60 /* minutes */
};

static void check_round_trip(struct input input)
{
    const time_t seconds = DAY + (time_t)take_number(&input, 4);
    const int minutes = (int)(take_number(&input, 2) % (2 * ZONE_MAX + 1)) - ZONE_MAX;
    const time_t local = seconds + minutes * 60L;
    struct timestamp time;
    struct tm parts;
    char dates[4][40], text[64];

    REQUIRE(gmtime_r(&local, &parts) != NULL);
    strftime(dates[0], sizeof dates[0], "%H:%M:%S", &parts);
    strftime(dates[1], sizeof dates[1], "%Y-%m-%dT%H:%M:%S.999", &parts);
    strftime(dates[2], sizeof dates[2], "[%d/%b/%Y:%H:%M:%S ", &parts);
    strftime(dates[3], sizeof dates[3], "%a, %d %b %Y %H:%M:%S ", &parts);
    for (size_t i = 0; i < sizeof dates / sizeof *dates; i++) {
        snprintf(text, sizeof text, "%.39s%c%02d%s%02d", dates[i], minutes < 0 ? '-' : '+',
                 abs(minutes) / 60, i == 1 ? ":" : "", abs(minutes) % 60);
        REQUIRE(read_timestamp((hlg_bytes){text, strlen(text)}, NULL, &time));
        REQUIRE(time.has_offset && time.offset == minutes * 60L && time.has_date == (i > 0));
        REQUIRE(time.wall == (time.has_date ? local : local % DAY));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hlg_bytes text = {data, size};
    struct timestamp time;
    struct tm parts;

    if (read_timestamp(text, NULL, &time) || read_timestamp(text, "%m/%d/%Y %R", &time))
        REQUIRE(time.wall >= 0 &&
                (time.has_date ? gmtime_r(&time.wall, &parts) != NULL : time.wall < DAY));
    check_round_trip((struct input){data, size});
    return 0;
}
