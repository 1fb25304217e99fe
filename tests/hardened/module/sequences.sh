#!/usr/bin/env bash
# Random sequences of commands, against a model. SEED and STEPS vary and lengthen the run.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

: "${SEED:=1}" "${STEPS:=3000}"

# Sketches turn dense after a few elements, so that both of the module's paths are taken.
OPTIONS=(--hll-sparse-max-bytes 40 --enable-debug-command local)

# fuzz [every-key]: afterwards a replica, and a server that loads the AOF, hold the same bytes.
fuzz() {
    local digest
    cp "$ROOT/tests/hardened/module/sequences.json" policy.json
    start_module_listening main "$@" "${OPTIONS[@]}" --appendonly yes --appendfsync no
    start_module replica "$@" "${OPTIONS[@]}"
    follow replica main
    "$BUILD/tests/hardened/module/sequences" main.sock "$SEED" "$STEPS" "$@"
    caught_up main replica
    digest=$(redis main DEBUG DIGEST)
    says "$digest" replica DEBUG DIGEST
    stop replica
    stop main
    start_module main "${OPTIONS[@]}" --appendonly yes
    says "$digest" main DEBUG DIGEST
}

test_random_commands() { fuzz; }
test_random_commands_with_every_key_guarded() { fuzz every-key; }

test_the_model_notices_a_wrong_policy() {
    sed 's/"scope": "tag"/"scope": "other"/' "$ROOT/tests/hardened/module/sequences.json" >policy.json
    start_module main
    expect 1 "$BUILD/tests/hardened/module/sequences" main.sock "$SEED" "$STEPS"
    has err 'step [0-9]+ fails .*"tag:'
}

run_module_tests
