#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

# The key is fresh in each run, so at the default rate an honest log would fail one run in 1,000.
explain() { hllguard explain "$@" --false-alarm-rate 1e-9; }

# 20,000 users from 100 addresses, each seen twice.
honest_log() {
    echo user,ip
    elements 0 20000 | awk '{for (i = 0; i < 2; i++) print $0 ",10.0.0." NR % 100}'
}

sent_by() { hllguard attack "${@:2}" --shape uuid4 | sed "s|\$|,$1|"; }

test_an_honest_log_matches_the_server() {
    start_redis main
    honest_log >log
    elements 0 20000 | xargs -n 5000 redis-cli -s main.sock PFADD day >/dev/null
    expect 0 explain log --column user --source ip -u "unix://$PWD/main.sock" --redis-key day --json
    json out ".public_count == $(redis main PFCOUNT day) and .matches_stored == true and .sources == []"
    json out '.verdict == "no-evidence" and .rows == 40000 and .distinct == 20000 and .sources_tested == 100'
    json out '.recount > 19000 and .recount < 21000 and .readings[-1].rows == 40000'
    expect 0 explain log --column user
    has out 'No evidence'
    has out 'None was tested'
    lacks out 'stored value'
    expect 0 explain log --column user --json
    json out '.matches_stored == null and .distinct == null'
    refuses 3 'no such key' explain log --column user -u "unix://$PWD/main.sock" --redis-key night
}

test_each_run_has_a_fresh_key() {
    elements 0 20000 >list
    for _ in 1 2; do explain list --json | jq -c '[.readings[].recount]'; done | sort -u >recounts
    equal "$(wc -l <recounts)" 2
}

test_the_true_count_is_recovered_and_the_sources_named() {
    honest_log >first
    { echo user,ip && sent_by 203.0.113.2 low-rank -n 3000 && sent_by 203.0.113.1 inflate --tries 2000000; } |
        gzip >second.gz
    hllguard count first second.gz --column user -o day.hll
    expect 1 explain first second.gz --column user --source ip --sketch-file day.hll --json
    json out '.differ and .public_count > 1900000 and .recount > 37000 and .recount < 42000 and .matches_stored'
    json out '[.sources[] | [.source, .direction]] == [["203.0.113.1", "up"], ["203.0.113.2", "down"]]'
    json out '.sources[1] | .elements == 3000 and .first_row == 40001 and .chance < 1e-9'
}

test_a_named_source_is_a_finding_though_the_counts_agree() {
    { honest_log && sent_by 203.0.113.2:1 low-rank -n 50 && sent_by 203.0.113.2:2 low-rank -n 50 --seed 2; } >log
    expect 1 explain log --column user --source ip --strip-port --json
    json out '(.differ | not) and (one(.sources[]) | .source == "203.0.113.2" and .elements == 100)'
}

# One client that retries one request looks, row by row, like an outsider who raises no register.
test_repeats_are_no_evidence() {
    { honest_log && seq 50000 | sed 's/.*/elem:7,198.51.100.1/'; } >log
    expect 0 explain log --column user --source ip
}

test_a_stored_value_that_the_log_does_not_explain() {
    elements 0 20000 >list
    elements 0 20100 | hllguard count -o near.hll
    expect 0 explain list --sketch-file near.hll
    has out 'DOES NOT MATCH'
    has out 'registers are higher'
    lacks out 'registers are lower'
    elements 0 10000 | hllguard count -o far.hll
    expect 1 explain list --sketch-file far.hll --json
    json out '.matches_stored == false and (.differ | not) and .stored.differs and .stored.registers_lower > 0'
    hllguard count list -o own.hll
    { head -c 8 own.hll && printf '\1\0\0\0\0\0\0\0' && tail -c +17 own.hll; } >forged.hll
    expect 1 explain list --sketch-file forged.hll --json
    json out '.matches_stored == false and .stored.count == 1 and .stored.forged_cache'
    hllguard count <(elements 0 256) -o own.hll
    { head -c 8 own.hll && printf '\2\1\0\0\0\0\0\0' && tail -c +17 own.hll; } >forged.hll
    expect 1 explain <(elements 0 256) --sketch-file forged.hll --json
    json out '.stored.count == 258 and .stored.forged_cache and (.stored.differs | not)'
}

