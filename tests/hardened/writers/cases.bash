# shellcheck shell=bash
# What every writer must get right on a server that has history. Each case has 10,000 people.
# shellcheck source=tests/hardened/writers/writer.bash
. "$(dirname "${BASH_SOURCE[0]}")/writer.bash"

COUNTERS='
  {"keys": "own:<x>"},
  {"keys": "day:<n>", "scope": "days", "window": 604800},
  {"keys": "month:<n>", "scope": "days", "window": 604800},
  {"keys": "other:<n>", "scope": "other", "window": 604800},
  {"keys": "ip:<x>", "canon": "ip64"},
  {"keys": "seen:<n>", "window": 604800, "archive": {"key": "archive:<n>", "scope": "archive"}},
  {"keys": "tag:<n>", "scope": "tags", "window": 604800,
   "archive": {"key": "tag-archive:<n>", "scope": "tag-archive"},
   "witness": {"key": "witness:<n>", "scope": "witness"}}'

# start MASTERS: the writer, on the servers that `begin` started.
start() {
    policy policy.json "${1:-k1,plain}"
    switch_on
}

merge() { hllguard merge -u "$URI" "$@"; }

is_keyed() { [[ $(mark_of main "$1") != 000000 ]] || complain "$1 is plain"; }

test_a_key_that_is_in_use_at_the_switch_stays_plain_and_is_reported() {
    begin
    { people own:a && people day:1; } | history
    start
    { people own:a && people day:1 && printf 'PFCOUNT %s\n' own:a day:1; } | right
    equal "$(mark_of main own:a) $(mark_of main day:1)" '000000 000000'
    warned 'own:a.*plain|plain.*own:a'
    warned 'adopt --recount --pattern GLOB'
}

test_an_empty_key_from_before_the_switch_is_keyed() {
    begin
    printf '%s\n' 'PFADD own:a' 'PFMERGE day:1' 'EXPIRE own:a 5000' | history
    start
    { people own:a && people day:1 && printf 'PFCOUNT %s\n' own:a day:1; } | right
    is_keyed own:a
    is_keyed day:1
    expires_in main own:a 5000
}

# Each change has three steps. The writers of two steps take turns on each day that a step begins.
test_forty_days_of_a_window_through_a_switch_on_a_rotation_and_a_rollback() {
    local day masters=plain+k1 steps=([6]='k1,plain' [14]=k1 [15]=k1+k2 [17]='k2,k1' [25]=k2
        [26]=k2+plain [28]='plain,k2' [36]=plain)
    begin
    for day in 1 2 3 4; do people day:$day $((day * 500)) 7000; done | history
    start $masters
    for day in {4..40}; do
        # Either writer may be the first to come.
        if [[ ${steps[day]:-} ]]; then
            if ((day % 2)); then change_to "${steps[day]}"; fi
            people "day:$day" $((day * 500)) 1000
            change_to "$masters"
            people "day:$day" $((day * 500 + 500)) 2000
            masters=${steps[day]}
            change_to "$masters"
        fi
        people "day:$day" $((day * 500 + 1000)) 6000
        echo "PFCOUNT $(seq -f day:%g $((day - 6)) "$day" | xargs)"
    done | right
    equal "$(for day in 5 7 16 17 28 29; do mark_of main day:$day; done | uniq | wc -l)" 4
    equal "$(mark_of main day:40)" 000000
    expires_in main 'hllguard:bridge{day:30}#' 604800
    says 0 main EXISTS 'hllguard:bridge{day:40}#'
}

test_keys_in_use_outlive_a_new_master_key() {
    begin
    start k1
    { people own:a && people day:1 && change_to k2,k1; } | send
    { people own:a && people day:1 && people own:b && people day:2 &&
        printf 'PFCOUNT %s\n' own:a own:b 'day:1 day:2'; } | right
    { change_to k2 && people own:a 0 10 && people day:1 0 10; } | refused previous
    { change_to k2,k1 && people own:a && echo 'PFCOUNT own:a'; } | right
}

