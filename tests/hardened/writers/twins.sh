#!/usr/bin/env bash
# The limit of keys with no scope: they draw from 65,536 lives, and two that draw the same one are
# twins. An outsider who can make many keys and see PFADD's replies can find such a pair.
WRITER=module
# shellcheck source=tests/hardened/writers/writer.bash
. "$(dirname "$0")/writer.bash"

COUNTERS='{"keys": "life:<n>", "witness": {"key": "witness:<n>"}},
  {"keys": "named:<n>", "scope": "named:<n>", "window": 604800}'

# find_twins PREFIX KEYS: adds 1, 2, 3... to each new key until four replies were 0. Prints the first
# two keys whose replies were the same, and the number of adds.
find_twins() {
    redis main EVAL 'local seen, adds = {}, 0
        for n = 1, tonumber(ARGV[2]) do
            local key, zeros, element = ARGV[1] .. n, {}, 0
            while #zeros < 4 do
                element, adds = element + 1, adds + 1
                if redis.call("PFADD", key, element) == 0 then zeros[#zeros + 1] = element end
            end
            zeros = table.concat(zeros, " ")
            if seen[zeros] then return {seen[zeros], key, adds} end
            seen[zeros] = key
        end' 0 "$@"
}

# harvest KEY: adds 200,000 elements, and prints those that raised a register.
harvest() {
    redis main EVAL 'local kept = {}
        for i = 1, 200000 do
            if redis.call("PFADD", KEYS[1], i) == 1 then kept[#kept + 1] = i end
        end
        return kept' 1 "$1"
}

start() {
    begin
    policy policy.json k1
    switch_on
}

# It takes 321 keys on average, and more than 2,000 once in 10^13 runs.
test_a_harvest_carries_over_between_twins_and_a_witness_shows_it() {
    local first second adds
    start
    read -r first second adds < <(find_twins life: 2000 | xargs)
    echo "# $first and $second are twins, found with $adds adds"
    equal "$(mark_of main "$first")" "$(mark_of main "$second")"
    harvest "$first" >kept
    (($(wc -l <kept) < 50000))
    pfadd "$second" <kept | send
    counts "$second" 200000
    # One witness in 65,536 is their twin too.
    [[ $(mark_of main "witness:${second#*:}") == "$(mark_of main "$second")" ]] ||
        expect 1 hllguard compare -u "$URI" --policy policy.json "$second"
}

# So many lives would hold a pair in 99 runs of 100.
test_keys_whose_scope_is_their_name_have_no_twins() {
    start
    find_twins named: 800 >found
    lacks found named
    says 800 main DBSIZE
}

run_writer_tests
