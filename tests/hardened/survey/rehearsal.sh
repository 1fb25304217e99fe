#!/usr/bin/env bash
# Each forecast is compared with what the module then does, and each cure is tried.
# shellcheck source=tests/hardened/survey/survey.bash
. "$(dirname "$0")/survey.bash"

# policy FIELDS COUNTERS
policy() { echo "{\"hllguard_policy\": 2, \"key_file\": \"key\", $1 \"counters\": [$2]}" >policy.json; }
rehearse() { expect "$1" hllguard policy policy.json -u "$URI" "${@:2}"; }

SHARED='"scope": "s", "window": 604800'

test_the_table_follows_a_switch_on_and_a_rotation() {
    serve
    sketches day:2026-12-{24,25} other:1 other:2
    policy '' "{\"keys\": \"day:<day>\", $SHARED, \"witness\": {\"key\": \"w:<day>\", \"scope\": \"w\"}}, {\"keys\": \"other:<n>\"}"
    rehearse 0
    has out '^day:<day> +2 +0 +0 +0 +1 kB +after 7 days$'
    has out '^other:<n> +2 +0 +0 +0 +0 kB +now$'
    has out 'adopt --recount'
    sed 's/"key_file": "key"/"key_file": "plain"/' policy.json >plain.json
    expect 0 hllguard policy plain.json -u "$URI"
    lacks out recount
    switch_on
    sketches day:2026-12-26 other:3
    redis main EXPIRE day:2026-12-26 200000
    hllguard keygen -o new --next policy.json
    sed -i 's/"key_file": "key",/"key_file": "new", "previous": ["plain", "key"],/' policy.json
    rehearse 0 --json
    json out '[.counters[].stored | .plain, .current, .previous, .foreign] == [2, 0, 1, 0, 2, 0, 1, 0]
        and [.counters[].stored.previous_needed_for] == [604800, null] and .sketches.bridge == 1'
    redis main HLLGUARD.RELOAD
    sketches day:2026-12-27
    says 1 main PFCOUNT day:2026-12-{24..27}

    sed -i 's/\["plain", "key"\]/["key"]/' policy.json
    rehearse 1
    has out 'day:<day>: unions of its old and new keys would be refused'
    redis main HLLGUARD.RELOAD
    sketches day:2026-12-28
    denied HLLGUARD main PFCOUNT day:2026-12-{24,28}
    # Once the window has passed, the plain keys are out of every union's reach.
    sketches day:2027-01-09
    rehearse 0

    sed -i 's/\["key"\]/[]/' policy.json
    rehearse 1
    has out 'adds to its foreign keys would be refused'
    tr -s '\n ' ' ' <out >joined
    has joined '"fresh" under version 1, neither helps: delete those keys'
    redis main HLLGUARD.RELOAD
    denied HLLGUARD main PFADD other:3 b
    rm new
    rehearse 3
    has out INCOMPLETE
}

test_previous_is_needed_while_an_older_key_lasts() {
    serve
    sketches day:2026-12-25 day:week
    redis main HSET day:settings a b
    policy '' "{\"keys\": \"day:<day>\", $SHARED}"
    rehearse 0
    has out '^day:<day> +2 .* never$'
    has out 'day:<day>: it also matches keys that are no sketches \(1\)'
    switch_on
    expect 0 hllguard adopt -u "$URI" --policy policy.json --recount --pattern day:week
    rehearse 1
    has out '^day:<day> +1 +1 .* after 7 days$'
    denied HLLGUARD main PFCOUNT day:2026-12-25 day:week
    redis main DEL day:2026-12-25
    rehearse 0
    hllguard keygen -o new --next policy.json
    sed -i 's/"key_file": "key",/"key_file": "new", "previous": ["key"],/' policy.json
    redis main RENAME day:week day:2026-12-25
    rehearse 0
    has out '^day:<day> +0 +0 +1 .* never$'
}

