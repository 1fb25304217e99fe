#!/usr/bin/env bash
# Reaching one server, and naming the cause when that fails.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/servers.bash
. "$ROOT/tests/support/servers.bash"

# The server main takes no more clients.
fill_up() {
    background redis-cli -s main.sock BLPOP held 0
    eventually says main blocked_clients:1 INFO clients
    redis main CONFIG SET maxclients 1
}

test_every_command_with_a_uri_has_the_options() {
    local command option found=0
    for command in $(listed commands); do
        hllguard "$command" --help >help
        grep -q -- '-u, --uri' help || continue
        found=$((found + 1))
        for option in cacert cert cert-key sni sentinel standalone quoted-input; do
            has help "^ +--$option "
        done
    done
    ((found >= 7))
}

test_client_certificates() {
    start_certified main IP:127.0.0.1
    redis main PFADD k a
    certify client
    inspect() { hllguard inspect -u "valkeys://127.0.0.1:$PORT" --cacert ca.pem k "$@"; }
    for version in TLSv1.2 TLSv1.3; do
        redis main CONFIG SET tls-protocols $version
        refuses 3 'asks for a client certificate; give --cert and --cert-key' inspect
    done
    every_command_connects -u "rediss://127.0.0.1:$PORT" --cacert ca.pem --cert client.pem --cert-key client.key
    cat client.key client.pem >both.pem
    expect 0 inspect --cert both.pem
    expect 0 inspect --cert <(cat client.key client.pem)
    expect 0 inspect --cert <(cat client.pem client.key)
    mkdir branch
    (cd branch && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -subj /CN=branch -CA ../ca.pem -CAkey ../ca.key -keyout ca.key -out ca.pem 2>/dev/null && certify leaf)
    refuses 3 "signed by the server's" inspect --cert <(cat branch/leaf.{pem,key})
    expect 0 inspect --cert <(cat branch/{leaf.pem,leaf.key,ca.pem})
    refuses 3 'name its file with --cert-key' inspect --cert client.pem
    refuses 3 'not the key of the certificate' inspect --cert client.pem --cert-key main.key
    refuses 3 '--cert takes a PEM file' inspect --cert client.key
    refuses 2 'needs its certificate' inspect --cert-key client.key
    refuses 2 'none.pem: cannot open it' inspect --cert none.pem
    openssl pkey -in client.key -aes128 -passout pass:words -out locked.key
    refuses 3 'encrypted.*openssl pkey' inspect --cert client.pem --cert-key locked.key
    expect 0 inspect --cert client.pem --cert-key <(openssl pkey -in locked.key -passin pass:words)
    mkdir other
    (cd other && certify stranger)
    refuses 3 "signed by the server's tls-ca-cert-file" inspect --cert other/stranger.pem --cert-key other/stranger.key
}

test_names_pipes_and_the_wrong_scheme() {
    start_certified main DNS:redis.invalid,DNS:localhost --tls-auth-clients no
    redis main PFADD k a
    local uri=rediss://127.0.0.1:$PORT
    refuses 3 'IP address mismatch.*--sni' hllguard inspect -u "$uri" --cacert ca.pem k
    every_command_connects -u "$uri" --cacert ca.pem --sni redis.invalid
    refuses 3 'hostname mismatch' hllguard inspect -u "rediss://localhost:$PORT" --cacert ca.pem --sni other.invalid k
    refuses 3 'not trusted.*--cacert' hllguard inspect -u "$uri" --sni redis.invalid k
    mkfifo pipe
    background cp ca.pem pipe
    expect 0 hllguard compare -u "$uri" --cacert pipe --sni redis.invalid k k
    refuses 3 'start the URI with rediss://' hllguard inspect -u "redis://127.0.0.1:$PORT" k
    refuses 2 '--sni is for TLS' hllguard inspect -u "redis://127.0.0.1:$PORT" --sni redis.invalid k
    fill_up
    refuses 3 maxclients hllguard inspect -u "$uri" --cacert ca.pem --sni redis.invalid k
}

# This server has a good certificate only for a client that asks for it by name.
test_the_name_is_sent() {
    certify default DNS:default.invalid
    certify named DNS:named.invalid
    mkfifo replies
    exec 3<>replies
    background sh -c 'exec openssl s_server -accept 127.0.0.1:0 -cert default.pem -key default.key \
        -servername named.invalid -cert2 named.pem -key2 named.key <replies >heard 2>&1'
    eventually grep -q ACCEPT heard
    refuses 3 'did not answer in time' hllguard inspect -u "rediss://$(grep -oP 'ACCEPT \K.*' heard)" \
        --cacert ca.pem --sni named.invalid --timeout 1 k
    eventually grep -q 'Hostname in TLS extension: "named.invalid"' heard
}

