#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_the_paper() {
    expect 0 hllguard reproduce paper --trials 8 --json -o paper
    json out '(.figures | length) == 38 and all(.figures[]; .agrees)'
    json out '[.figures[] | select(.random | not) | .ours == .published] | length == 21 and all'
    json out 'all(.figures[]; .margin < 0.15 * .published)'
    json out 'one(.fits[] | select(.scenario == "S1")) | .figures == 8 and .as_single_runs < 20 and .as_means > 26'
    json out 'one(.fits[] | select(.scenario == "S4")) | .figures == 5 and .as_means < 20'
    has paper/report.html '<svg'
}

test_accuracy() {
    expect 0 hllguard reproduce accuracy --trials 60 --json -o accuracy
    json out '.agrees and (.figures | length) >= 15 and all(.figures[]; .agrees) and (.checks | length) >= 2'
    json out 'one(.figures[] | select(.figure == "hll2007: bias at 2.73m")) |
        .count == 44668 and .ours > 0.014 and .ours < 0.019 and .margin < 0.004'
    equal "$(grep -c '^ideal-64,ertl,' accuracy/accuracy.csv)" 130
    has accuracy/accuracy.csv '^ideal-32,raw,4000000000,60,-0\.[01]'
    has accuracy/accuracy.csv '^siphash,ertl,1000000,60,'
    equal "$(grep -c '<svg' accuracy/report.html)" 5
    refuses 2 'at least 50 trials' hllguard reproduce accuracy --trials 49
    refuses 2 'unknown format' hllguard reproduce paper --format csv
}

run_tests
