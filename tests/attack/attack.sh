#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_the_papers_selection_counts_as_predicted() {
    expect 0 hllguard attack few-registers --registers 8192 --shape u32le:0-1048574 --hex
    has err 'predicted count: 13185$'
    equal "$(sort -u out | wc -l)" 524210
    equal "$(hllguard count --hex out)" 13185
}

test_every_attack_writes_distinct_lines_and_predicts_their_count() {
    for attack in $(listed attacks attack | grep -v ^order-); do # those are in products.sh
        case $attack in
        collide) pool=() ;;
        forge) pool=(--shape 'mask:?b?b?b?b?b?b?b?b' --count 400) ;;
        dodge | twin-dodge) pool=(--shape uuid4 --probes 500000 --tries 100000 --threshold 400) ;;
        state-dodge) pool=(--shape uuid4 --sketch "$VECTORS/values/elem-1000.hll" --threshold 1400) ;;
        below-* | state-* | hide) pool=(--shape uuid4 --sketch "$VECTORS/values/elem-1000.hll") ;;
        *) pool=(--shape uuid4 --probes 50000 --tries 100000) ;;
        esac
        expect 0 hllguard attack "$attack" "${pool[@]}" -n 500
        equal "$(LC_ALL=C sort -u out | wc -l)" "$(wc -l <out)"
        (($(wc -l <out) <= 500 && $(wc -l <out) > 390))
        [[ ${pool[*]} != *--sketch* ]] || elements 0 1000 >>out
        has err "predicted count: $(hllguard count out)\$"
    done
}

test_shards_combine_through_candidates() {
    for attack in inflate low-rank; do
        hllguard attack $attack --shape ipv4:10.0.0.0/14 --threads 1 >whole
        for shard in 1 2 3; do hllguard attack $attack --shape ipv4:10.0.0.0/14 --shard $shard/3; done >parts
        cat parts parts | hllguard attack $attack --candidates - | identical - whole
    done
    for shard in 1 2; do hllguard attack forge --shape bytes:8 --count 5000000 --hex --shard $shard/2; done >parts
    hllguard attack forge --shape bytes:8 --count 5000000 --hex | identical - parts
    for shard in 1 2; do hllguard attack collide -n 99 --shard $shard/2; done | identical - <(hllguard attack collide -n 99)
}

test_a_long_file_of_candidates_takes_constant_memory() {
    seq 0 3999999 | peak_under 40000 hllguard attack inflate --candidates - >from-file
    peak_under 16000 hllguard attack inflate --shape int:0-3999999 | identical - from-file
    peak_under 16000 hllguard attack low-rank --shape uuid4 -n 3000000 | wc -l >lines
    equal "$(cat lines)" 3000000
}

test_a_small_shape_gives_its_best_and_says_so() {
    expect 0 hllguard attack low-rank --shape int:1-100 -n 1000
    has out '^[0-9]+$'
    has err "gave only $(wc -l <out) of the 1000"
    expect 0 hllguard attack inflate --shape port
    has err 'only 65536 candidates'
    expect 0 hllguard attack below-state --shape uuid4 --sketch "$VECTORS/values/elem-0.hll"
    has err 'sketch is empty'
}

test_saturation_and_json() {
    expect 0 hllguard attack forge --shape bytes:8 --count max --json
    json out '.schema == 1 and .predicted_count == null and (.elements_hex | length) == 16384'
    jq -r '.elements_hex[]' out >forged
    expect 1 hllguard count --hex forged -o full.hll
    equal "$(cat out)" saturated
    expect 1 hllguard merge full.hll --json
    json out '.count == null and .saturated'
}

test_it_stops_when_the_reader_does() {
    { hllguard attack low-rank --shape uuid4 -n 100000000000 2>err || echo $? >status; } | head -1
    equal "$(cat status err)" 141
    expect 3 sh -c 'hllguard attack low-rank --shape uuid4 -n 100000000000 >/dev/full'
    has err 'No space left'
}

test_bad_usage() {
    refuses 2 'choose from .*inflate' hllguard attack deflate --shape port
    refuses 2 'needs --shape' hllguard attack inflate
    refuses 2 'add --hex' hllguard attack inflate --shape bytes:4
    refuses 2 'inflate works on any shape' hllguard attack forge --shape uuid4 --count 5
    refuses 2 'from 1 to 16,384' hllguard attack few-registers --shape port --registers 16385
    refuses 2 'not for inflate' hllguard attack inflate --shape port --max-rank 2
    refuses 2 'add --sketch' hllguard attack below-state --shape port
    refuses 2 'I from 1 to N' hllguard attack inflate --shape port --shard 0/4
    refuses 2 'cannot be split' hllguard attack daily --shape port --shard 1/4
}

test_collide_predicts_the_count_behind_its_prefix() {
    hllguard attack collide -n 1000 --prefix-length 5 --json >made
    json made '.predicted_count == 1 and .cost.hashes > 0'
    prints 1 hllguard count --hex <(jq -r '"68656c6c6f" + .elements_hex[]' made)
}

run_tests
