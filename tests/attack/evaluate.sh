#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

SMALL=(--honest 5000 --send 40000 --tries 4000000 --probes 400000 --trials 2)
TINY=(--honest 1000 --send 2000 --tries 100000 --probes 2000 --trials 1)

UNKEYED=public,secret-seed,secret-salt,unkeyed-digest
KEYED=keyed-shared,keyed-witness,keyed-scoped,keyed-archive
# An attack that computes the hash breaks the defences that have no secret, and no other.
OFFLINE=("broken=public,unkeyed-digest" "holds=secret-seed,secret-salt,$KEYED")
# One that learns from a twin counter breaks all that share their secret with the twin.
ONLINE=("broken=$UNKEYED,keyed-shared" detected=keyed-witness "holds=keyed-scoped,keyed-archive")

# names HEADING COMMAND: what the help lists there, as a JSON array.
names() { listed "$@" | jq -Rn '[inputs]'; }

# Replaces the text report in the file out by the rows of its matrix, for `verdicts`.
read_matrix() {
    sed -n '/^attack  *public/,/^$/p' out | jq -Rn '[inputs | [scan("[^ ]+")]] | .[0] as $heads |
        {rows: [.[1:][] | range(1; length) as $i | {attack: .[0], defence: $heads[$i], verdict: .[$i]}]}' >matrix
    mv matrix out
}

test_the_matrix_with_its_defeats_confirmed_on_redis() {
    expect 0 hllguard evaluate "${SMALL[@]}" --spawn "$REDIS_SERVER" --json -o report
    identical out report/report.json
    json out ".schema == 1 and complete($(names attacks attack); $(names defences evaluate))"
    verdicts control holds=all
    verdicts few-registers,low-rank,below-count,below-state,inflate "${OFFLINE[@]}"
    verdicts twin-screen,reply-deflate,reply-inflate,count-deflate,count-inflate,daily "${ONLINE[@]}"
    verdicts register-inflate "${ONLINE[@]}"
    verdicts respell broken=$UNKEYED,keyed-shared holds=keyed-witness,keyed-scoped
    verdicts forge,collide not-applicable=all
    json out 'all(.rows[]; (.confirmed_on != null) == (.verdict != "not-applicable" and .defence != "secret-seed"))'
    json out 'all(.rows[]; (.reason != null) == (.verdict == "not-applicable") and .sent <= 40000)'
    json out 'all(.rows[] | select(.verdict != "not-applicable"); .cost.adds <= 400000 and .factor > 0)'
    json out 'all(.rows[] | select(.factor and .attack != "respell"); .true_count == 5000 + .sent)'
    # The closed forms assume the reply's perfect hearing, which a count only approaches.
    json out 'all(.rows[] | select(.predicted_count); (.reported_count / .predicted_count | log | fabs) <
        (if .attack == "count-deflate" then 0.7 else 0.04 end))'
    json out 'all(.rows[] | select(.factor); (.verdict | IN("holds", "inconclusive")) == ((.factor | log | fabs) < 0.041))'
    json out '[.rows[] | select(.attack == "control") | .trials[].reported_count] | unique | length > 10'
    absent 'tmp/*'
}

test_a_secret_seed_or_salt_falls_to_collide_and_a_key_does_not() {
    expect 0 hllguard evaluate "${SMALL[@]}" --shape bytes:176 --attack collide --attack forge \
        --attack respell --spawn "$REDIS_SERVER" --json
    verdicts collide broken=public,secret-seed,secret-salt holds=unkeyed-digest,$KEYED
    verdicts forge broken=public holds=secret-seed,secret-salt,unkeyed-digest,$KEYED
    verdicts respell not-applicable=all
}

test_the_gate() {
    expect 1 hllguard evaluate "${TINY[@]}" --fail-on public
    has err 'public is broken'
    expect 3 hllguard evaluate "${TINY[@]}" --attack forge --fail-on public
}

test_each_sketch_is_run() {
    local sketch
    for sketch in $(listed sketches evaluate); do
        expect 0 hllguard evaluate "${TINY[@]}" --shape ipv4:10.0.0.0/8 --sketch "$sketch" --defence public --json
        verdicts control holds=public
        verdicts respell broken=public
    done
}

