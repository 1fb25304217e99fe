#!/usr/bin/env bash
# The Node package, installed from its tarball outside the checkout, with each release of the clients.
# shellcheck source=tests/bindings/bindings.bash
. "$(dirname "$0")/bindings.bash"

CLIENTS=$ROOT/bindings/node/node_modules
ANSWER=$INSTALLED/test/answer.js

# install_in FOLDER WHAT...
install_in() {
    echo '{}' >"$1/package.json"
    npm install --prefix "$1" --silent --prefer-offline --no-audit --no-fund "${@:2}"
}

# passes FILE: the tests in it pass, and there are some.
passes() {
    NODE_PATH=$CLIENTS node --test-reporter=tap "$INSTALLED/test/$1" >out ||
        complain "$(grep -A 14 -E '^ *(not ok|# Error)' out | grep -vE 'duration_ms|failureType|---|type:')"
    has out '^# pass [1-9]'
}

install_in "$INSTALLED" "$BUILD/packages/hllguard-$VERSION.tgz"
cp -r "$ROOT/bindings/node/test" "$INSTALLED"

test_the_shared_vectors() { compare vectors node "$ANSWER"; }

test_seeded_cases_get_the_answers_of_the_c_code() {
    compare seeded "$BUILD/tests/bindings/reference" node "$ANSWER"
}

test_scopes_and_what_stops_a_start() {
    use_policies
    passes start.js
}

test_each_release_of_the_clients() {
    start_all
    passes ioredis.js
    passes node-redis.js
}

test_the_oldest_server() {
    REDIS_SERVER=$BUILD/conda/bin/${OLDEST_SERVER:?} start_all
    passes ioredis.js
}

test_a_clone_installs_with_types_and_runs_the_readme() {
    mkdir linked
    git clone --quiet "$ROOT" clone
    # Given a folder, npm makes a link and installs no dependency, so the error gives the cure.
    install_in linked "$PWD/clone/bindings/node"
    refuses 1 'npm pack' node -e 'require("./linked/node_modules/hllguard")'
    (
        cd linked || exit
        export npm_config_loglevel=error npm_config_prefer_offline=true npm_config_audit=false
        example node sh | sed -n '/^npm install/s|[.]/hllguard|../clone|p' | bash -e
        npm install # a later one must not undo it
    )
    rm -rf clone
    test -e linked/node_modules/hllguard/index.d.ts
    ln -s "$CLIENTS/redis" linked/node_modules
    example node js >linked/example.mjs
    run_example node node linked/example.mjs
}

run_tests
