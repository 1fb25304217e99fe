# shellcheck shell=bash
# The harness, with what a test of the server module needs. MODULE names a build of it; one that is
# sanitized runs in a server whose every allocation the sanitizer sees.

# shellcheck source=tests/support/harness.bash
. "$(dirname "${BASH_SOURCE[0]}")/../../support/harness.bash"

: "${MODULE:=$BUILD/hllguard-module.so}"
NEIGHBOUR=$BUILD/tests/hardened/module/neighbour.so
FIXTURES=$ROOT/tests/data/fixtures
export NEIGHBOUR

SANITIZER=$(ldd "$MODULE" | awk '/libasan/ {print $3}')
if [[ $SANITIZER ]]; then
    PLAIN_SERVER=$REDIS_SERVER REDIS_SERVER=sanitized_server
    sanitized_server() { LD_PRELOAD=$SANITIZER exec "$PLAIN_SERVER" "$@"; }
fi

# The module needs Redis 7.0. With an older server, a file of its tests has this one in their place.
run_module_tests() {
    if server_before 7.0; then
        test_an_old_server_refuses_the_module() {
            use_policy
            does_not_load 'needs Redis 7.0 or later.*Python or Node package' "$PWD/policy.json"
        }
        ONLY=an_old_server
    fi
    run_tests
}

# does_not_load PATTERN ARGUMENT...: the server stops, and its log gives the reason.
does_not_load() {
    expect 1 start_redis bad --loadmodule "$MODULE" "${@:2}"
    has bad.data/log "$1"
    lacks bad.data/log 'crashed|0001020304050607'
    rm bad.data/log
}

# Cron runs often, and a replica is served at once.
QUICK=(--hz 100 --repl-diskless-sync no)

# The files key and policy.json: the version 1 fixtures, unless the test has written its own.
use_policy() {
    [[ -e key ]] || use_key siphash24
    [[ -e policy.json ]] || sed s/v1-siphash24.key/key/ "$FIXTURES/v1-policy.json" >policy.json
}

