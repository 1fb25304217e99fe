#!/usr/bin/env bash
# Logs that name their own fields: W3C's, Zeek's and JSON.
# shellcheck source=tests/common/input/input.bash
. "$(dirname "$0")/input.bash"

test_w3c_as_iis_and_cloudfront_write_it() {
    sed 's/$/\r/' >iis <<'END'
#Software: Web Server 10.0
#Fields: date time cs-username c-ip cs(User-Agent)
2026-12-01 10:00:00 - 192.0.2.1 "A+b
2026-12-01 10:00:01 ann 2001:db8::5 -
#Date: 2026-12-01 11:00:00
#Fields: c-ip time cs(User-Agent) date cs-username sc-status
198.51.100.7 11:00:00 C 2026-12-02 bo 200
END
    reads '192.0.2.1|2001:db8::5|198.51.100.7|' iis --log w3c --column c-ip
    reads 'ann|bo|' iis --log w3c --column CS-Username
    reads '"A+b|C|' iis --log w3c --column 'cs(User-Agent)'
    reads '2026-12-01 10:00:00|2026-12-01 10:00:01|2026-12-02 11:00:00|' iis --log w3c --column date-time
    refuses 2 'line 2: there is no field sc-status.*the fields are date time' \
        hllguard count iis --log w3c --column sc-status
    lacks err skip-invalid
    printf '#Version: 1.0\n#Fields: date x-edge c-ip\n2026-12-01\tA B\t192.0.2.1\n' >cloudfront
    reads '192.0.2.1|' cloudfront --log w3c --column c-ip
    # One file's directives say nothing about the next.
    tail -n 1 cloudfront >bare
    refuses 2 'bare: line 1: no #Fields line' hllguard count cloudfront bare --log w3c --column c-ip
}

test_w3c_values_may_be_quoted() {
    cat >log <<'END'
#Fields: date cs(User-Agent) c-ip
"2026-12-25" "ua/1.0 (X; Y)" "192.0.2.1"
2026-12-25 "say "" 192.0.2.9 """ 192.0.2.2
2026-12-25 "-" "192.0.2.3"
END
    reads '192.0.2.1|192.0.2.2|192.0.2.3|' log --log w3c --column c-ip
    reads 'ua/1.0 (X; Y)|say " 192.0.2.9 "|' log --log w3c --column 'cs(User-Agent)'
}

test_zeek_obeys_its_header() {
    printf '%b\n' '#separator \\x09' '#empty_field\t(empty)' '#unset_field\t-' '#fields\tts\tuser' \
        '#types\ttime\tstring' '1.5\tann' '2.5\t-' '3.5\t(empty)' '4.5\t\\x2d' '5.5\ta\\x09b\\\\x41' \
        '#close\t2026' '#separator ;;' '#unset_field;;NONE' '#fields;;user;;ts' 'NONE;;6.5' 'a;b;;7.5' >log
    reads 'ann|-|a\tb\\x41|a;b|' log --log zeek --column user
    has err 'missing in 3 of the rows'
}

test_json_values_and_paths() {
    cat >log <<'END'
{"user": {"id": "an\u006e"}, "id.orig_h": "192.0.2.1", "tags": ["x", "y"]}
{"user": {"id": 9007199254740993}}
{"user": {"id": null}}

{"user": {"id": ""}}
{"user": "none"}
{"user": {"id": 7}, "trace": 18446744073709551615}
END
    reads 'ann|9007199254740993|7|' log --log json --column user.id
    reads '192.0.2.1|' log --log json --column id.orig_h
    reads 'y|' log --log json --column tags.1
    refuses 2 'line 1: user is not one value' hllguard count log --log json --column user
    refuses 2 'tags is not one value.*add \.0' hllguard count log --log json --column tags
    reads 'x|' log --log json --column tags.0
    refuses 2 'no row has a field user.ID' hllguard count log --log json --column user.ID
    prints 0 hllguard count <(echo '{"a": null}') --log json --column a
}

test_a_json_identifier_keeps_its_digits() {
    local numbers=(18446744073709551615 18446744073709551616 -123456789012345678901234567890 1.0 1e400)
    printf '{"id": %s}\n' "${numbers[@]}" true >log
    reads "$(printf '%s|' "${numbers[@]}" true)" log --log json --column id
}

