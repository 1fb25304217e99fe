#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

SCOPE=(-K key --scope visitors:2026-12-25)

test_keygen_makes_a_private_key_and_nothing_overwrites_it() {
    umask 0
    expect 0 hllguard keygen -o key
    equal "$(stat -c %a key)" 600
    has key '^hllguard-key-v1 siphash24 [0-9a-f]{64}$'
    lacks err "$(cut -d ' ' -f 3 key)"
    cp key copy
    refuses 2 'key exists' hllguard keygen -o key
    refuses 2 'holds a key' hllguard count /dev/null -o key
    identical key copy
    ln -s elsewhere dangling
    refuses 2 'exists' hllguard keygen -o dangling
    expect 3 bash -c 'ulimit -f 0; hllguard keygen -o full 2>/dev/null'
    absent 'full*'
    absent 'key.*'
    hllguard keygen -o other --prf hmac-sha256
    has other '^hllguard-key-v1 hmac-sha256 '
}

test_the_next_key_stands_beside_the_policys_others() {
    local masters='"key_file": "k0", "previous": ["plain"]' number
    policy() { echo "{\"hllguard_policy\": 2, $1, \"counters\": [{\"keys\": \"a\"}]}" >policy.json; }
    policy "$masters"
    refuses 2 'cannot read the key file k0' hllguard keygen -o k1 --next policy.json
    hllguard keygen -o k0
    for number in 1 2 3; do
        policy "$masters, \"next\": \"k$number\""
        hllguard keygen -o k$number --next policy.json
        expect 0 hllguard policy policy.json
        masters="${masters%]}, \"k$number\"]"
    done
    policy "$masters"
    refuses 2 'lists 4 master keys.*drop the oldest' hllguard keygen -o k4 --next policy.json
    absent k4
    hllguard keygen -o k4
    policy "$masters, \"next\": \"k4\""
    refuses 2 'could not tell the master keys k[0-3] and k4 apart' hllguard policy policy.json
}

test_keyed_files_and_marked_values_are_private() {
    use_key
    umask 0
    elements 0 10 >list
    hllguard count list -o plain
    hllguard count list "${SCOPE[@]}" -o file
    hllguard count list "${SCOPE[@]}" --to redis -o bare
    hllguard merge bare bare -o merged
    hllguard convert file "${SCOPE[@]}" --to redis -o converted
    equal "$(stat -c %a plain file bare merged converted | xargs)" '666 600 600 600 600'
    identical bare merged
    identical bare converted
    # The key id starts with f37a26, and version 2 clears the top bit.
    equal "$(od -An -tx1 -j5 -N3 bare)" ' 73 7a 26'
    prints 10 hllguard intersect bare file
    refuses 2 'count people twice' hllguard merge bare plain
}

test_tokens_equal_the_vectors() {
    grep -E '^(siphash24|hmac)' "$VECTORS/tokens.tsv" | while read -r prf canon scope element id token; do
        use_key "$prf"
        prints "$token" hllguard token -K key --scope "$scope" --canon "$canon" <<<"$element"
        expect 0 hllguard token -K key --scope "$scope" --canon "$canon" --json <<<"$element"
        json out ". == {schema: 1, key_id: \"$id\", tokens: [\"$token\"], skipped: 0}"
    done
}

test_key_files_are_checked_and_never_shown() {
    use_key
    prints 1 hllguard count -K <(cat key) --scope s <<<a
    empty err
    chmod 644 key
    prints 1 hllguard count "${SCOPE[@]}" <<<a
    has err 'warning: .*chmod 600'
    refuses 2 'never the key itself' hllguard token -K "$(tail -1 key)" --scope s
    lacks err 0a0b0c
    sed -i 's/1f$/1/' key
    refuses 2 'key: line 2: ' hllguard token "${SCOPE[@]}"
    lacks err 0a0b0c
    refuses 2 'too large' hllguard token -K /dev/zero --scope s
    use_key
    refuses 2 'there is no default' hllguard count -K key
    refuses 2 'scope is empty' hllguard count -K key --scope ''
    refuses 2 'need a key' hllguard count --canon ip
}

