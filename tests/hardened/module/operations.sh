#!/usr/bin/env bash
# Loading, reloading, and what an operator sees.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

A=192.0.2.1 B=192.0.2.2

test_a_bad_policy_or_key_stops_the_server_with_the_reason() {
    use_policy
    does_not_load 'name the policy file'
    does_not_load 'missing.json: .*No such file' missing.json
    sed s/fresh/frish/ policy.json >typo.json
    does_not_load 'typo.json: counters\[2\].*frish' ../typo.json
    grep -v key_file policy.json >keyless.json
    does_not_load 'no "key_file"' ../keyless.json
    does_not_load 'argument 2 is not understood' ../policy.json key-file
    does_not_load 'argument 2 is not understood' ../policy.json "$(tail -n 1 key)"
    does_not_load 'cannot read the key file absent: No such file' ../policy.json key-file absent
    does_not_load 'never the key itself' ../policy.json key-file "$(cut -d ' ' -f 3 key | tail -n 1)"
    mkfifo pipe
    does_not_load 'pipe is not a key file' ../policy.json key-file ../pipe
    does_not_load 'pipe is not a regular file' ../pipe
    : >blank
    does_not_load 'blank has no key in it' ../policy.json key-file ../blank
    head -c -5 key >short
    does_not_load 'short: line [0-9]+: .*keygen' ../policy.json key-file ../short
    sed s/key-v1/key-v2/ key >later
    does_not_load 'later: line [0-9]+: .*upgrade' ../policy.json key-file ../later
    does_not_load 'policy.json: counters\[0\].*tag' ../policy.json --cluster-enabled yes --port 0 --tls-port 0
    for command in PFADD PFCOUNT PFMERGE SETRANGE EXPIRE EXISTS UNLINK SET; do
        does_not_load "needs $command under its own name" ../policy.json --rename-command $command other
    done
}

# from_file COMMAND...: its servers read redis.conf.
from_file() {
    local server=${PLAIN_SERVER:-$REDIS_SERVER}
    configured_server() { LD_PRELOAD=$SANITIZER exec "$server" "$PWD/redis.conf" "$@"; }
    REDIS_SERVER=configured_server "$@"
}

# restarts_after_a_rewrite MODULE ARGUMENT...
restarts_after_a_rewrite() {
    : >redis.conf
    from_file start_redis main --loadmodule "$@"
    keep main
    says OK main CONFIG REWRITE
    stop main
    sed -i '/^dir /d' redis.conf
    from_file start_redis main
    keep main
    redis main PFADD visitors:shop:1 $A
    has_visitors main 1 $A
    stop main
}

test_a_space_in_the_policys_path_survives_config_rewrite() {
    use_policy
    mkdir 'my own files'
    cp key policy.json 'my own files'
    restarts_after_a_rewrite "$MODULE" "$PWD/my own files/policy.json" key-file "$PWD/my own files/key"
}

test_a_path_that_config_rewrite_would_break_is_refused() {
    use_policy
    : >redis.conf
    from_file does_not_load 'path of the policy has a space' 'two  spaces.json'
    from_file does_not_load 'path of the key file has a space or a quote' ../policy.json key-file "it's.key"
    mkdir 'my files'
    cp "$MODULE" 'my files/module.so'
    MODULE="$PWD/my files/module.so" from_file does_not_load 'path of the module has a space.*link to its folder' ../policy.json
    ln -s 'my files' link
    restarts_after_a_rewrite "$PWD/link/module.so" "$PWD/policy.json"
    # With no file to rewrite, a space does no harm.
    start_redis other --loadmodule "$PWD/my files/module.so" "$PWD/policy.json"
    keep other
}

test_loading_at_run_time_warnings_and_no_unloading() {
    use_key
    chmod 644 key
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "a:<x>", "scope": "all"}]}' >policy.json
    start_redis main --enable-module-command yes
    keep main
    denied 'Error loading' main MODULE LOAD "$MODULE" "$PWD/policy.json" key-file absent
    says OK main MODULE LOAD "$MODULE" "$PWD/policy.json"
    has main.data/log 'chmod 600'
    has main.data/log 'the keys a:<x> share scopes'
    denied 'Error loading' main MODULE LOAD "$MODULE" missing.json
    has main.data/log 'already loaded'
    denied 'Error unloading' main MODULE UNLOAD hllguard
    redis main PFADD a:1 alice
    holds main a:1 all none alice
    equal "$(nm -D --defined-only "$MODULE" | awk '$2 == "T" {print $3}' | xargs)" 'RedisModule_OnLoad RedisModule_OnUnload'
}

