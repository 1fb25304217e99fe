#!/usr/bin/env bash
# shellcheck source=tests/hardened/survey/survey.bash
. "$(dirname "$0")/survey.bash"

# draft [OPTION...]: the draft is left in policy.json, and must cover every key with no refusal.
draft() {
    expect 0 hllguard policy --draft -u "$URI" "$@"
    mv out policy.json
    tr -s '\n ' ' ' <err >notes
    expect 0 hllguard policy policy.json -u "$URI" --json "$@"
    json out '.sketches.uncovered == 0'
}

patterns() { equal "$(query policy.json '[.counters[].keys] | join(" ")')" "$1"; }

test_names_are_grouped_into_patterns() {
    local names wanted
    serve
    while IFS='|' read -r names wanted; do
        redis main FLUSHALL
        # shellcheck disable=SC2086 # the names are separated by spaces
        sketches $names
        draft
        patterns "$wanted"
        empty err
        json policy.json 'all(.counters[]; has("witness"))'
    done <<'END'
visitors|visitors
visitors:2026-12-25|visitors:<day>
users20261225 users users20261226|users<day> users
a:logins:1798156800 a:tags:7:1798156800:accounts a:tags:8:1798243200:accounts|a:tags:<id>:<day>:accounts a:logins:<day>
{hll_counters}_users_visiting-2026-52|{hll_counters}_<name>
apiuser:locate:test:2026-12-25 apiuser:submit:k9:2026-12-25|apiuser:<name>:<name2>:<day>
ts:300:1798156800:4 ts:300:1798156800:4?e=2|ts:<id>:<day>:<name>
bsz:site_uv:example.org|bsz:site_uv:<name>
items:views#a3f9 items:views#beef|items:views#<name>
visits:2026-12-25T10 dau:20261225 mau:2026-12|dau:<day> mau:<time> visits:<time>
uv.example.org.2026-12-25 uv.shop.2026-12-26|uv.<name*>.<day>
uv.shop.2026-12-25 uv.shop.week|uv.<name>
daily_users_2026-12-25|daily_users_<day>
users:uv:2026-12-25 users:uv:2026-12-26 users:uv:week|users:uv:<day>
ports:192.0.2.1 ports:2001:db8::1|ports:<name> ports:<name*>
visits:{shop}:2026-12-25 uv.{a1}.2026-12-25 u:{user:1}|u:{<name>:<name2>} uv.{<name*>}.<day> visits:{<name>}:<day>
{user17}.visitors.2026-12-25 y:{shop}-25|y:{<name>}<name2> {<name>}<name2*>.<day>
page:{x}:1 page:/a:1 top:{a}.2026-12-25 top:{a}|page:<name>:<id> top:<name>
{shop}:uv:1 {blog}:uv:1 {wiki}:uv:1 {site42}:uv:1|{<name>}:uv:<id>
shop:uv:2026-12-25 blog:uv:2026-12-25 wiki:uv:2026-12-25 dau:20261225|dau:<day> <name>:uv:<day>
17:2026-12-25 18:2026-12-25 dau:20261225|dau:<day> <id>:<day>
END
}

test_without_commands_no_union_can_break() {
    serve
    sketches dau:2026-12-{24,25} mau:2026-12
    redis main EXPIRE mau:2026-12 800000
    draft
    has notes 'cannot see unions'
    json policy.json '.hllguard_policy == 2 and .key_file == "master.key"
        and ([.counters[].scope] | unique | length) == 1 and ([.counters[].witness.scope] | unique | length) == 1
        and [.counters[].window] == [34560000, 1036800] and [.counters[] | has("canon")] == [false, false]'
}

test_commands_decide_scopes_windows_and_forms() {
    serve
    record play main <<'END'
PFADD tags:1:2026-12-19 192.0.2.1 2001:db8::1
PFADD tags:2:2026-12-25 192.0.2.2
PFCOUNT tags:1:2026-12-19 tags:1:2026-12-25
PFADD ids:1 6f1c0e0a-4c7e-4f0b-9d53-2f6d1b0c8a11
PFCOUNT ids:1
PFADD unread:2026-12-25 a
PFADD mixed:1 192.0.2.1 alice
PFADD ported:1 192.0.2.1:443
PFADD dau:2026-12-25 192.0.2.1
PFADD mau:2026-12 bob
PFMERGE mau:2026-12 dau:2026-12-25
PFMERGE tmp:9 tags:1:2026-12-19
DEL tmp:9
EVAL "return redis.call('PFADD', KEYS[1], 'a')" 1 views:1
END
    grep -v tmp:9 commands >fewer
    draft --commands fewer
    patterns 'dau:<day> ids:<id> mau:<time> mixed:<id> ported:<id> tags:<id>:<day> unread:<day> views:<id>'
    json policy.json '[.counters[] | .["scope"]] == ["1/dau:all", null, "1/dau:all", null, null, "6/tags:<id>:all", "common", null]
        and [.counters[] | .["canon"]] == [null, "uuid", null, null, null, "ip", null, null]
        and .counters[5].window == 14 * 86400 and .counters[0].window == 62 * 86400
        and [.counters[] | has("witness")] == [.counters[] | has("scope")]'
    has notes 'views:<id>: 1 stored.* A script adds to it'
    # A temporary key could gather several tags, and needs no counter itself.
    draft --commands commands
    json policy.json '(.counters | length) == 8 and .counters[5].scope == "6/tags:all:all"'
}

