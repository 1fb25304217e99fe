#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_the_paper() {
    expect 0 hllguard reproduce paper --trials 8 --json -o paper
    json out '(.figures | length) == 38 and all(.figures[]; .agrees)'
    json out '[.figures[] | select(.random | not) | .ours == .published] | length == 21 and all'
    json out 'all(.figures[]; .margin < 0.15 * .published)'
    has paper/report.html '<svg'
}

test_accuracy() {
    expect 0 hllguard reproduce accuracy --trials 60 --json -o accuracy
    json out '.agrees and (.figures | length) == 15 and (.checks | length) == 2'
    json out '.figures[6] | .count == 44668 and .ours > 0.014 and .ours < 0.019 and .margin < 0.004'
    equal "$(grep -c '^ideal-64,ertl,' accuracy/accuracy.csv)" 130
    has accuracy/accuracy.csv '^ideal-32,raw,4000000000,60,-0\.[01]'
    has accuracy/accuracy.csv '^siphash,ertl,1000000,60,'
    equal "$(grep -c '<svg' accuracy/report.html)" 5
    refuses 2 'at least 50 trials' hllguard reproduce accuracy --trials 49
    refuses 2 'unknown format' hllguard reproduce paper --format csv
}

test_detection() {
    expect 0 hllguard reproduce detection --trials 2 --json
    json out '.agrees and .alarms_in_one_run == 0 and (.rows | length) == 68'
    row() { json out ".rows[] | select(.attack == \"$1\" and .honest == $2 and .send == 100000) | $3"; }
    row control 100000 '.wrong == 0 and .found_with_events == 0'
    row low-rank 10000 '.wrong == 2 and .found == 2'
    row low-rank 1000000 '.wrong == 2 and .found_with_events == 0'
    row inflate 10000 '.wrong == 2 and .found == 0 and .found_with_events == 2'
}

run_tests