test_a_user_who_may_not_run_cluster() {
    start_listening main --port
    every_command_connects -u "valkey://127.0.0.1:$PORT"
    redis main ACL SETUSER reader on '>secret' '~*' +@read +info
    audit() { hllguard audit -u "redis://reader:secret@127.0.0.1:$PORT/0" --no-module "$@"; }
    expect 0 audit
    redis main ACL SETUSER reader -info
    expect 3 audit
    has err 'NOPERM.*add --standalone'
    expect 0 audit --standalone

    start_redis renamed --rename-command CLUSTER ''
    forge renamed k
    expect 1 hllguard audit -u "unix://$PWD/renamed.sock"
}

test_any_key_that_audit_prints_can_be_inspected() {
    local uri=unix://$PWD/main.sock name names
    start_redis main
    redis main -x EVAL 'for _, name in ipairs({"", "a\0b", "\255\n\27[2J", "\\x41", "\"q\" \\", "it\39s",
            "caf\195\169", " ", "-x", string.rep("long\0", 100)}) do redis.call("SET", name, ARGV[1]) end' \
        0 <"$VECTORS/edge/cache-forged.hll"
    expect 1 hllguard audit -u "$uri" -o report
    mapfile -t names < <(sed -n 's/^== \(".*"\) in database 0$/\1/p' out)
    equal "${#names[@]}" 10
    for name in "${names[@]}"; do
        expect 1 hllguard inspect -u "$uri" --quoted-input "$name"
        prints 1 redis main --quoted-input EXISTS "$name"
    done
    query report/report.json '.keys[].key_hex | gsub("(?<byte>..)"; "\\x\(.byte)")' >escaped
    equal "$(wc -l <escaped)" 10
    while read -r name; do expect 1 hllguard inspect -u "$uri" --quoted-input "$name"; done <escaped
    name=$(query report/report.json 'one(.keys[] | select(.key_hex == "610062")).key')
    expect 1 hllguard inspect -u "$uri" --quoted-input "$name"
    refuses 3 'no such key' hllguard inspect -u "$uri" "$name"
    refuses 2 'closing quote is missing' hllguard inspect -u "$uri" --quoted-input '"a'

    use_key
    elements 0 3 | hllguard add -u "$uri" --quoted-input '"new\x00day"' -K key --scope s
    prints 3 redis main --quoted-input PFCOUNT '"new\x00day"'
    expect 0 hllguard compare -u "$uri" --quoted-input '"new\x00day"' 'new\x00day'
}

test_a_query_or_a_full_server_is_not_blamed_on_something_else() {
    start_listening main --port
    for uri in "redis://127.0.0.1:$PORT"{,/,/1}'?db=1' 'redis://localhost?db=1'; do
        refuses 2 'has a query.*HOST:PORT/NUMBER' hllguard inspect -u "$uri" k
    done
    refuses 3 'server has no password' hllguard inspect -u "redis://:secret@127.0.0.1:$PORT" k
    fill_up
    for uri in "redis://"{,:secret@}"127.0.0.1:$PORT" "unix://"{,:secret@}"$PWD/main.sock"; do
        refuses 3 'max number of clients reached.*maxclients' hllguard inspect -u "$uri" k
        expect 3 hllguard audit -u "$uri"
        has err 'max number of clients reached'
        lacks err 'password|standalone'
    done
}

test_a_proxy_that_hangs_up_on_a_command() {
    local audit=(hllguard audit -u "unix://$PWD/mock.sock")
    # shellcheck disable=SC2016
    start_mock CLUSTER=close 'SCAN=*2|$1|0|*1|$1|k|' 'TYPE=+string|' 'STRLEN=:5|' 'GETRANGE=$5|HYLLs|'
    expect 3 "${audit[@]}"
    has err 'closed the connection during CLUSTER SLOTS.*proxy.*--standalone'
    expect 0 "${audit[@]}" --standalone
    start_mock '*=close'
    expect 3 "${audit[@]}" --standalone
    has err 'closed the connection during INFO.*proxy'
    start_mock SCAN=close
    expect 3 "${audit[@]}" --standalone
    has err 'closed the connection during SCAN.*proxy'
    start_mock 'AUTH=-ERR unknown command AUTH, with args beginning with: hunter2|'
    refuses 3 'has no AUTH command' hllguard inspect -u "unix://:hunter2@$PWD/mock.sock" k
    lacks err hunter2
}

