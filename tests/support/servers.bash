# shellcheck shell=bash
# Certificates and unusual clusters, for the tests of connecting. Source it after harness.bash.

# certify NAME [SUBJECT_ALT_NAME]: NAME.pem and NAME.key, signed by ca.pem, which is made first.
certify() {
    local request=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
    [[ -e ca.pem ]] || "${request[@]}" -subj /CN=authority -keyout ca.key -out ca.pem 2>/dev/null
    "${request[@]}" -subj "/CN=$1" -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
        ${2:+-addext "subjectAltName=$2"} -keyout "$1.key" -out "$1.pem" 2>/dev/null
}

# start_certified NAME SUBJECT_ALT_NAME [OPTION...]: TLS on $PORT, as Redis has it by default.
start_certified() {
    certify "$1" "$2"
    start_listening "$1" --tls-port --tls-cert-file "$PWD/$1.pem" --tls-key-file "$PWD/$1.key" \
        --tls-ca-cert-file "$PWD/ca.pem" "${@:3}"
}

# every_command_connects OPTION...: each command that takes -u reads or writes the keys {a}:1 and
# {c}:1, which a cluster keeps on different nodes. The server has no other key whose name ends so.
every_command_connects() {
    use_key
    echo '{"hllguard_policy": 1, "key_file": "key", "counters": [{"keys": "{a}:<n>", "witness": {"key": "{c}:<n>"}}]}' >policy.json
    echo first | hllguard add "$@" '{a}:1' -K key --scope '{a}:1' --also '{c}:1' '{c}:1'
    printf 'n,user\n1,second\n' | hllguard add "$@" '{a}:<n>' --policy policy.json --column user
    prints 2 hllguard merge "$@" '{a}:1'
    prints 2 hllguard intersect "$@" '{c}:1' '{c}:1'
    hllguard inspect "$@" '{a}:1'
    hllguard compare "$@" '{a}:1' '{c}:1'
    expect 0 hllguard explain "$@" <(printf 'first\nsecond\n') --redis-key '{a}:1' -K key --scope '{a}:1' --json
    json out .matches_stored
    hllguard policy "$@" policy.json >out || (($? == 1)) # the module needs one hash tag on a cluster
    has out '^\{a\}:<n> +0 +1 '
    expect 0 hllguard audit "$@" --policy policy.json --pattern '*:1' --json --no-module
    json out '[.keys[].key] == ["{a}:1", "{c}:1"] and .policy.witness_checks == 1'
}

# forge SERVER KEY: a sketch with a forged cache.
forge() { redis "$1" -x SET "$2" <"$VECTORS/edge/cache-forged.hll"; }

# cluster SERVER SUBCOMMAND...: $CLUSTER is the command's name, where it has been renamed.
cluster() { redis "$1" "${CLUSTER:-CLUSTER}" "${@:2}"; }

# says SERVER PATTERN COMMAND...
says() { [[ $(redis-cli -s "$TEST_FOLDER/$1.sock" "${@:3}") =~ $2 ]]; }

# knows SERVER OTHER FLAGS
knows() { says "$1" "$(cluster "$2" MYID) [^ ]* $3" CLUSTER NODES; }

# finds KEY NODES [OPTION...]: a whole audit of $URI, whose one finding is about that key.
finds() {
    expect 1 hllguard audit -u "$URI" --json "${@:3}"
    json out ".nodes == $2 and [.keys[] | select(.findings != []) | .key] == [\"$1\"]"
}

# join_halves ADDRESS PORT: node0 gets the slots of the key b, and node1, which is there, those of a.
join_halves() {
    local node
    for node in 0 1; do
        cluster node$node SET-CONFIG-EPOCH $((node + 1))
        # shellcheck disable=SC2046
        cluster node$node ADDSLOTS $(seq $((node * 8192)) $((node * 8192 + 8191)))
    done
    cluster node0 MEET "$1" "$2"
    for node in node0 node1; do
        eventually says $node 'state:ok.*slots_ok:16384' "${CLUSTER:-CLUSTER}" INFO
    done
}

# open_slot KEY FROM TO TO_PORT: starts to move the key's slot, and moves the key.
open_slot() {
    local slot
    slot=$(cluster "$2" KEYSLOT "$1")
    cluster "$3" SETSLOT "$slot" IMPORTING "$(cluster "$2" MYID)"
    cluster "$2" SETSLOT "$slot" MIGRATING "$(cluster "$3" MYID)"
    redis "$2" MIGRATE 127.0.0.1 "$4" "$1" 0 20000
}

# close_slot KEY TO OTHER...: ends the move.
close_slot() {
    local node
    for node in "${@:2}"; do
        cluster "$node" SETSLOT "$(cluster "$2" KEYSLOT "$1")" NODE "$(cluster "$2" MYID)"
    done
}

# start_sentinel PORT_OPTION LINE...: it has those lines of configuration, and listens on $PORT.
start_sentinel() {
    printf '#!/bin/sh\nexec %s %s/sentinel.conf --sentinel "$@"\n' "$REDIS_SERVER" "$PWD" >sentinel
    chmod +x sentinel
    printf '%s\n' "${@:2}" >sentinel.conf
    REDIS_SERVER=./sentinel start_listening sentinel "$1"
}
