#!/usr/bin/env bash
# Every way by which a PFADD reaches a server keys its elements exactly once.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

A=192.0.2.1 B=192.0.2.2 C=2001:db8::1
ADD_SCRIPT='return redis.call("pfadd", KEYS[1], unpack(ARGV))'

test_plain_inline_multi_lua_and_functions() {
    start_module main
    says 1 main PFADD visitors:shop:plain $A $C
    says 0 main pfAdd visitors:shop:plain ::ffff:$A 2001:db8::2
    has_visitors main plain $A $C
    printf 'pfadd visitors:shop:inline %s\r\n' $A $B | redis main --pipe
    has_visitors main inline $A $B
    printf '%s\n' MULTI "PFADD visitors:shop:multi $A" "PFADD visitors:shop:multi $A" \
        "PFADD visitors:shop:multi $B" EXEC | redis main >out
    equal "$(tail -n 3 out | xargs)" '1 0 1'
    has_visitors main multi $A $B
    # A long call and then a short one, as the server keeps the first's array of arguments.
    mapfile -t many < <(seq -f 10.0.0.%g 200)
    for _ in 1 2; do
        redis main EVAL "$ADD_SCRIPT" 1 visitors:shop:lua "${many[@]}"
        redis main EVAL "$ADD_SCRIPT" 1 visitors:shop:lua $A
    done
    has_visitors main lua $A "${many[@]}"
    says 1 main HLLGUARD.PFADD visitors:shop:direct $A
    has_visitors main direct $A
    redis main FUNCTION LOAD $'#!lua name=app\nredis.register_function("add", function(KEYS, ARGV) '"$ADD_SCRIPT end)"
    says 1 main FCALL add 1 visitors:shop:function $A $B
    has_visitors main function $A $B
}

test_a_paused_client_and_one_behind_a_blocking_command() {
    start_module main
    redis main CLIENT PAUSE 600000 WRITE
    background redis main PFADD visitors:shop:paused $A
    eventually info_is main blocked_clients=1
    says 0 main PFCOUNT visitors:shop:paused visitors:shop:other
    redis main CLIENT UNPAUSE
    wait $!
    has_visitors main paused $A
    printf '%s\r\n' 'BLPOP queue 0' "PFADD visitors:shop:queued $B" >commands
    background sh -c 'redis-cli -s main.sock --pipe <commands'
    eventually info_is main blocked_clients=1
    redis main LPUSH queue x
    wait $!
    has_visitors main queued $B
}

test_pipelines_under_io_threads() {
    local threads=(--io-threads 2) client clients=()
    if server_before 8.0; then threads+=(--io-threads-do-reads yes); fi
    start_module main "${threads[@]}"
    mapfile -t many < <(for i in {0..19}; do seq -f "10.0.$i.%g" 250; done)
    printf 'PFADD visitors:shop:threads %s\r\n' "${many[@]}" | split -n r/8 - part
    for client in part*; do
        background sh -c "redis-cli -s main.sock --pipe <$client"
        clients+=($!)
    done
    for client in "${clients[@]}"; do wait "$client"; done
    has_visitors main threads "${many[@]}"
}

test_another_module_and_its_keyspace_events() {
    start_module main --loadmodule "$NEIGHBOUR"
    says 1 main NEIGHBOUR.CALL visitors:shop:call $A
    has_visitors main call $A
    redis main NEIGHBOUR.AFTER PFADD visitors:shop:event $B
    redis main PFADD visitors:shop:cause $A
    has_visitors main cause $A
    has_visitors main event $B
    # The event comes when the key has been made, and has not yet been marked.
    redis main NEIGHBOUR.AFTER PFADD visitors:shop:same $B
    redis main PFADD visitors:shop:same $A
    has_visitors main same $A $B
    redis main NEIGHBOUR.AFTER PFADD ports:same 2
    redis main PFADD ports:same 1
    holds_fresh main ports:same 1 2
    redis main NEIGHBOUR.AFTER DEL ports:gone ports:gone
    redis main PFADD ports:gone 1
    says 0 main EXISTS ports:gone
    # The inner add cannot reach a bridge or a witness that is still to be made, so neither is.
    change_policy main key plain
    redis main NEIGHBOUR.AFTER PFADD day:1 bob
    redis main PFADD day:1 alice
    holds_2 main day:1 days alice bob
    holds_2 main archive:1 archives alice bob
    says 0 main EXISTS witness:1 "$(bridge day:1)"
    redis main NEIGHBOUR.AFTER PFADD life:1 bob
    redis main PFADD life:1 alice
    says 0 main PFADD life:1 alice bob
    says 2 main PFCOUNT life:1
}

