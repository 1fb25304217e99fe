# shellcheck shell=bash
# How six real applications use their counters. habit_NAME STEP prints the commands of one visit to
# step number STEP, one on a line, for redis-cli or for writer.bash. Printing a step again repeats
# its people. The unions span at most four steps. HABIT_COUNTERS has the counters of each policy.

# shellcheck disable=SC2034
declare -A HABIT_COUNTERS=(
    [mastodon]='{"keys": "activity:logins:<day>", "scope": "logins", "window": 14515200},
        {"keys": "activity:tags:<id>:<day>:accounts", "scope": "tags:<id>", "window": 604800}'
    [gitlab]='{"keys": "{hll_counters}_<event*>-<year>-<week>", "scope": "events", "window": 2419200}'
    [ichnaea]='{"keys": "apiuser:<type>:<key>:<date>", "scope": "apiuser:<type>:<key>",
        "window": 604800, "canon": "ip"}'
    [sentry]='{"keys": "ts:<model>:<epoch>:<id>?e=<env>", "scope": "ts:<model>", "window": 86400},
        {"keys": "ts:<model>:<epoch>:<id>", "scope": "ts:<model>", "window": 86400}'
    [busuanzi]='{"keys": "bsz:site_uv:<site*>"}'
    [rbay]='{"keys": "items:views#<id>"}'
)

# crowd STEP [FORMAT]: 1,000 people on one line, of whom 800 also came in the step before.
crowd() {
    awk -v first=$(($1 * 200)) -v format="${2:-user%d-%d}" \
        'BEGIN { for (i = first; i < first + 1000; i++) printf " " format, i / 256, i % 256 }'
}

# series FORMAT FIRST INCREMENT LAST: names on one line.
series() { seq -s ' ' -f "$@"; }

# A step is six weeks. People log in on its first day. For a tag, a step is two days.
habit_mastodon() {
    local day=$((1700006400 + $1 * 42 * 86400)) tag_day=$((1700006400 + $1 * 2 * 86400))
    echo "PFADD activity:logins:$day$(crowd "$1")"
    echo "EXPIRE activity:logins:$day 15778476"
    echo "INCRBY activity:tags:7:$tag_day 1000"
    echo "PFADD activity:tags:7:$tag_day:accounts$(crowd "$1")"
    echo "EXPIRE activity:tags:7:$tag_day:accounts 1209600"
    echo "PFCOUNT $(series activity:logins:%.0f $((day - 27 * 86400)) 86400 $day)"
    echo "PFCOUNT $(series activity:logins:%.0f $((day - 167 * 86400)) 86400 $day)"
    echo "PFCOUNT $(series activity:tags:7:%.0f:accounts $((tag_day - 6 * 86400)) 86400 $tag_day)"
}

# A step is a week.
habit_gitlab() {
    local event week=$(($1 + 10)) months=()
    for event in g_edit_by_sfe i_code_review_user; do
        printf '%s\n' MULTI "PFADD {hll_counters}_$event-2026-$week$(crowd $(($1 + ${#event})))" \
            "EXPIRE {hll_counters}_$event-2026-$week 3628800" EXEC
        months+=("$(series "{hll_counters}_$event-2026-%g" $((week - 3)) 1 $week)")
    done
    printf 'PFCOUNT %s\n' "${months[0]}" "${months[*]}"
}

# A step is two days.
habit_ichnaea() {
    local back names=()
    for back in {0..6}; do names+=("apiuser:locate:k1:$(date -uI -d "2026-01-07 +$(($1 * 2 - back)) days")"); done
    echo "PFADD ${names[0]}$(crowd "$1" 10.0.%d.%d)"
    echo "EXPIRE ${names[0]} 691200"
    echo "INCR apilimit:k1:${names[0]##*:}"
    printf 'PFCOUNT %s\n' "${names[0]}" "${names[*]}"
}

# Stands for GET on one shard and SET on another: the value travels, and nothing else does.
travel() { echo "EVAL \"return redis.call('SET', KEYS[2], redis.call('GET', KEYS[1]))\" 2 $1 $2"; }

# A step is six hours. Issues 1 and 2 are on different shards, and issue 3 is merged into 1.
habit_sentry() {
    local hour=$((480000 + $1 * 6)) key
    for key in "$hour:1" "$hour:1?e=5" "$hour:2" "$hour:3" "$((hour / 24)):1" "$((hour * 360)):1"; do
        echo "PFADD ts:300:$key$(crowd $(($1 + ${key: -1})))"
        echo "EXPIREAT ts:300:$key 4000000000"
    done
    travel "ts:300:$hour:3" moved
    printf '%s\n' "DEL ts:300:$hour:3" "PFMERGE ts:300:$hour:1 ts:300:$hour:1 moved" 'DEL moved'
    echo "PFCOUNT $(series 'ts:300:%g:1?e=5' $((hour - 23)) 1 $hour)"
    for key in 1 2; do
        echo "PFMERGE tmp $(series "ts:300:%g:$key" $((hour - 23)) 1 $hour)"
        travel tmp gathered:$key
        echo 'DEL tmp'
    done
    printf '%s\n' 'PFMERGE total gathered:1 gathered:2' 'PFCOUNT total' 'DEL total gathered:1 gathered:2'
}

habit_busuanzi() {
    echo "PFADD bsz:site_uv:example.org$(crowd "$1")"
    echo 'PFCOUNT bsz:site_uv:example.org'
}

# A new item is listed in each step. A script adds its viewers, and the reply decides what counts.
habit_rbay() {
    echo "EVAL \"return redis.call('PFADD', KEYS[1], unpack(ARGV)) == 1 and redis.call('INCR', KEYS[2]) or 0\"" \
        "2 items:views#$1 items#$1$(crowd "$1")"
    echo "PFCOUNT items:views#$1"
}
