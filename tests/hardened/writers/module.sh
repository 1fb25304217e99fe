#!/usr/bin/env bash
WRITER=module
# shellcheck source=tests/hardened/writers/cases.bash
. "$(dirname "$0")/cases.bash"

run_writer_tests