# fill NAME: one of each kind of write that is replicated. filled NAME checks the result.
fill() {
    redis "$1" PFADD visitors:shop:1 $A
    printf '%s\n' MULTI "PFADD visitors:shop:1 $B" "PFADD visitors:shop:2 $B" EXEC | redis "$1"
    redis "$1" EVAL "$ADD_SCRIPT" 1 visitors:shop:1 $C
    redis "$1" PFADD ports:gateway port-22
    redis "$1" PFADD tags:cats:1:accounts alice
    redis "$1" PFMERGE week archive:shop:1 archive:shop:2
}

filled() {
    has_visitors "$1" 1 $A $B $C
    holds_fresh "$1" ports:gateway port-22
    holds "$1" witness:cats:1 witness:cats none alice
    expires_in "$1" witness:cats:1 1209600
    holds "$1" week archive:shop ip64 $A $B $C
}

# The logs of the named server hold tokens, and no identifier.
logs_only_tokens() {
    eventually sh -c "find $1.data -name '*.aof' -exec cat {} + | tee aof | grep -aq week"
    has aof "^$(echo $A | hllguard token -K key --scope visitors:shop:1 --canon ip64)"
    lacks aof '192\.0\.2|2001:db8|alice|port-22|hllguard\.'
}

test_the_aof_with_the_module_and_without() {
    start_module main --appendonly yes
    fill main
    logs_only_tokens main
    stop main
    start_module main --appendonly yes
    filled main
    says 0 main PFADD visitors:shop:1 $A
    says 0 main PFADD ports:gateway port-22
    stop main
    start_redis main --appendonly yes
    eventually has_loaded main
    filled main
    # Replayed as a client's commands, its tokens are refused, and not keyed again.
    start_module other
    redis-cli -s other.sock --pipe <aof || true
    has other.data/log 'refused_adds is now 10: .*a second time'
    info_is other hllguard_keyed_adds=0
}

test_replicas_and_a_failover() {
    start_module_listening first
    start_module_listening second --appendonly yes --aof-use-rdb-preamble no
    start_redis chained "${QUICK[@]}" # without the module
    follow second first
    follow chained second
    eventually info_is second aof_rewrite_in_progress=0 aof_rewrite_scheduled=0
    fill first
    caught_up first second chained
    filled second
    filled chained
    logs_only_tokens second
    info_is second hllguard_keyed_adds=0
    denied '^READONLY' second PFADD visitors:shop:1 $A
    denied '^HLLGUARD .*archives' second PFCOUNT visitors:shop:1 visitors:shop:2
    says 3 second PFCOUNT archive:shop:1 archive:shop:2

    redis first FAILOVER
    eventually info_is first role=slave master_link_status=up master_failover_state=no-failover
    says 0 second PFADD visitors:shop:1 $A $B $C
    says 0 second PFADD ports:gateway port-22
    says 1 second PFADD visitors:shop:2 $A $B
    caught_up second first chained
    for node in first second chained; do has_visitors $node 2 $A $B; done
    stop first
    stop second
    start_module second --appendonly yes
    filled second
}

test_a_scripts_temporary_key_does_not_stay_on_a_replica() {
    local script='redis.set_repl(redis.REPL_NONE)
        redis.call(unpack(ARGV))
        local count = redis.call("pfcount", KEYS[1])
        redis.call("del", KEYS[1], "local")
        return count'
    write_policy key
    start_module_listening main
    start_module replica
    follow replica main
    redis main PFADD day:1 alice bob
    redis main PFADD plain alice
    redis main SET local kept
    says 2 main EVAL "$script" 1 merged PFMERGE merged day:1
    says 1 main EVAL "$script" 1 merged-plain PFMERGE merged-plain plain
    says 1 main EVAL "$script" 1 added PFADD added alice
    says 1 main EVAL "$script" 1 life:1 PFADD life:1 alice
    caught_up main replica
    says 0 replica EXISTS merged merged-plain added life:1
    says kept replica GET local
    # The script makes this key itself, unreplicated, and only then adds to it.
    local copy='redis.call("copy", "plain", KEYS[1])'
    says 2 main EVAL "${script/REPL_NONE)/REPL_NONE) $copy}" 1 copied PFADD copied bob
    caught_up main replica
    says 0 replica EXISTS copied
    # After a failover, the same names give the same counts.
    redis replica REPLICAOF NO ONE
    redis replica PFADD day:2 carol
    says 1 replica EVAL "$script" 1 merged PFMERGE merged day:2
}

