#!/usr/bin/env bash
# Each of the harness's helpers passes where it should, and fails, for the right reason, where it must.
# shellcheck source=tests/support/selftest/cases.bash
. "$(dirname "$0")/cases.bash"

HARNESS='. "$ROOT/tests/support/harness.bash"'

# The body is never the test's last command, whose status would count in any case.
as_test() { script case "$HARNESS" 'test_it() {' "${SETUP:-}" "$1" : '}' run_tests; }
passes() { as_test "$1" && judge "passes: $1" 0 '^ok - test_it$' ./case; }
fails() { as_test "$2" && judge "fails: $2" 1 "^# .*$1" ./case; }

passes 'expect 3 sh -c "echo a; echo b >&2; exit 3"; has out a; has err b'
fails 'exit 1, not 0' 'expect 0 false'
fails 'not typo' 'expect typo true'
fails 'no command' 'expect 0'
passes 'refuses 2 why sh -c "echo why >&2; exit 2"'
fails 'exit 0, not 2' 'refuses 2 why sh -c "echo why >&2"'
fails 'lacks /why/' 'refuses 2 why sh -c "echo no >&2; exit 2"'
fails 'out is not empty' 'refuses 2 why sh -c "echo why >&2; echo; exit 2"'
passes 'prints a echo a; equal "*" "*"'
fails 'got: b' 'prints a echo b'
fails 'exit 1' 'prints a sh -c "echo a; false"'
fails 'both sides are empty' 'prints "$(true)" true'
fails 'got: a' 'equal a "*"'
fails 'got: a' 'equal a a b'
fails 'both sides are empty' 'equal "" ""'

SETUP='echo text >full; : >blank'
passes 'has full ^te; lacks full ^x; empty blank; empty <(true); echo text | identical - full'
fails 'lacks /other/' 'has full other'
fails 'one pattern' 'has full ""'
fails 'has /text/' 'lacks full text'
fails 'missing or empty' 'lacks missing text'
fails 'missing or empty' 'lacks blank text'
fails 'cannot be searched' 'lacks full "("'
fails 'one pattern' 'lacks full full text'
fails 'not empty' 'empty full'
fails 'not empty' 'empty <(printf "\0")'
fails 'cannot be read' 'empty missing'
fails 'differ' 'identical full blank'
fails 'differ' 'identical missing blank'
fails 'both empty' 'identical blank <(true)'
passes 'absent "tmp/*"; absent other'
fails 'left behind' 'absent "f*"'
fails 'left behind' 'touch tmp/.hidden; absent "tmp/*"'
fails 'left behind' 'ln -s nowhere link; absent link'
fails 'no folder' 'absent "typo/*"'

SETUP='echo "{\"n\": 1, \"null\": null, \"none\": [], \"list\": [1, 2]}" >doc'
passes 'json doc ".n < 2 and .n - 2 >= -1 and .null == null and all(.list[]; . > 0), (.list | all(. < 3))"'
fails 'false' 'json doc ".n == 2"'
fails '0 matches' ': >doc; json doc true'
fails '2 matches' 'echo {} >>doc; json doc true'
fails 'parse error' 'echo text >>doc; json doc true'
fails 'missing fails' 'json missing true'
fails 'compile error' 'json doc "typo(1)"'
fails 'nothing to check' 'json doc ".list[] | select(. == 3) | true"'
fails 'false' 'json doc ".list[] == 2"'
fails 'false' 'json doc .n'
fails 'nothing to check' 'json doc "all(.none[]; true)"'
fails 'nothing to check' 'json doc ".none | all(true)"'
fails 'nothing to check' 'json doc ".none | all"'
fails 'nothing to check' 'json doc "all(.list[]; select(. == 1) | true)"'
fails 'false' 'json doc "all(.list[]; . == 2)"'
fails 'cannot be subtracted' 'json doc ".typo < 2"'
fails 'cannot be multiplied' 'json doc ".n > .null"'
fails 'no field is called typo' 'json doc ".typo == null"'
fails 'no field is called typo' 'json doc ".typo != 1"'
fails 'no field is called typo' 'json doc ".typo | not"'
fails 'no field is called typo' 'json doc "(.typo | length) == 0"'
fails '2 matches' 'json doc "one(.list[]) > 0"'