# write_policy KEY_FILE [PREVIOUS]: version 2, with the master keys key and other.key. $TAG, such
# as {shop}, goes into every name.
write_policy() {
    use_key siphash24
    install -m 600 "$FIXTURES/v2-previous.key" other.key
    cat >policy.json <<END
{"hllguard_policy": 2, "key_file": "$1", "previous": [${2:+\"$2\"}], "counters": [
  {"keys": "day:${TAG-}<n>", "scope": "days", "window": 5000,
   "witness": {"key": "witness:${TAG-}<n>", "scope": "witnesses", "expire": 7000},
   "archive": {"key": "archive:${TAG-}<n>", "scope": "archives", "expire": 9000}},
  {"keys": "life:<n>"}]}
END
}

# change_policy NAME KEY_FILE [PREVIOUS]
change_policy() {
    write_policy "${@:2}"
    says OK "$1" HLLGUARD.RELOAD
}

bridge() { echo "hllguard:bridge{$1}#"; }

# start_module NAME [OPTION...]: a server with the module. Options that do not start with -- and
# come first are the module's own.
start_module() {
    use_policy
    start_redis "$1" "${QUICK[@]}" --loadmodule "$MODULE" "$PWD/policy.json" "${@:2}" ||
        complain "no server: $(cat "$1.data/log")"
    eventually has_loaded "$1"
    keep "$1"
}

# The same on the loopback port $PORT, for replicas.
start_module_listening() {
    use_policy
    start_listening "$1" --port "${QUICK[@]}" --loadmodule "$MODULE" "$PWD/policy.json" "${@:2}"
    keep "$1"
}

has_loaded() { redis "$1" INFO persistence | grep '^loading:0'; }

# keep NAME: when the test ends, that server must still run, and must then stop cleanly. So a crash
# or a leak fails the test wherever it happens.
keep() {
    redis "$1" INFO server | grep -oP '^process_id:\K\d+' >"$1.kept"
    trap 'stop_kept; stop_started' EXIT
}

stop() {
    redis-cli -s "$1.sock" SHUTDOWN NOSAVE || complain "$1 has died: $(tail -n 30 "$1.data/log")" || return
    wait "$(cat "$1.kept")" || complain "$1 ended with status $?: $(tail -n 30 "$1.data/log")"
    rm "$1.kept"
}

stop_kept() {
    local file
    for file in *.kept; do
        if [[ -e $file ]]; then stop "${file%.kept}" || true; fi
    done
}

# registers NAME KEY: writes them to the file found, in a form that has no mark and no cache.
registers() {
    redis "$1" GET "$2" >value
    hllguard convert value --to ascii -o found 2>convert.log
}

mark_of() { redis "$1" GETRANGE "$2" 5 7 | head -c 3 | od -An -tx1 | tr -d ' '; }

# key_id SCOPE CANON [ELEMENT...]: also writes the registers of those elements to the file expected.
key_id() {
    { (($# == 2)) || printf '%s\n' "${@:3}"; } |
        hllguard count -K key --scope "$1" --canon "$2" --to ascii -o expected --json 2>count.log |
        grep -oP '"key_id": *"\K\w+'
}

# holds NAME KEY SCOPE CANON [ELEMENT...]: it has exactly those elements, each keyed once, and the
# scope's mark.
holds() {
    local id
    id=$(key_id "${@:3}")
    registers "$1" "$2"
    identical expected found
    equal "$(mark_of "$1" "$2")" "${id:0:6}"
}

# holds_2 NAME KEY SCOPE [ELEMENT...]: the same under version 2, whose marks lack the top bit.
holds_2() {
    local id
    id=$(key_id "$3" none "${@:4}")
    registers "$1" "$2"
    identical expected found
    equal "$(mark_of "$1" "$2")" "$(printf %06x $((0x${id:0:6} & 0x7fffff)))"
}

# holds_fresh NAME KEY ELEMENT...
holds_fresh() {
    key_id "$2#$(mark_of "$1" "$2")" none "${@:3}" >id
    registers "$1" "$2"
    identical expected found
}

# holds_plain NAME KEY ELEMENT...
holds_plain() {
    printf '%s\n' "${@:3}" | hllguard count --to ascii -o expected >count.log
    registers "$1" "$2"
    identical expected found
    equal "$(mark_of "$1" "$2")" 000000
}

# expires_in NAME KEY SECONDS: give or take the time that a slow test takes.
expires_in() {
    local left
    left=$(redis "$1" TTL "$2")
    ((left <= $3 && left > $3 - 600)) || complain "$2 expires in $left s, not $3"
}

# has_visitors NAME DAY ADDRESS...: in visitors:shop:DAY and in its archive.
has_visitors() {
    holds "$1" "visitors:shop:$2" "visitors:shop:$2" ip64 "${@:3}"
    holds "$1" "archive:shop:$2" archive:shop ip64 "${@:3}"
    expires_in "$1" "archive:shop:$2" 34560000
}

# says REPLY NAME COMMAND...
says() { equal "$(redis "${@:2}")" "$1"; }

# denied PATTERN NAME COMMAND...: the reply is an error that matches, and is left in the file err.
denied() {
    if redis "${@:2}" >err 2>&1; then complain "not refused: ${*:3}"; fi
    has err "$1"
}

# info_is NAME FIELD=VALUE...
info_is() {
    local field
    redis "$1" INFO everything | tr -d '\r' >info
    for field in "${@:2}"; do has info "^${field/=/:}\$"; done
}

# follow REPLICA PRIMARY: the primary is listening.
follow() {
    redis "$1" REPLICAOF 127.0.0.1 "$(redis "$2" CONFIG GET port | tail -n 1)"
    eventually info_is "$1" master_link_status=up
}

# caught_up PRIMARY REPLICA...
caught_up() {
    local number replica
    number=$(redis "$1" INCR progress)
    for replica in "${@:2}"; do eventually says "$number" "$replica" GET progress; done
}
