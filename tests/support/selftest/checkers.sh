#!/usr/bin/env bash
# The checks that `make lint` has of its own must be able to fail.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../harness.bash"

test_an_include_must_be_allowed_by_its_folders_row() {
    mkdir -p low high/part
    echo '#include "low/a.h"' >high/part/b.c
    expect 0 "$ROOT/tests/support/includes" low: high:low
    expect 1 "$ROOT/tests/support/includes" low: high:
    has out 'high/part/b.c may not include low/a.h'
    expect 1 "$ROOT/tests/support/includes" low:
    has out 'no folder with a row'
}

test_a_link_must_reach_a_file_and_its_heading() {
    mkdir docs
    printf '# A page\n## What'\''s kept, and why\n```\n# A comment\n```\n' >docs/a.md
    echo '# Top
[1](docs/a.md) [2](docs/a.md#whats-kept-and-why) [3](#top) [4](https://example.org/#x)' >good.md
    expect 0 "$ROOT/tests/support/links" good.md
    for link in docs/b.md docs/a.md#a-comment '#end'; do
        echo "[1](docs/a.md) and [2]($link)" >bad.md
        expect 1 "$ROOT/tests/support/links" bad.md
        equal "$(cat out)" "bad.md: broken link to $link"
    done
}

run_tests
