#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_the_workflows_pass_actionlint() {
    expect 0 actionlint-1.7.12 "$ROOT"/.github/workflows/*.yml
    sed 's/runs-on/run-on/' "$ROOT/.github/workflows/ci.yml" >broken.yml
    expect 1 actionlint-1.7.12 broken.yml
}

run_tests
