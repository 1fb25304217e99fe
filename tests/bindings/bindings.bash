# shellcheck shell=bash
# The harness, with the servers on which both packages are tested. The tests of each package find
# them, and the key and the policies, through the current folder.

# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "${BASH_SOURCE[0]}")/../hardened/module/module.bash"

export PYTHONDONTWRITEBYTECODE=1
# Whatever is installed here must manage without a compiler.
export CC=false CXX=false

INSTALLED=$(mktemp -d /tmp/hllguard-installed-XXXXXX)
trap 'rm -rf "$INSTALLED"' EXIT
VERSION=$(grep -oP 'define HLG_VERSION "\K[^"]+' "$ROOT/include/hllguard/base.h")
export VERSION

compare() { /usr/bin/python3 "$ROOT/tests/bindings/compare.py" "$@"; }

use_policies() {
    use_key
    cp "$ROOT"/tests/bindings/policy*.json "$ROOT"/tests/data/fixtures/v2-*.key .
}

# main.sock is a plain server, and module.sock one with the module and the version 2 policy.
start_servers() {
    use_policies
    REDIS_SERVER=redis-server start_redis module --loadmodule "$MODULE" "$PWD/policy-v2.json"
    start_listening main --port
    export PORT
}

# It watches main under that name, and listens on $SENTINEL_PORT.
start_sentinel() {
    for _ in {1..20}; do
        export SENTINEL_PORT=$((20000 + RANDOM % 10000))
        echo "sentinel monitor main 127.0.0.1 $PORT 1" >sentinel.conf
        background "$REDIS_SERVER" sentinel.conf --sentinel --port "$SENTINEL_PORT" --bind 127.0.0.1 \
            --unixsocket "$PWD/sentinel.sock" --logfile sentinel.log
        until redis sentinel PING &>/dev/null; do
            kill -0 $! 2>/dev/null || continue 2
            sleep 0.02
        done
        return
    done
    complain "no sentinel: $(cat sentinel.log)"
}

start_all() {
    start_cluster --hz 100
    export CLUSTER_PORT=${PORTS[0]}
    start_servers
    start_sentinel
}

# example PACKAGE LANGUAGE: the first example in its README.
example() { awk -v fence="\`\`\`$2" '$0 == "```" && on {exit} on; $0 == fence {on = 1}' "$ROOT/bindings/$1/README.md"; }

# run_example PACKAGE COMMAND...: it counts one visitor under two spellings, with the README's policy.
run_example() {
    use_key
    mv key master.key
    example "$1" json >policy.json
    start_redis main
    REDIS_URL=unix://$PWD/main.sock prints 1 "${@:2}"
    prints 1 redis main PFADD visitors:2026-12-25 2001:db8::1 # so that is not what it holds
}
