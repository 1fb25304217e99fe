#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/service.bash
. "$ROOT/tests/support/service.bash"

test_the_file_is_checked() {
    use_service
    expect 0 hllguard policy policy.json --strict
    has out 'archive +archive:<site>:<day> +archive:<site> +900,000 s'
    has out 'could not use it on a cluster'
    empty err
    sed s/canon/cannon/ policy.json >typo.json
    refuses 2 'typo.json: counters\[0\].*cannon' hllguard policy typo.json
    refuses 2 'none.json: .*No such file' hllguard policy none.json
    echo nonsense >key
    refuses 2 'a key file has one line' hllguard policy policy.json
    rm key
    expect 0 hllguard policy policy.json pages:a --json
    has err 'key file .*key was not checked'
    json out '.keys[0].key_id == null'
}

test_a_shared_scope_with_no_witness_is_warned_of() {
    use_service
    jq 'del(.counters[1].witness)' policy.json >shared.json
    expect 0 hllguard policy shared.json
    has err 'warning: shared.json: counters\[1\]: .* have no witness'
    expect 1 hllguard policy shared.json --strict
    jq 'del(.counters[1].scope)' shared.json >cured.json
    expect 0 hllguard policy cured.json --strict
    empty err
}

test_named_keys_are_shown_with_their_scopes_and_companions() {
    use_service
    expect 0 hllguard policy policy.json visitors:shop:mon witness:rain:mon visitors:a:b:mon \
        tags:rain:all:days:accounts hits:shop:mon ports:h other --json
    json out '[.keys[].kind] == ["counter", "witness", "near-miss", "blocked", "events", "counter", "uncovered"]
        and [.keys[].counter] == [0, 1, 0, 1, 0, 3, null] and .sketches == null
        and [.keys[].scope] == ["visitors:shop:mon", "witness:rain", "visitors:a:b:mon", null, null, "ports:h", null]
        and .keys[5].key_id == null'
    local id
    id=$(hllguard token -K key --scope archive:shop --canon ip64 --json </dev/null | jq .key_id)
    json out ".keys[0] | .canon == \"ip64\" and .events == \"hits:shop:mon\" and .witness == null
        and .archive == {key: \"archive:shop:mon\", scope: \"archive:shop\", key_id: $id}"
    expect 0 hllguard policy policy.json --quoted-input '"visitors:\x00\x1b:mon"'
    has out 'archive +archive:\\x00\\x1b:mon +archive:\\x00\\x1b +[0-9a-f]{16}$'
    expect 1 hllguard policy policy.json other --strict
    has out 'other: uncovered; .*NOT keyed'
}

test_a_server_s_sketches_are_listed_and_the_uncovered_ones_named() {
    use_service
    start_redis main
    expect 3 hllguard policy policy.json -u "$URI"
    has err 'no sketch matches'
    visits 100 2 | add_visits
    redis main SET hits:s0:2026-12-21 5
    expect 0 hllguard policy policy.json -u "$URI" --strict
    has out 'archive:s1:2026-12-23 +archive +archive:s1$'
    lacks out uncovered
    redis main PFADD $'old\e[2J' a
    redis main PFADD visitors:a:b:mon a
    expect 0 hllguard policy policy.json -u "$URI"
    has out '^old\\x1b\[2J$'
    has out '1 uncovered'
    expect 1 hllguard policy policy.json -u "$URI" --strict --json
    json out '.sketches == {counter: 6, archive: 6, witness: 0, events: 0, "near-miss": 1, blocked: 0, uncovered: 1}
        and [.keys[] | select(.kind == "uncovered") | .key_hex] == ["6f6c641b5b324a"]'
    expect 0 hllguard policy policy.json -u "$URI" --strict --pattern 'archive:*'
    redis main ACL SETUSER default -getrange
    expect 3 hllguard policy policy.json -u "$URI"
    has out INCOMPLETE
}

run_tests
