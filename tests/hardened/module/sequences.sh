#!/usr/bin/env bash
# Random sequences of commands and changes of policy, against a model. SEED and STEPS vary and
# lengthen the run.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

: "${SEED:=1}" "${STEPS:=4000}"

# Sketches turn dense after a few elements, so that both of the module's paths are taken.
OPTIONS=(--hll-sparse-max-bytes 40 --enable-debug-command local)

sequences() {
    install -m 600 "$FIXTURES/v2-previous.key" other.key
    "$BUILD/tests/hardened/module/sequences" main.sock "$SEED" "$STEPS"
}

# Afterwards a replica, and a server that loads the AOF, hold the same bytes.
test_random_commands() {
    start_module_listening main "${OPTIONS[@]}" --appendonly yes --appendfsync no
    start_module replica "${OPTIONS[@]}"
    follow replica main
    sequences | tee out
    lacks out '\b0 ' # every rule has applied
    caught_up main replica
    digest=$(redis main DEBUG DIGEST)
    says "$digest" replica DEBUG DIGEST
    stop replica
    stop main
    start_module main "${OPTIONS[@]}" --appendonly yes
    says "$digest" main DEBUG DIGEST
}

test_the_model_notices_a_wrong_master_key() {
    install -m 600 "$FIXTURES/v2-next.key" wrong.key
    start_module main key-file "$PWD/wrong.key"
    expect 1 sequences
    has err '^step [0-9]+ fails .*"(day|tag):'
}

run_module_tests
