#!/usr/bin/env bash
# evaluate finds the best attack under the user's own limits: an alarm, --limit and --tolerance.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

PUBLIC=(hllguard evaluate --defence public --json)

# The figures are those of a separate search, confirmed on Redis.
test_an_alarm_on_ports_is_dodged_as_far_as_is_known() {
    local figures threshold cheapest deepest
    for figures in '1000 877 7446' '10000 6956 41224' '50000 14599 64347'; do
        read -r threshold cheapest deepest <<<"$figures"
        expect 0 "${PUBLIC[@]}" --shape port --honest 100 --outsider choose --threshold "$threshold" \
            --spawn "$REDIS_SERVER"
        json out "defence(\"public\") | .alarm == {set_off: \"yes\", dodged: \"yes\"}
            and .alarm_set_off.sent < 1.05 * $cheapest and .alarm_dodged.sent > 0.95 * $deepest
            and .alarm_dodged.reported_count < $threshold"
    done
}

test_no_alarm_is_safe_unless_an_attack_aimed_at_it() {
    local run=(hllguard evaluate --shape port --honest 100 --outsider choose --threshold 1000 --trials 1 --json)
    expect 0 "${run[@]}"
    json out 'defence("keyed-scoped").alarm == {set_off: "no", dodged: "no"}'
    expect 0 "${run[@]}" --attack few-registers --attack low-rank --attack inflate
    json out 'all(.defences[]; .alarm.dodged != "no")'
}

# Once every register is raised, the count grows with the search, whatever the limit.
test_no_alarm_is_safe_that_a_longer_search_sets_off() {
    local run=("${PUBLIC[@]}" --honest 100 --outsider choose --trials 1 --threshold 20000000)
    expect 0 "${run[@]}" --limit 16384 --tries 8000000
    json out 'defence("public").alarm.set_off == "inconclusive"'
    expect 0 "${run[@]}" --limit 16384 --tries 32000000
    json out 'defence("public").alarm.set_off == "yes"'
    expect 0 "${run[@]}" --limit 15000 --tries 8000000
    json out 'defence("public").alarm.set_off == "no"'
}

# decides ANSWERS OPTION...: the run leaves the alarm undecided, and its advice gives these answers.
decides() {
    expect 0 hllguard evaluate --json "${@:2}"
    json out '.defences[0].alarm | any(. == "inconclusive")'
    eval "expect 0 $(query out 'some(.advice.deciding_command // empty)')"
    json out "[.defences[0].alarm[]] == [$1] and .advice.deciding_command == null"
}

test_an_undecided_alarm_comes_with_the_command_that_decides_it() {
    local few=(--honest 100 --trials 1 --tries 1000000) public=(--defence public --outsider choose)
    local toy=("--counter=$BUILD/tests/support/programs/toy_counter fixed 8 17 0" --probes 1024)
    decides '"yes", "no"' "${few[@]}" "${public[@]}" --limit 16384 --threshold 8000000
    decides '"no", "no"' "${few[@]}" "${public[@]}" --limit 20000 --threshold 3000000 --shape ipv4:10.0.0.0/11
    decides '"yes", "yes"' "${few[@]}" "${public[@]}" --send 3000 --threshold 50000
    decides '"yes", "yes"' "${few[@]}" "${public[@]}" --attack inflate --send 60000 --threshold 50000
    decides '"yes", "no"' "${few[@]}" --defence keyed-shared --limit 16384 --threshold 1200000
    decides '"yes", "yes"' "${toy[@]}" --threshold 3000
    expect 0 hllguard evaluate "${toy[@]}" --threshold 3000
    has out 'left a question about your alarm undecided'
}

test_the_lowest_registers_are_raised_first() {
    expect 0 "${PUBLIC[@]}" --limit 500 --outsider choose,registers --trials 1 --tries 16000000
    json out 'row("state-inflate"; "public") | .sent == 500 and .factor > 1.14'
    json out 'row("inflate"; "public").factor < 1.05'
}