test_a_scope_that_only_two_counters_share_needs_bridges_and_witnesses() {
    serve
    sketches total
    local counters="{\"keys\": \"total\", $SHARED}, {\"keys\": \"today\", $SHARED}"
    policy '' "$counters"
    rehearse 0
    has out '^total +1 .* never$'
    rehearse 1 --strict
    has err 'keys of total share the scope s and have no witness'
    policy '"previous": [],' "$counters"
    rehearse 1
    has out 'total: unions of its old and new keys would be refused'
    switch_on
    sketches today
    denied HLLGUARD main PFMERGE total today
}

test_previous_is_needed_for_the_unions_of_archives() {
    local counter='{"keys": "day:<day>", "window": 604800, "archive": {"key": "a:<day>", "scope": "a", "expire": 864000}}'
    serve
    sketches day:2026-12-24
    policy '' "$counter"
    rehearse 0
    has out '^day:<day> +1 +0 +0 +0 .* after 7 days$'
    switch_on
    sketches day:2026-12-25
    redis main DEL day:2026-12-{24,25}
    hllguard keygen -o new --next policy.json
    sed -i 's/"key_file": "key",/"key_file": "new", "previous": ["key"],/' policy.json
    redis main HLLGUARD.RELOAD
    sketches day:2026-12-26
    rehearse 0
    has out '^day:<day> +0 +1 +0 +0 .* after 10 days$'

    sed -i 's/\["key"\]/[]/' policy.json
    rehearse 1
    has out '^day:<day> +0 +1 +0 +1 '
    redis main HLLGUARD.RELOAD
    sketches day:2026-12-27
    denied HLLGUARD main PFCOUNT a:2026-12-{25..27}
}

test_a_scope_that_is_given_late_does_not_unite_the_older_keys() {
    serve
    policy '' '{"keys": "day:<day>"}'
    switch_on
    sketches day:2026-12-25
    policy '' "{\"keys\": \"day:<day>\", $SHARED}"
    redis main HLLGUARD.RELOAD
    sketches day:2026-12-26
    denied HLLGUARD main PFCOUNT day:2026-12-{25,26}
    rehearse 1
    has out 'day:<day>: 1 of its keys began with no "scope"'
    sketches day:2027-01-09
    rehearse 0
}

test_a_version_1_policy_has_no_bridges() {
    serve
    sketches day:1
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "day:<n>", "scope": "s"}]}' >policy.json
    rehearse 1
    switch_on
    sketches day:2
    denied HLLGUARD main PFCOUNT day:1 day:2
}

test_a_counter_that_matches_nothing_is_a_finding_beside_uncovered_sketches() {
    serve
    policy '' '{"keys": "visitors:<day>"}, {"keys": "later:<n>"}'
    rehearse 3
    has err 'no sketch matches'
    sketches visitors:1
    rehearse 0
    sketches '"visitor:\x1b[2J"' visitor:2
    rehearse 1
    has out 'later:<n>: it matches no key'
    has out '^visitor:<name> +2$'
    rehearse 0 --pattern 'visitors:*'
    sketches later:1 visitors:a:b
    rehearse 0
    rehearse 1 --strict --json
    json out '.sketches.uncovered == 2 and .sketches["near-miss"] == 1
        and any(.keys[]; .key_hex == "76697369746f723a1b5b324a")'
    redis main ACL SETUSER default -scan
    rehearse 3
    has out INCOMPLETE
}

# forecast REASON COUNTERS CURED: the commands on stdin are recorded on plain keys, where @ stands
# for 1, and then run under the module, where it stands for 2.
forecast() {
    cat >script
    serve
    record play main < <(sed s/@/1/g script)
    policy '' "$2"
    rehearse 1 --commands commands --json
    json out "[.commands.incidents[] | select(.refused) | .reason] == [\"$1\"]"
    switch_on
    sed s/@/2/g script | play main
    has replies HLLGUARD
    [[ ${3:-} ]] || return 0
    redis main KEYS '*2*' | xargs redis-cli -s main.sock DEL
    policy '' "$3"
    rehearse 0 --commands commands
    has out 'None of the [0-9]+ adds and unions'
    redis main HLLGUARD.RELOAD
    sed s/@/2/g script | play main
    lacks replies HLLGUARD
}

