#!/usr/bin/env bash
# tests/run, .ci/run and the fuzz scripts fail when what they run fails, or does not run.
# shellcheck source=tests/support/selftest/cases.bash
. "$(dirname "$0")/cases.bash"

script good 'echo 1..2; echo ok 1; echo ok 2'
judge 'tests/run adds up' 0 '^4 passed, 0 failed$' "$ROOT/tests/run" ./good ./good
judge 'tests/run with no program' 1 '^0 passed' "$ROOT/tests/run"
judge 'tests/run with a missing program' 1 '^2 passed, 1 failed$' "$ROOT/tests/run" ./good ./missing
while read -r body; do
    script bad "$body"
    judge "tests/run fails: $body" 1 ' passed, 1 failed$' "$ROOT/tests/run" ./good ./bad ./good
done <<'END'
echo ok 1; echo not ok 2
true
echo okay
echo ok 1; exit 1
echo ok 1; printf unfinished; kill -KILL $$
echo ok 1; printf '\0\377\n'; echo not ok 2
echo 1..2; echo ok 1
echo 'ok 1 #' SKIP
END

# ci NAME STATUS PATTERN BODY: .ci/run, with a make that runs BODY for the tests and passes the rest.
ci() {
    script make "[[ \$2 == test ]] || exit 0" "$4"
    judge ".ci/run: $1" "$2" "$3" env PATH="$PWD:$PATH" ONLY=some "$ROOT/.ci/run"
}
ci 'all is well, and ONLY is dropped' 0 '^1[0-9]{2} passed, 0 failed$' '[[ ! $ONLY ]] && echo 100 passed, 0 failed'
ci 'a stage fails' 1 ' 1 failed$' false
ci 'a stage fails after its totals' 1 ' 1 failed$' 'echo 5 passed, 0 failed; false'
ci 'only the totals show a failure' 1 ' 2 failed$' 'echo 5 passed, 2 failed'
ci 'a stage checks nothing' 1 ' 1 failed$' 'echo 0 passed, 0 failed'

# The engines are stand-ins that report one run. Target t has seeds, and bare has none.
export FUZZ=$PWD/fuzz VALUE_TARGETS='' ENGINES='libfuzzer afl msan' PATH=$PWD:$PATH
mkdir -p fuzz/{libfuzzer,msan,seeds/t}
touch fuzz/seeds/t/seed
for program in afl-fuzz fuzz/{libfuzzer,msan}/{t,bare}; do script "$program" 'echo execs_done 1'; done
judge 'fuzz/run passes' 0 '^4 passed, 0 failed$' "$ROOT/fuzz/run" brief 1 t
judge 'fuzz/run with no target' 1 '^0 passed' "$ROOT/fuzz/run" brief 1
judge 'fuzz/run with no seeds' 1 '^FAIL .*no seeds' "$ROOT/fuzz/run" brief 1 t bare
judge 'fuzz/run with a check that dies' 1 '^FAIL .*ended with status' env -u VALUE_TARGETS "$ROOT/fuzz/run" brief 1 t
judge 'fuzz/selftest with no fault' 1 '^FAIL  no planted fault' env ONLY=typo "$ROOT/fuzz/selftest"
script afl-fuzz true
judge 'fuzz/run with an engine that runs nothing' 1 '^FAIL .*afl could not run' "$ROOT/fuzz/run" brief 1 t

# prove NAME STATUS PATTERN DECODERS CONTROL: fuzz/prove, when Frama-C prints these totals.
prove() {
    script why3 true
    script frama-c "if [[ \$* == *control.c ]]; then echo 'Proved goals: $5'; else echo 'Proved goals: $4'; fi"
    judge "fuzz/prove: $1" "$2" "$3" "$ROOT/fuzz/prove" "$PWD/proofs"
}
prove 'all is well' 0 'the control is not' '9 / 9' '8 / 9'
prove 'a goal is unproved' 1 '8 of 9' '8 / 9' '8 / 9'
prove 'the control is proved' 1 'proved too' '9 / 9' '9 / 9'
prove 'the control has no goals' 1 'control: 0 of 0' '9 / 9' '0 / 0'
printf 'ID=debian\nVERSION_ID="13"\n' >os-release
judge 'make setup prove on Debian 13' 2 'Debian 13 has no package of Frama-C' \
    "$(command -pv make)" -C "$ROOT" setup prove OS_RELEASE="$PWD/os-release" HAS_FRAMA_C= PACKAGES=
