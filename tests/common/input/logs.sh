#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

TIME='[01/Dec/2026:10:00:00 +0000]'

# reads ELEMENTS ARGUMENT...: they give exactly these elements, in order. ELEMENTS is for printf's
# %b, with a | after each.
reads() {
    [[ -e key ]] || use_key
    printf '%b' "$1" | tr '|' '\0' | hllguard token -K key --scope s -z >wanted
    expect 0 hllguard token -K key --scope s "${@:2}"
    identical wanted out
}

# access_log FIRST END: one request from each of those users.
access_log() {
    elements "$1" "$2" | sed "s|.*|192.0.2.1 - & $TIME \"GET / HTTP/1.1\" 200 5 \"-\" \"A (b; c)\"|"
}

test_combined_fields_and_escapes() {
    cat >log <<END
192.0.2.1 - ann $TIME "GET /a?b=1 HTTP/1.1" 200 51 "http://r.example/" "Agent/1.0 (X11; Linux)"
2001:db8::5 - - $TIME "POST /a\" b HTTP/1.0" 400 - "-" "apache \"q\" \\\\ \t\xc3\xa9\\\\"
198.51.100.7 - b o [x] $TIME "GET /\x22 HTTP/2.0" 404 0 "-" "nginx \x22q\x22 \x5C" "10.0.0.1" 0.003
203.0.113.9 id "" $TIME "-" 408 0
END
    local log=(log --log combined --column)
    reads '192.0.2.1|2001:db8::5|198.51.100.7|203.0.113.9|' "${log[@]}" ip
    empty err
    reads 'ann|b o [x]|' "${log[@]}" user
    has err 'field user is missing in 2 of the rows'
    reads 'GET|POST|GET|' "${log[@]}" method
    reads '/a?b=1|/a" b|/"|' "${log[@]}" path
    reads '200|400|404|408|' "${log[@]}" status
    reads 'http://r.example/|' "${log[@]}" referer
    reads 'Agent/1.0 (X11; Linux)|apache "q" \\ \t\xc3\xa9\\|nginx "q" \\|' "${log[@]}" agent
    reads '01/Dec/2026:10:00:00 +0000|' <(head -n 1 log) --log combined --column time
    refuses 2 'unknown field "host"; choose from ip, user' hllguard count "${log[@]}" host
}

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
    refuses 2 'line 3: there is no field sc-status.*the fields are date time' \
        hllguard count iis --log w3c --column sc-status
    lacks err skip-invalid
    printf '#Version: 1.0\n#Fields: date x-edge c-ip\n2026-12-01\tA B\t192.0.2.1\n' >cloudfront
    reads '192.0.2.1|' cloudfront --log w3c --column c-ip
    # One file's directives say nothing about the next.
    tail -n 1 cloudfront >bare
    refuses 2 'bare: line 1: no #Fields line' hllguard count cloudfront bare --log w3c --column c-ip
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
    refuses 2 'no row has a field user.ID' hllguard count log --log json --column user.ID
    prints 0 hllguard count <(echo '{"a": null}') --log json --column a
}