test_a_union_across_scopes_is_forecast() {
    forecast scopes-differ '{"keys": "a:<x>"}' "{\"keys\": \"a:<x>\", $SHARED}" <<'END'
PFADD a:x@ p
PFADD a:y@ p
PFCOUNT a:x@ a:y@
END
}

test_an_add_to_a_moved_value_is_forecast() {
    forecast moved-value "{\"keys\": \"a:<x>\", $SHARED}" "{\"keys\": \"a:<x>\", $SHARED}, {\"keys\": \"b:<x>\", $SHARED}" <<'END'
PFADD a:@ p
COPY a:@ b:@
PFADD b:@ q
END
}

test_a_roll_up_with_no_bridge_is_forecast() {
    forecast no-bridge "{\"keys\": \"a:<x>\", $SHARED}" "{\"keys\": \"a:<x>\", $SHARED}, {\"keys\": \"b:<x>\", $SHARED}" <<'END'
PFADD a:@ p
PFMERGE b:old a:1
PFMERGE b:@ a:@
PFCOUNT b:old b:@
END
}

test_a_second_merge_into_a_temporary_key_is_forecast() {
    forecast no-bridge "{\"keys\": \"a:<x>\", $SHARED}" "{\"keys\": \"a:<x>\", $SHARED}, {\"keys\": \"b:<x>\", $SHARED}" <<'END'
PFADD a:@ p
PFMERGE b:@ a:@
PFMERGE b:@ a:1
DEL b:@
END
}

test_commands_that_were_saved_under_the_module_are_not_accused() {
    serve
    sketches a:1
    policy '' "{\"keys\": \"a:<x>\", $SHARED}"
    switch_on
    record play main <<<$'PFADD a:2 p\nPFCOUNT a:1 a:2\nPFMERGE a:1 a:2'
    has commands 'PFCOUNT.*hllguard:bridge'
    rehearse 0 --commands commands
    record play main <<<'GET a:1'
    rehearse 3 --commands commands
    has err 'no add or union'
}

test_an_add_to_a_companion_is_forecast() {
    forecast reserved-name '{"keys": "a:<x>", "witness": {"key": "b:<x>"}}' '{"keys": "a:<x>"}, {"keys": "b:<x>"}' <<'END'
PFADD a:@ p
PFADD b:@ p
END
}

test_adds_that_stay_plain_are_named() {
    serve
    record sketches a:1 b:1 b:2 c:1
    policy '' '{"keys": "a:<x>"}'
    rehearse 0 --commands commands --json
    json out '[.commands.incidents[] | .reason, .key, .count] == ["stays-plain", "b:1", 2, "stays-plain", "c:1", 1]'
}

test_a_cluster_needs_companions_in_their_keys_slots() {
    use_key
    start_cluster
    URI=redis://127.0.0.1:${PORTS[0]}
    for key in day:{1..9} '{tag}_1' 'uv:{shop}:1' 'u:{user:1}' 'page:'{a,'{b}'}; do redis-cli -c -p "${PORTS[0]}" PFADD "$key" a; done
    policy '' '{"keys": "day:<n>", "witness": {"key": "w:<n>"}}'
    rehearse 1
    has out 'could not use it on a cluster'
    hllguard policy --draft -u "$URI" | sed s/master.key/key/ >policy.json
    rehearse 0 --json
    json out '.suits_cluster and .sketches.counter == 14 and all(.counters[]; .witness != null)'
}

test_keys_that_a_rename_replaces_are_not_accused() {
    serve
    record play main <<<$'PFADD uv:live a\nPFADD uv:next b\nRENAME uv:next uv:live'
    hllguard policy --draft -u "$URI" --commands commands >policy.json 2>notes
    has notes 'It has no witness'
    redis main FLUSHALL
    switch_on
    elements 0 1000 | xargs redis-cli -s main.sock PFADD uv:live
    play main <<<$'PFADD uv:next b\nRENAME uv:next uv:live'
    expect 0 hllguard audit -u "$URI" --policy policy.json
}

run_module_tests
