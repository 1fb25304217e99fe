#!/usr/bin/env bash
# --zone, --since and --until: a period in the service's own days.
# shellcheck source=tests/common/input/input.bash
. "$(dirname "$0")/input.bash"

# requests TIME...: a table in which the identifier is the row's number.
requests() {
    echo id,at >table
    printf '"%s"\n' "$@" | nl -w1 -s, >>table
}

between() { reads "$1" table --column id --time at --since "$2" --until "$3" "${@:4}"; }

test_times_with_another_offset_need_the_zone() {
    printf '192.0.2.%s - - [%s +0800] "GET / HTTP/1.1" 200 5\n' 1 24/Dec/2026:23:59:59 \
        2 25/Dec/2026:00:00:00 3 25/Dec/2026:07:59:00 4 25/Dec/2026:12:00:00 5 26/Dec/2026:00:00:00 >log
    local day=(log --log combined --column ip --time time --since 2026-12-25 --until 2026-12-26)
    refuses 2 'line 1: .*--zone Asia/Shanghai, --zone \+08:00 or --zone UTC' hllguard count "${day[@]}"
    refuses 2 --zone hllguard count "${day[@]}" --skip-invalid
    for zone in Asia/Shanghai +08:00 +0800; do
        TZ=XYZ-13 reads '192.0.2.2|192.0.2.3|192.0.2.4|' "${day[@]}" --zone $zone
        has err 'left out 2 of the rows, as outside the period'
    done
    reads '192.0.2.4|192.0.2.5|' "${day[@]}" --zone UTC
    reads '192.0.2.5|' "${day[@]}" --zone -05:00
    # A bound that states its offset is the same moment in any zone.
    reads '192.0.2.1|' log --log combined --column ip --time time --until 2026-12-24T16:00Z
    prints 5 hllguard count log --log combined --column ip
}

test_days_follow_daylight_saving() {
    requests 2026-03-28T22:59:59Z 2026-03-28T23:00:00Z 2026-03-29T21:59:59Z 2026-03-29T22:00:00Z \
        2026-10-24T22:00:00Z 2026-10-25T00:30:00Z 2026-10-25T01:30:00Z 2026-10-25T22:59:59Z 2026-10-25T23:00:00Z
    between '2|3|' 2026-03-29 2026-03-30 --zone Europe/Paris
    between '5|6|7|8|' 2026-10-25 2026-10-26 --zone Europe/Paris
    between '6|7|' 2026-10-25T02:00 2026-10-25T03:00 --zone Europe/Paris
    between '7|' 2026-10-25T02:00+01:00 2026-10-25T03:00+01:00 --zone Europe/Paris
    TZ=Europe/Paris between '3|4|' 2026-03-29 2026-03-30
}

test_a_time_with_no_zone_is_the_services() {
    requests '24 Dec 2026' 25-Dec-2026 'Dec 25, 2026' '2026-12-25 23:59' 2026-12-25t16:00:00z 1798214399
    between '2|3|4|6|' 2026-12-25 2026-12-26 --zone Asia/Shanghai
    between '2|3|4|5|6|' 2026-12-25 2026-12-26
    refuses 2 --zone hllguard count table --column id --time at --since 2026-12-25T00:00+08:00
}

test_each_kind_of_log_has_its_times() {
    local day=(--since 2026-12-26 --zone Asia/Shanghai)
    printf '#Fields: date time c-ip\n2026-12-25 15:59:59 a\n2026-12-25 16:00:00 b\n' >w3c
    for field in date time date-time; do reads 'b|' w3c --log w3c --column c-ip --time $field "${day[@]}"; done
    printf '#fields\tts\tu\n1798214399.9\ta\n1798214400.0\tb\n' >zeek
    reads 'b|' zeek --log zeek --column u --time ts "${day[@]}"
    printf '{"u": "%s", "t": %s, "trace": 18446744073709551000}\n' a 1798214399999999999 \
        b 1798214400000000001 c 1.798214399e+09 d 1.7982144e+09 >json
    reads 'b|d|' json --log json --column u --time t "${day[@]}"
}

test_a_time_or_an_option_that_cannot_be_used() {
    stops <<'END'
id,at\na,12/25/2026\n|--column id --time at --since 2026-12-25|line 2: .*known form|--time-format %m/%d/%Y|1
id,at\na,\nb,2026-12-25\n|--column id --time at --since 2026-12-25|line 2: <at> has no value|--skip-invalid|1
id,at\na,10:00:00\n|--column id --time at --since 2026-12-25|has no date
id,at\n|--column id --since 2026-12-25|needs --time
id,at\n|--column id --time at|--since or --until
id,at\n|--column id --time at --since yesterday|take a time such as
id,at\n|--column id --time at --since 2026-12-25 --until 2026-12-25|give the next day to --until
id,at\n|--column id --time-format %F|needs --time
id,at\n|--column id --time at --since 2026-12-25 --time-format %F%Z|give --zone
id,at\n|--column id --zone Asia/Shangai|this system has no "Asia/Shangai"
id,at\n|--column id --zone UTC+8|--zone takes
id,at\n|--column id --zone Asia|--zone takes
END
}

run_tests
