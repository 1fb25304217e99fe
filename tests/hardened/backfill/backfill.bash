# shellcheck shell=bash
# One counter with every kind of companion, for the tests of add and adopt.

# write_policy VERSION [FIELDS]: the files key and policy.json, and in $URI the server main.
write_policy() {
    local window='"window": 600,'
    if [[ $1 == 1 ]]; then window=; fi
    use_key
    URI=unix://$PWD/main.sock
    cat >policy.json <<END
{"hllguard_policy": $1, "key_file": "key", ${2:-} "counters": [
  {"keys": "{d}:<n>", "scope": "d", $window "witness": {"key": "witness:{d}:<n>", "scope": "witness"},
   "archive": {"key": "archive:{d}:<n>", "scope": "archive"}}]}
END
}

add() { hllguard add -u "$URI" --policy policy.json "$@"; }
adopt() { hllguard adopt -u "$URI" --policy policy.json "$@"; }

# counts REDISKEY NUMBER
counts() { equal "$(redis main PFCOUNT "$1")" "$2"; }

cluster_keys() { echo $(($(redis node0 DBSIZE) + $(redis node1 DBSIZE) + $(redis node2 DBSIZE))); }