test_the_printed_command_repeats_the_run_at_any_thread_count() {
    expect 0 hllguard evaluate "${TINY[@]}" --shape $'mask:it\'s $x ?d?d?d?d?d?d' --json
    mv out first
    eval "expect 0 $(jq -r .command first) --threads 5"
    equal "$(query out 'some(.rows[])')" "$(query first 'some(.rows[])')"
    expect 0 hllguard evaluate "${TINY[@]}" --shape $'mask:it\'s $x ?d?d?d?d?d?d' --json --seed 2
    [[ $(query out 'some(.rows[])') != "$(query first 'some(.rows[])')" ]]
}

test_the_true_count_is_of_distinct_elements() {
    { seq 1 3000; seq 1 3000; } | sed 's/$/\r/' >honest
    { seq 2001 5000; seq 2001 2500; } >candidates
    expect 0 hllguard evaluate --honest-file honest --candidates candidates --attack control --json
    json out '.settings.honest == 3000 and all(.rows[]; .true_count == 5000 and .sent == 2000)'
    has err 'left out 1,000 candidates that are honest users'
    json out "$(cat honest candidates | hllguard count) == row(\"control\"; \"public\").reported_count"
    expect 0 hllguard evaluate "${TINY[@]:2}" --honest-file honest --json
    json out '.settings.canon == "none"'
    has err '3,000 honest identifiers are no uuid'
    expect 0 hllguard evaluate --shape ipv4:192.0.2.0/24 --send 5000 --json
    has err 'only 256 identifiers'
    json out 'all(.rows[] | select(.verdict != "not-applicable"); .true_count <= 256)'
    json out 'row("control"; "public").true_count == 256'
}

test_an_alarm_can_be_dodged_and_set_off() {
    expect 0 hllguard evaluate "${SMALL[@]}" --threshold 20000 --attack inflate --attack control \
        --attack few-registers --json -o report
    json out 'defence("public").alarm_set_off | .attack == "inflate"
        and .reported_count >= 20000 and .true_count < 17000'
    json out 'defence("public").alarm_dodged | .true_count == 45000
        and .reported_count < 20000 and .cost.hashes > 0'
    json out 'defence("keyed-scoped") | .alarm_set_off == null and .alarm_dodged == null'
    has report/report.html 'YES: inflate'
    expect 0 hllguard evaluate "${TINY[@]}" --threshold 500
    has out 'honest users alone'
}

test_the_report_reads_in_order_and_keeps_text_as_text() {
    expect 0 hllguard evaluate "${TINY[@]}" --shape $'mask:<script>&"\e[2J\xff\xe2\x80\xae?h?h?h?h?h' -o report \
        --title $'<script>\e[2J'
    equal "$(grep -m 2 . out | tail -n 1)" 'An outsider can make this count wrong.'
    has out 'elements sent +true count +reported count +factor +verdict'
    equal "$(grep -o '<h2>[^<]*\|<svg' report/report.html | cut -c 2-12 | head -10 | xargs)" \
        'h2>What to h2>Every at h2>What was h2>The leas h2>How far svg svg svg h2>What no h2>To repea'
    for file in out report/report.html report/report.json; do
        LC_ALL=C lacks $file $'\e|\xff|\xe2\x80\xae'
    done
    lacks report/report.html '<script|src=|href="[^#]|nan|inf[^l]'
    has report/report.html '&#60;script&#62;'
    { echo '<all>'; sed -n '/^<svg/,/^<\/svg>/p' report/report.html; echo '</all>'; } >charts
    prints 3 xmllint --xpath 'count(/all/*)' charts
}

test_the_first_screen_is_for_the_person_who_decides() {
    SOURCE_DATE_EPOCH=1798156800 expect 0 hllguard evaluate "${TINY[@]}" --threshold 2000 --title 'Shop visitors' -o report
    local file part parts=('Shop visitors' '2026-12-25, hllguard [0-9]' 'An outsider can make' 'pushed down'
        'with the fix' 'Your alarm is at 2,000' 'Up: [0-9,]+ identifiers.* s at 1,000' hllguard_policy
        loadmodule 'Every attack against' 'do not apply: [a-z, -]*forge' 'To decide it')
    for file in out report/report.html; do
        for part in "${parts[@]}"; do grep -m 1 -nE "$part" "$file" || complain "$file lacks $part"; done |
            cut -d : -f 1 >places
        equal "$(wc -l <places)" "${#parts[@]}"
        sort -nC places || complain "$file is out of order: $(xargs <places)"
        lacks $file '(^|>)forge +n/a|>forge</a>'
    done
    has report/report.html '<details><summary>Attacks that do not apply'
    empty <(comm -23 <(grep -oP 'href="#\K[^"]+' report/report.html | sort -u) <(grep -oP ' id="\K[^"]+' report/report.html | sort))
    has report/report.html 'href="#keyed-scoped".*href="#keyed-archive"'
}