# While a step reaches the writers one by one, one that is behind may merge the newer keys.
test_a_merge_by_a_writer_that_is_a_step_behind_has_a_bridge() {
    local change old new
    [[ $WRITER != add ]] || return 0 # it makes no merges
    begin
    start k1
    for change in plain,k1 k1,k2 k2,plain; do
        old=${change%,*} new=${change#*,}
        { echo FLUSHALL && change_to "$old+$new" && people day:1 0 500 && change_to "$new,$old" &&
            people day:2 0 900 && change_to "$old+$new" && echo 'PFMERGE month:1 day:2' &&
            change_to "$new,$old" && echo 'PFCOUNT month:1 day:1'; } | right
    done
}

# Putting "previous" back must not revive a bridge that missed some adds.
test_a_bridge_is_whole_or_absent() {
    begin
    people day:1 | history
    start
    { people day:2 0 20000 && people day:3 && people day:4 0 2 && echo 'PFCOUNT day:1 day:2 day:3'; } | right
    { change_to k1 && people day:2 20000 3000 && change_to k1,plain && people day:2 0 10; } | send
    refused 'count people twice' <<<'PFCOUNT day:1 day:2'
    send <<<'RENAME day:4 day:3'
    refused 'count people twice' <<<'PFCOUNT day:1 day:3'
    { echo 'DEL day:3' && people day:3 50000 && echo 'PFCOUNT day:1 day:3'; } | right
}

# A seal covers only the start of its key, and one such copy in 200 is the same there. These are not.
test_a_bridge_does_not_outlive_a_larger_copy_of_its_key() {
    local day
    begin
    people day:0 0 1 | history
    start
    for day in {2..7}; do
        people "day:$day" $((day * 10000)) 3000
        echo "COPY day:$day month:$day"
        people "month:$day" $((day * 10000 + 3000)) 300
        echo "RENAME month:$day day:$day"
    done | send
    printf 'PFCOUNT day:0 day:%s\n' {2..7} | refused 'count people twice'
}

# The most that an outsider can learn from a key is which element has the top rank in each register.
harvest() {
    local mark
    mark=$(mark_of main "$1")
    elements 0 400000 >candidates
    hllguard token -K k1 --scope '<life>' candidates | paste - candidates |
        "$BUILD/tests/support/programs/top_ranks" "$mark"
}

test_a_harvest_is_useless_in_the_next_life_and_in_another_database() {
    begin
    start
    people own:a 0 1 | send
    harvest own:a >best
    local size first
    size=$(wc -l <best) first=$(mark_of main own:a)
    pfadd own:a <best | send
    counts own:a 400000
    # One life in 65,536 repeats the first, and then the key is born again.
    for _ in 1 2; do
        [[ $(mark_of main own:a) != "$first" ]] || { echo 'DEL own:a' && pfadd own:a <best; } | send
    done
    counts own:a "$size"
    for _ in 1 2; do
        redis main -n 1 DEL own:a
        { [[ $WRITER == add ]] || echo 'SELECT 1'; pfadd own:a <best; } | URI="$URI?db=1" send
        redis main -n 1 PFCOUNT own:a >count
        (($(cat count) > 300000)) || break
    done
    json count "(. / $size - 1 | fabs) < 0.05"
}

test_a_value_that_moves_is_fed_right_or_refused() {
    local key
    begin
    start
    { for key in own:a day:1 day:2; do people $key; done
        printf '%s\n' 'RENAME own:a own:b' 'COPY own:b day:7' 'COPY day:1 month:1' 'COPY day:1 own:c' \
            'COPY day:1 other:1' 'COPY day:1 uncovered' 'COPY own:b uncovered2' 'COPY own:b ip:1'; } | send
    { for key in own:b day:7 month:1; do people $key 5000 && echo "PFCOUNT $key"; done
        printf 'PFCOUNT %s\n' 'month:1 day:2' 'uncovered day:2' 'own:b day:7'; } | right
    for key in own:c other:1 ip:1; do people $key 0 10; done | refused 'restore|rename|previous'
    for key in uncovered uncovered2; do people $key 0 10; done | refused counter
    printf 'PFCOUNT %s\n' 'day:7 day:2' 'uncovered2 day:1' | refused 'count people twice'
}

test_the_program_refuses_to_unite_scopes_with_no_policy() {
    begin
    people day:0 | history
    start
    for key in own:a own:b day:1 day:2 other:1; do people $key; done | send
    refuses 2 'count people twice' merge day:1 other:1
    refuses 2 'count people twice' merge own:a day:0
    refuses 2 'count people twice' hllguard intersect -u "$URI" own:a day:1
    merge day:0 day:1 day:2 -o week >count
    json count '. > 9500 and . < 10500'
    hllguard intersect -u "$URI" file:week day:2 >count
    json count '. > 9500 and . < 10500'
}

test_archives_span_a_switch_on_and_a_rotation() {
    begin
    { people seen:1 && people seen:2 1000 5000; } | history
    start
    { people seen:2 6000 5000 && people seen:3 2000 && people seen:4 3000 && change_to k2,k1 &&
        people seen:5 4000; } | send
    merge --policy policy.json seen:{4,3,2,1} >count
    json count '(. / 13000 - 1 | fabs) < 0.05'
    merge --policy policy.json seen:{3,4,5} >count
    json count '(. / 12000 - 1 | fabs) < 0.05'
    counts 'archive:3 archive:4 archive:5' 12000
    refuses 3 'archive:1 is missing' merge --policy policy.json seen:{1..5}
}

addresses() { awk -v format="$1" 'BEGIN { for (i = 0; i < 10000; i++) printf format "\n", i / 256, i % 256 }'; }

test_every_spelling_of_an_address_is_that_address() {
    begin
    start
    { addresses 10.0.%d.%d:443 | pfadd ip:v4 && addresses '[2001:db8:%x:%x::1]:443' | pfadd ip:v6 &&
        addresses 64:ff9b::10.0.%d.%d | pfadd ip:nat64 &&
        addresses 2001:0:4136:e378:8000:63bf:f5ff:%02x%02x | pfadd ip:teredo &&
        printf 'PFCOUNT ip:%s\n' v4 v6 nat64 teredo; } | right
    { addresses 10.0.%d.%d | pfadd ip:v4 && addresses 2001:db8:%x:%x::2%%eth0 | pfadd ip:v6 &&
        addresses 10.0.%d.%d | pfadd ip:nat64; } | send
    for key in v4 v6 nat64; do counts ip:$key 10000; done
}

test_an_element_that_does_not_parse_is_counted_and_reported() {
    begin
    start
    { people ip:a && people ip:a && echo 'PFCOUNT ip:a'; } | right
    warned 'not parse|as it stands'
}

test_a_key_that_never_ends_is_protected_by_a_recount() {
    begin
    people own:site | history
    start
    expect 0 hllguard adopt -u "$URI" --policy policy.json --recount
    cat out err >said
    has said 'once more'
    is_keyed own:site
    counts own:site 10000
    hllguard attack inflate -n 5000 --shape uuid4 --tries 2000000 --seed 1 | pfadd own:site | send
    counts own:site 15000
    cut -f 3 replies >count
    json count '. > 17000'
    { people own:site && people own:site; } | send
    counts own:site 25000
}

# Release 0.1 stored these values, of 200 people each: its module, its Python package and its add.
declare -A RELEASED=([visitors:shop:2026-12-25]=marked [ports:gateway]=marked-fresh
    [tags:rain:1:accounts]=package [witness:rain:1]=package-witness
    [visitors:shop:2026-12-24]=add [archive:shop:2026-12-24]=add-archive)

# returns KEY...: a key's people come again, and change no register of any stored value.
returns() {
    local key
    for key; do
        case $key in
            visitors:*) seq -f 192.0.2.%g 200 ;;
            ports:*) seq 200 ;;
            *) elements 0 200 ;;
        esac | pfadd "$key"
    done | send
    refusals | empty -
    for key in "${!RELEASED[@]}"; do
        identical <(redis main GET "$key" | head -c -1 | tail -c +17) <(tail -c +17 "$FIXTURES/v1-${RELEASED[$key]}.hll")
    done
}