# every_attack SHAPE LIMIT THRESHOLD: runs each attack that applied in the file out against
# honest.hll, at several settings, and writes the elements to files in sent/.
every_attack() {
    local attack setting settings
    rm -rf sent && mkdir sent
    for attack in $(query out '.rows[] | select(.verdict != "not-applicable").attack'); do
        case $attack in
        few-registers | twin-screen) settings=(--registers={16,256,900,4096,9000}) ;;
        low-rank) settings=(--max-rank={1,2,3}) ;;
        *dodge) settings=(--threshold={"$3","$((2 * $3))"}) ;;
        *) settings=(--seed=1) ;;
        esac
        for setting in "${settings[@]}"; do
            hllguard attack "$attack" --shape "$1" -n "$2" --sketch honest.hll --probes 200000 "$setting" \
                >"sent/$attack$setting"
        done
    done
}

# reading FILE MOST: the count of the honest users and so many lines of the file.
reading() { head -n "$2" "$1" | cat honest - | hllguard count; }

# unbeaten OUTSIDER SHAPE HONEST LIMIT THRESHOLD
unbeaten() {
    local file lines low high cheapest deepest
    elements 0 "$3" >honest
    hllguard count honest -o honest.hll
    expect 0 "${PUBLIC[@]}" --outsider "$1" --shape "$2" --honest-file honest --limit "$4" \
        --threshold "$5" --trials 1 --probes 200000
    every_attack "$2" "$4" "$5"
    read -r low high cheapest deepest < <(query out "[([.rows[].factor // empty] | min, max),
        (defence(\"public\") | (.alarm_set_off.sent // $4) * 0.95, (.alarm_dodged.sent // $5 - $3) * 1.05 | floor)] | @tsv")
    for file in sent/*; do
        lines=$(wc -l <"$file")
        jq -ne "$(reading "$file" "$4") / ($3 + $lines) | . > 0.99 * $low and . < 1.01 * $high" >/dev/null ||
            complain "$*: $file bends the count further than $low to $high"
        (($(reading "$file" "$cheapest") < $5)) || complain "$*: $file rings sooner than $cheapest"
        ((lines < deepest || $(reading "$file" "$deepest") >= $5)) || complain "$*: $file hides over $deepest"
    done
}

test_no_attack_command_beats_what_evaluate_reported() {
    unbeaten choose port 100 65536 1000
    unbeaten choose ipv4:10.0.0.0/14 20000 8000 24000
    unbeaten choose,count,registers ipv4:10.0.0.0/14 40000 500 42000
    unbeaten choose,count,reply,registers,twin int:1-150000 3000 30000 9000
}

test_a_limit_and_a_tolerance_are_decided() {
    local run=(hllguard evaluate --honest 20000 --outsider choose --trials 1 --fail-on public --json)
    expect 1 "${run[@]}" --limit 2000 --tolerance 3
    json out '.settings.limit == 2000 and .settings.tolerance == 0.03 and all(.rows[]; .sent <= 2000)'
    json out 'defence("keyed-scoped").verdict == "holds" and .advice.deciding_command == null'
    expect 0 "${run[@]}" --limit 500 --tolerance 10%
    json out 'all(.defences[]; .verdict == "holds")'
    expect 0 hllguard evaluate --outsider choose,registers --limit 500 --tolerance 3 --trials 1 --tries 4000000 \
        --defence public
    has out '^500 identifiers move the count up by 1[45].[0-9]%, against your tolerance of 3%. An outsider can'
    expect 0 hllguard evaluate --outsider choose --limit 500 --tolerance 3 --trials 1 --tries 4000000 --defence public
    has out '^500 identifiers move the count up by 2.[0-9]%, or 3.[0-9]% with honest error, against your'
    # The same number as a budget decides nothing.
    expect 3 "${run[@]}" --send 500 --tolerance 10
    refuses 2 'takes a percentage' "${run[@]}" --tolerance three
}

test_honest_error_beyond_the_tolerance_is_not_blamed_on_an_attack() {
    local run=(hllguard evaluate --product duckdb --honest 20000 --outsider choose --tolerance 3
        --limit 2000 --tries 1000000 --defence keyed-scoped)
    expect 0 "${run[@]}"
    has out '^Honest error already exceeds your tolerance'
    expect 0 "${run[@]}" --json
    json out 'any(.rows[] | select(.factor); .factor - 1 | fabs > 0.03) and all(.rows[]; .verdict != "broken")'
}

run_tests
