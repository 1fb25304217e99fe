# shellcheck shell=bash
# A test file defines functions named test_*, and ends with run_tests. Each runs in a subshell, in
# an empty folder, and fails at its first failing command. ONLY=regex picks some.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
: "${BUILD:=$ROOT/build}" "${REDIS_SERVER:=redis-server}"
export PATH=$BUILD:$PATH VECTORS=$ROOT/tests/vectors
export ASAN_OPTIONS=exitcode=99 TSAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
unset REDISCLI_AUTH MAKEFLAGS MAKELEVEL

complain() {
    echo "$*" >&2
    return 1
}

# expect CODE COMMAND...: leaves what it printed in the files out and err.
expect() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    ((status == $1)) || complain "exit $status, not $1, from: ${*:2}"$'\n'"$(tail -n 20 err)"
}

# refuses CODE PATTERN COMMAND...: prints no result, and an error that matches.
refuses() {
    expect "$1" "${@:3}"
    has err "$2"
    [[ ! -s out ]] || complain "a result was printed: $(head -c 300 out)"
}

# prints TEXT COMMAND...
prints() {
    expect 0 "${@:2}"
    equal "$(cat out)" "$1"
}

equal() { [[ $1 == "$2" ]] || complain "got: $1"$'\n'"not: $2"; }
has() { grep -qaE -- "$2" "$1" || complain "$1 lacks /$2/: $(head -c 600 "$1")"; }
lacks() { ! grep -qaE -- "$2" "$1" || complain "$1 has /$2/"; }
json() { jq -e "$2" "$1" >/dev/null || complain "$1 fails: $2"$'\n'"$(jq -c . "$1" | head -c 600)"; }
absent() { equal "$(compgen -G "$1" || true)" ""; }

eventually() {
    for _ in {1..400}; do
        if "$@" &>/dev/null; then return; fi
        sleep 0.05
    done
    complain "never true: $*"
}

# peak_under KB COMMAND...: it succeeds or fails as it likes, but within that much. A sanitizer's
# own memory is no measure of ours.
peak_under() {
    local status=0
    /usr/bin/time -q -f %M -o peak "${@:2}" || status=$?
    [[ ${SANITIZE:-} ]] || (($(cat peak) < $1)) || complain "used $(cat peak) KB, over $1" || return 98
    return $status
}

elements() { seq -f 'elem:%.0f' "$1" "$(($2 - 1))"; }

use_key() { install -m 600 "$ROOT/tests/fixtures/v1-${1:-siphash24}.key" key; }

# Runs in the background until the test ends. $! is its process.
background() {
    "$@" &
    echo $! >>"$TEST_FOLDER/.started"
}

# start_redis NAME [OPTION...]: a server on the socket NAME.sock. `redis NAME ...` talks to it.
start_redis() {
    mkdir -p "$1.data"
    background "$REDIS_SERVER" --port 0 --bind 127.0.0.1 --unixsocket "$PWD/$1.sock" \
        --dir "$1.data" --save '' --logfile log "${@:2}"
    until redis "$1" PING &>/dev/null; do
        kill -0 $! 2>/dev/null || return 1
        sleep 0.02
    done
}

redis() { redis-cli -s "$TEST_FOLDER/$1.sock" "${@:2}"; }

# start_listening NAME PORT_OPTION [OPTION...]: the same, also on the loopback port $PORT.
start_listening() {
    for _ in {1..20}; do
        PORT=$((10000 + RANDOM % 10000))
        if start_redis "$1" "$2" "$PORT" "${@:3}"; then return; fi
    done
    complain "no server: $(cat "$1.data/log")"
}

cluster_is_up() { redis "$1" CLUSTER INFO | grep -q cluster_state:ok; }

# Three primaries, node0 to node2, on the ports in $PORTS.
start_cluster() {
    local node firsts=(0 5461 10923 16384)
    PORTS=()
    for node in 0 1 2; do
        start_listening node$node --port --cluster-enabled yes --cluster-require-full-coverage no "$@"
        PORTS+=("$PORT")
        redis node$node CLUSTER SET-CONFIG-EPOCH $((node + 1))
        seq "${firsts[node]}" $((firsts[node + 1] - 1)) | xargs redis-cli -s node$node.sock CLUSTER ADDSLOTS
    done
    for node in 0 1 2; do redis node$node CLUSTER MEET 127.0.0.1 "${PORTS[(node + 1) % 3]}"; done
    for node in 0 1 2; do
        eventually cluster_is_up node$node
        eventually sh -c "redis-cli -s node$node.sock CLUSTER INFO | grep -q slots_ok:16384"
    done
}

# A server named tls on $PORT, whose certificate, tls.pem, is good for 127.0.0.1 only.
start_tls() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.pem
    start_listening tls --tls-port --tls-cert-file "$PWD/tls.pem" --tls-key-file "$PWD/tls.key" \
        --tls-auth-clients no "$@"
}

# start_mock RULE...: see tests/helpers/mock_server.c. It listens on mock.sock.
start_mock() {
    rm -f mock.sock
    background "$BUILD/tests/helpers/mock_server" mock.sock "$@"
    eventually test -S mock.sock
}

stop_started() {
    local process
    for process in $(jobs -p); do
        if grep -qsx "$process" "$TEST_FOLDER/.started"; then kill -KILL "$process"; fi
    done 2>/dev/null || true
    wait 2>/dev/null
}

run_tests() {
    local name status
    for name in $(compgen -A function test_ | grep -E "${ONLY:-.}"); do
        TEST_FOLDER=$(mktemp -d /tmp/hllguard-test-XXXXXX)
        (
            set -eE -o pipefail
            trap 'echo "at ${BASH_SOURCE[0]##*/}:$LINENO, from line ${BASH_LINENO[*]}" >&2' ERR
            trap stop_started EXIT
            cd "$TEST_FOLDER"
            mkdir tmp
            TMPDIR=$TEST_FOLDER/tmp "$name"
        ) >"$TEST_FOLDER/.log" 2>&1 </dev/null
        status=$?
        if ((status == 0)); then
            echo "ok - $name"
        else
            echo "not ok - $name"
            tail -n 30 "$TEST_FOLDER/.log" | sed 's/^/# /'
        fi
        chmod -R u+w "$TEST_FOLDER"
        rm -rf "$TEST_FOLDER"
    done
}
