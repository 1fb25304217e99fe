#!/usr/bin/env bash
# The Python package, installed from its wheel outside the checkout, with each release of redis-py.
# shellcheck source=tests/bindings/bindings.bash
. "$(dirname "$0")/bindings.bash"

SUITE=$ROOT/bindings/python/tests
PYTHON=$INSTALLED/bin/python

# install_in FOLDER WHAT: Debian's packages supply what pip would fetch.
install_in() {
    /usr/bin/python3 -m venv --system-site-packages --without-pip "$1"
    "$1/bin/python" -m pip install --quiet --no-index --no-build-isolation --no-cache-dir "$2"
}

# passes FILE: the tests in it pass, and there are some.
passes() {
    expect 0 "$PYTHON" -W error::ResourceWarning "$SUITE/$1"
    has err '^Ran [1-9]'
}

install_in "$INSTALLED" "$BUILD/packages/hllguard-$VERSION-py3-none-any.whl"

test_the_shared_vectors() { compare vectors "$PYTHON" "$SUITE/answer.py"; }

test_seeded_cases_get_the_answers_of_the_c_code() {
    compare seeded "$BUILD/tests/bindings/reference" "$PYTHON" "$SUITE/answer.py"
}

test_one_wrong_answer_would_show() {
    expect 1 compare vectors sh -c "$PYTHON $SUITE/answer.py | sed '2s/.\$/x/'"
    has err '^1 of [0-9]{3} answers differ'
}

test_scopes_and_what_stops_a_start() {
    use_policies
    passes test_start.py
}

test_each_release_of_the_client() {
    local release
    start_all
    passes test_clients.py # Debian's
    for release in ${REDIS_PY:?}; do
        export PYTHONPATH=$BUILD/conda/redis-py-$release
        prints "$release" "$PYTHON" -c 'import redis; print(redis.__version__)'
        passes test_clients.py
    done
}

test_the_oldest_server() {
    REDIS_SERVER=$BUILD/conda/bin/${OLDEST_SERVER:?} start_all
    passes test_clients.py
}

# Neither Debian nor conda-forge has valkey-py, so redis-py under its name stands in for the fork.
test_callers_of_valkey_py_can_catch_a_refusal() {
    cp -r "$BUILD/conda/redis-py-5.3.0/redis" valkey
    find valkey -name '*.py' -exec sed -Ei 's/\bredis\b/valkey/g' {} +
    start_servers
    PYTHONPATH=$PWD passes test_valkey.py
}

test_a_release_that_is_too_old_fails_at_the_start() {
    use_policies
    PYTHONPATH=$BUILD/conda/redis-py-${REDIS_PY_TOO_OLD:?} refuses 1 \
        "UnsupportedClientError: redis-py $REDIS_PY_TOO_OLD is too old" \
        "$PYTHON" -c 'import hllguard, redis; hllguard.protect(redis.Redis(), "policy.json")'
}

test_a_clone_installs_with_types_and_runs_the_readme() {
    git clone --quiet "$ROOT" clone
    install_in own ./clone/bindings/python
    rm -rf clone
    test -e own/lib/python3*/site-packages/hllguard/py.typed
    example python python >example.py
    run_example python own/bin/python example.py
}

run_tests
