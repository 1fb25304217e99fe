#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_the_workflows_pass_actionlint() {
    expect 0 actionlint-1.7.12 "$ROOT"/.github/workflows/*.yml
    sed 's/runs-on/run-on/' "$ROOT/.github/workflows/ci.yml" >broken.yml
    expect 1 actionlint-1.7.12 broken.yml
}

test_lintian_finds_no_error_in_the_packages() {
    local package
    make -C "$ROOT" deb BUILD="$BUILD"
    for package in hllguard hllguard-module; do
        expect 0 lintian --fail-on error "$BUILD/${package}_$(hllguard --version | cut -d ' ' -f 2)"_*.deb
    done
    dpkg-deb --raw-extract "$BUILD/${package}_$(hllguard --version | cut -d ' ' -f 2)"_*.deb faulty
    rm faulty/usr/share/doc/*/changelog.gz
    dpkg-deb --build faulty
    expect 2 lintian --fail-on error faulty.deb
    has out '^E: .*changelog'
}

run_tests
