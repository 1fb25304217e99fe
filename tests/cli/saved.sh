#!/usr/bin/env bash
# A stored value in the forms in which people save it, and files that are not one.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_stored_values_as_people_save_them() {
    start_redis main
    for name in elem-10 elem-100000; do
        local value=$VECTORS/values/$name.hll
        redis main -x SET k <"$value"
        redis main GET k >saved.feed
        redis main --no-raw GET k >saved.quoted
        od -An -v -tx1 "$value" >saved.hex
        basenc --base16 "$value" | sed 's/$/\r/' >saved.upper
        base64 "$value" >saved.base64
        { printf '\xef\xbb\xbf' && basenc -w0 --base64url "$value" | tr -d =; } >saved.url
        for saved in saved.*; do
            prints "$(hllguard merge "$value")" hllguard merge "$saved"
            has err 'read it'
        done
    done
    redis main GET k | redis main -x SET fed
    expect 1 hllguard inspect -u "unix://$PWD/main.sock" fed --json
    json out '.verdict == "invalid" and .offset == 12304'
}

test_what_is_not_a_stored_value_is_named() {
    start_redis main
    redis main PFADD k a b c
    redis main SAVE
    redis main DUMP k >dump
    redis main --no-raw DUMP k >quoted-dump
    redis main GET k | tr -d '\0' >stripped
    redis main GET k | base64 | head -c 21 >short
    redis main GET none >absent
    printf '%s\n' '\x128b7f85555565f65978897a98a957b1d3d1ee' >postgresql
    for command in inspect merge; do
        refuses 2 'DUMP payload.*redis-cli GET' hllguard $command dump
        refuses 2 'DUMP payload' hllguard $command quoted-dump
        refuses 2 'not a Redis HyperLogLog value' hllguard $command absent
        refuses 2 'not a Redis HyperLogLog value' hllguard $command postgresql
        refuses 2 'RDB file.*audit --rdb' hllguard $command main.data/dump.rdb
        refuses 2 'not a Redis HyperLogLog value.*redis-cli GET' hllguard $command stripped
        refuses 2 'not a Redis HyperLogLog value' hllguard $command short
    done
}

test_a_printed_value_is_never_a_finding() {
    local value=$VECTORS/values/elem-10.hll
    spell() { od -An -v -t"$1" -w1 "$value" | tr -d ' ' | sed "s/.*/$2/" | tr -d '\n'; }
    escaped() { spell x1 "$1" | sed -E "s/^.{$2}/HYLL/"; }
    echo "b'$(escaped '\\x&' 16)'" >printed.python
    echo "\"$(escaped '\\u00&' 24)\"" >printed.json
    echo "{\"value\": \"$(spell x1 '\\u00&')\"}" >printed.object
    escaped '\\x&' 16 >printed.gui
    escaped '%&' 12 >printed.url
    spell o1 '\\&' >printed.octal
    echo "{\"type\":\"Buffer\",\"data\":[$(spell u1 '&,')]}" >printed.node
    spell x1 '0x&, ' >printed.c
    echo "\\x$(spell x1 '&')" >printed.postgresql
    od -c "$value" >printed.od
    iconv -f LATIN1 -t UTF-8 "$value" >printed.decoded
    for prefix in '\0' '\0\x2f' '\0\x40\x2f'; do
        { printf '%b' "$prefix" && cat "$value"; } | base64 >"printed.dump${#prefix}"
    done
    for file in printed.*; do
        refuses 2 'not a Redis HyperLogLog value.*redis-cli GET' hllguard inspect "$file"
    done
    # Nor does the rule excuse a value that is really malformed.
    for file in "$VECTORS"/edge/*.hll; do
        [[ $(head -c 4 "$file" | tr -d '\0') == HYLL ]] || continue
        hllguard inspect "$file" >out || [[ $? == [13] ]] || complain "$file was refused"
    done
}

run_tests
