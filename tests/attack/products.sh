#!/usr/bin/env bash
# Other products, as far as that needs none of their programs. tests/attack/drivers/ runs those.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

SCOPE=(-K key --scope visitors:2026-12-25)

# recorded PRODUCT TYPE ELEMENTS: the real program's count of plain elements, rounded.
recorded() {
    awk -F '\t' -v row="$1 $2 plain $3" '$1" "$3" "$4" "$5 == row { printf "%.0f", $6 }' \
        "$VECTORS/products/counts.tsv"
}

test_count_gives_what_each_product_gave() {
    local product
    elements 0 100000 >text
    seq 0 99999 >int64
    for product in $(listed products count); do
        prints "$(recorded "$product" text 100000)" hllguard count --product "$product" text
        prints "$(recorded "$product" int64 100000)" hllguard count --product "$product" --type int64 int64
        empty err
    done
}

test_count_says_when_it_is_not_exact() {
    elements 0 30000 >list
    expect 0 hllguard count --product opensearch list
    has err 'may differ by up to [0-9.]+%'
    expect 0 hllguard count --product opensearch --json list
    json out ".tolerance > 0 and (.count / $(recorded opensearch text 30000) - 1 | fabs) < .tolerance"
    expect 0 hllguard count --product duckdb --json list
    json out '.tolerance == 0 and .product == "duckdb" and .type == "text" and .standard_error == 0.13'
}

test_integers_are_read_as_a_column_of_them_would_be() {
    printf '%s\n' 7 007 -1 18446744073709551615 0 -0 >list
    prints 3 hllguard count --product postgresql-hll --type int64 list
    prints 6 hllguard count --product postgresql-hll list
    echo 1.5 >>list
    refuses 2 'line 7: "1.5" is not a 64-bit integer' hllguard count --product trino --type int64 list
    prints 3 hllguard count --product trino --type int64 --skip-invalid list
}

test_under_a_key_it_counts_the_tokens_as_text() {
    use_key
    seq 0 5999 >list
    hllguard token "${SCOPE[@]}" list | hllguard count --product clickhouse-combined >expected
    seq -w 0 5999 >padded
    prints "$(<expected)" hllguard count --product clickhouse-combined --type int64 "${SCOPE[@]}" padded
}

test_datasketches_ignores_an_empty_string() {
    printf 'a\0\0' >list
    prints 1 hllguard count -z --product datasketches-hll list
    prints 1 hllguard count -z --product datasketches-cpc list
    prints 2 hllguard count -z --product postgresql-hll list
}

test_count_refuses_what_belongs_to_redis() {
    refuses 2 'needs --product' hllguard count --type int64
    refuses 2 "for Redis's sketch" hllguard count --product duckdb -o sketch
    refuses 2 "for Redis's sketch" hllguard count --product duckdb --estimator ml
    refuses 2 'postgresql-hll' hllguard count --product postgres
    absent ./sketch
}

test_sql_holds_the_subkey_and_never_the_master_key() {
    local dialect
    use_key hmac-sha256
    for dialect in $(listed dialects token); do
        expect 0 hllguard token "${SCOPE[@]}" --sql "$dialect" --column visits.user_id
        has out '\(visits\.user_id[ )]'
        has out '0a72f41ab249d82f|3c44c22c847fee19' # the subkey, or the subkey under HMAC's inner pad
        lacks out '0001020304050607|3637343532333031'
        has err 'warning: .* logs'
    done
}

test_sql_with_no_key_holds_no_secret() {
    local dialect
    for dialect in $(listed dialects token); do
        expect 0 hllguard token --sql "$dialect" --column visits.user_id
        has out '\(select .*\(visits\.user_id[ )]|\(visits\.user_id[ )].*\(select '
        lacks out '[0-9a-f]{16}'
        lacks err warning
    done
    refuses 2 'needs -K' hllguard token --sql duckdb --scope s
}

test_precision_sets_the_registers() {
    local model precision
    for model in --product={postgresql-hll,datasketches-hll,datasketches-cpc} --sketch={classic,cpc,martingale}; do
        for precision in 5 13; do
            expect 0 hllguard evaluate "$model" --precision $precision --honest 20000 --send 40000 --tries 2000000 \
                --trials 1 --attack control --attack inflate --defence public --defence keyed-scoped --json
            verdicts control holds=all
            verdicts inflate broken=public
            json out ".settings | .precision == $precision and (.standard_error * pow(2; $precision / 2) | . > 0.5 and . < 1.1)"
        done
    done
    equal "$(hllguard attack inflate --product postgresql-hll --precision 7 --shape int:1-100000 | wc -l)" 128
    refuses 2 'spark is modelled only at precision 9.*--counter' hllguard evaluate --product spark --precision 10
    refuses 2 'redis is modelled only at precision 14' hllguard evaluate --precision 10
    refuses 2 'needs --product' hllguard count --precision 10
    refuses 2 'at most 17' hllguard count --product postgresql-hll --precision 18
}