test_a_keyed_counter_is_replayed_as_tokens() {
    use_key
    { honest_log && sent_by 203.0.113.1 inflate --tries 500000; } >log
    local keyed=(-K key --scope day --canon fold)
    hllguard count log --column user "${keyed[@]}" -o day.hlgk >counted
    expect 0 explain log --column user --source ip "${keyed[@]}" --sketch-file day.hlgk --json
    json out ".public_count == $(cat counted) and .matches_stored and .sources == []"
    refuses 2 'only with its -K and --scope' explain log --column user --sketch-file day.hlgk
    refuses 2 'another canonical form' explain log --column user -K key --scope day --sketch-file day.hlgk
    refuses 2 'do not give' explain log --column user -K key --scope night --sketch-file day.hlgk
    # The server module's mark says that a Redis value holds tokens.
    hllguard token log --column user "${keyed[@]}" | hllguard count -o tokens.hll
    { head -c 5 tokens.hll && printf abc && tail -c +9 tokens.hll; } >marked.hll
    refuses 2 'only with its -K and --scope' explain log --column user --sketch-file marked.hll
    expect 0 explain log --column user "${keyed[@]}" --sketch-file marked.hll --json
    json out .matches_stored
}

# with_masters FIELDS: writes a version 2 policy.
with_masters() {
    echo '{"hllguard_policy": 2, '"$1"', "counters": [{"keys": "page:<p>", "canon": "fold"},
        {"keys": "day:<d>", "scope": "days", "window": 60, "witness": {"key": "witness:<d>", "scope": "witness"}}]}' >policy.json
}

explain_key() { explain list -u "unix://$PWD/main.sock" --redis-key "$@"; }

test_the_stored_mark_decides_how_the_log_is_hashed() {
    use_key
    start_redis main
    elements 0 3000 >list
    xargs redis-cli -e -s main.sock PFADD page:old <list
    with_masters '"key_file": "key"'
    for key in page:a day:1; do hllguard add -u "unix://$PWD/main.sock" --policy policy.json $key list; done
    hllguard keygen -o new.key --next policy.json
    with_masters '"key_file": "new.key", "previous": ["key"]'
    hllguard add -u "unix://$PWD/main.sock" --policy policy.json page:b list
    for way in {page:a,page:b,day:1,witness:1}' --policy policy.json' 'page:a -K key' 'page:b -K new.key --canon fold' \
        'page:a -K key --scope page:a --canon fold' 'day:1 -K key --scope days'; do
        # shellcheck disable=SC2086
        expect 0 explain_key $way --json
        json out '.matches_stored and (.holds_unkeyed | not)'
    done
    for way in '--policy policy.json' '-K key'; do
        # shellcheck disable=SC2086
        expect 1 explain_key page:old $way
        has out '^NOT PROTECTED: the stored value holds unkeyed identifiers'
        has out 'matches the log, register for register'
    done
    refuses 2 'needs --scope' explain_key page:a -K new.key
    refuses 2 'needs --scope' explain_key day:1 -K key
    refuses 2 'or with --policy' explain_key page:a
    refuses 2 'needs --redis-key' explain list --policy policy.json
    with_masters '"key_file": "new.key"'
    refuses 2 'does not accept; list the key file' explain_key page:a --policy policy.json
    redis main PFADD other a
    refuses 2 'no counter of the policy covers other' explain_key other --policy policy.json
}

test_a_key_that_holds_unkeyed_identifiers_is_called_just_that() {
    use_key
    start_redis main
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "day:<d>"}]}' >policy.json
    for size in 1 30 20000; do
        elements 0 $size >list
        xargs redis-cli -e -s main.sock PFADD day:$size <list
        hllguard token list -K key --scope day:t$size | xargs redis-cli -e -s main.sock PFADD day:t$size
        expect 1 explain_key day:$size -K key --scope day:$size
        has out '^NOT PROTECTED: the stored value holds unkeyed identifiers'
        lacks out 'DOES NOT MATCH|No evidence'
        expect 1 explain_key day:$size --policy policy.json --json
        json out .holds_unkeyed
        expect 0 explain_key day:$size # as it advises
        has out 'matches the log'
        expect 0 explain_key day:t$size --policy policy.json --json
        json out '.matches_stored and (.holds_unkeyed | not)'
    done
    elements 0 5000 | xargs redis-cli -e -s main.sock PFADD day:t20000
    expect 1 explain_key day:t20000 -K key --scope day:t20000 --json
    json out .holds_unkeyed
}

