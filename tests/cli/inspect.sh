#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

rules() { jq -r '[.findings[].rule] | sort | join(" ")' out; }

test_every_recorded_honest_value_gives_no_evidence() {
    for value in "$VECTORS"/values/*.hll; do
        expect 0 hllguard inspect "$value" --json
        json out '.schema == 1 and .verdict == "valid" and .findings == []'
    done
    expect 0 hllguard inspect "$VECTORS/values/elem-100000.cached.hll" --json --events 100000
    json out '.format == "redis-dense" and .count == 99904 and .cached_count == 99904'
    json out '(.histogram.seen | add) == 16384 and (.histogram.expected | add | round) == 16384'
    expect 0 hllguard inspect "$VECTORS/values/elem-100000.hll"
    has out '^No evidence of tampering'
    has out '^0 +37 +37 +#+\*$'
    has out 'cannot show'
}

test_each_verdict_has_its_rule() {
    while read -r name verdict count rule; do
        expect 1 hllguard inspect "$VECTORS/edge/$name.hll" --json
        json out ".verdict == \"$verdict\" and .count == $count and any(.findings[]; .rule == \"$rule\")"
    done <<'END'
sparse-extra-val invalid null invalid-encoding
split-zero-runs irregular 1 irregular-encoding
cache-forged irregular 1 forged-cache
dense-all-51 valid null saturated
END
}

test_the_modules_mark_is_shown_and_hides_nothing() {
    expect 0 hllguard inspect "$ROOT/tests/data/fixtures/v1-marked.hll" --json
    json out ".verdict == \"valid\" and .mark == \"$(od -An -tx1 -j5 -N3 "$ROOT/tests/data/fixtures/v1-marked.hll" | tr -d ' ')\""
    expect 0 hllguard inspect "$VECTORS/values/elem-1.hll" --json
    json out '.mark == null'
    local forged=$VECTORS/edge/cache-forged.hll
    { head -c 6 "$forged" && printf '\1' && tail -c +8 "$forged"; } >both
    expect 1 hllguard inspect both --json
    equal "$(rules)" forged-cache
    expect 1 hllguard inspect both
    has out ' mark$'
    has out ' 000100$'
}

test_attacks_are_named_with_their_odds_and_the_remedy() {
    elements 0 20000 >honest
    while read -r rule attack options; do
        # shellcheck disable=SC2086
        hllguard attack "$attack" $options --hex >sent
        hllguard count honest -o honest.hll
        hllguard count sent --hex -o sent.hll
        hllguard merge honest.hll sent.hll -o both.hll
        expect 1 hllguard inspect both.hll --json
        json out ".verdict == \"valid\" and (.findings[] | select(.rule == \"$rule\") |
            .chance < 2e-4 and (.attack | test(\"$attack\")) and (.message | test(\"What to do\")))"
    done <<'END'
histogram low-rank --shape uuid4 -n 100000
uneven-blocks few-registers --shape uuid4 --registers 100 -n 5000
top-rank inflate --shape uuid4 --tries 300000000 -n 1
END
}

test_full_inflation_shows_only_against_an_event_total() {
    hllguard attack inflate --shape uuid4 --tries 4000000 | hllguard count -o inflated.hll
    expect 0 hllguard inspect inflated.hll
    expect 1 hllguard inspect inflated.hll --events 16384 --json
    equal "$(rules)" exceeds-events
}

test_every_format_is_written() {
    cp "$VECTORS/edge/cache-forged.hll" $'<b>\e[2J.hll'
    expect 1 hllguard inspect ./*.hll -o report
    lacks out $'\e'
    has report/report.html '<svg'
    lacks report/report.html '<b>'
    json report/report.json 'one(.findings[]).rule == "forged-cache"'
    json report/report.sarif '.version == "2.1.0" and .runs[0].results[0].ruleId == "forged-cache"'
    json report/report.sarif '.runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri ==
        "./%3Cb%3E%1B%5B2J.hll"'
    mkdir -p in/deep
    cp ./*.hll in/a..b
    expect 1 env -C in/deep hllguard inspect ../deep/../a..b --format sarif
    json out ".runs[0].results[0].locations[0].physicalLocation.artifactLocation.uri == \"file://$(pwd -P)/in/a..b\""
    refuses 2 'unknown format' hllguard inspect ./*.hll --format pdf
    refuses 2 'false-alarm-rate' hllguard inspect ./*.hll --false-alarm-rate 2
}

test_a_keyed_file_is_read_with_or_without_its_key() {
    use_key
    elements 0 5000 | hllguard count -K key --scope day -o day.hlgk
    expect 0 hllguard inspect day.hlgk --json
    has err 'not authenticated'
    json out '(.key_id | length) == 16 and .count > 4900 and .count < 5100'
    expect 0 hllguard inspect day.hlgk -K key --scope day
    empty err
    refuses 2 'do not give' hllguard inspect day.hlgk -K key --scope night
}

run_tests