test_sql_refuses_what_it_cannot_make() {
    use_key siphash24
    refuses 2 'keygen --prf hmac-sha256' hllguard token "${SCOPE[@]}" --sql duckdb
    refuses 2 'cannot apply --canon' hllguard token "${SCOPE[@]}" --sql clickhouse --canon ip
    refuses 2 'plain name' hllguard token "${SCOPE[@]}" --sql clickhouse --column 'e); drop table t'
    refuses 2 'plain name' hllguard token "${SCOPE[@]}" --sql clickhouse --column ''
    refuses 2 'as in --column visits.User' hllguard token "${SCOPE[@]}" --sql postgresql --column User
    expect 0 hllguard token "${SCOPE[@]}" --sql clickhouse --column visits.user
    refuses 2 'no FILE' hllguard token "${SCOPE[@]}" --sql clickhouse list
    hllguard keygen --prf hmac-sha256 -o other
    expect 0 hllguard token -K other --scope s --sql duckdb
}

# bent ATTACK PRODUCT OPTION...: leaves in $COUNT what the attack's elements, in `sent`, read as.
bent() {
    expect 0 hllguard attack "$1" --product "$2" "${@:3}"
    mv out sent
    equal "$(LC_ALL=C sort -u sent | wc -l)" "$(wc -l <sent)"
    COUNT=$(hllguard count --product "$2" --type "${TYPE:-text}" sent 2>/dev/null)
    has err "predicted count: $COUNT\$"
}

test_every_product_is_pushed_both_ways() {
    local product TYPE
    for product in $(listed products attack); do
        for TYPE in text int64; do
            bent inflate "$product" --type $TYPE --shape int:1-1500000
            ((COUNT > 1000000 && $(wc -l <sent) < 140000))
        done
        TYPE=text
        if [[ $product == clickhouse-uniq ]]; then
            bent low-rank "$product" --shape uuid4 -n 70000
        else
            bent few-registers "$product" --shape uuid4 -n 10000 --registers 64
        fi
        [[ $product == duckdb ]] || ((COUNT < 2000))
    done
    bent few-registers duckdb --shape uuid4 -n 10000 --registers 1
    equal "$COUNT" 1
}

test_order_alone_bends_a_running_count() {
    local product
    for product in datasketches-hll datasketches-cpc; do
        bent order-inflate "$product" --shape int:1-100000
        ((COUNT > 125000))
        bent order-deflate "$product" --shape int:1-100000
        ((COUNT < 30000))
        identical <(sort -n sent) <(seq 100000)
    done
    refuses 2 'order of the elements does not change' hllguard attack order-inflate --product spark --shape uuid4
}

test_murmur3_strings_collide_under_any_seed_and_salt() {
    local product
    for product in postgresql-hll datasketches-hll datasketches-cpc trino-set opensearch; do
        bent collide "$product" -n 1000
        equal "$COUNT $(wc -l <sent)" '1 1000'
    done
    iconv -f UTF-8 -t UTF-8 sent >/dev/null
    bent collide opensearch -n 1000 --shape text:200 --shard 1/1
    equal "$COUNT" 16
    has err 'groups of 64'
    hllguard attack collide --product opensearch -n 1000 --prefix-length 21 | sed 's/^/a-secret-of-21-bytes:/' >salted
    prints 1 hllguard count --product opensearch salted
    expect 0 hllguard evaluate --product postgresql-hll --shape text:400 --attack collide --honest 1000 \
        --send 4096 --trials 1 --json
    verdicts collide broken=public,secret-seed,secret-salt holds=unkeyed-digest,keyed-scoped
}

test_an_attack_that_cannot_run_says_why() {
    refuses 2 'does not say whether' hllguard attack reply-deflate --product trino-set --shape uuid4
    refuses 2 'does not show its sketch' hllguard attack below-state --product duckdb --shape uuid4
    refuses 2 'hashed by Murmur' hllguard attack collide --product spark
    refuses 2 'hashed by Murmur' hllguard attack collide --product postgresql-hll --type int64
    refuses 2 'text:640' hllguard attack collide --product postgresql-hll --shape uuid4
    refuses 2 'shape of integers' hllguard attack inflate --product spark --type int64 --shape uuid4
    printf '%s\n' 7 007 >list
    refuses 2 'leading zeros' hllguard attack inflate --product spark --type int64 --candidates list
    refuses 2 'leading zeros' hllguard evaluate --product spark --type int64 --honest-file list
    refuses 2 'use text:N' hllguard evaluate --product spark --shape bytes:8 --confirm
    refuses 2 'in place of --spawn' hllguard evaluate --product spark --spawn redis-server
}

SMALL=(--honest 2000 --send 30000 --tries 1000000 --probes 200000 --trials 1)

