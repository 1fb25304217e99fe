#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

audit() { hllguard audit -u "unix://$PWD/main.sock" "$@"; }
plant() { redis "$1" "${@:4}" -x SET "$2" <"$VECTORS/$3.hll"; }

# The server main, with DEBUG allowed. Before 7.0 it always is, and there is no such option.
start_with_debug() {
    if server_before 7.0; then start_redis main; else start_redis main --enable-debug-command yes; fi
}

# audit --rdb starts the redis-server on PATH, which must be as new as the one that wrote the file.
put_server_on_path() {
    mkdir bin
    ln -s "$(realpath "$(command -v "$REDIS_SERVER")")" bin/redis-server
    PATH=$PWD/bin:$PATH
}

# honest_keys SERVER NUMBER: the server's own sketches, of 1 to NUMBER * 20 elements.
honest_keys() {
    redis "$1" EVAL "for k = 1, $2 do for i = 1, k * 20 - 19 do
        redis.call('PFADD', 'day:' .. k, k .. ':' .. i) end end" 0
}

test_honest_keys_give_no_evidence_and_planted_ones_are_found() {
    start_redis main
    honest_keys main 150
    redis main PFCOUNT day:7
    redis main SET greeting hello
    redis main LPUSH queue HYLL
    expect 0 audit
    has out '^No evidence of tampering in 150 sketches'
    has out 'cannot show'
    plant main forged edge/cache-forged
    plant main broken edge/sparse-extra-val
    redis main SETRANGE huge 0 HYLL
    redis main SETRANGE huge 50000000 x
    expect 1 peak_under 20000 hllguard audit -u "unix://$PWD/main.sock" --json
    json out '.schema == 1 and .result == "findings" and .matched == 155 and (.keys | length) == 153'
    json out '[.keys[] | select(.findings != []) | [.key, .verdict, .reason, .count]] == [
        ["broken", "invalid", "runs-long", null], ["forged", "irregular", "forged-cache", 1],
        ["huge", "invalid", "oversized", null]]'
    json out ".keys[] | select(.key == \"day:99\") | .count == $(redis main PFCOUNT day:99)"
    expect 0 audit --pattern 'day:*'
    expect 1 audit --pattern 'day:*' --events 2000 --json
    json out '.flagged > 40 and .flagged < 50 and ([.keys[].findings[].rule] | unique) == ["exceeds-events"]'
}

test_it_sends_only_its_own_commands_and_changes_nothing() {
    start_with_debug
    honest_keys main 100
    local digest sent='cluster|slots config|resetstat getrange info scan strlen type'
    if server_before 7.0; then sent='cluster config getrange info scan strlen type'; fi
    digest=$(redis main DEBUG DIGEST)
    redis main CONFIG RESETSTAT
    expect 0 audit
    equal "$(redis main INFO commandstats | grep -oP '(?<=^cmdstat_)[^:]+' | sort | xargs)" "$sent"
    equal "$(redis main DEBUG DIGEST)" "$digest"
}