test_a_value_that_has_nothing_in_common_with_the_log_is_no_pass() {
    use_key
    elements 0 20000 >list
    hllguard token list -K key --scope day | hllguard count -o tokens.hll
    expect 3 explain list -K key --scope night --sketch-file tokens.hll
    has out 'CANNOT BE CHECKED'
    expect 3 explain list -K key --sketch-file tokens.hll --json
    json out '.verdict == "incomplete"'
    expect 0 explain <(elements 300 20300) -K key --scope day --sketch-file tokens.hll
    has out 'DOES NOT MATCH'
    lacks out 'CANNOT BE CHECKED|unkeyed'
}

test_one_days_key_is_checked_against_a_rotated_log() {
    row() { printf '10.0.0.%s - - [%s/Dec/2026:%s:00:00 +0800] "GET / HTTP/1.1" 200 5\n' "$@"; }
    { row 1 24 23 && row 2 25 00 && row 3 25 23 && row 4 26 00; } >log
    printf '10.0.0.%s\n' 2 3 | hllguard count -o day.hll
    rotated() { explain log --log combined --column ip --sketch-file day.hll "$@"; }
    expect 0 rotated
    has out 'DOES NOT MATCH'
    has out 'another period than the key\. A rotated log'
    expect 0 rotated --time time --since 2026-12-25 --until 2026-12-26 --zone UTC
    has out 'another period than the key\. Check --since, --until and --zone'
    expect 0 rotated --time time --since 2026-12-25 --until 2026-12-26 --zone Asia/Shanghai
    has out 'matches the log'
    has out 'outside the period.*: 2\.'
    lacks out 'another period'
    refuses 2 'between --since and --until' rotated --time time --since 2027-01-01 --zone UTC
}

test_respelling_shows_under_a_canonical_form() {
    hllguard attack respell --shape uuid4 -n 5000 >list
    expect 0 explain list
    expect 1 explain list --canon uuid
    has out 'many spellings'
}

test_a_saturated_count_is_a_finding() {
    hllguard attack forge --shape bytes:8 --count max --hex >list
    expect 1 explain list --hex --json -o report
    json out '.public_count == null and .differ and .recount > 15000'
    has report/report.html 'saturates'
}

test_the_page_has_a_plot_and_a_source_stays_text() {
    { honest_log && sent_by $'<b>\e[2J' inflate --tries 500000; } >log
    expect 1 explain log --column user --source ip -o report
    has out '^<b>.x1b.2J +up'
    has out 'never'
    lacks out $'\e'
    has report/report.html '<svg.*'
    has report/report.html 'recounted under a fresh key</text>'
    lacks report/report.html '<b>'
    equal "$(stat -c %a report/report.{html,json} | xargs)" '600 600'
    json report/report.json 'one(.sources[]).source == "<b>\\x1b[2J"'
}

test_threads_replay_a_log_in_order() {
    { honest_log | tail -n +2 && sent_by 203.0.113.1 inflate --tries 500000; } |
        sed -E 's|(.*),(.*)|\2 - \1 [01/Dec/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5|' >log
    for threads in 1 5; do
        expect 1 explain log --log combined --column user --source ip --threads $threads --json
        jq -c '[.sources, [.readings[].public_count]]' out >result.$threads
    done
    identical result.1 result.5
    sed -i '30000s/.*/junk/' log
    refuses 2 'line 30000' explain log --log combined --column user --source ip --threads 5
}

test_what_cannot_be_explained_is_no_pass() {
    refuses 2 'nothing to explain' explain /dev/null
    printf 'user,ip\nann,\n' >log
    refuses 2 'names no source' explain log --column user --source ip
    refuses 2 'no column peer' explain log --column user --source peer
    refuses 2 'with --column' explain log --source ip
    refuses 2 'go together' explain log --redis-key day
    refuses 2 'not a Redis HyperLogLog value' explain log --sketch-file log
}

test_the_audit_points_here() {
    expect 0 hllguard inspect "$VECTORS/values/elem-1000.hll"
    has out 'hllguard explain'
}

run_tests
