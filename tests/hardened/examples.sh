#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

# check_example COMMAND...: the vectors, then odd spellings, then a real server.
check_example() {
    local prf canon scope element token
    grep -E '^(siphash24|hmac)' "$VECTORS/tokens.tsv" | while read -r prf canon scope element _ token; do
        use_key "$prf"
        prints "$token" "$@" key "$scope" "$canon" <<<"$element"
    done
    use_key hmac-sha256
    while read -r canon element; do
        printf '%b\n' "$element" >element
        if token=$(hllguard token -K key --scope 'é' --canon "$canon" element); then
            prints "$token" "$@" key 'é' "$canon" <element
        else
            equal $? 2
            expect 1 "$@" key 'é' "$canon" <element
            empty out
        fi
    done <<'END'
none \xff\x80 a\r
fold \t ÉMILE\xff \t
uuid {123E4567-E89B-42D3-A456-426614174000}
uuid URN:UUID:123e4567e89b42d3a456426614174000
uuid 123e4567e-89b-42d3-a456-426614174000
ip 0:0:0:0:0:FFFF:C000:0201
ip ::
ip 1::192.0.2.1
ip 192.0.2.01
ip fe80::1%eth0
ip64 2001:DB8:0:7:1:2:3::
END
    start_listening main --port
    elements 0 3000 >list
    "$@" key day none "redis://127.0.0.1:$PORT" visitors <list
    prints "$(hllguard count list -K key --scope day)" redis main PFCOUNT visitors
}

test_go() {
    GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$BUILD/go go build -o tokens "$ROOT/docs/examples/go/tokens.go"
    check_example ./tokens
}

run_tests