# The module follows deletions once a script has added. That must not disturb other commands.
test_a_client_keeps_its_database_after_move_and_copy() {
    start_module_listening main
    start_module replica
    follow replica main
    redis main -n 3 EVAL 'redis.call("pfadd", "kept", "alice") redis.call("expire", "kept", 5000)
        redis.call("pfadd", "work", "alice") redis.set_repl(redis.REPL_NONE)
        redis.call("expire", "work", 0)' 0
    printf '%s\n' 'SET a 1' 'MOVE a 1' 'SET b 1' 'COPY b b DB 2' 'SET c 1' | redis main
    says 2 main EXISTS b c
    caught_up main replica
    says kept replica -n 3 KEYS '*'
}

# LMOVE deletes the list that it empties. A replica that heard of that first would have nothing to move.
test_a_temporary_keys_name_can_be_used_for_other_data() {
    start_module_listening main
    start_module replica
    follow replica main
    redis main EVAL 'redis.call("pfadd", "work", "alice") redis.call("del", "work")
        redis.call("lpush", "work", "job") redis.call("lmove", "work", "done", "left", "left")' 0
    caught_up main replica
    says job replica LINDEX 'done' 0
}

test_a_replica_still_loads_from_the_socket() {
    start_module_listening main
    start_module replica --repl-diskless-load swapdb
    redis main PFADD visitors:shop:1 $A
    follow replica main
    has_visitors replica 1 $A
    has replica.data/log 'receiving .* to parser'
}

test_a_writable_replica_and_one_with_another_key() {
    start_module_listening main
    start_module writable --replica-read-only no
    install -m 600 "$FIXTURES/v2-next.key" other.key # a random one may accept the mark by chance
    start_module stranger key-file "$PWD/other.key"
    follow writable main
    follow stranger main
    redis main PFADD visitors:shop:1 $A
    caught_up main writable stranger
    redis writable PFADD visitors:shop:1 $A $B
    has_visitors writable 1 $A $B
    has_visitors stranger 1 $A
    redis stranger REPLICAOF NO ONE
    denied '^HLLGUARD .*another master key' stranger PFADD visitors:shop:1 $A
    has_visitors stranger 1 $A
    fingerprint=$(redis main INFO hllguard | grep -oP 'fingerprint:\K\w{16}')
    info_is writable "hllguard_key_fingerprint=$fingerprint"
    redis stranger INFO hllguard >out
    lacks out "$fingerprint"
}

test_a_caller_that_is_replicated_verbatim() {
    start_module_listening main --loadmodule "$NEIGHBOUR" --appendonly yes
    start_module replica --loadmodule "$NEIGHBOUR"
    follow replica main
    redis main NEIGHBOUR.VERBATIM visitors:shop:1 $A
    redis main EVAL "$ADD_SCRIPT" 1 visitors:shop:1 $B
    caught_up main replica
    has_visitors main 1 $A $B
    has_visitors replica 1 $A $B
    stop main
    start_module main --loadmodule "$NEIGHBOUR" --appendonly yes
    has_visitors main 1 $A $B
}

# Redis 8.8 aborts if 2^23 commands share a name. To queue that many would take 2 GB.
test_a_long_transaction_does_not_share_one_name() {
    start_module main --loadmodule "$NEIGHBOUR"
    { echo MULTI && printf 'PFADD visitors:shop:1 192.0.2.1\n%.0s' {1..10000}; } >queued
    cat queued - <<<DISCARD | redis main --pipe
    says 4096 main NEIGHBOUR.SHARED
    cat queued - <<<EXEC | redis main --pipe
    has_visitors main 1 192.0.2.1
}

run_module_tests
