#!/usr/bin/env bash
# A draft is switched on unedited under six applications' habits, on a server with their history.
# shellcheck source=tests/hardened/survey/survey.bash
. "$(dirname "$0")/survey.bash"
# shellcheck source=tests/hardened/writers/habits.bash
. "$ROOT/tests/hardened/writers/habits.bash"

# steps APPLICATION STEP...
steps() { for step in "${@:2}"; do "habit_$1" "$step"; done; }

begin() {
    serve
    steps "$1" 0 1 2 | play main
    record play main < <(steps "$1" 3)
}

# works APPLICATION [OPTION...]: every reply is within 5% of an unprotected server's.
works() {
    expect 0 hllguard policy --draft -u "$URI" "${@:2}"
    mv out policy.json
    expect 0 hllguard policy policy.json -u "$URI" --commands commands --strict
    start_redis control
    steps "$1" 0 1 2 3 | play control
    steps "$1" 3 4 5 6 | play control
    mv replies wanted
    switch_on
    steps "$1" 3 4 5 6 | play main
    lacks replies HLLGUARD
    empty <(paste wanted replies | awk '$1 != $2 && ($2 < 0.95 * $1 || $2 > 1.05 * $1)')
    expect 0 hllguard policy policy.json -u "$URI" --strict --json
    json out "any(.counters[].stored; .current > 0) == $([[ $1 == busuanzi ]] && echo false || echo true)"
}

for application in mastodon gitlab ichnaea busuanzi rbay; do
    eval "test_${application}_with_commands() { begin $application; works $application --commands commands; }
        test_${application}_without_commands() { begin $application; works $application; }"
done

# Temporary keys that are merged into twice, or are united with each other.
habit_scratch() {
    local now=day:2026-12-2$1 before=day:2026-12-2$(($1 > 0 ? $1 - 1 : 0))
    printf '%s\n' "PFADD $now u$1" "PFMERGE sum:$1 $now" "PFMERGE sum:$1 $before" "PFCOUNT sum:$1" \
        "PFMERGE new:$1 $now" "PFMERGE old:$1 $before" "PFCOUNT new:$1 old:$1" "DEL sum:$1 new:$1 old:$1"
}

test_temporary_keys_get_a_counter_when_they_need_one() {
    begin scratch
    works scratch --commands commands
    json policy.json '[.counters[1:][] | .window, .witness.expire] == [range(6) | 3600]'
    expect 1 hllguard policy --draft -u "$URI"
    has err 'KEYED ALREADY'
}

test_sentry_is_told_that_no_policy_works_and_none_does() {
    begin sentry
    expect 1 hllguard policy --draft -u "$URI" --commands commands
    has err 'NO POLICY WORKS'
    mv out policy.json
    expect 1 hllguard policy policy.json -u "$URI" --commands commands
    switch_on
    { travel ts:300:480018:2 old && habit_sentry 4 && travel ts:300:480024:2 new; } | play main
    denied HLLGUARD main PFMERGE total old new
}

run_module_tests