test_neither_the_key_nor_an_identifier_beside_its_token_is_shown() {
    start_module main --slowlog-log-slower-than 0 --rdbcompression no
    background redis-cli -s main.sock MONITOR >monitor
    eventually has monitor OK
    redis main PFADD visitors:shop:1 $A
    printf '%s\n' MULTI "PFADD visitors:shop:1 $B" EXEC | redis main
    redis main SLOWLOG GET 100 >slowlog
    redis main SAVE
    redis main ECHO 'the end'
    eventually has monitor 'the end'
    token=$(echo $B | hllguard token -K key --scope visitors:shop:1 --canon ip64)
    has monitor "$token"
    lacks monitor '192\.0\.2'
    lacks slowlog '192\.0\.2'
    { redis main MODULE LIST && redis main CONFIG GET '*' && redis main INFO everything; } >shown
    cat main.data/log >>shown
    od -An -v -tx1 main.data/dump.rdb | tr -d ' \n' >>shown
    lacks shown 0001020304050607
}

test_identifiers_are_shown_only_until_a_plain_bridge_ends() {
    write_policy key plain
    start_module main --slowlog-log-slower-than 0
    redis main PFADD day:1 alice
    change_policy main key
    redis main PFADD day:1 bob
    redis main SLOWLOG GET 100 >slowlog
    has slowlog alice
    lacks slowlog bob
}

test_reloading_keeps_the_old_files_if_the_new_are_bad() {
    write_policy key plain
    start_module main
    first=$(redis main INFO hllguard | grep -oP 'key_fingerprint:\K\w{16}')
    info_is main hllguard_{policy_version=2,other_fingerprints=plain}
    echo '{"hllguard_policy": 2,' >policy.json
    denied '^HLLGUARD the old files stay in force: .*policy.json: ' main HLLGUARD.RELOAD
    write_policy other.key absent.key
    denied 'cannot read the key file .*absent.key' main HLLGUARD.RELOAD
    write_policy other.key key
    echo spoiled >other.key
    denied 'other.key: line 1' main HLLGUARD.RELOAD
    has main.data/log 'the old files stay in force'
    info_is main hllguard_{failed_reloads=3,"key_fingerprint=$first"}
    redis main PFADD day:1 alice
    holds_2 main day:1 days alice

    change_policy main other.key key
    info_is main "hllguard_other_fingerprints=$first"
    lacks info "key_fingerprint:$first"
    says 1 main PFADD day:1 alice bob
    holds_2 main day:1 days alice bob
    write_policy plain other.key
    sed -i 's/"previous"/"next": "key", &/' policy.json
    says OK main HLLGUARD.RELOAD
    info_is main hllguard_{key_fingerprint=plain,"other_fingerprints=[0-9a-f]{16},$first"}
    denied 'wrong number' main HLLGUARD.RELOAD policy.json
    denied 'not allowed' main EVAL 'return redis.call("hllguard.reload")' 0
}

# watched COMMAND: prints what a transaction gives after COMMAND has run under a WATCH of its key.
watched() { printf '%s\n' 'WATCH visitors:shop:1' "$1" MULTI 'ECHO ran' EXEC | redis main | sed -n '$s/^/exec:/p'; }

test_an_add_behaves_as_a_native_one() {
    start_module main --notify-keyspace-events KA
    background redis-cli -s main.sock PSUBSCRIBE '__keyspace@0__:visitors:*' >events
    eventually has events psubscribe
    redis main PFADD visitors:shop:1 $A
    redis main EXPIRE visitors:shop:1 5000
    equal "$(watched "PFADD visitors:shop:1 $A")" exec:ran
    equal "$(watched "PFADD visitors:shop:1 $B")" exec:
    info_is main keyspace_hits=0 keyspace_misses=0
    expires_in main visitors:shop:1 5000
    eventually sh -c '[ "$(grep -xE "pfadd|setrange|expire" events | xargs)" = "pfadd setrange expire pfadd" ]'
    says 1 main -n 3 PFADD visitors:shop:1 $A
    says 2 main -n 3 DBSIZE
    equal "$(printf '%s\n' 'HELLO 3' "PFADD visitors:shop:2 $A" 'PFMERGE week archive:shop:2' | redis main | tail -n 2 | xargs)" '1 OK'
    denied 'Write commands are not allowed' main EVAL_RO 'return redis.call("pfadd", KEYS[1], "x")' 1 ports:a
    redis main CONFIG SET maxmemory 1
    denied '^OOM' main PFADD visitors:shop:3 $A
    denied '^OOM' main PFMERGE visitors:shop:3
    says 2 main PFCOUNT archive:shop:1 archive:shop:2
    says 0 main EXISTS visitors:shop:3 archive:shop:3
}

# If the server let it expire between the module's look and its write, it would be made with no mark.
test_a_key_whose_time_ends_during_an_add_keeps_its_mark() {
    use_key hmac-sha256
    start_module main
    for day in {1..4}; do
        printf '%s\r\n' "PFADD tags:cats:$day:accounts a" "PEXPIRE tags:cats:$day:accounts 2" \
            "PFADD tags:cats:$day:accounts $(echo {1..2500})"
    done >commands
    redis main --pipe <commands
    for day in {1..4}; do redis main PFADD "tags:cats:$day:accounts" b; done
    info_is main hllguard_{keyed_adds=12,plain_adds=0}
}

run_module_tests
