#!/usr/bin/env bash
# The Go example, against the vectors and beside `hllguard add`.
# shellcheck source=tests/bindings/bindings.bash
. "$(dirname "$0")/bindings.bash"

GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE=$BUILD/go CGO_ENABLED=0 \
    go build -o "$INSTALLED/add" "$ROOT"/docs/examples/go/*.go || exit

start() {
    use_policies
    start_listening main --port --enable-debug-command yes
    SERVER=("$ROOT/hardened/scripts/add.lua" "redis://127.0.0.1:$PORT")
}

# policy KEY_FILE PREVIOUS CANON
policy() {
    cat >policy.json <<END
{"hllguard_policy": 2, "key_file": "$1", "previous": ["$2"], "counters": [{"keys": "life:<n>", "canon": "$3"},
 {"keys": "day:<n>", "canon": "$3", "scope": "days", "window": 600}]}
END
}

# adds_nothing KEY FILE: `hllguard add` finds those elements in every sketch of the key already.
adds_nothing() {
    redis main DEBUG DIGEST >before
    hllguard add -u "${SERVER[1]}" "$1" "$2" --policy policy.json --verbatim
    identical before <(redis main DEBUG DIGEST)
}

test_the_vectors() {
    local prf canon scope element id token
    start
    cat "$VECTORS"/tokens*.tsv | grep -E '^(siphash24|hmac)' >vectors
    while IFS=$'\t' read -r prf canon scope element id token; do
        use_key "$prf"
        redis main FLUSHALL
        "$INSTALLED/add" -canon "$canon" -scope "$scope" -window 1 "${SERVER[@]}" one key <<<"$element"
        prints 0 redis main PFADD one "$token"
        prints $((0x${id:0:6} % (1 << 23))) redis main BITFIELD one GET u24 40
    done <vectors
}

test_odd_spellings() {
    local canon
    start
    printf '%b\n' '\xff\x80 a' '\t ÉMILE\xff \t' '{123E4567-E89B-42D3-A456-426614174000}' \
        URN:UUID:123e4567e89b42d3a456426614174001 123e4567e-89b-42d3-a456-426614174000 \
        0:0:0:0:0:FFFF:C000:0201 :: 1::192.0.2.1 192.0.2.01 fe80::1%eth0 2001:DB8:0:7:1:2:3:: 192.0.2.7:443 \
        '[2001:db8:1::1]:443' '[fe80:1::1%eth0]:1' 64:ff9b::192.0.2.8 2001:0:1:2:3:4:3fff:fdf6 unknown >list
    for canon in none ip ip64 ip64-nat uuid fold; do
        policy key plain $canon
        "$INSTALLED/add" -canon $canon "${SERVER[@]}" life:$canon key <list
        adds_nothing life:$canon list
    done
}

test_switching_on_rotating_and_rolling_back() {
    local day=0 masters
    start
    elements 0 300 >list
    for masters in 'plain plain' 'key plain' 'v2-next.key key' 'plain v2-next.key'; do
        read -ra masters <<<"$masters"
        policy "${masters[@]}" none
        day=$((day + 1))
        # Today's keys are born, and yesterday's go on as they began.
        for n in $day $((day - 1)); do
            "$INSTALLED/add" "${SERVER[@]}" "life:$n" "${masters[@]}" <list
            "$INSTALLED/add" -scope days -window 600 "${SERVER[@]}" "day:$n" "${masters[@]}" <list
            adds_nothing "life:$n" list
            adds_nothing "day:$n" list
        done
        prints "$(redis main PFCOUNT day:$((day - 1)))" hllguard merge -u "${SERVER[1]}" day:$day day:$((day - 1))
    done
    refuses 1 'HLLGUARD "life:3" is marked' "$INSTALLED/add" "${SERVER[@]}" life:3 key <list
}

run_tests