test_evaluate_judges_by_the_products_own_error_and_interface() {
    expect 0 hllguard evaluate --product duckdb "${SMALL[@]}" --json
    json out '.settings | .product == "duckdb" and .standard_error == 0.13'
    verdicts low-rank,inflate broken=public holds=keyed-scoped not-applicable=secret-seed
    verdicts below-state,reply-inflate,order-inflate not-applicable=all
    json out 'all(.rows[] | select(.verdict == "not-applicable"); .reason | length > 20)'
    # An error that would break Redis is normal here.
    json out 'any(.rows[]; .verdict == "holds" and (.factor - 1 | fabs) > 0.05)'
    expect 0 hllguard evaluate --product duckdb --honest 2000 --trials 1 --outsider choose,twin,reply --send 300000 \
        --probes 2000000 --attack reply-deflate --json
    verdicts reply-deflate broken=keyed-shared
}

test_the_advice_is_for_the_product_and_cures_it() {
    expect 0 hllguard evaluate --product spark --shape int:1-99999999 "${SMALL[@]}" --outsider choose
    grep -qF "select approx_count_distinct(token) as visitors from (select $(hllguard token --sql spark --column id) as token" out
    lacks out 'PFADD|Redis'
    expect 0 hllguard evaluate --product datasketches-hll --precision 10 --shape int:1-99999999 "${SMALL[@]}" --outsider choose
    has out 'hll_sketch\(10\).update\(token\)'
    grep -E '^ +(echo .*)?hllguard (keygen|token)' out >advice
    expect 0 bash -e advice
    has out '^[0-9a-f]{16}$'
    bent few-registers spark --shape int:1-99999999 -n 20000 --registers 8
    equal "$COUNT" 8
    expect 0 hllguard count --product spark -K master.key --scope s --json sent
    json out '(.count / 20000 | log | fabs) < 5 * .standard_error'
}

test_confirm_with_gives_the_command_each_counters_elements() {
    local run=(hllguard evaluate --product clickhouse-combined --type int64 --honest 6000 --send 1000
        --attack low-rank --attack count-deflate --trials 1 --json)
    # shellcheck disable=SC2016 # the command's own shell expands these
    expect 0 "${run[@]}" --confirm-with 'hllguard count --product clickhouse-combined --type $HLLGUARD_TYPE'
    json out 'all(.rows[] | select(.verdict != "not-applicable"); .confirmed_on == "your command")'
    refuses 3 'not confirmed.* it counts [0-9,]+ for honest:.* where the model counts' "${run[@]}" \
        --confirm-with 'hllguard count --product clickhouse-hll12'
    absent 'tmp/*'
}

test_only_a_right_count_confirms() {
    local run=(hllguard attack control --product postgresql-hll --shape uuid4 -n 100)
    # shellcheck disable=SC2016
    expect 0 "${run[@]}" --confirm-with 'sort -u "$1" | wc -l'
    has err 'confirmed on your command'
    expect 0 "${run[@]}" --confirm-with 'echo 100.2 #'
    # shellcheck disable=SC2016
    expect 0 "${run[@]}" --confirm-with 'stat -c %a "$1" | sed s/600/100/' # the file is private
    local command
    for command in 'echo 101 #' 'echo NaN #' 'true' 'wc -l' 'echo 100; echo 100 #' 'echo 100; false' \
        no-such-program; do
        expect 3 "${run[@]}" --confirm-with "$command"
        has err 'not confirmed on the real program'
        lacks err ': confirmed'
    done
    has err 'no-such-program.*not found'
    absent 'tmp/*'
}

test_a_table_is_allowed_its_tolerance_and_no_more() {
    local run=(hllguard attack control --product opensearch --shape int:1-30000) count
    count=$(seq 30000 | hllguard count --product opensearch 2>/dev/null)
    expect 0 "${run[@]}" --confirm-with "echo $((count + 800)) #"
    expect 3 "${run[@]}" --confirm-with "echo $((count + 1000)) #"
}

test_a_missing_program_is_named_with_its_command() {
    export HLLGUARD_PRODUCTS=$PWD/none
    refuses 3 "trino-server is not installed.*micromamba create -p $PWD/none/trino .*=434" \
        hllguard evaluate --product trino-set --confirm
    refuses 3 'chdb is not installed.*npm install' hllguard attack inflate --shape port \
        --product clickhouse-uniq --confirm
    # An installed program has no folder of products beside it.
    cp "$BUILD/hllguard" installed
    HLLGUARD_PRODUCTS='' HOME=$PWD refuses 3 "create -p $PWD/.local/share/hllguard/products/trino " \
        ./installed evaluate --product trino --confirm
    absent 'tmp/*'
}

test_the_command_is_stopped_however_we_exit() {
    background hllguard attack control --product duckdb --shape port -n 5 \
        --confirm-with 'echo $$ >pid; exec sleep 1000 #'
    eventually test -s pid
    kill -KILL $!
    eventually sh -c "! ps -o stat= -p $(<pid) | grep -qv Z"
    eventually absent 'tmp/*'
}

run_tests
