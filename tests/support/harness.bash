# shellcheck shell=bash
# A test file defines functions named test_*, and ends with run_tests. Each runs in a subshell, in
# an empty folder, and fails at its first failing command. A failed assertion counts wherever it
# stands, and so does a command that fails inside $(...) or <(...). ONLY=regex picks some tests.
# No assertion passes for want of something to check: tests/support/selftest/ shows each one failing.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
: "${BUILD:=$ROOT/build}" "${REDIS_SERVER:=redis-server}"
export PATH=$BUILD:$PATH VECTORS=$ROOT/tests/data/vectors
export ASAN_OPTIONS=exitcode=99 TSAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
unset REDISCLI_AUTH MAKEFLAGS MAKELEVEL

# The file outlives a subshell or a condition that would lose the status.
record_failure() { [[ ${RETRYING:-} ]] || echo "$*" >>"$TEST_FOLDER/.failures"; }

complain() {
    record_failure "$*"
    return 1
}

# expect CODE COMMAND...: leaves what it printed in the files out and err.
expect() {
    local status=0
    (($# > 1)) || complain "expect has no command" || return
    "${@:2}" >out 2>err || status=$?
    [[ $status == "$1" ]] || complain "exit $status, not $1, from: ${*:2}"$'\n'"$(tail -n 20 err)"
}

# refuses CODE PATTERN COMMAND...: prints no result, and an error that matches.
refuses() {
    expect "$1" "${@:3}"
    has err "$2"
    empty out
}

# prints TEXT COMMAND...
prints() {
    expect 0 "${@:2}"
    equal "$(cat out)" "$1"
}

equal() {
    [[ $# == 2 && $1 == "$2" ]] || complain "got: ${1-}"$'\n'"not: ${*:2}" || return
    [[ $1 ]] || complain "both sides are empty; if that is right, use empty or absent"
}

# identical FILE FILE: they hold the same bytes, and at least one. Either may be a pipe, or -.
identical() {
    local copy
    copy=$(mktemp "$TEST_FOLDER/.copy-XXXXXX")
    cat -- "$1" >"$copy" && cmp -- "$copy" "$2" || complain "$1 and $2 differ" || return
    [[ -s $copy ]] || complain "$1 and $2 are both empty"
}

# empty FILE: it exists, and holds nothing. It may be a pipe.
empty() {
    local start
    start=$(head -c 300 -- "$1" | cat -v && echo .) || complain "$1 cannot be read" || return
    [[ $start == . ]] || complain "$1 is not empty: ${start%.}"
}

# has FILE PATTERN, lacks FILE PATTERN: the file must have something in it.
has() { search 0 "$@" || complain "$1 lacks /${2-}/: $(head -c 600 -- "$1")"; }
lacks() { search 1 "$@" || complain "$1 has /${2-}/"; }

search() {
    local status=0
    [[ $# == 3 && $3 ]] || complain "give one file and one pattern" || return
    [[ -s $2 ]] || complain "$2 is missing or empty" || return
    grep -qaE -- "$3" "$2" || status=$?
    ((status < 2)) || complain "$2 cannot be searched for /$3/" || return
    ((status == $1))
}

# absent GLOB: its folder exists, and nothing there matches, hidden or not.
absent() {
    local found
    [[ $# == 1 && $1 && -d $(dirname -- "$1") ]] || complain "no folder to look in: $*" || return
    found=$(find -H "$(dirname -- "$1")" -mindepth 1 -maxdepth 1 -name "${1##*/}")
    [[ ! $found ]] || complain "left behind: $found"
}

# query FILE FILTER [JQ_ARGUMENT...]: jq, with checks.jq, on a file of exactly one document.
query() {
    jq -rs "$(<"$ROOT/tests/support/checks.jq") one(.[]) | $2" "$1" "${@:3}" 2>&1
}

# json FILE FILTER: the filter gives at least one value, and every one is true. jq holds null to be
# less than any number, so each " < " or " > " gains arithmetic that fails on a missing figure.
json() {
    local filter result
    filter=$(sed -E 's/ ([<>]=?)( |$)/ - 0 \1 1 * /g' <<<"$2")
    result=$(query "$1" "require_fields(\$filter) | holds($filter)" --arg filter "$2") || true
    [[ $# == 2 && $result == true ]] ||
        complain "$1 fails: $2"$'\n'"$result"$'\n'"$(tr -s ' \n' ' ' <"$1" | head -c 600 || true)"
}

# verdicts ATTACKS VERDICT=DEFENCES...: checks cells of the evaluation in the file out, by name.
# Lists have commas, and `all` is every defence that was run. For example:
#     verdicts low-rank,inflate broken=public,unkeyed-digest holds=keyed-scoped
verdicts() {
    local wrong
    if ! wrong=$(query out 'wrong_verdicts($attacks; $ARGS.positional)' --arg attacks "$1" \
        --args "${@:2}") || [[ $wrong ]]; then
        complain "verdicts $*"$'\n'"$wrong"
    fi
}

# listed HEADING [COMMAND]: the names under that heading of the help, one on each line.
listed() {
    hllguard "${@:2}" --help | sed -n "/^$1:/,/^\$/{/^  [^ ]/p}" |
        sed -E 's/^  //; s/  .*//' | tr ' ' '\n' | grep . || complain "the help lists no $1"
}

eventually() {
    (($# > 0)) || complain "eventually has no command" || return
    for _ in {1..400}; do
        if RETRYING=1 "$@" &>/dev/null; then return; fi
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

use_key() { install -m 600 "$ROOT/tests/data/fixtures/v1-${1:-siphash24}.key" key; }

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
    until redis-cli -s "$1.sock" PING &>/dev/null; do
        kill -0 $! 2>/dev/null || return 1
        sleep 0.02
    done
}

# An error reply is a failure.
redis() { redis-cli -e -s "$TEST_FOLDER/$1.sock" "${@:2}"; }

# server_before VERSION: whether $REDIS_SERVER is older than that.
server_before() {
    local version
    version=$("$REDIS_SERVER" --version | grep -oP ' v=\K[0-9.]+') ||
        complain "$REDIS_SERVER gives no version" || return
    ! printf '%s\n' "$1" "$version" | sort -CV
}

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
        seq "${firsts[node]}" $((firsts[node + 1] - 1)) | xargs redis-cli -e -s node$node.sock CLUSTER ADDSLOTS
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

# start_mock RULE...: see tests/support/programs/mock_server.c. It listens on mock.sock.
start_mock() {
    rm -f mock.sock
    background "$BUILD/tests/support/programs/mock_server" mock.sock "$@"
    eventually test -S mock.sock
}

stop_started() {
    local process
    for process in $(jobs -p); do
        if grep -qsx "$process" "$TEST_FOLDER/.started"; then kill -KILL "$process"; fi
    done 2>/dev/null || true
    wait 2>/dev/null
}

# A writer whose reader has finished (status 141) has not failed; a pipeline still reports it.
on_error() {
    (($1 == 141)) ||
        record_failure "status $1 at ${BASH_SOURCE[1]##*/}:${BASH_LINENO[0]}, from line ${BASH_LINENO[*]:1}"
}

run_test() {
    local status
    TEST_FOLDER=$(mktemp -d /tmp/hllguard-test-XXXXXX) || exit
    (
        set -eEu -o pipefail
        shopt -s inherit_errexit
        trap 'on_error $?' ERR
        trap stop_started EXIT
        cd "$TEST_FOLDER"
        mkdir tmp
        TMPDIR=$TEST_FOLDER/tmp "$1"
        touch "$TEST_FOLDER/.finished"
    ) >"$TEST_FOLDER/.log" 2>&1 </dev/null
    status=$?
    [[ -e $TEST_FOLDER/.finished ]] || record_failure "stopped early, with status $status"
    if [[ -e $TEST_FOLDER/.failures ]]; then
        echo "not ok - $1"
        { tail -n 15 "$TEST_FOLDER/.log" | awk 1 && head -n 40 "$TEST_FOLDER/.failures"; } | sed 's/^/# /'
        status=1
    else
        echo "ok - $1"
        status=0
    fi
    chmod -R u+w "$TEST_FOLDER"
    rm -rf "$TEST_FOLDER"
    return $status
}

# Bash ignores `set -e` throughout a condition, so neither this nor run_test may stand in one.
run_tests() {
    local name names hidden failed=0
    mapfile -t names < <(compgen -A function test_ | grep -E -- "${ONLY:-.}")
    hidden=$(comm -23 <(grep -oP '^test_\w+(?=\(\))' "$0" | sort) <(compgen -A function test_ | sort))
    if [[ $hidden ]]; then
        echo "not ok - defined twice, or after run_tests: $hidden"
        exit 1
    elif ((${#names[@]} == 0)); then
        echo "not ok - no test matches /${ONLY:-.}/"
        exit 1
    fi
    echo "1..${#names[@]}"
    for name in "${names[@]}"; do
        run_test "$name"
        failed=$((failed | $?))
    done
    return $failed
}
