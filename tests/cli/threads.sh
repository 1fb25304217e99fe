#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

# same_at_any_threads CODE COMMAND...: the same output, notes and saved sketch.
same_at_any_threads() {
    local threads
    for threads in 1 2 7; do
        rm -f saved
        expect "$1" hllguard "${@:2}" --threads $threads
        cat out err | sed 's/--threads [0-9]*//' >result.$threads
        if [[ $* == *'-o saved'* ]]; then cat saved >>result.$threads; fi
        if (($1 == 0)); then has out .; fi
        identical result.1 result.$threads
    done
}

test_count() {
    use_key
    seq -f '10.0.%.0f' 0 999 | awk '{for (i = 0; i < 256; i++) print $0 "." i}' >addresses
    elements 0 100000 | sed 's/$/\r/' >list
    same_at_any_threads 0 count list -o saved
    equal "$(cat out)" 99904
    same_at_any_threads 0 count list addresses -K key --scope s -o saved
    same_at_any_threads 0 count addresses -K key --scope s --canon ip --skip-invalid --json -o saved
    json out '.skipped == 744 * 256'
    has err 'skipped 190,464 invalid elements, the first on line 65537'
    same_at_any_threads 2 count addresses -K key --scope s --canon ip
    has err 'line 65537, like 190,463 more: "10.0.256.0" does not parse'
    { cat list && printf 'a\0\n' && cat list && printf '\0'; } >broken
    same_at_any_threads 2 count broken
    has err 'line 100001: it has a NUL byte'
}

test_attack() {
    same_at_any_threads 0 attack inflate --shape uuid4 --tries 12000000
    same_at_any_threads 0 attack low-rank --shape uuid4 -n 200000
}

test_evaluate() {
    local small=(--honest 20000 --send 2000 --tries 100000 --probes 5000 --trials 1 --json)
    same_at_any_threads 0 evaluate "${small[@]}"
    same_at_any_threads 0 evaluate "${small[@]}" --sketch hll++
}

run_tests
