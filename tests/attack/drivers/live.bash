# shellcheck shell=bash
# Checks that each file here makes on one real program. `make setup products` installs them all.
# shellcheck source=tests/support/harness.bash
. "$(dirname "${BASH_SOURCE[0]}")/../../support/harness.bash"

export HLLGUARD_PRODUCTS=${HLLGUARD_PRODUCTS:-$BUILD/products}
SCOPE=(-K key --scope visitors:2026-12-25)

# confirms VERSION PRODUCT...: the real program gives the model's counts, of text and of integers.
confirms() {
    local product
    chmod 711 . # under root, some programs run as nobody
    for product in "${@:2}"; do
        confirms_rows "$1" --product "$product" --shape text:400 --send "${SEND:-10000}" \
            --attack collide --defence secret-salt --defence unkeyed-digest
        confirms_rows "$1" --product "$product" --type int64 --send 70000 --attack order-inflate
    done
}

confirms_rows() {
    expect 0 hllguard evaluate "${@:2}" --honest 2000 --tries 4000000 --trials 1 --confirm --json \
        --attack low-rank --attack inflate --defence public --defence keyed-scoped
    json out "all(.rows[] | select(.verdict != \"not-applicable\"); .confirmed_on | test(\"$1\"))"
    verdicts inflate holds=keyed-scoped
    json out 'any(.rows[]; .defence == "public" and .verdict == "broken")'
}

# confirms_precisions PRODUCT PRECISION...: in each of its stages, of text and of integers.
confirms_precisions() {
    local precision size
    chmod 711 .
    for precision in "${@:2}"; do
        size=$((precision < 12 ? 3 << precision : 1 << (precision - 2)))
        expect 0 hllguard evaluate --product "$1" --precision "$precision" --honest $((size / 40)) --send "$size" \
            --type "$( ((precision % 2)) && echo text || echo int64)" --tries 1000000 --trials 1 --confirm --json \
            --attack low-rank --attack inflate --defence public --defence keyed-scoped
        json out 'all(.rows[]; .confirmed_on != null)'
    done
}

# confirms_longest PRODUCT: the real program takes the longest element that a file may hold.
confirms_longest() {
    chmod 711 .
    { seq 100 && head -c 1048576 /dev/zero | tr '\0' x; } >users
    expect 0 hllguard evaluate --product "$1" --honest-file users --attack control --defence public \
        --send 100 --trials 1 --confirm --json
    json out '.rows[0] | .confirmed_on != null and .true_count == 201'
}

# our_java: the Java processes that work in this test's folder.
our_java() {
    local process
    for process in $(pgrep -x java || true); do
        if [[ $(readlink "/proc/$process/cwd" || true) == "$TEST_FOLDER"/* ]]; then echo "$process"; fi
    done
}
java_runs() { [[ $(our_java) ]]; }
java_is_gone() { ! java_runs; }

# stops PRODUCT: nothing is left when hllguard is killed.
stops() {
    chmod 711 .
    background hllguard evaluate --product "$1" --confirm
    eventually java_runs
    kill -KILL $!
    eventually java_is_gone
    eventually absent 'tmp/*'
}

# expect_answer QUERY ANSWER: for the next run_queries.
expect_answer() {
    echo "sql $1" >>queries
    echo "$2" >>answers
}

# run_queries DIALECT: all in one start of the program, whose first line is its version.
run_queries() {
    PATH=$HLLGUARD_PRODUCTS/$1/bin:$PATH expect 0 python3 -B "$ROOT/attack/drivers/scripts/run_$1.py" \
        < <(cat queries draws)
    tail -n +2 out | head -n -2 | diff answers -
    equal "$(tail -n 2 out | sort -u | grep -cE '^[0-9a-f]{16}$')" 2
}

# expect_tokens DIALECT PRF: the vectors, then text and integers that they lack.
expect_tokens() {
    local sql element token
    use_key "$2"
    sql=$(hllguard token "${SCOPE[@]}" --sql "$1" --column id 2>warning)
    sed -n 's/.*\(create extension [a-z]*\).*/\1/p' warning >prerequisite
    [[ ! -s prerequisite ]] || expect_answer "$(<prerequisite); select 1" 1
    grep -P "^$2\tnone\tvisitors:2026-12-25\t" "$VECTORS/tokens.tsv" | cut -f 4,6 >vectors
    has vectors '^user:0'
    while read -r element token; do
        expect_answer "select $sql from (select '$element' as id) as t" "$token"
    done <vectors
    for element in "'Zoë 東京 🦉'" "'$(printf 'long%.0s' {1..50})'" "''" 7 -9223372036854775807; do
        expect_answer "select $sql from (select $element as id) as t" \
            "$(printf '%s\0' "${element//\'/}" | hllguard token -z "${SCOPE[@]}" | tr -d '\0')"
    done
    expect_answer "select count($sql) from (select nullif('a', 'a') as id) as t" 0
    expect_one_time_key "$1"
}

# expect_cure PRODUCT...: identifiers that hide from the first are counted, once each, by the query that
# each one's report advises. Its key is new at every run, and the same in every row.
expect_cure() {
    local product sql rows
    hllguard attack few-registers --product "$1" --shape int:1-99999999 -n 1000 --registers 1 >ids
    (($(hllguard count --product "$1" ids) < 20))
    rows="(select id from (values $(sed 's/.*/(&)/' ids | paste -sd ,)) as t(id) \
cross join (values $(seq -f '(%.0f)' -s , 20)) as r(n)) as visits"
    for product; do
        hllguard evaluate --product "$product" --shape int:1-99999999 --honest 0 --send 70000 \
            --tries 1000000 --trials 1 --attack low-rank >report
        sql=$(sed -n 's/^    \(select .*\);$/\1/p' report)
        # Even DuckDB's 64 registers leave these bounds less than once in a million runs.
        expect_answer "select case when visitors between 450 and 2200 then 1 else 0 end \
from (${sql/from visits/from $rows}) as result" 1
    done
}

# expect_one_time_key DIALECT: for run_queries to check.
expect_one_time_key() {
    local sql
    sql=$(hllguard token --sql "$1" --column id)
    expect_answer "select count(distinct token) from (select $sql as token from (select a.n % 7 + b.n * 0 as id from \
(values $(seq -f '(%.0f)' -s , 400)) as a(n) cross join (values $(seq -f '(%.0f)' -s , 400)) as b(n)) as t) as u" 7
    expect_answer "select count(token) from (select $sql as token from (select nullif('a', 'a') as id) as t) as u" 0
    printf 'sql %s\n' "select $sql from (select 1 as id) as t"{,} >draws
}