test_no_advice_hides_a_json_row_whose_other_field_is_spoilt() {
    while IFS='|' read -r agent message; do
        printf '{"ip": "u"}\n{"ip": "v", "agent": "%b"}\n' "$agent" >log
        refuses 2 "line 2: .*$message" hllguard count log --log json --column ip
        lacks err skip-invalid
    done <<'END'
a", "agent": "b|duplicate
\\ud83d|half of a surrogate pair
caf\xe9|iconv -c -f UTF-8 -t UTF-8
END
    prints 2 hllguard count <(iconv -c -f UTF-8 -t UTF-8 log) --log json --column ip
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
combined|junk|does not start as
combined|w - - TIME "GET /|no closing quote
combined|w - - TIME "GET /" 200|no status and size
combined|w - - TIME "GET /" 200 5 "-" "cut|not two fields in quotes
combined|w - - TIME "GET /" 200 5 "-" "a"x - - TIME "GET /" 200 5|not two fields in quotes
combined|site.example:80 w - - TIME "GET /" 200 5|stands before the address
combined|\0\0\0w - - TIME "GET /" 200 5|NUL byte
combined|{"ip": "w"}|looks like one of --log json
w3c|w 1 2|has 3 fields.*names 2
zeek|w|has 1 fields.*names 2
json|{"ip": "w"|not JSON
json|{"ip": "w", "ip": "x"}|duplicate
json|{"ip": 1.0}|cannot be read exactly
json|{"ip": 18446744073709551615}|cannot be read exactly
json|[{"ip": "w"}]|one whole object on each line
json|"w"|not a JSON object
END
    { access_log 0 1 && head -c 3000000 /dev/zero | tr '\0' a && echo && access_log 1 2 && echo junk; } >long
    refuses 2 'line 2: it is longer than 1 MiB' hllguard count long --log combined --column user
    expect 0 hllguard count long --log combined --column user --skip-invalid --json
    json out '.count == 2 and .skipped == 2'
}

test_gzip_reads_as_its_content() {
    elements 0 40000 >clean
    hllguard count clean -o clean.hll
    { head -c 100001 clean | gzip && gzip </dev/null && tail -c +100002 clean | gzip; } >members
    { gzip <clean && head -c 99 /dev/zero; } >padded
    { printf 'n\tid\n' && sed 's/^/1,2\t/' clean; } | gzip >table.tsv.gz
    same() {
        expect 0 hllguard count "$@" -o other.hll
        identical clean.hll other.hll
    }
    same members
    same padded
    same <(dd if=members bs=1 count=30 && tail -c +31 members)
    same table.tsv.gz --column id
    same -z <(tr '\n' '\0' <clean | gzip)
    same <(access_log 0 40000 | gzip) --log combined --column user
    for size in 2 9 5000 -1; do
        head -c $size members >short
        refuses 2 'short: the gzip data is cut short' hllguard count short --skip-invalid
    done
    { head -c -8 members && printf 'xxxx' && tail -c 4 members; } >damaged
    refuses 2 'damaged.*incorrect data check' hllguard count damaged
    refuses 2 'something else follows it' hllguard count <(cat members clean)
    refuses 2 'something else follows it' hllguard count <(cat members && echo)
    refuses 2 'packed by tar' hllguard count <(tar cz clean)
    refuses 2 'packed by tar' hllguard count <(tar c clean) --log combined --column ip --skip-invalid
    refuses 2 'packed by gzip twice' hllguard count -z <(gzip <members)
    head -c 30000000 /dev/zero | tr '\0' a | gzip -1 >bomb
    refuses 2 'longer than 1 MiB' peak_under 16000 hllguard count bomb
    expect 0 peak_under 16000 hllguard count <(yes 0123456789 | head -n 3000000 | gzip -1)
}

test_threads_read_a_log_alike() {
    { access_log 0 9000 && echo junk && access_log 9000 18000 && echo junk; } >log
    elements 0 18000 | hllguard count -o clean.hll
    for threads in 1 5; do
        refuses 2 'line 9001: ' hllguard count log --log combined --column user --threads $threads
        expect 0 hllguard count log --log combined --column user --threads $threads --skip-invalid -o log.hll
        identical clean.hll log.hll
        has err 'skipped 2 invalid elements, the first on line 9001'
    done
}

test_rows_are_handed_over_when_a_pipe_pauses() {
    use_key
    paused() {
        rm -f pipe tokens
        mkfifo pipe
        hllguard token -K key --scope s pipe "$@" >tokens &
        exec 3>pipe
        cat >&3
        eventually test -s tokens
        exec 3>&-
        wait $!
    }
    paused <<<a
    paused --column id <<<$'id,n\na,1'
    paused --log combined --column user < <(access_log 0 1 | gzip)
}

test_every_command_reads_logs() {
    use_key
    start_redis main
    seq -f '10.0.0.%.0f' 200 >clean
    { sed 's/.*/{"peer": "&:443"}/' clean && echo '{"peer": "?"}'; } | gzip >log.gz
    local log=(log.gz --log json --column peer --strip-port --missing '?')
    same() { identical <(hllguard "$@" clean) <(hllguard "$@" "${log[@]}"); }
    same count
    same token -K key --scope s --canon ip
    same attack low-rank --candidates
    hllguard add -u "unix://$PWD/main.sock" day -K key --scope s "${log[@]}"
    prints "$(redis main PFCOUNT day)" hllguard count -K key --scope s clean
    hllguard evaluate --honest-file "${log[@]}" --attack control --send 1 --json >out
    json out 'row("control"; "public").true_count == 201'
}

test_options_that_do_not_go_together() {
    refuses 2 'unknown log "clf"; choose from' hllguard count --log clf --column ip
    refuses 2 'with --column' hllguard count --log json
    refuses 2 'separator is for CSV' hllguard count --log json --column a --separator ';'
    refuses 2 'need --column' hllguard count --ragged
}

test_what_stands_in_the_place_of_the_address_is_not_counted_for_it() {
    local start message
    while IFS='|' read -r start message; do
        echo "$start $TIME \"GET / HTTP/1.1\" 200 5" >log
        if [[ $message ]]; then
            refuses 2 "line 1: .*$message" hllguard count log --log combined --column ip
            lacks err 'skip-invalid|cut -d'
        else
            prints 1 hllguard count log --log combined --column ip
        fi
    done <<'END'
access.log:192.0.2.1 - -|grep -h
access.log.1:12:2001:db8::1 - -|grep -h
12:192.0.2.1 - -|grep -h
192.0.2.1,192.0.2.2 - -|list of addresses
192.0.2.1, 192.0.2.2 - -|list of addresses
site.example 192.0.2.1 -|second field
192.0.2.1 192.0.2.2 -|
192.0.2.1:80 192.0.2.2 -|
2001:db8:1:2:3:4:5:6:80 - -|
[2001:db8::1]:80 - -|
fe80::1%eth0 - -|
client.example - -|
unix: - -|
END
    printf 'site.example 192.0.2.%s - %s "GET /" 200 5\n' 1 "$TIME" 2 "$TIME" >log
    prints 1 hllguard count log --log combined --column path
    expect 2 hllguard count log --log combined --column ip
    eval "$(grep -o "sed .*'" err) log" >mended
    prints 2 hllguard count mended --log combined --column ip
}

test_a_prefix_that_ends_in_a_hyphen_is_not_the_client() {
    local prefix column
    for prefix in 'web-1 -' '2026-12-01 - web-1 - INFO -'; do
        printf '%s 192.0.2.%s - ann %s "GET /" 200 5\n' "$prefix" 1 "$TIME" "$prefix" 2 "$TIME" >log
        for column in ip user; do
            refuses 2 'line 1: .*something stands before the address' \
                hllguard count log --log combined --column "$column"
        done
        cut -d' ' -f"$(($(wc -w <<<"$prefix") + 1))"- log >mended
        prints 2 hllguard count mended --log combined --column ip
    done
}

test_a_user_that_looks_like_the_start_of_a_line_stops_nothing() {
    printf '%s %s "GET /" 200 5\n' '192.0.2.1 - 192.0.2.9 - -' "$TIME" \
        '192.0.2.2:80 - 192.0.2.9 - -' "$TIME" 'client.example - ann - marie' "$TIME" >log
    prints 3 hllguard count log --log combined --column ip
}

test_a_common_log_has_no_agents_to_count() {
    echo "192.0.2.1 - - $TIME \"GET /\" 200 5" >log
    refuses 2 'no row has a field agent; .*common format' hllguard count log --log combined --column agent
    echo "192.0.2.1 - - $TIME \"GET /\" 200 5 \"\" \"\"" >>log
    prints 0 hllguard count log --log combined --column agent
}

run_tests
