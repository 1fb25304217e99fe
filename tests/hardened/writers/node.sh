#!/usr/bin/env bash
WRITER=node
# shellcheck source=tests/hardened/writers/cases.bash
. "$(dirname "$0")/cases.bash"
# shellcheck source=tests/hardened/writers/applications.bash
. "$WRITERS/applications.bash"

run_writer_tests
