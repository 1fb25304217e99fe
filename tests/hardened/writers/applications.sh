#!/usr/bin/env bash
# WRITER=python or WRITER=node replays them all through that package.
: "${WRITER:=module}"
# shellcheck source=tests/hardened/writers/writer.bash
. "$(dirname "$0")/writer.bash"
# shellcheck source=tests/hardened/writers/applications.bash
. "$WRITERS/applications.bash"

run_writer_tests
