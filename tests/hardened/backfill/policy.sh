#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"
# shellcheck source=tests/support/service.bash
. "$ROOT/tests/support/service.bash"

keys() { redis main KEYS '*' | LC_ALL=C sort | paste -sd' '; }

test_each_row_reaches_its_key_and_companions_and_may_be_sent_again() {
    use_service
    visits 20000 10 >log.csv
    start_redis main --enable-debug-command yes || start_redis main
    expect 0 add_visits log.csv --json
    json out '.elements == 20000 and .key_count == 30 and .near_misses == 0 and .refused == 0
        and [.counters[].elements] == [20000, 0, 0, 0]'
    prints 60 redis main DBSIZE
    stores_visits main s0 2026-12-21
    stores_visits main s9 2026-12-23
    prints -1 redis main TTL visitors:s0:2026-12-21
    redis main TTL archive:s0:2026-12-21 >ttl
    json ttl '. > 899000 and . <= 900000'

    redis main DEBUG DIGEST >before
    gzip <log.csv | gunzip | add_visits
    redis main DEBUG DIGEST | identical - before

    printf 'tag;day;account\nrain;mon;ann\nrain;mon;bob\nsun;mon;ann\n' >tags.csv
    hllguard add -u "$URI" 'tags:<tag>:<2>:accounts' --policy policy.json --column account \
        --separator ';' --expire 5000 tags.csv
    printf 'ann\nbob\n' | stores main tags:rain:mon:accounts tags:rain:all:days:accounts
    printf 'ann\nbob\n' | stores main witness:rain:mon witness:rain
    redis main TTL tags:sun:mon:accounts >ttl
    json ttl '. > 4000 and . <= 5000'
}

test_times_are_cut_in_the_services_zone() {
    use_service
    start_redis main
    cat >access.log <<'END'
192.0.2.1 - - [31/Dec/2026:23:30:00 -0100] "GET /a:b?c HTTP/1.1" 200 5 "-" "agent"
192.0.2.2 - - [01/Jan/2027:00:30:00 +0100] "GET /a:b?c HTTP/1.1" 200 5 "-" "agent"
END
    add() { TZ=XYZ-13 hllguard add -u "$URI" --policy policy.json "$@"; }
    add 'pages:<time:%G-W%V:%F:%H>:<path*>' --log combined --column ip access.log --zone UTC
    prints 'pages:2026-W53:2026-12-31:23:/a:b?c pages:2026-W53:2027-01-01:00:/a:b?c' keys
    redis main FLUSHALL
    refuses 2 --zone add 'pages:<time:%F>' --log combined --column ip access.log
    prints 0 redis main DBSIZE
    expect 0 add 'pages:<time:%F:%H>' --log combined --column ip access.log --zone Asia/Shanghai --json
    json out '.first_key == "pages:2027-01-01:07" and .last_key == "pages:2027-01-01:08"'
    has err 'wrote 2 keys, from pages:2027-01-01:07 to pages:2027-01-01:08'
    redis main FLUSHALL
    printf 'when,id\n2026-03-29T21:59:59Z,a\n2026-03-29T22:00:00Z,a\n2026-03-28T22:59:59Z,a\n' >summer.csv
    expect 0 add 'pages:<when:%F>' --column id summer.csv --zone Europe/Paris --json
    json out '.key_count == 3 and .first_key == "pages:2026-03-28" and .last_key == "pages:2026-03-30"'
    expect 0 add pages:none /dev/null --json
    json out '.key_count == 0 and .first_key == null'
    redis main FLUSHALL
    printf 'when,id\n01/02/2026 10:00,a\n' >us.csv
    refuses 2 'line 2: <when> is "01/02/2026 10:00".*--time-format' add 'pages:<when:%F>' --column id us.csv
    add 'pages:<when:%F>' --column id us.csv --time-format '%m/%d/%Y %H:%M'
    printf 'date,time,id\n2026-12-25,07:00:00,a\n' >parts.csv
    refuses 2 'has no date' add 'pages:<time:%F>' --column id parts.csv
    add 'pages:<date>:<time:%H>' --column id parts.csv
    echo a | add pages:fixed
    prints 'pages:2026-01-02 pages:2026-12-25:07 pages:fixed' keys
}

