#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

# same_sketch COUNT_ARGUMENT...: they give exactly the registers of the file clean.
same_sketch() {
    hllguard count clean -o clean.hll
    expect 0 hllguard count "$@" -o other.hll
    identical clean.hll other.hll
}

test_lists_as_people_save_them() {
    elements 0 30000 >clean
    sed 's/$/\r/' clean >crlf
    { printf '\xef\xbb\xbf' && cat crlf; } >marked
    sed 's/$/\n/' crlf >spaced
    head -c -1 clean >unended
    for list in crlf marked spaced unended; do same_sketch $list; done
    head -n 100 marked | head -c -2 >first
    tail -n +101 clean >rest
    same_sketch first - <rest
    same_sketch <(dd if=marked bs=1 count=50 && tail -c +51 marked)
    same_sketch -z <(tr '\n' '\0' <clean)
    printf 'a\n a\na \n\ta\nA\n' >padded
    prints 5 hllguard count padded
    printf '61\r\n00FF\n00ff\n' >hex
    prints 2 hllguard count --hex hex
}

test_a_list_that_cannot_be_read_names_the_cause() {
    printf 'a\nb\n' | iconv -t UTF-16 >wide
    refuses 2 'wide: line 1 has a NUL byte.*UTF-16.*--hex' hllguard count wide
    printf 'a\rb\r' >old
    refuses 2 'bare CR' hllguard count old
    printf '61\n6\n62\n' >hex
    refuses 2 'hex: line 2: --hex wants pairs' hllguard count --hex hex
    prints 2 hllguard count --hex hex --skip-invalid
    has err 'skipped 1 invalid element, the first on line 2'
}

test_tables_as_people_save_them() {
    printf 'ann\nb,"c"\n d\n' >clean
    printf 'day,User\n1,ann\n2,"b,""c"""\n3, d\n' >plain.csv
    same_sketch plain.csv --column user
    same_sketch plain.csv --column 2
    has err 'line 1 is taken as the header'
    same_sketch <(tail -n +2 plain.csv) --column 2 --no-header
    { printf '\xef\xbb\xbfExport of "visitors"\r\n,\r\n' && sed 's/$/\r/' plain.csv && printf ',\r\n4,\r\n'; } >titled.csv
    for column in USER 2; do
        same_sketch titled.csv --column $column
        has err 'above line 3 is taken as a title'
        has err 'empty in 1 of the rows'
    done
    printf 'day;user\n1;ann\n2;"b,""c"""\n3; d' >semicolons.csv
    same_sketch semicolons.csv --column user --separator ';'
    tr ';' '\t' <semicolons.csv >tabs.tsv
    same_sketch tabs.tsv plain.csv --column user
    printf 'user\tday\nann\t"\nb,"c"\t2\n d\t3\n' >log
    same_sketch log --column user --separator tab --no-quotes
}

test_a_table_that_cannot_be_read_names_the_cause() {
    while IFS='|' read -r text column message; do
        printf '%b' "$text" >table.csv
        refuses 2 "$message" hllguard count table.csv --column "$column"
    done <<'END'
day,user\n1,a\n|name|no column name; line 1 has "day", "user"
day,user\n1,a\n|3|no column 3
day;user\n1;a\n|user|likely cause is the separator: try --separator ';'
day;user\n1;a\n|1|try --separator ';'
day\tuser\n1\ta\n|user|try --separator tab
user,User\n1,a\n|user|two columns are called
day,user\n1,a\n2\n|user|line 3: the row ends before column 2
day,user\n1,a,b\n|user|line 2: the row has 3 cells
ip;price\n1;3,5\n1;4,5\n|1|try --separator ';'
ip\n1\n2\n3\n4\n1,234\n|1|line 6: the row has 2 cells and line 1 has 1
ip\n1\n1,234\n5\n|1|line 4: the row has 1 cells and line 3 has 2
IP\nip,hits\n1,2\n|ip|that line is not the header
day,user\n1,"a\n2,b\n|user|line 2: a quote is unclosed
END
}

