#!/usr/bin/env bash
# The module's memory does not grow with the number of keys that it has seen, or with reloads.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

# visit FIRST END: each key has its own scope and a bridge, and is deleted at once. One in ten also
# has companions and is merged, and one has a name that is too long for the table of scopes.
visit() {
    awk -v first="$1" -v end="$2" 'BEGIN {
        long = sprintf("%0300d", 0)
        for (i = first; i < end; i++) {
            key = (i % 10 == 0 ? "day:" : i % 10 == 1 ? "life:" : i % 10 == 2 ? "tag:" long : "tag:") i
            print "PFADD", key, "alice"
            if (i % 100 == 0) print "PFMERGE day:sum", key, "\nPFCOUNT plain", key
            if (i % 10000 == 0) print "HLLGUARD.RELOAD"
            if (i % 10 == 0) print "DEL archive:" i, "witness:" i, "hllguard:bridge{archive:" i "}#"
            print "DEL", key, "hllguard:bridge{" key "}#"
        }
    }' | redis main --pipe
}

memory() { redis main INFO memory | grep -oP "^$1:\K\d+"; }
mappings() { wc -l <"/proc/$(cat main.kept)/maps"; }

test_memory_is_flat_over_half_a_million_keys() {
    write_policy key plain
    sed -i 's/"counters": \[/&{"keys": "tag:<n>", "scope": "tag:<n>", "window": 100},/' policy.json
    start_module main
    redis main PFADD plain alice
    visit 0 50000
    before=("$(memory used_memory)" "$(memory used_memory_rss)" "$(mappings)")
    visit 50000 500000
    after=("$(memory used_memory)" "$(memory used_memory_rss)" "$(mappings)")
    info_is main hllguard_{keyed_adds=500000,refused_unions=0}
    echo "used, resident and mappings: ${before[*]}, then ${after[*]}"
    # The smallest allocation, lost for one key in ten, would be 360,000 bytes.
    ((after[0] - before[0] < 200000 && after[1] - before[1] < 2000000 && after[2] - before[2] < 10))
}

run_module_tests