test_the_documented_user_is_enough_and_less_is_incomplete() {
    start_listening main --port
    honest_keys main 5
    local grants uri=redis://auditor@127.0.0.1:$PORT
    read -ra grants < <(sed -n 's/^ACL SETUSER auditor on >PASSWORD //p' "$ROOT/docs/audit.md")
    ((${#grants[@]} > 1))
    # Redis 6.2 has no read-only key patterns.
    if server_before 7.0; then
        refuses 1 'Syntax error' redis main ACL SETUSER auditor "${grants[@]}"
        grants[0]=${grants[0]#%R}
    fi
    redis main ACL SETUSER auditor on '>secret' "${grants[@]}"
    as_auditor() { REDISCLI_AUTH=secret hllguard audit -u "$uri" "$@"; }
    expect 0 as_auditor
    has out 'in 5 sketches'
    redis main -n 1 PFADD other a
    for grant in +scan +type +strlen +getrange +select; do
        redis main ACL SETUSER auditor "-${grant#+}"
        expect 3 as_auditor
        has out INCOMPLETE
        redis main ACL SETUSER auditor "$grant"
    done
    redis main -n 1 DEL other
    redis main ACL SETUSER auditor resetkeys "${grants[0]%\*}day:1"
    expect 3 as_auditor --json
    json out '.result == "incomplete" and (.keys | length) == 1'
    has err '4 keys could not be read'
}

test_nothing_to_read_is_never_a_pass() {
    refuses 2 'no default server' hllguard audit
    expect 3 audit
    has err 'incomplete.*main.sock'
    start_redis main
    expect 3 audit
    has err 'no key matches'
    redis main SET greeting hello
    expect 3 audit --format sarif
    has err 'none is a sketch'
    json out '.runs[0].invocations[0].executionSuccessful == false'
}

test_every_database_is_read_unless_the_uri_names_one() {
    start_redis main
    honest_keys main 3
    redis main -n 1 PFADD day:1 a
    expect 0 audit
    has out 'in 4 sketches'
    plant main forged edge/cache-forged -n 1
    expect 1 audit
    has out '"forged" in database 1'
    expect 0 hllguard audit -u "unix://$PWD/main.sock?db=0"
}

test_a_replica_whose_link_is_down_is_no_pass() {
    start_listening primary --port --repl-diskless-sync no
    honest_keys primary 3
    start_redis main --replicaof 127.0.0.1 "$PORT"
    link_is() { redis main INFO replication | grep "master_link_status:$1"; }
    eventually link_is up
    expect 0 audit
    redis primary SHUTDOWN NOSAVE
    eventually link_is down
    expect 3 audit
    has out '^INCOMPLETE'
    has err 'replica'
}

test_an_unknown_encoding_cannot_be_checked() {
    start_redis main
    plant main newer edge/encoding-2
    expect 3 audit -o first
    has out '^CANNOT BE CHECKED: 1 of 1'
    lacks out 'tampering'
    expect 3 audit --baseline first/report.json
    expect 3 hllguard inspect -u "unix://$PWD/main.sock" newer -o one
    has out '^CANNOT BE CHECKED'
    json one/report.json '.verdict == "unsupported" and one(.findings[]).rule == "unsupported-encoding"'
}

test_reports_that_name_keys_are_private() {
    start_redis main
    honest_keys main 1
    umask 022
    mkdir report
    touch report/report.json
    expect 0 audit -o report
    equal "$(stat -c %a report/report.{html,json,sarif,prom} | xargs)" '600 600 600 644'
}

# The limits are on the size of a file, and on memory; a sanitizer cannot run under the second.
test_a_report_is_whole_or_left_as_it_was() {
    start_redis main
    redis main -x EVAL 'for i = 1, 10000 do redis.call("SET", "forged:" .. i, ARGV[1]) end' 0 \
        <"$VECTORS/edge/cache-forged.hll"
    expect 1 peak_under 20000 hllguard audit -u "unix://$PWD/main.sock" -o report
    (($(cat report/* | wc -c) > 10000000))
    cp -r report good
    limited() { (ulimit "$1" "$2" && audit -o report); }
    expect 3 limited -f 2000
    has err 'report.json: cannot write it'
    diff -r good report
    for kilobytes in $(if [[ ! $SANITIZE ]]; then seq 12000 3000 36000; fi); do
        limited -v "$kilobytes" >out 2>err || true
        if grep -q '"result": "incomplete"' report/report.json; then # it says what it could not read
            json report/report.json '.problems != []'
            cp good/* report
        fi
        for file in report.{html,json,sarif}; do identical "good/$file" "report/$file"; done
        absent 'report/report.*.*'
    done
}

test_braces_are_doubled_in_a_sarif_notification() {
    start_redis main
    expect 3 audit --pattern '{0}:*' --format sarif
    json out 'one(.runs[0].invocations[0].toolExecutionNotifications[]).message.text | startswith("no key matches {{0}}:*;")'
}

test_a_baseline_leaves_only_new_findings() {
    start_redis main
    honest_keys main 3
    plant main $'old\xff' edge/cache-forged
    expect 1 audit -o first
    expect 0 audit --baseline first/report.json -o first
    has out '^No new findings in 4 sketches, but known ones remain'
    lacks out 'No evidence|forged-cache'
    json first/report.json '.result == "findings" and .flagged == 1 and .newly_flagged == 0'
    # This name is printed as the old one is, and differs only in its bytes.
    plant main 'old\xff' edge/cache-forged
    expect 1 audit --baseline - --json <first/report.json
    json out '[.keys[].findings[].new] == [true, false] and .newly_flagged == 1'
    redis main DEL 'old\xff'
    expect 1 audit --baseline first/report.json --events 0 --pattern 'old*' --format sarif
    json out '[.runs[0].results[] | [.ruleId, .baselineState]] == [["forged-cache", "unchanged"], ["exceeds-events", "new"]]'
    redis main MOVE $'old\xff' 1
    expect 1 hllguard audit -u "unix://$PWD/main.sock?db=1" --baseline first/report.json
    expect 3 audit --baseline first/report.json --pattern none
}

test_a_baseline_that_is_no_report_is_refused() {
    head -c 100 <(audit --json 2>/dev/null || true) >cut.json
    refuses 2 'cut.json: line 1: .*whole output of hllguard audit --json' audit --baseline cut.json
    hllguard inspect "$VECTORS/values/elem-1.hll" --json >inspect.json
    refuses 2 'not a report of hllguard audit' audit --baseline inspect.json
    echo '{"schema": 1, "keys": [{"key": "a"}]}' >other.json
    refuses 2 'not a report of hllguard audit' audit --baseline other.json
    refuses 2 'nowhere.json: cannot open' audit --baseline nowhere.json
}

test_key_names_stay_text() {
    start_redis main
    redis main -x EVAL 'return redis.call("SET", "<script>\27[2J\0\255\"\n[a](b)/../", ARGV[1])' 0 \
        <"$VECTORS/edge/cache-forged.hll"
    plant main '' edge/cache-forged
    expect 1 audit -o report
    has err 'wrote report/report.html, report.json, report.[a-z]+ and report.[a-z]+$'
    local name='<script>\\x1b[2J\\x00\\xff\"\\x0a[a](b)/../'
    lacks out $'\e'
    json report/report.json "[.keys[].key] == [\"\", \"$name\"]"
    json report/report.json '.keys[1].key_hex | startswith("3c7363726970743e1b5b324a00ff220a")'
    json report/report.sarif ".runs[0].results[1].locations[0] | .logicalLocations[0].name == \"$name\"
        and (.physicalLocation.artifactLocation.uri | test(\"^db0/key-[%0-9A-Za-z]+$\"))"
    has report/report.html '&#60;script&#62;'
    lacks report/report.html '<script'
}

test_the_rate_sets_the_size_of_a_page() {
    start_redis main
    honest_keys main 60
    expect 0 audit --rate 100 --json
    json out '(.keys | length) == 60'
    redis main INFO commandstats >stats
    has stats '^cmdstat_scan:calls=[4-9],'
}

# mock RULE...: a server with one key, k, unless the rules say otherwise.
mock() {
    # shellcheck disable=SC2016
    start_mock "$@" 'CLUSTER=-ERR This instance has cluster support disabled|' 'SCAN=*2|$1|0|*1|$1|k|' 'TYPE=+string|' \
        'STRLEN=:5|' 'GETRANGE=$5|HYLLs|'
    ln -sf mock.sock main.sock
}

# shellcheck disable=SC2016
test_keys_that_vanish_or_change_are_counted() {
    mock
    expect 0 audit --json
    json out '.vanished == 0 and .keys[0].format == "ascii-sparse"'
    for rule in 'TYPE=+none|' 'STRLEN=-WRONGTYPE no|' 'GETRANGE k 0 655=$0||' 'GETRANGE k 0 655=-WRONGTYPE no|'; do
        mock "$rule" 'GET =-WRONGTYPE no|'
        expect 3 audit --json
        json out '.vanished == 1 and .keys == []'
    done
}

test_a_server_that_stalls_or_sends_nonsense() {
    while IFS=';' read -r rule message; do
        mock "$rule"
        expect 3 peak_under 80000 hllguard audit -u "unix://$PWD/main.sock" --timeout 1
        has out INCOMPLETE
        has err "$message"
    done <<'END'
SCAN=stall;did not answer in time
GETRANGE k 0 655=drip;did not answer in time
STRLEN=close;closed
GETRANGE k 0 655=flood;16 MiB
SCAN=*2000000000|;items
SCAN=HTTP/1.1|;not Redis's protocol
SCAN=*2|:0|*0|;not of the kind
SCAN=*2|$1|0|*1|:1|;not of the kind
SCAN=*2|$1|7|*0|;round in a circle
TYPE=:1|;not of the kind
STRLEN=*0|;not of the kind
CLUSTER=*1|*3|:0|:99999|*0|;not of the kind
CLUSTER=*0|;slots have no primary
END
}

test_an_rdb_file_is_read_whole_and_left_alone() {
    put_server_on_path
    start_with_debug
    honest_keys main 10
    plant main forged edge/cache-forged -n 5
    redis main DEBUG SET-ACTIVE-EXPIRE 0
    redis main PEXPIRE day:1 1
    redis main SAVE
    install -m 444 main.data/dump.rdb 'my dump.rdb'
    expect 1 hllguard audit --rdb 'my dump.rdb' --json
    local expired=1
    if server_before 7.0; then
        expired=null
        has err 'does not say how many keys had expired'
    fi
    json out ".expired == $expired and (.keys | length) == 10"
    json out 'one(.keys[] | select(.key == "forged")).database == 5'
    expect 0 hllguard audit --rdb 'my dump.rdb' --pattern 'day:*'
    if server_before 7.0; then lacks out 'had expired'; else has out 'had expired, and were not read: 1\.'; fi
    expect 1 hllguard audit --rdb - --format sarif <'my dump.rdb'
    json out ".runs[0].properties.expired == $expired"
    identical main.data/dump.rdb 'my dump.rdb'
    absent 'tmp/*'
}

test_an_rdb_file_that_cannot_be_loaded_says_why() {
    put_server_on_path
    start_redis main
    honest_keys main 10
    redis main SAVE
    { printf REDIS0079 && tail -c +10 main.data/dump.rdb; } >new.rdb
    refuses 3 'too new for redis-server.*REDIS0079.*--spawn' hllguard audit --rdb new.rdb
    head -c 600 main.data/dump.rdb >short.rdb
    refuses 2 'damaged or cut short' hllguard audit --rdb short.rdb
    gzip -c main.data/dump.rdb >dump.rdb.gz
    refuses 2 'unpack it' hllguard audit --rdb dump.rdb.gz
    redis main CONFIG SET appendonly yes
    local base='main.data/appendonlydir/*.base.rdb'
    if server_before 7.0; then base=main.data/appendonly.aof; fi # one file, which starts as an RDB file
    eventually sh -c "test -s $base"
    refuses 2 'append-only file' hllguard audit --rdb "$(compgen -G "$base")"
    refuses 2 'name the dump.rdb itself' hllguard audit --rdb main.data
    refuses 3 'no-such-server' hllguard audit --rdb main.data/dump.rdb --spawn no-such-server
    absent 'tmp/*'
}

run_tests
