# shellcheck shell=bash
# Six applications with history, through a switch-on, a rotation, a rollback and a second switch-on,
# and then under attack. Source it after writer.bash.
# shellcheck source=tests/hardened/writers/habits.bash
. "$WRITERS/habits.bash"

# live NAME: writes the file life, which has the commands of steps 4 to 23. Each change
# comes in the middle of a step, and the old master is dropped as soon as no union needs it.
live() {
    local step changes=([4]='k1,plain' [8]=k1+k2 [9]='k2,k1' [13]=k2+plain [14]='plain,k2'
        [18]=plain+k3 [19]='k3,plain' [23]=k3)
    # shellcheck disable=SC2034 # for policy
    COUNTERS=${HABIT_COUNTERS[$1]}
    begin
    for step in 1 2 3 4; do "habit_$1" $step; done | history
    policy policy.json plain+k1
    switch_on
    for step in {4..23}; do
        if [[ ${changes[step]:-} ]]; then
            ((step == 8 || step == 13 || step == 18 || step == 23)) || "habit_$1" "$step"
            change_to "${changes[step]}"
        fi
        "habit_$1" "$step"
    done >life
}

# inflating [SHAPE]: elements that a plain sketch counts as far more.
inflating() { hllguard attack inflate -n 16384 --tries 1000000 --shape "${1:-uuid4}" --seed 1 2>attack.log; }

# withstands KEY BEFORE [SHAPE]: that key had so many people, and the attack fools only the twin.
withstands() {
    inflating "${3:-}" >attack
    pfadd "$1" <attack | send
    counts "$1" $(($2 + $(wc -l <attack)))
    cut -f 3 replies >count
    json count '. > 200000'
}

test_mastodon() {
    live mastodon
    right <life
    withstands activity:logins:$((1700006400 + 23 * 42 * 86400)) 1000
}

test_gitlab() {
    live gitlab
    right <life
    withstands '{hll_counters}_g_edit_by_sfe-2026-33' 1000
}

test_ichnaea() {
    live ichnaea
    right <life
    withstands apiuser:locate:k1:2026-02-22 1000 ipv4:11.0.0.0/8
}

test_sentry() {
    live sentry
    grep -v moved life | right
    withstands ts:300:480138:2 1000
}

# A value that travels loses its bridge. So issues cannot be merged across a change, and a key that
# takes such a value in cannot be united with older keys until those leave the window.
test_sentry_merging_issues_is_refused_but_not_misled() {
    live sentry
    send <life
    equal "$(grep -c '^PFMERGE ts.*count people twice' replies) of $(grep -c '^PFMERGE ts' life)" '4 of 24'
    equal "$(grep -c '^PFMERGE tmp.*count people twice' replies) of $(grep -c '^PFMERGE tmp' life)" '12 of 48'
    # The replay goes on after a refusal, where the application would stop.
    sed -i '/^EVAL.*ERROR/,+1d' replies
    wrong_counts | empty -
}

# Its key never ends, so it stays plain through every change until it is recounted.
test_busuanzi() {
    live busuanzi
    right <life
    hllguard adopt -u "$URI" --policy policy.json --recount
    withstands bsz:site_uv:example.org 5400
}

# A package cannot see into a script, and says so.
test_rbay() {
    live rbay
    right <life
    inflating >attack
    pfadd 'items:views#24' <attack |
        sed "s/^PFADD /EVAL \"return redis.call('PFADD', KEYS[1], unpack(ARGV))\" 1 /" | send
    if [[ $WRITER == module ]]; then
        counts 'items:views#24' "$(wc -l <attack)"
    else
        warned 'script.*items:views#|items:views#.*script'
    fi
}