# The steps are those of docs/policy.md.
test_the_move_from_version_1() {
    local key unmarked=(tags:rain:1:accounts visitors:shop:2026-12-24)
    begin
    for key in "${!RELEASED[@]}"; do redis main -x SET "$key" <"$FIXTURES/v1-${RELEASED[$key]}.hll"; done
    jq --arg writer "$WRITER" '.key_file = "k1" | del(.counters[] | select(.fresh and $writer != "module"))' \
        "$FIXTURES/v1-policy.json" >policy.json
    switch_on
    # As in the release, only the module has fresh keys, and it takes an unmarked key for plain.
    if [[ $WRITER == module ]]; then returns ports:gateway; else returns "${unmarked[@]}"; fi
    returns visitors:shop:2026-12-25
    people tags:rain:2:accounts 100 200 | send

    hllguard adopt -u "$URI" --policy policy.json
    returns "${unmarked[@]}" visitors:shop:2026-12-25

    jq '.hllguard_policy = 2 | .key_file = "k1" | .previous = [] | .counters[] |= del(.fresh) + {window: 604800}' \
        "$FIXTURES/v1-policy.json" >second.json
    send <<<'POLICY second.json'
    returns "${unmarked[@]}" visitors:shop:2026-12-25
    people tags:rain:3:accounts 200 200 | send
    counts "$(echo tags:rain:{1..3}:accounts)" 400
    hllguard compare -u "$URI" --policy policy.json tags:rain:{1..3}:accounts
    redis main -x SET stored-union <"$FIXTURES/v1-package.hll"
    refused 'count people twice' <<<'PFCOUNT stored-union tags:rain:3:accounts'
    hllguard adopt -u "$URI" stored-union -K k1 --scope tags:rain
    counts 'stored-union tags:rain:3:accounts' 400
    seq -f 192.0.2.%g 101 250 | pfadd visitors:shop:2026-12-26 | send
    counts 'archive:shop:2026-12-24 archive:shop:2026-12-26' 250

    seq 200 | pfadd ports:gateway | refused 'delete it'
    { echo 'DEL ports:gateway' && seq 200 | pfadd ports:gateway; } | send
    counts ports:gateway 200
}

