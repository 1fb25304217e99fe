#!/usr/bin/env bash
# A real cluster under TLS. The key b is on node0, and a on node1.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/servers.bash
. "$ROOT/tests/support/servers.bash"

# Each certificate bears the node's own name and one that they share, and no address. Only
# localhost is ever looked up: the others are dialled by the addresses that they announce.
test_a_tls_cluster_whose_certificates_have_only_dns_names() {
    local node ports=() tls=(--cacert ca.pem --cert client.pem --cert-key client.key)
    certify client
    start_node() {
        start_certified "$1" "DNS:$1.invalid,DNS:all.invalid${2:-}" --cluster-enabled yes --tls-cluster yes
        ports+=("$PORT")
    }
    start_node node0 ,DNS:localhost
    start_node node1
    join_halves 127.0.0.1 "$PORT"
    start_node new
    cluster new MEET 127.0.0.1 "${ports[0]}"
    for node in node0 node1; do eventually knows $node new master; done
    redis node0 PFADD b x
    forge node1 a

    URI=rediss://localhost:${ports[0]}
    expect 3 hllguard audit -u "$URI" "${tls[@]}"
    has err 'IP address mismatch.*--sni.*cluster-announce-hostname'
    refuses 3 '--sni.*cluster-announce-hostname' hllguard inspect -u "$URI" "${tls[@]}" a
    finds a 3 "${tls[@]}" --sni all.invalid
    expect 1 hllguard inspect -u "$URI" "${tls[@]}" --sni all.invalid a
    if server_before 7.0; then
        # It cannot announce names, so --sni has to serve every command.
        expect 1 redis node0 CONFIG SET cluster-announce-hostname node0.invalid
        every_command_connects -u "$URI" "${tls[@]}" --sni all.invalid
    else
        announced_names_are_enough
    fi
}

announced_names_are_enough() {
    for node in node0 node1 new; do
        redis "$node" CONFIG SET cluster-announce-hostname "$node.invalid"
    done
    for node in node1 new; do eventually says node0 "$node.invalid" CLUSTER NODES; done
    eventually says node1 node0.invalid CLUSTER NODES
    finds a 3 --cacert <(cat ca.pem) --cert <(cat client.pem) --cert-key <(cat client.key)
    every_command_connects -u "$URI" "${tls[@]}"
    prints 2 redis node1 PFCOUNT '{a}:1'

    # ASK leads to the node that has no slot.
    eventually cluster_is_up new
    eventually says node1 new.invalid CLUSTER NODES
    open_slot a node1 new "$PORT"
    expect 1 hllguard inspect -u "$URI" "${tls[@]}" a
    redis node0 ACL SETUSER reader on '>secret' '~*' +@read
    refuses 3 'with \+cluster\|nodes' hllguard inspect -u "${URI/\/\////reader:secret@}" "${tls[@]}" a

    # A name is believed only if the certificate bears it.
    redis node1 CONFIG SET cluster-announce-hostname other.invalid
    eventually says node0 other.invalid CLUSTER NODES
    refuses 3 'other.invalid at .*not trusted' hllguard inspect -u "$URI" "${tls[@]}" a
}

run_tests