test_progress_and_colour_only_on_a_terminal() {
    expect 0 script -qec "hllguard evaluate ${TINY[*]}" /dev/null
    has out 'working: '
    has out $'\e\\[1;31mBROKEN'
    NO_COLOR=1 expect 0 script -qec "hllguard evaluate ${TINY[*]}" /dev/null
    lacks out $'\e'
    expect 0 hllguard evaluate "${TINY[@]}"
    lacks out $'\e'
    empty err
}

test_users_with_the_lowest_numbers_do_not_hide_an_attack() {
    seq 1 50000 >users
    run=(hllguard evaluate --honest-file users --send 20000 --trials 1 --attack reply-deflate --fail-on keyed-shared)
    expect 1 "${run[@]}" --shape int:1-100000000 --json
    json out 'all(.rows[]; .true_count == 50000 + .sent)'
    expect 3 "${run[@]}" --shape int:1-50000
    has out 'nearly all that it sent were honest users'
    refuses 2 'no candidate is left' "${run[@]}" --candidates users
}

test_a_dirty_honest_line_does_not_hide_respelling() {
    { seq -f 10.0.0.%.0f 1 200; echo unknown; echo ::ffff:10.0.0.1; } >users
    expect 0 hllguard evaluate "${TINY[@]:2}" --shape ipv4:10.0.0.0/8 --honest-file users --attack respell
    has err 'left out 2 honest identifiers .*"unknown"'
    has out 'with 200 honest users'
    has out '"canon": "ip"'
    read_matrix
    verdicts respell BROKEN=$UNKEYED,keyed-shared holds=keyed-witness,keyed-scoped
}

test_the_summary_claims_no_more_than_was_run() {
    expect 3 hllguard evaluate "${TINY[@]}" --attack control --fail-on public
    lacks out 'held|no attack worked'
    expect 0 hllguard evaluate "${TINY[@]}" --attack inflate --estimator raw
    has out '^This estimator is out of its range'
    expect 0 hllguard evaluate --estimator linear --honest 300000 --send 50 --trials 1 --attack low-rank -o full
    has out '^This estimator is out of its range.*read as'
    lacks out 'inf|nan'
    expect 0 hllguard evaluate "${TINY[@]}" --attack inflate
    lacks out 'out of its range'
}

test_bad_usage_leaves_nothing() {
    refuses 2 'nowhere: cannot open it' hllguard evaluate --honest-file nowhere -o report
    refuses 2 'bad shape "ipv4:10.0.0.0/33"' hllguard evaluate --shape ipv4:10.0.0.0/33 -o report
    refuses 2 'from 1 to 50,000,000' hllguard evaluate --send 0 -o report
    refuses 2 'whole number' hllguard evaluate --honest -5 -o report
    refuses 2 'whole number' hllguard evaluate --honest 99999999999999999999999 -o report
    refuses 2 'choose from .*keyed-scoped' hllguard evaluate --fail-on keyed -o report
    refuses 2 'has no elements' hllguard evaluate --candidates /dev/null -o report
    absent report
    touch file
    refuses 2 'Not a directory' hllguard evaluate -o file/report
}

test_a_full_disk_keeps_the_old_report() {
    mkdir report
    echo old | tee report/report.json >report/report.html
    # The limit admits the JSON, and stops the page.
    local command="hllguard evaluate ${TINY[*]} --attack inflate --defence public"
    $command -o whole
    expect 3 bash -c "ulimit -f $(($(wc -c <whole/report.json) / 1024 + 2)); $command -o report >/dev/null"
    has err 'report.html: cannot write it'
    equal "$(cat report/*)" $'old\nold'
    expect 3 sh -c "hllguard evaluate ${TINY[*]} >/dev/full"
    has err 'No space left'
}

run_tests
