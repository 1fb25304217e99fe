#!/usr/bin/env bash
# evaluate at full size.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

test_the_defaults() {
    expect 3 hllguard evaluate --attack below-state --attack inflate --attack daily --trials 1 \
        --defence public --defence keyed-witness --fail-on keyed-scoped --json
    json out '.settings | .shape == "uuid4" and .honest == 100000 and .send == 1000000'
    json out 'row("below-state"; "public") | .true_count == 1100000 and .reported_count < 104000
        and .confirmed_on == null'
    json out 'row("inflate"; "public") | .true_count == 116384 and .reported_count > 64000000'
    json out 'row("daily"; "keyed-witness") | .verdict == "detected" and .factor > 8
        and .worst_day_factor < 1.06'
}

test_other_sketches_and_estimators_fall_and_hold_under_a_key() {
    local size=(--honest 100000 --send 200000 --tries 8000000 --trials 1 --json
        --defence public --defence keyed-scoped)
    for sketch in pcsa hll++ ultraloglog martingale kmv cpc fishmonger knw; do
        expect 0 hllguard evaluate --sketch $sketch "${size[@]}"
        verdicts control holds=all
        verdicts low-rank,inflate broken=public holds=keyed-scoped
        json out 'complete([.rows[].attack] | unique; ["public", "keyed-scoped"])'
        json out 'row("inflate"; "public").reported_count > 7000000'
    done
    for estimator in redis-3.2 loglog-beta hll2007 raw loglog superloglog ml; do
        expect 0 hllguard evaluate --estimator $estimator "${size[@]}" --attack low-rank --attack inflate
        verdicts low-rank,inflate broken=public holds=keyed-scoped
        json out ".settings.estimator == \"$estimator\""
    done
    expect 0 hllguard evaluate --sketch kmv --attack below-state "${size[@]}"
    verdicts below-state broken=public holds=keyed-scoped
    refuses 2 'kmv has its own' hllguard evaluate --sketch kmv --estimator ml
}

test_the_classic_sketch() {
    expect 0 hllguard evaluate --sketch classic --honest 500 --send 20000 --tries 1000000 --probes 200000 --json
    verdicts few-registers,low-rank,below-count,below-state broken=public,unkeyed-digest \
        holds=secret-seed,secret-salt,keyed-shared,keyed-witness,keyed-scoped,keyed-archive
    verdicts twin-screen broken=public,secret-seed,secret-salt,unkeyed-digest,keyed-shared \
        detected=keyed-witness holds=keyed-scoped,keyed-archive
    refuses 2 'only Redis' hllguard evaluate --sketch classic --spawn "$REDIS_SERVER"
}

run_tests
