#!/usr/bin/env bash
# No verdict of evaluate is better than its run has earned, or worse than its outsider can cause.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

# The smallest budgets that are ample for most attacks.
AMPLE=(--honest 5000 --send 32768 --tries 600000 --probes 524288 --trials 1)
FEW=(--honest 5000 --send 32768 --tries 600000 --trials 1)

verdict_is() { json out "defence(\"$1\").verdict == \"$2\""; }

# Runs the command that the report in the file out gives for deciding its verdicts.
follow_advice() { eval "expect $1 $(query out 'some(.advice.deciding_command // empty)')"; }

test_attacks_that_run_out_of_budget_are_inconclusive() {
    local run=(hllguard evaluate --attack twin-reset --attack subsets --defence public --trials 1)
    expect 3 "${run[@]}" --fail-on public
    has out '^This run is inconclusive'
    lacks out 'held|holds'
    has out '^Only some of the attacks were run'
    has out 'twin-reset is inconclusive: decide it with --probes [0-9]+'
    has err 'public is inconclusive'
    has err 'to decide it, run: hllguard evaluate --seed 1 --defence public'
    expect 0 "${run[@]}" --json
    verdicts twin-reset,subsets inconclusive=public
    json out 'all(.rows[]; .decided_by.probes > 1000000 and .decided_by.send == null
        and (.note | test("--probes")) and all(.trials[]; .verdict == "inconclusive"))'
}

test_the_named_budgets_decide_each_row() {
    local attack shape
    for attack in $(listed attacks attack | grep -vxE 'control|order-.*|.*dodge'); do
        [[ $attack == respell ]] && shape=uuid4 || shape=bytes:24
        local run=(hllguard evaluate --honest 20000 --trials 1 --attack "$attack" --shape "$shape"
            --defence public --json)
        expect 0 "${run[@]}" --send 3 --tries 5 --probes 7
        verdicts "$attack" inconclusive=public
        # shellcheck disable=SC2046 # the options are several words
        expect 0 "${run[@]}" $(query out '.rows[0].decided_by | to_entries[] | select(.value) | "--\(.key) \(.value)"')
        verdicts "$attack" broken=public
    done
}

test_a_defence_that_is_not_open_to_an_attack_still_needs_a_real_one() {
    local run=(hllguard evaluate "${FEW[@]}" --json --defence keyed-scoped)
    expect 3 "${run[@]}" --probes 1000 --fail-on keyed-scoped
    verdicts reply-deflate,count-inflate inconclusive=keyed-scoped
    verdicts low-rank,respell holds=keyed-scoped
    json out 'defence("keyed-scoped") | .verdict == "inconclusive" and .untested == ["reply", "twin"]'
    json out '[.rows[].defence] | unique == ["keyed-scoped"]'
    follow_advice 0
    verdict_is keyed-scoped holds
    verdicts twin-reset inconclusive=keyed-scoped
    json out '.advice.deciding_command == null'
}

test_few_probes_do_not_clear_a_shared_scope() {
    local run=(hllguard evaluate "${FEW[@]}" --probes 1000 --defence keyed-shared --fail-on keyed-shared --json)
    expect 1 "${run[@]}"
    verdicts reply-deflate inconclusive=keyed-shared
    json out 'defence("keyed-shared").broken_by == [["respell"]]'
    expect 3 "${run[@]}" --shape int:1-1000000000
    verdict_is keyed-shared inconclusive
    follow_advice 1
}

test_a_run_without_the_undefended_count_opens_with_its_worst_defence() {
    local run=(hllguard evaluate "${AMPLE[@]}" --outsider "choose,respell" --defence keyed-scoped)
    expect 0 "${run[@]}" --defence keyed-shared
    has out '^An outsider can make this count wrong. That is with the defence keyed-shared;'
    has out '^- Up: 32,768 identifiers; 33 s .* must respell'
    expect 0 "${run[@]}"
    has out '^The count held in this run. That is with the defence keyed-scoped;'
    lacks out '^- Up|Only some of the attacks'
}

test_a_costly_hash_exhausts_a_search_that_breaks_the_public_count() {
    expect 3 hllguard evaluate --honest 100000 --send 50000 --tries 200000 --trials 1 --outsider choose \
        --defence public --fail-on unkeyed-digest --json
    verdicts inflate broken=public inconclusive=unkeyed-digest
    follow_advice 1
}