test_no_field_reaches_a_key_that_is_not_for_adds() {
    use_service
    start_redis main
    add() { hllguard add -u "$URI" '<key>' --policy policy.json --column id "$@"; }
    while read -r key reason; do
        printf 'key,id\n%s,192.0.2.1\n' "$key" >row.csv
        refuses 2 "line 2: the key \"$key\" $reason" add row.csv
        tail -n 1 row.csv >>rows
    done <<'END'
archive:shop:mon is an archive
witness:rain:mon is a witness
hits:shop:mon is a number of events
tags:rain:all:days:accounts is blocked
ports:192.0.2.9 is a fresh counter's
hllguard:bridge{pages:a}# is a bridge
session:1 matches no counter
END
    prints 0 redis main DBSIZE
    printf 'key,id\nvisitors:a:b:mon,192.0.2.1\nvisitors::mon,192.0.2.2\nvisitors:a:mon,nobody\n' |
        cat - rows >all.csv
    printf '"pages:x\r\nFLUSHALL",a\n' >>all.csv
    expect 0 add all.csv --skip-invalid --json
    json out '.elements == 3 and .skipped == 8 and .near_misses == 2'
    has err 'line 2: the key "visitors:a:b:mon" misses visitors:<site>:<day>'
    prints 3 redis main DBSIZE
    echo 192.0.2.1 | stores main visitors:a:b:mon visitors:a:b:mon ip64
    echo 192.0.2.2 | stores main visitors::mon visitors::mon ip64
}

test_a_key_that_is_no_sketch_is_left_alone_and_stops_no_other() {
    use_service
    visits 600 2 >log.csv
    start_redis main
    redis main SET visitors:s0:2026-12-21 precious
    redis main LPUSH archive:s0:2026-12-22 precious
    expect 3 add_visits log.csv --expire 5000 --json
    json out '.refused > 100'
    has err 'elements were refused, first because (visitors|archive):s0:2026-12-2[12] is not a sketch.*other keys are complete'
    prints 2 lasting_keys main
    stores_visits main s1 2026-12-23
}

test_no_key_is_ever_without_its_expiry() {
    use_service
    visits 60000 1000 >log.csv
    start_redis main
    # Whatever the server can show another client is what a kill at that moment would leave.
    background hllguard add -u "$URI" 'visitors:<site>:<time:%F>' --policy policy.json --column ip \
        --expire 5000 <(while cat log.csv; do :; done) --skip-invalid
    eventually sh -c 'redis-cli -s main.sock DBSIZE | grep -qv ^0'
    for _ in {1..5}; do prints 0 lasting_keys main; done
    kill -KILL $!
    prints 0 lasting_keys main
    add_visits log.csv --expire 5000
    stores_visits main s999 2026-12-22

    # A user who cannot set the expiry or the mark leaves no count.
    for denied in expire setrange; do
        redis main FLUSHALL
        redis main ACL SETUSER part reset on '>pw' '~*' +@all -$denied
        URI=unix://part:pw@$PWD/main.sock refuses 3 'was refused.*grant .*\+'$denied add_visits log.csv --expire 5000
        redis main KEYS '*' >made
        prints 0 xargs redis-cli -s main.sock PFCOUNT absent <made
    done
}