test_halves_of_surrogate_pairs_stay_distinct() {
    printf '{"id": "%s"}\n' '\ud83da' '\uD83Db' '\ud83d' '\ud83d\u0041' '\ud83d\ud83d\udc41' '\udc41' '\\ud83d' >log
    local high='\xed\xa0\xbd'
    reads "${high}a|${high}b|$high|${high}A|$high"'\xf0\x9f\x91\x81|\xed\xb1\x81|\\ud83d|' log --log json --column id
}

test_only_a_wanted_json_field_can_fail_a_row() {
    while read -r other; do
        printf '{"a": %b, "ip": "u"}\n{"ip": "v", "a": %b}\n' "$other" "$other" >log
        reads 'u|v|' log --log json --column ip
        empty err
    done <<END
1, "a": 2
1e999
123456789012345678901234567890
"\\\\ud83d"
"\\\\ud83d\\\\\\\\u"
"\\\\u0000"
"caf\\xe9"
{"ip": "w", "ip": "x"}
$(printf '[%.0s' {1..3000})$(printf ']%.0s' {1..3000})
END
    reads 'u|' <(echo '{"ip": "u", "ip": "u"}') --log json --column ip
}

test_advice_for_what_is_not_a_json_object_on_each_line() {
    printf '{"ip":"%s","ua":"%s"}\n' 192.0.2.1 plain 192.0.2.2 'say \x22hi\x22' >log
    refuses 2 'line 2: .*escape=json.*--log-format' hllguard count log --log json --column ip
    lacks err skip-invalid
    # shellcheck disable=SC2016
    prints 2 hllguard count log --log-format '{"ip":"$remote_addr","ua":"$http_user_agent"}' --column ip
    jq -n '{a: 1}, {a: 2}' >pretty
    refuses 2 'jq -c \. ' hllguard count pretty --log json --column a
    prints 2 hllguard count <(jq -c . pretty) --log json --column a
    jq -sc . pretty >array
    refuses 2 "jq -c '\.\[\]'" hllguard count array --log json --column a
    prints 2 hllguard count <(jq -c '.[]' array) --log json --column a
}

test_a_bad_line_is_named_or_skipped() {
    local -A good=([combined]="u - - $TIME \"GET /\" 200 5" [json]='{"ip": "u"}'
        [w3c]=$'#Fields: ip n\nu 1' [zeek]=$'#fields\tip\tn\nu\t1')
    while IFS='|' read -r kind bad message; do
        printf '%s\n%b\n%s\n' "${good[$kind]}" "${bad/TIME/$TIME}" "${good[$kind]/u/v}" >log
        refuses 2 "log: line $(($(wc -l <<<"${good[$kind]}") + 1)): .*$message" \
            hllguard count log --log "$kind" --column ip
        expect 0 hllguard count log --log "$kind" --column ip --skip-invalid --json
        json out '.count == 2 and .skipped == 1'
        has err "skipped 1 invalid element.*$message"
    done <<'END'
combined|junk|stops fitting
combined|w - - TIME "GET /|stops fitting
combined|w - - TIME "GET /" 200|stops fitting
combined|site.example:80 w - - TIME "GET /" 200 5|--log-format
combined|\0\0\0w - - TIME "GET /" 200 5|NUL byte
w3c|w 1 2|has 3 fields.*names 2
zeek|w|has 1 fields.*names 2
json|{"ip": "w"|not a JSON object
json|{"ip": "w", "ip": "x"}|ip has two values
json|{"ip": "", "ip": ["x"]}|ip has two values
json|[{"ip": "w"}]|one whole object on each line
json|"w"|not a JSON object
END
    { access_log 0 1 && head -c 3000000 /dev/zero | tr '\0' a && echo && access_log 1 2 && echo junk; } >long
    refuses 2 'line 2: it is longer than 1 MiB' hllguard count long --log combined --column user
    expect 0 hllguard count long --log combined --column user --skip-invalid --json
    json out '.count == 2 and .skipped == 2'
}

run_tests