test_attacks_that_were_left_out_leave_a_defence_undecided() {
    expect 3 hllguard evaluate "${AMPLE[@]}" --attack=inflate --attack low-rank --defence keyed-scoped \
        --fail-on keyed-scoped --json
    verdicts inflate,low-rank holds=keyed-scoped
    follow_advice 0
    # Every capability is tested here, but not by the attack that works.
    expect 3 hllguard evaluate "${AMPLE[@]}" --shape bytes:176 --outsider choose --attack low-rank \
        --defence secret-salt --fail-on secret-salt
    has out 'collide might break it'
    expect 1 hllguard evaluate "${AMPLE[@]}" --attack inflate --fail-on keyed-scoped --fail-on public
    expect 3 hllguard evaluate "${AMPLE[@]}" --attack daily --defence keyed-witness --fail-on keyed-witness --json
    verdicts daily detected=keyed-witness
}

test_every_sketch_meets_every_attack_or_a_reason() {
    local sketch
    for sketch in kmv martingale hll++; do
        expect 1 hllguard evaluate "${AMPLE[@]}" --sketch $sketch --defence keyed-shared \
            --fail-on keyed-shared --shape int:1-1000000000 --json
        equal "$(query out '.rows[].attack')" "$(listed attacks attack)"
        verdicts reply-inflate broken=keyed-shared
        json out 'all(.rows[]; (.verdict == "not-applicable") == (.reason | length > 20))'
    done
}

test_cells_under_a_secret_seed_say_what_they_assume() {
    local run=(hllguard evaluate "${AMPLE[@]}" --attack inflate)
    expect 0 "${run[@]}" --json
    json out 'all(.rows[]; (.note // "" | test("assumes the seed stays secret")) == (.defence == "secret-seed"))'
    expect 0 "${run[@]}"
    has out '^inflate +BROKEN +holds\* '
    has out 'under secret-seed assumes the seed stays secret'
}

test_the_outsider_sets_what_applies() {
    expect 0 hllguard evaluate "${AMPLE[@]}" --outsider choose,count --json --fail-on keyed-shared
    verdicts low-rank,below-count broken=public holds=keyed-shared
    verdicts below-state,reply-inflate,respell not-applicable=all
    json out 'row("reply-inflate"; "public") | .needs == ["choose", "reply", "twin"]
        and (.reason | test("lacks reply,twin"))'
    json out '.settings.outsider == ["choose", "count"] and defence("public").broken_by == [["choose"]]'
    # The stored value gives the count away.
    expect 1 hllguard evaluate "${AMPLE[@]}" --outsider 'choose, registers, twin' --json \
        --defence keyed-shared --fail-on keyed-shared
    json out 'defence("keyed-shared").broken_by == [["choose", "registers", "twin"]]'
    expect 0 hllguard evaluate "${AMPLE[@]}" --twins 0 --reads 0 --attack control --json
    json out '.settings.outsider == ["choose", "respell", "reply"]'
}

test_identifiers_that_the_service_assigns_are_harmless() {
    expect 0 hllguard evaluate "${AMPLE[@]}" --outsider none --fail-on public
    has out '^The count held in this run'
    has out '^We assumed an outsider who can only send'
    has out 'Nothing needs to change'
    lacks out 'keygen|BROKEN  |secret key|if the seed'
    expect 1 hllguard evaluate "${AMPLE[@]}" --outsider respell --fail-on public --json
    json out '.advice.remedy == "canonical-form"'
}

test_a_capability_that_no_attack_can_use_is_not_cleared() {
    expect 3 hllguard evaluate "${AMPLE[@]}" --outsider respell --shape port --fail-on public
    has out 'no attack really tested an outsider who can respell'
    has err 'leave respell out of --outsider'
    expect 3 hllguard evaluate "${AMPLE[@]}" --outsider twin,reply --fail-on keyed-shared
    has err 'add choose to --outsider; if not, leave out twin'
    expect 1 hllguard evaluate "${AMPLE[@]}" --outsider twin,reply,choose --defence keyed-shared --fail-on keyed-shared
    expect 0 hllguard evaluate "${AMPLE[@]}" --outsider reply --defence keyed-shared --fail-on keyed-shared
}

test_a_small_block_against_the_whole_internet_is_harmless() {
    local run=(hllguard evaluate --honest-shape ipv4:0.0.0.0/0 --trials 1 --defence public
        --fail-on public --json --outsider 'choose,count,reply,registers,twin')
    expect 0 "${run[@]}" --shape ipv4:192.0.2.0/24
    json out '.settings.honest == 100000 and all(.rows[] | select(.factor); .verdict == "holds" and .sent <= 256)'
    expect 1 "${run[@]}" --shape ipv4:198.18.0.0/16
}