test_a_password_leaves_the_process_list() {
    local login=default:hunter2@
    use_key
    start_redis main --requirepass hunter2
    mkfifo pipe
    for option in "--uri=unix://$login$PWD/main.sock" "-uunix://$login$PWD/main.sock"; do
        REDISCLI_AUTH=hunter2 redis main DEL k
        background hllguard add "$option" k pipe -K key --scope s
        exec 3<>pipe
        echo one >&3
        REDISCLI_AUTH=hunter2 eventually says main ^1 EXISTS k
        tr '\0' ' ' </proc/$!/cmdline >shown
        exec 3>&-
        wait $!
        has shown 'unix://default@/.* k pipe'
        lacks shown hunter2
    done
    expect 0 hllguard audit -u "unix://$login$PWD/main.sock" -o report --no-module
    cat out err report/* >everything
    lacks everything hunter2
}

test_a_misplaced_uri_is_quoted_without_its_password() {
    local words
    for words in '' count policy 'audit --timeout'; do
        # shellcheck disable=SC2086
        refuses 2 'unix://default@/no.sock' hllguard $words unix://default:hunter2@/no.sock
        lacks err hunter2
    done
}

# names_state PATTERN: both commands say so of the server main, and blame nothing else.
names_state() {
    refuses 3 "$1" hllguard inspect -u "unix://$PWD/main.sock" k
    expect 3 hllguard audit -u "unix://$PWD/main.sock"
    has err "$1"
    lacks err 'password|standalone'
}

test_a_server_that_is_loading_or_busy() {
    # A server that is loading answers after every so many bytes: before 7.0, always 2 MiB.
    local keys=2000 size=1100 slowly=(--key-load-delay 50000 --loading-process-events-interval-bytes 1024)
    if server_before 7.0; then keys=100 size=2100000 slowly=(--key-load-delay 300000); fi
    start_redis main --lua-time-limit 1 --rdbcompression no
    redis main EVAL "for i = 1, $keys do redis.call('SETRANGE', i, $size, 'x') end" 0
    redis main SAVE
    background redis-cli -s main.sock EVAL 'while true do end' 0
    eventually says main BUSY PING
    names_state 'BUSY.*when the script'
    redis main SCRIPT KILL
    eventually redis main REPLICAOF 127.0.0.1 0
    redis main CONFIG SET replica-serve-stale-data no
    names_state 'MASTERDOWN.*name the primary'
    redis main SHUTDOWN NOSAVE
    wait
    start_redis main "${slowly[@]}"
    names_state 'LOADING.*when the server has loaded'
}

# A read meets these only behind a proxy. The tests of add get them from real servers.
test_the_other_states_of_a_server() {
    ln -s mock.sock main.sock
    while IFS=';' read -r reply advice; do
        start_mock "*=-$reply|"
        names_state "$reply.*$advice"
    done <<'EOF'
READONLY no writes here;--sentinel
OOM no room;maxmemory
TRYAGAIN on the move;when it has arrived
EOF
}

# When its table shrinks, a server goes over the start of it again.
test_a_key_that_scan_returns_twice_counts_once() {
    local cursor first auditor
    start_redis main
    redis main EVAL 'for i = 1, 4000 do redis.call("SET", "k" .. i, "") end' 0
    { read -r cursor && read -r first; } < <(redis main SCAN 0 COUNT 2)
    forge main "$first"
    background hllguard audit -u "unix://$PWD/main.sock" --pattern "$first" --rate 10 --json >report
    auditor=$!
    eventually says main cmdstat_getrange:calls=2 INFO commandstats
    kill -STOP $auditor
    redis main EVAL 'for i = 1, 4000 do if "k" .. i ~= ARGV[1] then redis.call("DEL", "k" .. i) end end' 0 "$first"
    eventually says main "$first" SCAN "$cursor"
    kill -CONT $auditor
    expect 1 wait $auditor
    says main cmdstat_type:calls=2 INFO commandstats
    json report '.matched == 1 and .flagged == 1 and .vanished == 0 and (.keys | length) == 1'
}

# shellcheck disable=SC2016
test_a_repeated_key_of_any_kind_counts_once() {
    start_mock 'SCAN 0=*2|$1|7|*5|$1|k|$1|k|$1|v|$1|n|$1|u|' 'SCAN 7=*2|$1|0|*4|$1|u|$1|n|$1|v|$1|k|' \
        'TYPE v=+none|' 'TYPE n=+list|' 'TYPE u=-NOPERM no|' 'TYPE=+string|' 'STRLEN=:5|' 'GETRANGE=$5|HYLLs|'
    expect 3 hllguard audit -u "unix://$PWD/mock.sock" --standalone --json
    json out '.matched == 4 and .vanished == 1 and (.keys | length) == 1'
    has err ' 1 keys could not be read'
}

test_closed_streams_are_not_taken_over() {
    local uri=unix://$PWD/main.sock
    start_redis main
    use_key
    # The note about a skipped element would reach the server as a command.
    printf '192.0.2.1\nnonsense\n' >list
    hllguard add -u "$uri" k list -K key --scope s --canon ip --skip-invalid 2>&-
    hllguard add -u "$uri" k list -K key --scope s --canon ip --skip-invalid <&- >&- 2>&-
    prints 1 redis main PFCOUNT k
    redis main INFO errorstats >errors
    lacks errors errorstat_ERR
    hllguard count list -K key --scope s --canon ip --skip-invalid -o open.hll
    hllguard count list -K key --scope s --canon ip --skip-invalid -o closed.hll 2>&-
    identical open.hll closed.hll
    expect 3 sh -c "hllguard audit -u $uri >&-"
    has err 'cannot write the output'
    refuses 2 'stdin: cannot read it' sh -c "hllguard add -u $uri k -K key --scope s <&-"
}

run_tests
