#!/usr/bin/env bash
# The module's memory does not grow with the number of keys that it has seen.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

# visit FIRST END: each key has its own scope, and is deleted at once. One in ten has an archive, one
# is fresh, and one has a name that is too long for the table of scopes.
visit() {
    awk -v first="$1" -v end="$2" 'BEGIN {
        long = sprintf("%0300d", 0)
        for (i = first; i < end; i++) {
            key = (i % 10 == 0 ? "day:" : i % 10 == 1 ? "life:" : i % 10 == 2 ? "day:" long ":" : "day:a:") i
            print "PFADD", key, "192.0.2.1\nDEL", key, "arc:" i, "wit:" i
        }
    }' | redis main --pipe
}

memory() { redis main INFO memory | grep -oP "^$1:\K\d+"; }
mappings() { wc -l <"/proc/$(cat main.kept)/maps"; }

test_memory_is_flat_over_a_million_keys() {
    cp "$ROOT/tests/hardened/module/sequences.json" policy.json
    start_module main
    visit 0 50000
    before=("$(memory used_memory)" "$(memory used_memory_rss)" "$(mappings)")
    visit 50000 1000000
    after=("$(memory used_memory)" "$(memory used_memory_rss)" "$(mappings)")
    info_is main hllguard_keyed_adds=1000000
    echo "used, resident and mappings: ${before[*]}, then ${after[*]}"
    # The smallest allocation, lost for one key in ten, would be 760,000 bytes.
    ((after[0] - before[0] < 200000 && after[1] - before[1] < 2000000 && after[2] - before[2] < 10))
}

run_module_tests