# hllguard add has no PFMERGE.
if [[ $WRITER != add ]]; then
    test_a_merge_carries_the_mark_and_the_companions() {
        begin
        start
        { people tag:1 && people tag:2 5000 && people day:1 && people own:a &&
            printf '%s\n' 'PFMERGE tag:3 tag:1 tag:2' 'PFMERGE month:1 day:1' 'PFMERGE own:b own:a' \
                'PFMERGE week day:1 day:2' 'PFCOUNT week month:1' &&
            for key in tag:3 month:1 own:b; do people $key 8000 && echo "PFCOUNT $key"; done; } | right
        counts witness:3 18000
        counts tag-archive:3 18000
        printf '%s\n' 'DEL tag:3' 'PFMERGE tag:3 tag:8 tag:9' | send
        says 0 main EXISTS witness:3
        people week 0 10 | refused counter
        refused 'count people twice' <<<'PFMERGE day:1 tag:1'
        refused 'earlier union.*delete it' <<<'PFMERGE week own:a'
        printf '%s\n' 'DEL week' 'PFMERGE week own:a' 'PFCOUNT week' | right
    }

    test_a_month_goes_on_gathering_days_across_the_changes() {
        begin
        { people day:1 && echo 'PFMERGE month:1 day:1'; } | history
        start
        { people day:2 2000 && echo 'PFMERGE month:1 day:2' && echo 'PFMERGE month:2 day:2' &&
            echo 'PFCOUNT month:1 month:2' && change_to k2,k1 && people day:3 4000 &&
            echo 'PFMERGE month:2 day:3' && people month:2 5000 && printf 'PFCOUNT month:%s\n' 1 2; } | right
    }
fi
