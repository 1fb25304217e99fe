#!/usr/bin/env bash
# Runs the commands of docs/hardening.md, as they are printed there, on a server with the module.
# Each attack is also shown to work where the recipe is not followed.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module/module.bash"

GUIDE=$ROOT/docs/hardening.md

# blocks KIND SECTION [SUBSECTION [N]]: the guide's code of that kind, or only its Nth block there.
blocks() {
    awk -v fence="\`\`\`$1" -v section="## $2" -v part="${3:+### $3}" -v wanted="${4:-}" '
        /^```$/ { inside = 0 }
        inside { print }
        /^## / { here = $0; below = "### top" }
        /^### / { below = $0 }
        $0 == fence && here == section && (part == "" || below == part) {
            inside = ++n == wanted || wanted == ""
        }' "$GUIDE" | grep .
}

# run SECTION SUBSECTION N
run() {
    blocks sh "$@" | tee -a ran >block.sh
    {
        echo 'redis-cli() { command redis-cli -e -s main.sock "$@"; }'
        blocks sh 'Setting up' 'Changing a running service' 1 | tee -a ran
        cat block.sh
    } >script.sh
    URI=unix://$PWD/main.sock bash -e -o pipefail script.sh
}

step() { run "$RECIPE" "$1" "${2:-1}"; }

begin() {
    RECIPE=$1
    blocks json "$RECIPE" >policy.json
    start_redis main
    keep main
}

# Every command of the recipe has been run.
end() { { blocks sh "$RECIPE" | grep -vxFf ran || true; } | empty -; }

# The new keys give way to fixed ones, so that each verdict is the same in every run.
fix_key() { test -s master.key && install -m 600 "$ROOT/tests/data/fixtures/v1-$1.key" master.key; }

set_up() {
    run 'Setting up' top 1
    fix_key siphash24
}

switch_on() {
    redis main SAVE
    stop main
    start_module main
}

switch_off() {
    redis main SAVE
    stop main
    start_redis main
    eventually has_loaded main
    keep main
}

replace_master_key() {
    run 'Setting up' 'Changing a running service' 2
    fix_key hmac-sha256
    switch_on
}

# application KEY: adds the lines of stdin, as they are.
application() { xargs redis-cli -e -s main.sock PFADD "$1" >/dev/null; }

# probe KEY REPLY: the same, one by one. Prints those that got that reply.
probe() {
    xargs redis-cli -e -s main.sock EVAL 'local kept = {}
        for i = 2, #ARGV do
            if redis.call("PFADD", KEYS[1], ARGV[i]) == tonumber(ARGV[1]) then kept[#kept + 1] = ARGV[i] end
        end
        return kept' 1 "$1" "$2" | grep .
}

# reads LOW HIGH TRUTH KEY...: their count, as a share of the truth.
reads() {
    redis main PFCOUNT "${@:4}" >count
    json count ". / $3 | . > $1 and . < $2"
}

is_right() { reads 0.95 1.05 "$@"; }

takes_14_kb() {
    redis main MEMORY USAGE "$1" >size
    json size '. > 12304 and . < 14500'
}

# addresses FROM TO
addresses() {
    seq "$1" $(($2 - 1)) | awk '{printf "10.%d.%d.%d\n", $1 / 65536, $1 / 256 % 256, $1 % 256}'
}

# visit SITE DAY: the lines of stdin reach the application, and its log.
visit() { tee sent | application "visitors:$1:2026-12-$2" && sed "s/^/2026-12-$2,$1,/" sent >>week.csv; }

test_forget_goes_to_the_named_server_and_shows_a_refusal() {
    blocks sh 'Setting up' top 2 >script.sh
    has script.sh '^redis-cli\(\).* -u '
    blocks sh 'Setting up' 'Changing a running service' 1 >>script.sh
    echo "forget 'day:*'" >>script.sh
    start_listening main --port
    redis main MSET day:1 a other b
    redis main CONFIG SET min-replicas-to-write 1
    URI=redis://127.0.0.1:$PORT expect 1 bash script.sh
    has out NOREPLICAS
    redis main CONFIG SET min-replicas-to-write 0
    URI=redis://127.0.0.1:$PORT expect 0 bash script.sh
    says other main KEYS '*'
}

test_daily_visitors() {
    local day week=(visitors:shop:2026-12-{21..27}) archives=(archive:shop:2026-12-{21..27})
    begin 'Daily visitors'
    echo time,site,ip >week.csv
    for day in {21..27}; do addresses $((day * 100)) $((day * 100 + 2400)) | visit shop "$day"; done
    hllguard attack inflate --shape ipv4:100.64.0.0/12 --tries 1000000 >chosen
    visit blog 27 <chosen
    reads 20 1000 "$(wc -l <chosen)" visitors:blog:2026-12-27
    redis main PFADD visitors:shop:2026-12-20 10.0.0.1
    set_up
    expect 0 step Migration 1
    switch_on
    expect 0 step Migration 2
    is_right "$(wc -l <chosen)" visitors:blog:2026-12-27
    says 1 main PFCOUNT visitors:shop:2026-12-20
    addresses 2700 6100 | visit shop 27
    expect 0 step Reading
    jq -s . out >counts
    json counts '(.[0] / 3400 - 1 | fabs) < 0.05 and (.[1] / 4000 - 1 | fabs) < 0.05 and .[2] == .[1]'
    denied '^HLLGUARD .*archive:shop' main PFCOUNT "${week[@]}"
    takes_14_kb archive:shop:2026-12-27

    # What one day's replies teach is of no use against the next day's key or archive.
    addresses 0 60000 | probe visitors:news:2026-12-26 1 >learned
    visit news 27 <learned
    is_right "$(wc -l <learned)" visitors:news:2026-12-27
    is_right "$(wc -l <learned)" archive:news:2026-12-27

    addresses 0 3000 | application visitors:shop:2026-12-13
    replace_master_key
    denied '^HLLGUARD' main PFADD visitors:shop:2026-12-27 10.0.0.1
    expect 0 step Rotation
    addresses 2700 6100 | visit shop 27
    is_right 3400 visitors:shop:2026-12-27
    is_right 4000 "${archives[@]}"
    is_right 3000 archive:shop:2026-12-13
    denied '^HLLGUARD' main PFCOUNT archive:shop:2026-12-{13,21}

    switch_off
    addresses 2700 6100 | application visitors:shop:2026-12-27
    reads 1.9 2.1 3400 visitors:shop:2026-12-27
    expect 0 step Rollback
    for day in {21..27}; do
        grep "^2026-12-$day,shop," week.csv | cut -d, -f3 | application "visitors:shop:2026-12-$day"
    done
    is_right 4000 "${week[@]}"
    is_right 3000 archive:shop:2026-12-13
    end
}

# post DAY: the accounts on stdin reach the application, and its log.
post() {
    tee sent | application "tags:rain:2026-12-$1:accounts"
    sed "s/.*/{\"time\": \"2026-12-$1T12:00:00Z\", \"tag\": \"rain\", \"account\": \"&\"}/" sent >>posts.json
}

publishes() {
    expect 0 step Witnesses 1
    json out "(. / $1 - 1 | fabs) < 0.05"
    expect 0 step Witnesses 2
}

test_trending_tags() {
    local day week=(tags:rain:2026-12-{21..27}:accounts)
    begin 'Trending tags'
    for day in 21 22 24 25 26; do elements $((day * 100)) $((day * 100 + 2500)) | post $day; done
    # A name that would delete another key, if the guide's forget did not keep it quoted.
    redis main PFADD $'tags:x "y\nsession\nz:accounts' a
    redis main SET session precious
    set_up
    switch_on
    # Its witness must go with it, or the two would differ from now on.
    elements 0 100 | application tags:unlogged:2026-12-26:accounts
    expect 0 step Migration
    says precious main GET session
    says 11 main DBSIZE
    expires_in main "${week[0]}" 691200
    elements 2100 5100 | post 26
    is_right 3000 "${week[@]}"
    publishes 3000
    takes_14_kb witness:rain:2026-12-26

    # The outsider probes a day that has since left the window. Its attack works, and is caught.
    elements 100000 160000 | probe tags:rain:2026-12-01:accounts 1 >learned
    post 27 <learned
    local truth=$((3000 + $(wc -l <learned)))
    reads 1.5 3 $truth "${week[@]}"
    expect 1 step Witnesses 1
    empty out
    expect 1 step Witnesses 2
    has out 'tags:rain:2026-12-27:accounts'

    replace_master_key
    expect 0 step Rotation
    publishes $truth

    switch_off
    expect 0 step Rollback
    says 1 main DBSIZE
    elements 0 3000 | post 27
    is_right 3000 "${week[@]}"
    end
}

# The scanner keeps the ports that raised nothing in one life of its key, and sends them in the next.
scan_twice() {
    seq 65535 | probe ports:2001:db8::1 0 >learned
    redis main PEXPIRE ports:2001:db8::1 1
    eventually says 0 main EXISTS ports:2001:db8::1
    application ports:2001:db8::1 <learned
}

test_a_key_that_expires() {
    local change='Migration, rotation and rollback' key=ports:192.0.2.1
    begin 'A key that expires'
    seq 3000 | application $key
    set_up
    switch_on
    expect 0 step "$change"
    seq 3000 | application $key
    is_right 3000 $key
    info_is main hllguard_plain_adds=0
    says 12304 main STRLEN $key
    scan_twice
    is_right "$(wc -l <learned)" ports:2001:db8::1

    for action in replace_master_key switch_off; do
        $action
        seq 3000 | application $key
        reads 1.9 2.1 3000 $key
        expect 0 step "$change"
        seq 3000 | application $key
        is_right 3000 $key
    done
    end

    sed -i 's/, "fresh": true//' policy.json
    switch_on
    scan_twice
    reads 0 0.8 "$(wc -l <learned)" ports:2001:db8::1
}

run_tests
