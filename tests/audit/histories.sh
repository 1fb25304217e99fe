#!/usr/bin/env bash
# Six honest applications, audited before a switch-on, and all through it, a rotation, a rollback and
# a second switch-on. WRITER=python or WRITER=node replaces the module.
: "${WRITER:=module}"
# shellcheck source=tests/hardened/writers/writer.bash
. "$(dirname "$0")/../hardened/writers/writer.bash"
# shellcheck source=tests/hardened/writers/habits.bash
. "$WRITERS/habits.bash"
# shellcheck source=tests/audit/audit.bash
. "$(dirname "$0")/audit.bash"

# Everything is checked, and nothing is called tampering.
accuses_nobody() {
    audit_of main -o report >out 2>err || equal $? 1
    lacks out 'signs of tampering|[Dd]elete'
    has report/report.prom '^hllguard_audit_complete 1'
}

# audited NAME: that application's life, with a witness on every counter. Each change comes in the
# middle of a step, and a master is dropped as soon as no union needs it.
audited() {
    local step changes=([4]='k1,plain' [8]=k1+k2 [9]='k2,k1' [14]='plain,k2' [19]='k3,plain' [23]=k3)
    COUNTERS=$(jq -c '.[] | .witness = {key: ("witness\(.keys | length)/" + .keys)}
        | if .scope then .witness.scope = "witness/" + .scope else . end' <<<"[${HABIT_COUNTERS[$1]}]" | paste -sd ,)
    begin
    for step in 1 2 3 4; do "habit_$1" $step; done | relay_plain >replies
    policy policy.json plain+k1
    accuses_nobody
    json report/report.json '[.keys[] | select(.kind == "counter") | [.findings[].rule]] | unique == [["unmarked"]]'
    switch_on
    for step in {4..23}; do
        "habit_$1" "$step" >>life
        if [[ ${changes[step]:-} ]]; then change_to "${changes[step]}" && "habit_$1" "$step"; fi >>life
        if [[ ${changes[step]:-} ]] || ((step % 5 == 1)); then
            relay <life >replies 2>warnings
            rm life
            if [[ ${changes[step]:-} ]]; then cp "policy-${changes[step]}" policy.json; fi
            accuses_nobody
        fi
    done

    # Once the old keys are accepted, new ones have only the findings that the caller expects.
    cp report/report.json baseline.json
    for step in 24 25; do "habit_$1" $step; done | relay >replies 2>warnings
    expect $(($# > 1)) audit_of main --baseline baseline.json --json
    json out "([.keys[].findings[] | select(.new) | .rule] | unique) == [${2:-}]"
}

test_mastodon() { audited mastodon; }
test_gitlab() { audited gitlab; }
test_ichnaea() { audited ichnaea; }
test_busuanzi() { audited busuanzi; }

# A value that travels between shards leaves its witness behind.
test_sentry() { audited sentry '"missing-companion"'; }

# A package cannot see into its script, so its keys stay plain.
test_rbay() { if [[ $WRITER == module ]]; then audited rbay; else audited rbay '"unmarked"'; fi; }

run_writer_tests