printf '{"attack": "%s", "defence": "%s", "verdict": "%s"}' a x holds a y broken b y broken b x broken |
    jq -s '{rows: .}' >matrix
SETUP="cp '$PWD/matrix' out"
passes 'verdicts a holds=x broken=y; verdicts a,b broken=y; verdicts b broken=all broken=x,y'
passes 'json out "row(\"a\"; \"y\").verdict == \"broken\" and complete([\"b\", \"a\"]; [\"x\", \"y\"])"'
fails 'a against x is .*holds.*, not broken' 'verdicts b,a broken=y,x'
fails 'a against y' 'verdicts a holds=all'
fails 'a against y' 'verdicts a holds=x holds=y'
fails 'a against typo' 'verdicts a holds=typo'
fails 'typo against x' 'verdicts typo holds=x'
fails 'nothing to check' 'verdicts typo holds=all'
fails 'nothing to check' 'verdicts a'
fails 'nothing to check' 'verdicts a holds='
fails 'nothing to check' 'verdicts "" holds=x'
fails '0 matches' ': >out; verdicts a holds=x'
fails '0 matches' 'json out "row(\"a\"; \"typo\") | true"'
fails 'false' 'json out "complete([\"a\", \"b\"]; [\"x\", \"y\", \"z\"])"'

SETUP='sleep() { :; }'
passes 'third() { echo >>calls; equal "$(wc -l <calls)" 3; }; eventually third'
fails 'never true' 'eventually false'
fails 'no command' 'eventually'
SETUP=''
passes 'expect 1 peak_under 100000 false'
fails 'over 1$' 'expect 98 peak_under 1 true'
passes 'listed commands >names; has names ^count$; listed defences evaluate >names; has names ^keyed-scoped$'
fails 'lists no typos' 'for name in $(listed typos); do :; done'
passes 'start_redis main; prints PONG redis main PING'
fails 'unknown command' 'start_redis main; redis main TYPO'
fails 'status 1' 'REDIS_SERVER=false start_redis main'
passes 'REDIS_SERVER=old; old() { echo "Redis v=6.2.6 x"; }; server_before 6.2.19; expect 1 server_before 6.2.6'
fails 'no version' 'REDIS_SERVER=true; if server_before 7.0; then :; fi'

# Failures that Bash would lose.
fails 'status 1' 'false'
fails 'status 1' 'false | true'
fails 'status 1' 'equal "a$(false)" a'
fails 'status 1' 'local value=$(false; echo a)'
fails 'status 3' 'cat <(sh -c "exit 3")'
fails 'got: a' 'equal a b && true'
fails 'got: a' '! equal a b'
fails 'got: a' 'both() { equal a b; true; }; expect 0 both'
fails 'unbound variable' 'echo "$typo"'
fails 'stopped early' 'exit 0'
fails 'stopped early, with status 141' 'yes | true'
passes 'head -n 1 <(yes); if value=$(false); then false; fi'

as_test "background sleep 60; echo \$! >'$PWD/pid'"
judge 'a background process ends with its test' 1 'No such process' bash -c './case && kill -0 "$(cat pid)"'
script case "$HARNESS" 'test_a() { printf unfinished; false; }' 'test_b() { :; }' run_tests
judge 'a failure fails the file, and the next test runs' 1 '^ok - test_b$' ./case
judge 'ONLY picks tests' 0 '^1\.\.1$' env ONLY=_b ./case
judge 'ONLY matches nothing' 1 '^not ok - no test matches' env ONLY=typo ./case
script case "$HARNESS" 'test_a() { false; }' 'test_a() { :; }' run_tests
judge 'a test hides another of its name' 1 '^not ok - defined twice' ./case
script case "$HARNESS" 'test_a() { :; }' run_tests 'test_b() { false; }'
judge 'a test comes too late to run' 1 '^not ok - .*test_b' ./case