test_a_stated_limit_on_reads_is_no_budget() {
    local run=(hllguard evaluate --outsider 'choose,count,twin' --trials 1 --defence keyed-shared
        --fail-on keyed-shared --json)
    expect 0 "${run[@]}" --reads 7
    json out 'all(.rows[] | select(.factor); .verdict == "holds" and .cost.reads <= 7)'
    expect 3 "${run[@]}" --reads 7 --send 100
    expect 1 "${run[@]}" --reads 365 --attack subsets
    json out 'row("subsets"; "keyed-shared") | .cost.reads == 365 and .factor > 1.07 and .factor < 1.11'
}

test_a_few_stored_values_break_a_scope_that_as_many_counts_do_not() {
    local run=(hllguard evaluate "${AMPLE[@]}" --twins 21 --reads 21 --defence keyed-shared
        --fail-on keyed-shared --json --attack register-inflate)
    expect 1 "${run[@]}" --outsider choose,twin,registers
    json out 'row("register-inflate"; "keyed-shared") | .cost.reads <= 21 and .cost.resets < 21 and .factor > 1.3'
    expect 3 "${run[@]}" --outsider choose,twin,count --attack count-inflate
    verdicts register-inflate not-applicable=all
    verdicts count-inflate holds=all
}

test_a_stated_limit_on_twins_is_kept() {
    expect 0 hllguard evaluate --honest 5000 --send 60000 --tries 1000 --trials 1 --twins 2 --defence keyed-shared --json
    json out 'all(.rows[] | select(.factor); .cost.resets < 2)'
    verdicts subsets,twin-reset holds=keyed-shared
    verdicts reply-inflate,count-inflate broken=keyed-shared
}

test_an_archive_holds_where_a_shared_scope_falls() {
    expect 0 hllguard evaluate "${AMPLE[@]}" --defence keyed-shared --fail-on keyed-archive --json
    verdicts reply-inflate,count-deflate,daily,respell broken=keyed-shared holds=keyed-archive
    verdicts below-state holds=keyed-archive
}

test_an_alarm_just_below_the_truth_is_dodged() {
    expect 0 hllguard evaluate --honest 2000 --send 100000 --threshold 100000 --attack below-state \
        --defence public --defence keyed-scoped --trials 1 --json
    json out 'defence("public") | .alarm.dodged == "yes" and .alarm_dodged.true_count == 102000'
    json out 'defence("public").alarm.set_off == "inconclusive" and defence("keyed-scoped").alarm_dodged == null'
}

test_an_alarm_just_above_the_honest_count_is_set_off() {
    expect 0 hllguard evaluate --threshold 102000 --attack inflate --tries 4000000 --defence public \
        --defence keyed-scoped --json
    json out 'defence("public") | .alarm.set_off == "yes" and .alarm_set_off.true_count < 101000'
    json out 'defence("keyed-scoped").alarm_set_off == null'
}

test_an_alarm_gets_a_no_only_from_a_full_test() {
    local run=(hllguard evaluate "${AMPLE[@]}" --outsider choose --defence keyed-scoped --json)
    expect 0 "${run[@]}" --threshold 20000
    json out 'defence("keyed-scoped").alarm == {set_off: "no", dodged: "no"}'
    expect 0 "${run[@]}" --threshold 200000
    json out 'defence("keyed-scoped").alarm == {set_off: "no", dodged: "inconclusive"}'
}

test_nothing_is_sent_from_outside_the_shape() {
    seq -f 192.0.2.%.0f 0 20 >users
    expect 0 hllguard evaluate --shape ipv4:192.0.2.0/26 --honest-file users --json
    json out 'all(.rows[] | select(.factor); .true_count <= 64) and row("control"; "public").true_count == 64'
}

test_the_advised_policy_cures_a_real_server() {
    local shape
    for shape in uuid4:uuid ipv4:10.0.0.0/8:ip ipv6:2001:db8::/32:ip64 port:; do
        rm -rf master.key "${shape##*:}x".*
        expect 0 hllguard evaluate "${AMPLE[@]}" --shape "${shape%:*}" --outsider choose --defence public
        sed -n '/^== What to do/,/^== Every/s/^    //p' out >advice
        grep '^hllguard' advice | bash -e
        grep '^{' advice >policy.json
        equal "$(query policy.json '.counters[0].canon // ""')." "${shape##*:}."
        has advice '^loadmodule .*/hllguard-module.so .*/policy.json$'
        expect 0 hllguard policy policy.json visitors:2026-12-25
        [[ $shape != ipv6* ]] || continue # those share one /64
        if server_before 7.0; then # the module refuses to load there, and says why
            expect 1 "$REDIS_SERVER" --port 0 --unixsocket old.sock --loadmodule "$BUILD/hllguard-module.so" "$PWD/policy.json"
            has out '7\.0'
            continue
        fi
        start_redis "${shape##*:}x" --loadmodule "$BUILD/hllguard-module.so" "$PWD/policy.json"
        hllguard attack few-registers --shape "${shape%:*}" --registers 512 -n 2000 >chosen
        (($(hllguard count chosen) < 600))
        xargs redis-cli -s "${shape##*:}x.sock" PFADD visitors:2026-12-25 <chosen
        (($(redis "${shape##*:}x" PFCOUNT visitors:2026-12-25) > 1800))
    done
    # Under the advised form, an outsider's whole /64 is one visitor.
    hllguard attack inflate --shape ipv6:2001:db8::/64 --tries 100000 -n 50 >chosen
    equal "$(hllguard token -K master.key --scope s --canon ip64 chosen | sort -u | wc -l)" 1
}

