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

test_a_pattern_with_another_languages_placeholder_is_refused() {
    for version in 1 2; do
        echo '{"hllguard_policy": '$version', "counters": [{"keys": "visitors:{day}"}]}' >policy.json
        refuses 2 'counters\[0\].keys' hllguard policy policy.json
    done
}

run_tests
