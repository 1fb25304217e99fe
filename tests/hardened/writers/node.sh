#!/usr/bin/env bash
WRITER=node
# shellcheck source=tests/hardened/writers/cases.bash
. "$(dirname "$0")/cases.bash"
# shellcheck source=tests/hardened/writers/applications.bash
. "$WRITERS/applications.bash"

# Of the applications, keep the one that uses this package.
unset -f test_{mastodon,gitlab,busuanzi,ichnaea,sentry} test_sentry_merging_issues_is_refused_but_not_misled

run_writer_tests
