#!/usr/bin/env bash
# What a scan reads of one server, and when it must say that it could not.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/servers.bash
. "$ROOT/tests/support/servers.bash"

test_every_database_is_read_unless_the_uri_names_one() {
    start_redis main
    redis main PFADD k a
    redis main -n 15 -x SET k <"$VECTORS/edge/cache-forged.hll"
    URI=unix://$PWD/main.sock
    expect 0 hllguard audit -u "$URI?db=0"
    for rights in +@all '+@all -info'; do
        # shellcheck disable=SC2086
        redis main ACL SETUSER default $rights
        finds k 1
        json out '.matched == 2'
    done
    for rights in '+info -select' -info; do
        # shellcheck disable=SC2086
        redis main ACL SETUSER default $rights
        expect 3 hllguard audit -u "$URI" --standalone
        has err 'SELECT was refused.*Grant \+info and \+select, or name one database'
        expect 0 hllguard audit -u "$URI?db=0" --standalone
    done
}

test_a_replica_must_be_known_to_have_its_primary() {
    start_listening main --port --repl-diskless-sync no
    redis main PFADD k a
    start_redis copy --replicaof 127.0.0.1 "$PORT"
    eventually says copy link_status:up INFO replication
    URI=unix://$PWD/copy.sock
    expect 0 hllguard audit -u "$URI"
    expect 0 hllguard compare -u "$URI" k k
    redis copy ACL SETUSER blind on '>pw' '~*' +@all -info
    expect 3 hllguard audit -u "unix://blind:pw@$PWD/copy.sock"
    has err 'is a replica, and refuses INFO.*Grant \+info'
    refuses 3 'refuses INFO.*Grant \+info' hllguard compare -u "unix://blind:pw@$PWD/copy.sock" k k
    redis main SHUTDOWN NOSAVE
    eventually says copy link_status:down INFO replication
    expect 3 hllguard audit -u "$URI"
    has err 'link to its primary is down'
    refuses 3 'link to its primary is down' hllguard compare -u "$URI" k k
    refuses 3 'link to its primary is down' hllguard merge -u "$URI" k
    refuses 3 'link to its primary is down' hllguard inspect -u "$URI" k
}

# Of the string commands, an Active-Active database takes only GET and SET on a sketch.
# shellcheck disable=SC2016
test_a_sketch_that_only_get_can_read() {
    local server=('SCAN=*2|$1|0|*1|$1|k|' 'TYPE=+string|' 'STRLEN=-WRONGTYPE no|' 'GETRANGE=-WRONGTYPE no|')
    URI=unix://$PWD/mock.sock
    start_mock "${server[@]}" 'GET=$5|HYLLs|' 'EVAL=*1|-WRONGTYPE no|'
    expect 0 hllguard audit -u "$URI" --standalone --json
    json out '.vanished == 0 and [.keys[].key] == ["k"]'
    expect 0 hllguard inspect -u "$URI" k
    use_key
    refuses 3 Active-Active hllguard add -u "$URI" k -K key --scope s <<<x
    start_mock "${server[@]}" 'GET=-NOPERM no|'
    expect 3 hllguard audit -u "$URI" --standalone
    has err 'Active-Active.*\+get'
    refuses 3 'Active-Active.*\+get' hllguard inspect -u "$URI" k
}

run_tests
