#!/usr/bin/env bash
# Follows docs/hardening.md, as it is printed there, on a server that has history.
WRITER=module
# shellcheck source=tests/hardened/writers/writer.bash
. "$(dirname "$0")/writers/writer.bash"

GUIDE=$ROOT/docs/hardening.md

# run N: the guide's Nth block of commands.
run() {
    awk -v wanted="$1" '/^```$/ { inside = 0 } inside; /^```sh$/ { inside = ++n == wanted }' "$GUIDE" >block.sh
    has block.sh '^hllguard '
    URI=$URI bash -e -o pipefail block.sh
}

# step CHANGE N: gives the policy the fields in that cell of the guide's table.
step() {
    jq "del(.key_file, .previous, .next) + {$(grep "^| $1 |" "$GUIDE" | cut -d '`' -f $(($2 * 2)))}" policy.json >next.json
    echo 'POLICY next.json' | send
    refusals | empty -
}

key_of() { date -ud "2026-12-01 +$(($1 - 1)) days" +logins:%F; }

# days FIRST LAST: the application counts each day's logins, and reads a week.
days() {
    local day back
    for day in $(seq "$1" "$2"); do
        people "$(key_of "$day")" $((day * 200)) 1000
        echo "PFCOUNT $(for back in {0..6}; do key_of $((day - back)); done | xargs)"
    done
}

is_monitored() { redis main PING && grep PING commands.txt; }

follow_the_recipe() {
    begin
    days 1 13 | history
    background redis-cli -s main.sock monitor >commands.txt
    local monitor=$!
    eventually is_monitored
    days 14 14 | history
    eventually grep PFCOUNT commands.txt
    kill $monitor
    run 1
    switch_on
}

test_the_recipe_stops_an_attack_and_its_checks_catch_a_probe() {
    follow_the_recipe
    days 14 27 | right
    # A new master key gives an honest look one chance in a thousand of an alarm.
    hllguard() { command hllguard "$@" --false-alarm-rate 1e-9; }
    export -f hllguard
    expect 1 run 2
    has out 'logins:2026-12-01.*no mark'
    redis main DEL logins:2026-12-{01..14}
    run 2
    run 3
    unset hllguard
    hllguard attack inflate --shape uuid4 --tries 300000 >chosen
    pfadd logins:2026-12-28 <chosen | send
    counts logins:2026-12-28 "$(wc -l <chosen)"
    cut -f 3 replies >count
    json count '. > 200000'

    # The outsider keeps the elements that raised one day's count, and sends them on another.
    redis main EVAL 'local kept = {}
        for i = 1, 60000 do
            if redis.call("PFADD", KEYS[1], i) == 1 then kept[#kept + 1] = i end
        end
        return kept' 1 logins:2026-12-29 | pfadd logins:2026-12-27 | send
    expect 1 run 3
    expect 1 run 2
    has out logins:2026-12-27
}

test_the_procedure_switches_on_rotates_and_rolls_back() {
    local change day=14
    follow_the_recipe
    for change in 'Switch on' Rotate 'Roll back'; do
        [[ $change != Rotate ]] || run 4
        step "$change" 1
        days $day $((day + 1)) | right
        step "$change" 2
        days $((day + 1)) $((day + 7)) | right
        day=$((day + 8))
        [[ $change == 'Roll back' ]] || step "$change" 3
    done
    days $day $((day + 1)) >last
    redis main SAVE
    stop main
    start_redis main
    eventually has_loaded main
    WRITER=plain right <last
}

test_the_backfills_run_as_the_user_that_the_guide_makes() {
    follow_the_recipe
    printf '%s\n' time,user 2026-12-28T22:30:00Z,ann 2026-12-28T23:30:00Z,ann >logins.csv
    echo 1 >ids.txt
    grep '^ACL SETUSER' "$GUIDE" | sed 's/$/ +hllguard.pfadd ~day:*/' | redis main
    URI=unix://backfill@$PWD/main.sock REDISCLI_AUTH=PASSWORD run 5
    equal "$(for key in logins:2026-12-{28,29} day:2026-12-25; do redis main PFCOUNT "$key"; done | xargs)" '1 1 1'
}

test_the_example_policy_is_valid_and_strict() {
    awk '/^```$/ { inside = 0 } inside; /^```json$/ { inside = 1 }' "$ROOT/docs/policy.md" >policy.json
    hllguard keygen -o master.key
    hllguard policy policy.json --strict ports:::1 visitors:shop:1 logins:1
}

run_writer_tests