test_a_cluster_with_a_slot_on_the_move() {
    use_service
    visits 9000 50 >log.csv
    start_cluster
    URI=redis://127.0.0.1:${PORTS[0]}
    local slot node target
    slot=$(redis node0 CLUSTER KEYSLOT archive:s7:2026-12-21)
    node=$((slot < 5461 ? 0 : slot < 10923 ? 1 : 2))
    target=node$(((node + 1) % 3))
    redis $target CLUSTER SETSLOT "$slot" IMPORTING "$(redis node$node CLUSTER MYID)"
    redis node$node CLUSTER SETSLOT "$slot" MIGRATING "$(redis $target CLUSTER MYID)"
    add_visits log.csv --expire 5000
    prints 1 redis $target CLUSTER COUNTKEYSINSLOT "$slot"
    equal $(($(redis node0 DBSIZE) + $(redis node1 DBSIZE) + $(redis node2 DBSIZE))) 300
    for node in node0 node1 node2; do
        redis $node INFO keyspace >figures
        has figures 'keys=([0-9]+),expires=\1,'
    done
    for site in s0 s23 s49; do stores_visits cluster $site 2026-12-22; done

    expect 0 hllguard merge -u "$URI" --policy policy.json visitors:s7:2026-12-{21..23}
    grep ,s7, log.csv | cut -d, -f3 | hllguard count -K key --scope archive:s7 --canon ip64 | identical - out
}

test_memory_is_bounded_by_neither_rows_nor_keys() {
    use_service
    start_redis main
    # 80 MB of elements and 40 MB of names, and then more keys than are held at once.
    awk 'BEGIN {
        print "url,id"
        for (long = "x"; length(long) < 65536;) long = long long
        for (i = 0; i < 1200; i++) print i % 7 "," long i
        for (i = 0; i < 600; i++) print long i ",a"
        for (i = 0; i < 70000; i++) print "p" i ",a"
    }' >wide.csv
    peak_under 70000 hllguard add -u "$URI" 'pages:<url>' --policy policy.json --column id wide.csv --json >out
    json out '.elements == 71800 and .key_count == 70607'
    prints 70607 redis main DBSIZE
    grep ^3, wide.csv | cut -d, -f2 | stores main pages:3 pages:3
}

test_a_template_without_a_policy_is_not_taken_for_a_name() {
    start_redis main
    use_key
    add() { echo a | hllguard add -u "unix://$PWD/main.sock" 'day:<time:%F>' -K key --scope day "$@"; }
    refuses 2 'needs --policy' add
    equal "$(redis main DBSIZE)" 0
    add --quoted-input
    equal "$(redis main PFCOUNT 'day:<time:%F>')" 1
}

test_mistakes_are_named_before_anything_is_sent() {
    use_service
    visits 10 1 >log.csv
    start_redis main
    add() { hllguard add -u "$URI" "$1" --policy policy.json log.csv "${@:2}"; }
    refuses 2 'without its partner' add 'pages:<site' --column ip
    refuses 2 'without its partner' add 'pages:site>' --column ip
    # shellcheck disable=SC2016
    for name in 'pages:{day}' 'pages:${day}' 'pages:<site>:%Y-%m-%d'; do
        refuses 2 'would stay as it is' add "$name" --column ip
    done
    refuses 2 'no name' add 'pages:<>' --column ip
    refuses 2 'unknown conversion, %s' add 'pages:<time:%s>' --column ip
    refuses 2 'more than 8 fields' add 'pages:<a><b><c><d><e><f><g><h><i>' --column ip
    refuses 2 'say with --column' add 'pages:<site>'
    refuses 2 'day' add 'pages:<day>' --column ip
    refuses 2 'a time in the template' add 'pages:<site>' --column ip --time-format %F
    refuses 2 'cannot get an offset from %Z' add 'pages:<time:%F>' --column ip --time-format '%F %R %Z'
    refuses 2 'leave out --scope' add pages:a --scope s
    mv key other
    refuses 2 'key.*No such file' add pages:a
    sed -i 's/"key_file": "key",//' policy.json
    refuses 2 'names no "key_file"' add pages:a
    prints 0 redis main DBSIZE
    expect 0 add pages:a -K other --column ip
}

run_tests