test_a_colon_in_an_outsiders_value_does_not_stop_the_draft() {
    serve
    sketches uv.{shop,a:80}.2026-12-25
    record play main < <(printf 'PFCOUNT %s %s\n' uv.{shop,a:80}.2026-12-{24,25})
    draft --commands commands
}

test_it_says_when_no_policy_can_work() {
    serve
    record play main <<'END'
PFADD ts:1 a
PFADD ts:2 b
EVAL "redis.call('SET', 'moved:1', redis.call('GET', 'ts:1'))" 0
PFMERGE ts:2 moved:1
DEL moved:1
END
    expect 1 hllguard policy --draft -u "$URI" --commands commands
    has err 'NO POLICY WORKS'
    mv out policy.json
    expect 1 hllguard policy policy.json -u "$URI" --commands commands --json
    json out '[.commands.incidents[] | .reason, .key] == ["no-bridge", "moved:1"]'
    record play main <<<$'PFADD live a\nRENAME live ts:3\nPFCOUNT ts:2 ts:3'
    expect 1 hllguard policy --draft -u "$URI" --commands commands
    has err 'PFCOUNT with ts:3'
    record play main <<<$'EVAL "redis.call(\'SET\', \'backup\', redis.call(\'GET\', \'ts:1\'))" 0\nPFADD ts:1 c'
    draft --commands commands
}

test_it_only_reads_and_outsiders_names_stay_text() {
    serve
    sketches '"page:\x1b[2J\"<x*>{day}%Y\xff"' '"\x00\n"' '""' "long:$(printf 'word:%.0s' {1..300})end" \
        "$(printf 'abcdefghijklmnopqrstuvwxyzabcde:%.0s' {1..11})z"
    redis main ACL SETUSER default -@write
    expect 0 hllguard policy --draft -u "$URI"
    cat out err >all
    lacks all '\[2J|%Y|\{day\}|[^[:print:]]'
    mv out policy.json
    expect 0 hllguard policy policy.json -u "$URI" --json
    json out '.sketches.uncovered == 0'
}

test_memory_goes_by_patterns() {
    serve
    redis main EVAL "for i = 1, 100000 do
        local word = string.gsub(tostring(i), '%d', function(digit) return string.char(103 + digit) end)
        redis.call('PFADD', 'uv:' .. i .. ':2026-12-25', 'a')
        redis.call('PFADD', word .. ':visits', 'a')
    end" 0
    expect 0 peak_under 12000 hllguard policy --draft -u "$URI"
    mv out policy.json
    patterns 'uv:<id>:<day> <name>:visits'
    seq -f '1.5 [0 lua] "PFADD" "uv:%.0f:2026-12-25" "a"' 200000 >commands
    expect 0 peak_under 12000 hllguard policy --draft -u "$URI" --pattern none --commands commands
}

test_a_draft_is_whole_or_absent() {
    serve
    refuses 2 'add -u URI' hllguard policy --draft
    refuses 3 'no sketch matches' hllguard policy --draft -u "$URI"
    redis main -n 3 PFADD day:1 a
    draft
    redis main ACL SETUSER default -ttl
    refuses 3 'not read in full.*TTL' hllguard policy --draft -u "$URI"
}

test_commands_are_read_as_people_save_them() {
    serve
    record play main <<<$'PFADD day:1 192.0.2.1\nPFCOUNT day:1 day:2'
    draft --commands commands
    mv policy.json wanted
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' commands; } >windows
    gzip <commands >zipped
    { cat commands && printf '1.5 [0 lua] "PFADD" "day:1" "192.0'; } >interrupted
    { cat commands && printf '1.5 [0 [::1]:9] "SET" "big" "%05000000d"\n' 0; } >long
    for file in windows zipped interrupted long; do
        draft --commands $file
        identical wanted policy.json
    done
    iconv -t UTF-16 commands >wide
    refuses 2 'wide, line 1: .*UTF-8' hllguard policy --draft -u "$URI" --commands wide
    refuses 2 '/dev/zero, line 1' hllguard policy --draft -u "$URI" --commands /dev/zero
    head -c -9 zipped >short
    refuses 2 'short: unexpected end' hllguard policy --draft -u "$URI" --commands short
    echo OK >idle
    refuses 2 'has no command' hllguard policy --draft -u "$URI" --commands idle
    refuses 2 'save them in a file' hllguard policy --draft -u "$URI" --commands <(cat commands)
    refuses 2 'absent: No such file' hllguard policy --draft -u "$URI" --commands absent
}

run_tests
