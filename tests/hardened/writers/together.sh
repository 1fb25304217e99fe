#!/usr/bin/env bash
# The four writers share keys, and make the same registers.
WRITER=module
# shellcheck source=tests/hardened/writers/writer.bash
. "$(dirname "$0")/writer.bash"

COUNTERS='{"keys": "own:<x>", "canon": "ip64", "witness": {"key": "check:<x>"}},
  {"keys": "tag:<n>", "scope": "tags", "window": 604800,
   "archive": {"key": "archive:<n>", "scope": "archive"},
   "witness": {"key": "witness:<n>", "scope": "witness"}}'

# Prints each key's name, its mark and a digest of its registers.
snapshot() {
    local key
    for key in $(redis main KEYS '*' | sort); do
        registers main "$key"
        echo "$key $(mark_of main "$key") $(cksum <found)"
    done
}

# Whoever gave birth to a key, a writer changes nothing by repeating another's elements.
test_each_writer_repeats_what_any_other_added() {
    local first writers=(module add python node)
    begin
    people tag:old | history
    policy policy.json k3,k1,plain
    switch_on
    for first in "${writers[@]}"; do
        { people "own:$first" 0 300 && seq -f '[2001:db8:%g::1]:443' 300 | pfadd "own:$first" &&
            people "tag:$first" 0 3000 && people tag:old 9000 2000; } | tee -a all | WRITER=$first send
        refusals | empty -
    done
    snapshot >before
    equal "$(wc -l <before)" 31
    for WRITER in "${writers[@]}"; do
        send <all
        refusals | empty -
        snapshot | identical before -
    done
}

run_writer_tests
