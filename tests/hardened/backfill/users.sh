#!/usr/bin/env bash
# The permissions that the manual gives for add and adopt are enough, on each kind of server.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/servers.bash
. "$ROOT/tests/support/servers.bash"
# shellcheck source=tests/hardened/backfill/backfill.bash
. "$ROOT/tests/hardened/backfill/backfill.bash"

# allow SERVER [RULE...]: it has the manual's user, with those rules too.
allow() {
    local rules
    read -ra rules < <(grep -oP '^ACL SETUSER backfill \K.*' "$ROOT/docs/hardening.md")
    redis "$1" ACL SETUSER backfill "${rules[@]}" '~archive:*' "${@:2}"
}

# Each add has a bridge and an archive to feed.
write_logins() {
    write_policy 2
    sed -i 's/{d}/logins/g; s/"witness": {[^}]*},//' policy.json
}

test_a_primary_behind_a_sentinel_and_its_replica() {
    write_logins
    start_listening main --port --repl-diskless-sync-delay 0
    start_redis copy --replicaof 127.0.0.1 "$PORT"
    eventually says main state=online INFO replication
    start_sentinel --port "sentinel monitor shop 127.0.0.1 $PORT 1"
    URI=redis://backfill:PASSWORD@127.0.0.1:$PORT
    allow main
    add logins:1 --sentinel shop --expire 5000 <<<ann
    hllguard add -u "$URI" --sentinel shop logins:1 -K key --scope d <<<bob
    redis main PFADD logins:0 ann
    allow main +scan +type +strlen +ttl
    prints 'marked 1 sketch' adopt --sentinel shop --recount --pattern logins:0
    prints 'marked 0 sketches' adopt --sentinel shop --recount
    counts logins:1 2
    eventually says copy ^4 DBSIZE
    redis main MGET logins:{0,1} archive:logins:1 >values
    eventually sh -c 'redis-cli -s copy.sock MGET logins:0 logins:1 archive:logins:1 | cmp - values'
}

test_a_cluster_with_a_slot_on_the_move() {
    write_logins
    start_cluster
    URI=redis://backfill:PASSWORD@127.0.0.1:${PORTS[1]}
    for node in node0 node1 node2; do allow $node; done
    add logins:2 <<<ann
    equal "$(cluster_keys)" 4

    # The key and its bridge leave node0 one at a time.
    open_slot logins:2 node0 node1 "${PORTS[1]}"
    for node in node0 node1 node2; do allow $node +asking; done
    refuses 3 'TRYAGAIN.*slot is being moved' add logins:2 --timeout 1 <<<bob
    redis node0 MIGRATE 127.0.0.1 "${PORTS[1]}" 'hllguard:bridge{logins:2}#' 0 20000
    add logins:2 <<<bob
    close_slot logins:2 node1 node0 node2
    for key in logins:2 'hllguard:bridge{logins:2}#'; do prints 2 redis node1 PFCOUNT "$key"; done
}

run_tests