test_what_may_have_been_misread_is_noted() {
    printf 'name,ip,note\nSmith, J,192.0.2.1,\n' >shifted
    prints 1 hllguard count shifted --column ip
    has err 'line 2 has more cells than the header'
    prints 1 hllguard count <(printf 'a\rb\r\n')
    has err 'line 1 has a CR inside'
    prints 1 hllguard count -z <(seq 9)
    has err 'no NUL byte'
    expect 0 hllguard count <(base64 "$VECTORS/values/elem-1000.hll")
    has err 'looks like a sketch'
}

test_every_command_reads_lists_alike() {
    use_key
    start_redis main
    elements 0 500 >clean
    { printf '\xef\xbb\xbfn;Id\r\n' && sed 's/.*/1;"&"\r/' clean; } >table
    local column=(--column id --separator ';')
    same() { identical <(hllguard "$@" clean) <(hllguard "$@" table "${column[@]}"); }
    same token -K key --scope s
    same attack low-rank --candidates
    hllguard add -u "unix://$PWD/main.sock" day -K key --scope s table "${column[@]}"
    prints "$(redis main PFCOUNT day)" hllguard count -K key --scope s clean
    expect 0 hllguard evaluate --honest-file table "${column[@]}" --attack control --send 1 --json
    json out 'row("control"; "public").true_count == 501'
}

test_stored_values_as_people_save_them() {
    start_redis main
    for name in elem-10 elem-100000; do
        local value=$VECTORS/values/$name.hll
        redis main -x SET k <"$value"
        redis main GET k >saved.feed
        redis main --no-raw GET k >saved.quoted
        od -An -v -tx1 "$value" >saved.hex
        basenc --base16 "$value" | sed 's/$/\r/' >saved.upper
        base64 "$value" >saved.base64
        { printf '\xef\xbb\xbf' && basenc -w0 --base64url "$value" | tr -d =; } >saved.url
        for saved in saved.*; do
            prints "$(hllguard merge "$value")" hllguard merge "$saved"
            has err 'read it'
        done
    done
    redis main GET k | redis main -x SET fed
    expect 1 hllguard inspect -u "unix://$PWD/main.sock" fed --json
    json out '.verdict == "invalid" and .offset == 12304'
}

test_what_is_not_a_stored_value_is_named() {
    start_redis main
    redis main PFADD k a b c
    redis main SAVE
    redis main DUMP k >dump
    redis main --no-raw DUMP k >quoted-dump
    redis main GET k | tr -d '\0' >stripped
    redis main GET k | base64 | head -c 21 >short
    for command in inspect merge; do
        refuses 2 'DUMP payload.*redis-cli GET' hllguard $command dump
        refuses 2 'DUMP payload' hllguard $command quoted-dump
        refuses 2 'RDB file.*audit --rdb' hllguard $command main.data/dump.rdb
        refuses 2 'lost its NUL bytes' hllguard $command stripped
        refuses 2 'base64, but is cut short' hllguard $command short
    done
}

test_oversized_input_is_refused_in_little_memory() {
    endless() { printf '%s' "$1" && tr '\0' a </dev/zero; }
    refuses 2 'line 1 is longer than 1 MiB' peak_under 16000 hllguard count <(endless '')
    refuses 2 'line 2: the row is longer than 1 MiB' peak_under 16000 hllguard count --column a \
        <(printf 'a,b\n"' && yes)
    refuses 2 'byte 65541' peak_under 16000 hllguard merge <(endless HYLL)
    prints 1 hllguard count <(endless '' | head -c 1048576 && printf '\r\n')
    expect 0 peak_under 16000 hllguard count <(seq 10000000)
    expect 0 peak_under 16000 hllguard count --column 1 <(seq 2000000)
}

run_tests
