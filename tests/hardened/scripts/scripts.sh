#!/usr/bin/env bash
# The Lua scripts, called as their comments say, with made-up marks and tokens.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

ADD=$(<"$ROOT/hardened/scripts/add.lua")
UNION=$(<"$ROOT/hardened/scripts/union.lua")
FEEDS='0a0a0a=2 8a0a0a=2 0b0b0b=3 plain=1'

r() { redis main "$@"; }
mark() { r EVAL "return ('%06x'):format((struct.unpack('>I3', redis.call('GET', KEYS[1]), 6)))" 1 "$1"; }

# columns FROM TO: N, then those people as identifiers and as the tokens of two scopes.
columns() {
    echo $(($2 - $1))
    for prefix in id a b; do seq -f "$prefix%.0f" "$1" $(($2 - 1)); done
}

# add KEY FROM TO BIRTH [COMPANION PLAN]...
add() {
    local keys=("$1") plans=("key 0 $4 $FEEDS ${WORDS-report}") words
    mapfile -t words < <(columns "$2" "$3")
    shift 4
    while (($#)); do
        keys+=("$1") plans+=("$2")
        shift 2
    done
    r EVAL "$ADD" ${#keys[@]} "${keys[@]}" "${plans[@]}" "${words[@]}"
}

# bridged KEY FROM TO BIRTH BRIDGE_BIRTH
bridged() { add "${@:1:4}" "$1#" "bridge 100 $5"; }

# unite count|merge KEY...: each has a bridge, and with $COMPANIONS, a witness and an archive.
unite() {
    local key keys=() plans=()
    for key in "${@:2}"; do
        keys+=("$key" "$key#") plans+=('key 0 000000' 'bridge 100 000000')
        [[ ${COMPANIONS-} ]] || continue
        keys+=("$key.w" "$key.a") plans+=('witness 50 000000' 'archive 0 000000')
    done
    r EVAL "$UNION" ${#keys[@]} "${keys[@]}" "${plans[@]}" "$1" ${COMPANIONS:+report}
}

# holds KEY PREFIX FROM TO: it has the registers of just those elements.
holds() {
    r DEL expected
    # shellcheck disable=SC2046
    r PFADD expected $(seq -f "$2%.0f" "$3" $(($4 - 1)))
    r COPY "$1" actual REPLACE
    identical <(r PFDEBUG GETREG expected) <(r PFDEBUG GETREG actual)
}

# fails PATTERN COMMAND...: with that error, and no change to any key.
fails() {
    r INFO persistence | grep changes_since >before
    if "${@:2}" >out 2>&1; then complain "no error from ${*:2}"; fi
    has out "$1"
    identical before <(r INFO persistence | grep changes_since)
}

test_a_key_is_fed_as_its_mark_says() {
    start_redis main
    prints '1 0a0a0a' add new 0 9000 0a0a0a
    prints '0 0a0a0a' add new 0 10 0b0b0b
    holds new a 0 9000
    r PFADD old id0
    prints '1 000000' add old 0 10 0a0a0a
    holds old id 0 10
    WORDS='' prints 1 add old 0 11 0a0a0a
    WORDS='' prints 0 add old 0 11 0a0a0a
    add foreign 0 1 0a0a0a
    r SETRANGE foreign 5 xyz
    fails '^HLLGUARD "foreign" is marked 78797a' add foreign 0 10 0a0a0a
}

# One element takes a shortcut through the script, and two do not.
test_one_element_is_treated_as_two_are() {
    local mark size words elements
    start_redis main
    FEEDS="$FEEDS life:1:134217728:0:2=2"
    for size in 1 2; do
        if ((size == 1)); then elements=(id a b); else elements=(id id a a b b); fi
        for mark in 000000 0a0a0a 0b0b0b a44142 a44143 0c0c0c; do
            for words in '' report partial; do
                r FLUSHALL
                r PFADD key old
                r EVAL "redis.call('SETRANGE', 'key', 5, struct.pack('>I3', 0x$mark))" 0
                for _ in 1 2; do
                    r SET bridge value
                    r EVAL "$ADD" 2 key bridge "key 0 0a0a0a $FEEDS $words" 'bridge 0 none' $size \
                        "${elements[@]}" 2>&1 || true
                    r EXISTS bridge
                done
                r GET key | cksum
            done
        done >"$size.out"
    done
    identical 1.out 2.out
    has 1.out '^1 a44142 none$'
    has 1.out '^HLLGUARD STALE'
}

test_an_empty_sketch_is_new_and_keeps_its_expiry() {
    start_redis main
    r PFADD key
    r EXPIRE key 1000
    prints '0 0b0b0b' add key 0 0 0b0b0b
    prints '1 0a0a0a' add key 0 10 0a0a0a
    holds key a 0 10
    (($(r TTL key) > 900))
    prints '1 0a0a0a' add made 0 0 0a0a0a
}

# With colour 1, a = 2^27, b = 0 and form 2, the life 0x4142 has check 4, and so the mark a44142.
test_a_life_takes_tokens_after_its_mark() {
    start_redis main
    FEEDS='life:0:1:1:0=3 life:1:134217728:0:2=2 plain=1'
    prints '1 a44142' add key 0 5000 a44142
    prints '1 a44142' add key 5000 5100 a54143
    LC_ALL=C holds key $'\xa4ABa' 0 5100
    r SETRANGE key 7 C
    fails 'marked a44143' add key 0 1 a44142
}

test_what_is_not_a_sketch_gets_the_servers_error() {
    start_redis main
    r LPUSH list x
    r SET text hello
    r SET later HYLL3...........body
    for key in list text later; do
        fails '^WRONGTYPE' add $key 0 1 0a0a0a
        fails '^WRONGTYPE' unite merge new $key
    done
    r REPLICAOF 127.0.0.1 0
    fails '^READONLY' add key 0 1 0a0a0a
}

test_a_union_reads_bridges_and_never_a_stale_one() {
    start_redis main
    bridged monday 0 10 000000 none
    prints '1 0a0a0a 000000' bridged tuesday 5 6 0a0a0a 000000
    bridged tuesday 6 20 0a0a0a 000000
    bridged wednesday 10 30 0b0b0b 0a0a0a
    holds 'tuesday#' id 5 20
    (($(r TTL 'tuesday#') > 0))
    prints 20 unite count monday absent tuesday
    prints 25 unite count wednesday tuesday
    prints 0 unite count absent nobody
    fails '^HLLGUARD "monday" and "wednesday" are marked 000000 and 0b0b0b' \
        unite count monday tuesday wednesday
    add other 100 102 8a0a0a
    prints 17 unite count other tuesday
    r RENAME other tuesday
    fails '^HLLGUARD' unite count monday tuesday
    prints '1 8a0a0a lost' bridged tuesday 0 1 0a0a0a 000000
    prints '1 8a0a0a none' bridged tuesday 1 2 0a0a0a 000000
}

test_bridges_alone_do_not_unite_two_scopes() {
    start_redis main
    bridged one 0 10 0a0a0a 000000
    bridged other 5 20 0b0b0b 000000
    fails '^HLLGUARD "one" and "other"' unite count one other
    fails '^HLLGUARD' unite merge one other
}

test_an_unmarked_key_may_take_any_mark_but_a_marked_one_keeps_its_own() {
    local any=('key 0 any' 'key 0 any' 'key 0 any')
    start_redis main
    r PFADD stored a0 a10
    add one 0 10 0a0a0a
    add other 0 10 0b0b0b
    prints 11 r EVAL "$UNION" 3 stored one absent "${any[@]}" count
    fails '^HLLGUARD' r EVAL "$UNION" 3 stored one other "${any[@]}" count
    r EVAL "$UNION" 3 new stored one "${any[@]}" merge
    equal "$(mark new)" 0a0a0a
    r EVAL "$UNION" 3 copy stored absent "${any[@]}" merge
    equal "$(mark copy)" 000000
}

test_a_bridge_that_is_not_fed_ends_when_its_key_changes() {
    start_redis main
    bridged key 0 10 0a0a0a 000000
    prints '0 0a0a0a none' add key 0 10 0a0a0a 'key#' 'bridge 0 none'
    prints 1 r EXISTS 'key#'
    prints '1 0a0a0a none' add key 10 20 0a0a0a 'key#' 'bridge 0 none'
    prints 0 r EXISTS 'key#'
}

test_a_merge_gives_its_destination_the_common_mark() {
    start_redis main
    bridged plain 0 10 000000 none
    bridged one 5 20 0a0a0a 000000
    bridged two 15 30 0a0a0a 000000
    prints OK unite merge week one
    unite merge week two
    equal "$(mark week)" 0a0a0a
    holds week a 5 30
    prints 30 unite count week plain
    r EXPIRE week 1000
    unite merge week plain
    equal "$(mark week)" 000000
    holds week id 0 30
    (($(r TTL week) > 900))
    prints 0 r EXISTS 'week#'
    add other 0 1 0b0b0b
    fails '^HLLGUARD' unite merge week other
}

followed() { add "$1" "$2" "$3" 0a0a0a "$1.w" 'witness 50 0c0c0c 0c0c0c=3' "$1.a" 'archive 0 0d0d0d 0d0d0d=1'; }

test_companions_follow_a_merge_or_are_lost() {
    start_redis main
    COMPANIONS=1
    followed one 0 10
    followed two 5 20
    prints OK unite merge all one absent two
    holds all.w b 0 20
    holds all.a id 0 20
    equal "$(mark all.w) $(mark all.a)" '0c0c0c 0d0d0d'
    followed three 20 30
    r DEL three.w
    prints 'OK lost' unite merge all three
    prints 0 r EXISTS all.w
    holds all.a id 0 30
}

test_a_damaged_companion_does_not_stop_the_add() {
    start_redis main
    prints '1 0a0a0a 0c0c0c 0d0d0d' followed key 0 1
    r EVAL "redis.call('SET', KEYS[1], redis.call('GETRANGE', KEYS[1], 0, 16))" 1 key.w
    r DEL key.a
    r LPUSH key.a x
    prints '1 0a0a0a lost lost' followed key 1 10
    holds key a 0 10
    prints 0 r EXISTS key.w
    prints x r LPOP key.a
    prints '1 0a0a0a none 0d0d0d' followed key 10 11
}

test_a_partial_plan_writes_nothing_unless_it_knows_every_mark() {
    start_redis main
    bridged key 0 10 0a0a0a 000000
    WORDS=partial
    FEEDS='0a0a0a=2' fails '^HLLGUARD STALE' bridged key 10 20 0a0a0a 000000
    fails '^HLLGUARD STALE' bridged absent 10 20 none none
    prints 1 bridged absent 10 20 0a0a0a 000000
    FEEDS='0a0a0a=2 plain=1' prints 1 bridged key 10 20 0a0a0a 000000
}

test_a_user_who_cannot_stamp_or_expire_leaves_no_token() {
    start_redis main
    r ACL SETUSER default -setrange
    if add key 0 10 0a0a0a; then complain 'the add passed'; fi
    prints 0 r PFCOUNT key
    r ACL SETUSER default +setrange -expire
    if r EVAL "$ADD" 1 key 'key 100 0a0a0a 0a0a0a=1' 1 token; then complain 'the add passed'; fi
    prints 0 r PFCOUNT key
}

test_the_packages_carry_these_scripts() {
    for script in add.lua union.lua; do
        identical "$ROOT/hardened/scripts/$script" "$ROOT/bindings/python/hllguard/$script"
        identical "$ROOT/hardened/scripts/$script" "$ROOT/bindings/node/lib/$script"
    done
}

run_tests
