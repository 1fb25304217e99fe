#include "common/input/timestamp.h"
#include "tests/support/check.h"

enum {
    MOMENT = 1798240245, /* 2026-12-25 23:10:45 UTC, a Friday */
    MIDNIGHT = 1798156800
};

static bool parse(const char *text, const char *layout, struct timestamp *stamp)
{
    uint8_t *copy = exact_copy(text, strlen(text));
    const bool is_time = read_timestamp((hlg_bytes){copy, strlen(text)}, layout, stamp);

    free(copy);
    return is_time;
}

static void check(const char *text, const char *layout, time_t expected)
{
    struct timestamp stamp = {0};

    if (!parse(text, layout, &stamp) || !stamp.has_date || stamp.wall - stamp.offset != expected)
        fail_msg("%s gave %lld", text, (long long)(stamp.wall - stamp.offset));
}

TEST(every_usual_form_gives_the_same_moment_in_any_local_zone)
{
    static const char *const texts[] = {"2026-12-25T23:10:45Z",
                                        "2026-12-25T23:10:45",
                                        "2026-12-25t23:10:45z",
                                        "2026-12-25 23:10:45",
                                        "2026-12-25 23:10:45,999",
                                        "2026-12-25T23:10:45.123456789Z",
                                        "2026-12-26T04:40:45+05:30",
                                        "2026-12-25T15:10:45.5-0800",
                                        "2026-12-26 00:10:45+01",
                                        "2026-12-25 23:10:45 UTC",
                                        "2026-12-26 00:10:45.000 +0100 CET",
                                        "25/Dec/2026:23:10:45 +0000",
                                        "[26/Dec/2026:08:10:45 +0900]",
                                        "25/Dec/2026:23:10:45.655",
                                        "25/Dec/2026 23:10:45",
                                        "25-Dec-2026 23:10:45 UTC",
                                        "25 Dec 2026 23:10:45.120",
                                        "2026/12/25 23:10:45",
                                        "Fri, 25 Dec 2026 23:10:45 GMT",
                                        "Fri, 25 Dec 2026 18:10:45 -0500",
                                        "Fri Dec 25 23:10:45 2026",
                                        "20261225T231045Z",
                                        "20261225231045",
                                        " 2026-12-25 23:10:45 ",
                                        "1798240245",
                                        "1798240245.999999",
                                        "1798240245999",
                                        "1798240245999.0",
                                        "1798240245999999",
                                        "1798240245999999999"};

    assert_int_equal(setenv("TZ", "XYZ-13", 1), 0);
    tzset();
    for (size_t i = 0; i < LENGTH(texts); i++)
        check(texts[i], NULL, MOMENT);
    check("2026-12-25 23:10", NULL, MOMENT - 45);
    check("2026-12-26T00:10+01:00", NULL, MOMENT - 45);
    check("2026-12-25", NULL, MIDNIGHT);
    check("2026/12/25", NULL, MIDNIGHT);
    check("25 Dec 2026", NULL, MIDNIGHT);
    check("25-dec-2026", NULL, MIDNIGHT);
    check("December 25, 2026", NULL, MIDNIGHT);
    check("20261225", NULL, MIDNIGHT);
    check("2016-12-31T23:59:60Z", NULL, 1483228799);
    check("2028-02-29", NULL, 1835395200);
    check("12/25/2026 11:10:45 PM", "%m/%d/%Y %I:%M:%S %p", MOMENT);
    check("26.12.26 00:10:45.5 +0100", "%d.%m.%y %T", MOMENT);
    check("2026-12-26 +0100 00:10:45", "%F %z %T", MOMENT);
    check("1798240245", "%s", MOMENT);
    check("202612252310", "%Y%m%d%H%M", MOMENT - 45);
}

TEST(every_day_of_five_centuries_is_the_c_librarys)
{
    struct tm parts;
    char text[40];

    for (time_t moment = 0; gmtime_r(&moment, &parts)->tm_year < 570; moment += 86399) {
        strftime(text, sizeof text, moment % 7 == 0 ? "%d/%b/%Y:%T" : "%FT%T", &parts);
        check(text, NULL, moment);
    }
}

TEST(what_could_be_another_day_is_refused)
{
    static const char *const texts[] = {"",
                                        " ",
                                        "[]",
                                        "-",
                                        "0",
                                        "2026",
                                        "202612",
                                        "202612252310",
                                        "46381.96",
                                        "1.79824E+09",
                                        "17982402459",
                                        "99999999999999999999",
                                        "01/02/2026",
                                        "01/02/26",
                                        "26-12-25",
                                        "Dec 25 23:10:45",
                                        "2026-02-30",
                                        "2026-13-01",
                                        "2100-02-29T00:00:00",
                                        "2026-12-32T00:00:00",
                                        "2026-00-01T00:00:00",
                                        "2026-01-00T00:00:00",
                                        "2026-13-01T00:00:00",
                                        "2026-12-25T23:60:00",
                                        "2026-12-25 25:00:00",
                                        "2026-12-25 11:10:45 PM",
                                        "2026-12-25 23:10:45 CST",
                                        "2026-12-25T23:10:45Zulu",
                                        "2026-12-25x"};
    struct timestamp stamp;

    for (size_t i = 0; i < LENGTH(texts); i++)
        if (parse(texts[i], NULL, &stamp))
            fail_msg("%s was accepted", texts[i]);
    /* From 2034 on, it is a likely number of seconds. */
    assert_int_equal(parse("2026122523", NULL, &stamp), time(NULL) + 86400 >= 2026122523);
    assert_false(parse("Dec 25 23:10:45", "%b %d %T", &stamp));
    assert_false(read_timestamp((hlg_bytes){"2026-12-25\0x", 12}, NULL, &stamp));
}

TEST(a_time_of_day_is_told_from_a_date)
{
    struct timestamp stamp;

    assert_true(parse("23:10:45", NULL, &stamp) && !stamp.has_date && !stamp.has_offset);
    assert_int_equal(stamp.wall, MOMENT - MIDNIGHT);
    assert_true(parse("00:10:45.2+01:00", NULL, &stamp) && !stamp.has_date && stamp.has_offset);
    assert_int_equal(stamp.wall, 645);
    assert_int_equal(stamp.offset, 3600);
}

TEST_MAIN(CASE(every_usual_form_gives_the_same_moment_in_any_local_zone),
          CASE(every_day_of_five_centuries_is_the_c_librarys),
          CASE(what_could_be_another_day_is_refused), CASE(a_time_of_day_is_told_from_a_date))