test_an_element_that_does_not_parse() {
    use_key
    printf '192.0.2.1\n\n::ffff:192.0.2.1\nhost\e[2J\n::1\n?\n' >list
    prints 4 hllguard count "${SCOPE[@]}" --canon ip list
    has err 'line 4, like 1 more: "host.x1b.2J" does not parse.*counts as it stands'
    prints 2 hllguard count "${SCOPE[@]}" --canon ip --skip-invalid list
    has err 'skipped 2 invalid elements, the first on line 4'
    expect 0 hllguard token "${SCOPE[@]}" --canon ip --skip-invalid list
    equal "$(wc -l <out) $(sort -u out | wc -l)" '3 2'
}

test_keyed_files_merge_only_with_their_own_kind() {
    use_key
    elements 0 600 | hllguard count "${SCOPE[@]}" --canon fold -o a
    elements 400 1000 | hllguard count "${SCOPE[@]}" --canon fold -o b
    elements 0 600 | hllguard count -K key --scope tomorrow --canon fold -o other
    elements 0 600 | hllguard count -o plain
    whole=$(elements 0 1000 | hllguard token "${SCOPE[@]}" --canon fold | hllguard count)
    prints "$whole" hllguard merge a b "${SCOPE[@]}" -o both
    prints "$whole" hllguard merge both "${SCOPE[@]}"
    refuses 2 'other has key id .* twice' hllguard merge a other "${SCOPE[@]}" -o new
    refuses 2 'plain is a plain sketch.* twice' hllguard merge a plain "${SCOPE[@]}" -o new
    refuses 2 'a is a keyed sketch.* twice' hllguard merge plain a -o new
    refuses 2 'use the key and scope that made it' hllguard merge a -K key --scope wrong -o new
    printf x | dd of=b bs=1 seek=50 conv=notrunc
    refuses 2 'b: .*altered' hllguard merge a b "${SCOPE[@]}" -o new
    refuses 2 'b: .*altered' hllguard compare a b
    absent new
}

test_compare_sees_what_a_witness_sees() {
    use_key
    elements 0 50000 >honest
    hllguard attack inflate --shape uuid4 --tries 1000000 | cat honest - >attacked
    for list in honest attacked; do
        hllguard count $list -o $list.hll
        hllguard count $list -K key --scope witness -o $list.witness
    done
    expect 0 hllguard compare honest.hll honest.witness --events 50000
    has out 'No evidence'
    has err 'not authenticated'
    expect 1 hllguard compare attacked.hll attacked.witness -K key --scope witness --json
    json out '.differ and .ratio > 10 and .false_alarm_rate == 0.001 and (.exceeds_events | not)'
    expect 1 hllguard compare honest.hll honest.witness --events 45000
    has out 'EXCEEDS the 45,000 events'
    expect 1 hllguard compare "$VECTORS/edge/dense-all-51.hll" honest.hll
    refuses 2 'do not give' hllguard compare honest.hll honest.witness -K key --scope wrong
    expect 0 hllguard compare honest.hll honest.hll
    has err 'registers are equal'
}

test_compare_does_not_pass_a_forged_cache() {
    expect 1 hllguard compare "$VECTORS"/edge/{cache-forged,control-sparse}.hll --json
    json out '.verdict == "findings" and .irregular and (.differ | not)'
}

test_skipping_every_element_is_an_error() {
    use_key
    printf '192.0.2.1\nx\ny\n' >list
    refuses 2 'every element was invalid' hllguard count list "${SCOPE[@]}" --canon uuid --skip-invalid
    for command in count token; do
        expect 0 hllguard $command list list "${SCOPE[@]}" --canon ip --skip-invalid --json
        json out '.skipped == 4'
    done
}

run_tests
