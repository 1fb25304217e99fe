#!/usr/bin/env bash
# Adds, unions, moves and changes of policy in a random order, most of it reckless. A writer may
# refuse a command, but no count that it gives may be wrong. SEED picks another order.
WRITER=module
# shellcheck source=tests/hardened/writers/writer.bash
. "$(dirname "$0")/writer.bash"

COUNTERS='{"keys": "own:<x>"},
  {"keys": "day:<n>", "scope": "days", "window": 604800},
  {"keys": "tag:<n>", "scope": "tags", "window": 604800,
   "archive": {"key": "archive:<n>", "scope": "archive"},
   "witness": {"key": "witness:<n>", "scope": "witness"}}'
MASTERS=(plain plain+k1 'k1,plain' 'k1,plain' 'k1,plain,k2' k1 k1+k2 'k2,k1' 'k2,k1' 'k2,plain,k1' 'plain,k2,k1')

# Each add has up to 300 of the same 2,000 people.
random_commands() {
    awk -v seed="${SEED:-1}" -v masters="${MASTERS[*]}" '
        function pick(list,   items) { return items[1 + int(rand() * split(list, items))] }
        function key() { return pick("day:1 day:2 day:3 day:4 day:1 day:2 day:3 own:a own:b tag:1 tag:2 tmp") }
        BEGIN {
            srand(seed)
            for (n = 0; n < 1500; n++) {
                name = pick("PFADD PFADD PFADD PFADD PFCOUNT PFCOUNT PFCOUNT PFMERGE DEL DEL RENAME COPY")
                if (n % 25 == 0) {
                    print "POLICY policy-" pick(masters)
                } else if (name == "PFADD") {
                    printf "PFADD %s", key()
                    for (last = (i = int(rand() * 1700)) + rand() ^ 2 * 300; i <= last; i++) printf " p%d", i
                    print ""
                } else {
                    print name, key(), name == "DEL" ? "" : key(), name == "COPY" ? "REPLACE" : ""
                }
            }
        }'
}

is_right_or_refuses() {
    local masters
    begin
    for masters in "${MASTERS[@]}"; do policy "policy-$masters" "$masters"; done
    cp policy-plain policy.json
    switch_on
    random_commands >commands
    relay <commands >ours 2>warnings || complain "the writer failed: $(tail -n 5 warnings)"
    # The twin gets only what was not refused.
    paste ours commands | sed -E 's/.*ERROR.*|.*POLICY.*/PING/; s/.*\t//' | relay_plain twin >theirs
    cut -d ' ' -f 1-3 commands | paste - ours theirs | grep ^PFCOUNT >replies
    wrong_counts | empty -
    (($(grep -cv ERROR replies) > 200 && $(grep -c 'count people twice' replies) > 20))
}

test_the_module() { is_right_or_refuses; }
test_python() { WRITER=python is_right_or_refuses; }
test_node() { WRITER=node is_right_or_refuses; }

run_writer_tests