test_a_bad_outsider_is_refused() {
    refuses 2 'unknown capability "reads"; choose from choose' hllguard evaluate --outsider choose,reads
    refuses 2 'unknown capability ""' hllguard evaluate --outsider choose,
    refuses 2 'stands alone' hllguard evaluate --outsider none,choose
    refuses 2 'add twin' hllguard evaluate --outsider choose --twins 3
    refuses 2 'add count' hllguard evaluate --outsider choose --reads 3
    refuses 2 'not both' hllguard evaluate --honest-shape port --honest-file /dev/null
}

test_no_capability_after_a_space_is_dropped() {
    expect 1 hllguard evaluate "${AMPLE[@]}" --outsider ' choose twin , reply ' --json \
        --defence keyed-shared --fail-on keyed-shared
    json out '.settings.outsider == ["choose", "reply", "twin"]'
    refuses 2 'unknown capability "and"' hllguard evaluate --outsider 'choose and count'
}

test_a_short_file_of_candidates_is_not_taken_to_be_harmless() {
    local run=(hllguard evaluate --outsider choose --trials 1 --defence public --fail-on public --json)
    hllguard attack inflate --shape uuid4 --tries 3000000 -n 3000 >chosen
    expect 3 "${run[@]}" --candidates chosen --send 5
    follow_advice 1
    elements 0 1000 >plain
    expect 3 "${run[@]}" --candidates plain --send 5
    follow_advice 0
}

test_no_budget_is_asked_for_a_search_that_cannot_succeed() {
    local sketch
    for sketch in --sketch=kmv --product=postgresql-hll; do
        expect 0 hllguard evaluate "$sketch" --outsider choose,count,registers --honest 50 \
            --send 50000 --tries 1000000 --trials 1 --defence keyed-scoped --fail-on keyed-scoped --json
        json out '[.rows[] | select(.attack == "below-state") | .verdict, .note] |
            .[0] == "holds" and (.[1] | test("still exact"))'
    done
}

test_an_attack_that_sent_nothing_clears_nothing_alone() {
    expect 3 hllguard evaluate --honest 0 --outsider choose,registers --attack below-state \
        --send 50000 --tries 1000000 --trials 1 --defence keyed-scoped --fail-on keyed-scoped --json
    follow_advice 0
}

test_no_more_is_advised_than_send_takes() {
    expect 0 hllguard evaluate --honest 11200000 --outsider choose,twin,count --attack subsets \
        --defence public --send 100 --trials 1 --json
    json out '.rows[0].decided_by.send == 50000000'
}

test_chosen_identifiers_in_a_file_are_not_blamed_on_the_estimator() {
    local option run=(hllguard evaluate --attack control --send 5000 --trials 1 --defence public)
    hllguard attack inflate --shape uuid4 --tries 3000000 -n 3000 >chosen
    for option in --honest-file --candidates; do
        expect 0 "${run[@]}" "$option" chosen
        has out '^Your file seems to hold identifiers that were chosen'
        has out '^Key the hash'
        lacks out 'estimator'
    done
    hllguard attack control --shape uuid4 -n 1000 >plain
    expect 0 "${run[@]}" --honest-file plain --estimator raw
    has out '^This estimator is out of its range'
    expect 0 "${run[@]}" --honest-file plain --estimator raw --defence keyed-scoped
    has out '^This estimator is out of its range'
}

test_a_count_that_held_says_how_far_it_was_pushed() {
    expect 0 hllguard evaluate --product duckdb --outsider choose --shape ipv4:10.0.0.0/16 \
        --honest-shape ipv4:0.0.0.0/0 --defence public
    has out '^The count held in this run'
    has out '^- No final count was off by more than [0-9.]+%. We call'
    has out '65.0%'
}

run_tests
