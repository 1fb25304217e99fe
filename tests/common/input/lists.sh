#!/usr/bin/env bash
# Lists, and what all the kinds of input share: gzip, threads, pipes and limits.
# shellcheck source=tests/common/input/input.bash
. "$(dirname "$0")/input.bash"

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
    for encoding in UTF-16 UTF-16LE UTF-16BE; do
        printf 'alice\nbob\n' | iconv -t $encoding >wide
        refuses 2 'wide: it is UTF-16; convert it with iconv -f UTF-16' hllguard count wide
        refuses 2 'UTF-16.*leave out -z' hllguard count -z wide
        refuses 2 'UTF-16' hllguard count wide --log json --column a --skip-invalid
    done
    prints 2 hllguard count <(printf 'a\r\nb\r\n' | iconv -t UTF-16 | iconv -f UTF-16 -t UTF-8)
    printf 'ann\rbob\r' >old
    refuses 2 "bare CR.*tr '.r' '.n'" hllguard count old
    prints 2 hllguard count <(tr '\r' '\n' <old)
    refuses 2 'line 2: it has a NUL byte.*--hex or -z' hllguard count <(printf 'a\nb\0c\n')
    refuses 2 'packed by zip' hllguard count -z <(printf 'PK\3\4\0')
    refuses 2 'packed by bzip2' hllguard count <(printf 'BZh91AY&SY\xe8\xbf\x1a\x2b\0\0')
    printf '61\n6\n62\n' >hex
    refuses 2 'hex: line 2: --hex wants pairs' hllguard count --hex hex
    prints 2 hllguard count --hex hex --skip-invalid
    has err 'skipped 1 invalid element, the first on line 2'
}

test_gzip_reads_as_its_content() {
    elements 0 40000 >clean
    { head -c 100001 clean | gzip && gzip </dev/null && tail -c +100002 clean | gzip; } >members
    { gzip <clean && head -c 99 /dev/zero; } >padded
    { printf 'n\tid\n' && sed 's/^/1,2\t/' clean; } | gzip >table.tsv.gz
    same_sketch members
    same_sketch padded
    same_sketch <(dd if=members bs=1 count=30 && tail -c +31 members)
    same_sketch table.tsv.gz --column id
    same_sketch -z <(tr '\n' '\0' <clean | gzip)
    same_sketch <(access_log 0 40000 | gzip) --log combined --column user
    for size in 2 9 5000 -1; do
        head -c $size members >short
        refuses 2 'short: the gzip data is cut short' hllguard count short --skip-invalid
    done
    { head -c -8 members && printf 'xxxx' && tail -c 4 members; } >damaged
    refuses 2 'damaged.*incorrect data check' hllguard count damaged
    refuses 2 'something else follows it' hllguard count <(cat members clean)
    refuses 2 'something else follows it' hllguard count <(cat members && echo)
    refuses 2 'packed by tar' hllguard count <(tar cz clean)
    refuses 2 'packed by tar' hllguard count <(tar c clean) --log combined --column ip --skip-invalid
    refuses 2 'packed by gzip twice' hllguard count -z <(gzip <members)
    head -c 30000000 /dev/zero | tr '\0' a | gzip -1 >bomb
    refuses 2 'longer than 1 MiB' peak_under 16000 hllguard count bomb
    expect 0 peak_under 16000 hllguard count <(yes 0123456789 | head -n 3000000 | gzip -1)
}

test_threads_read_a_log_alike() {
    { access_log 0 9000 && echo junk && access_log 9000 18000 && echo junk; } >log
    elements 0 18000 | hllguard count -o clean.hll
    for threads in 1 5; do
        refuses 2 'line 9001: ' hllguard count log --log combined --column user --threads $threads
        expect 0 hllguard count log --log combined --column user --threads $threads --skip-invalid -o log.hll
        identical clean.hll log.hll
        has err 'skipped 2 invalid elements, the first on line 9001'
    done
}

test_rows_are_handed_over_when_a_pipe_pauses() {
    use_key
    paused() {
        rm -f pipe tokens
        mkfifo pipe
        hllguard token -K key --scope s pipe "$@" >tokens &
        exec 3>pipe
        cat >&3
        eventually test -s tokens
        exec 3>&-
        wait $!
    }
    paused <<<a
    paused --column id <<<$'id,n\na,1'
    paused --log combined --column user < <(access_log 0 1 | gzip)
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

test_every_command_reads_logs() {
    use_key
    start_redis main
    seq -f '10.0.0.%.0f' 200 >clean
    { sed 's/.*/{"peer": "&:443"}/' clean && echo '{"peer": "?"}'; } | gzip >log.gz
    local log=(log.gz --log json --column peer --strip-port --missing '?')
    same() { identical <(hllguard "$@" clean) <(hllguard "$@" "${log[@]}"); }
    same count
    same token -K key --scope s --canon ip
    same attack low-rank --candidates
    hllguard add -u "unix://$PWD/main.sock" day -K key --scope s "${log[@]}"
    prints "$(redis main PFCOUNT day)" hllguard count -K key --scope s clean
    hllguard evaluate --honest-file "${log[@]}" --attack control --send 1 --json >out
    json out 'row("control"; "public").true_count == 201'
}

test_options_that_do_not_go_together() {
    while IFS='|' read -r options message; do
        # shellcheck disable=SC2086
        refuses 2 "$message" hllguard count $options
    done <<'END'
--log clf --column ip|unknown log "clf"; choose from.*--log-format
--log json|with --column
--log json --log-format %h --column ip|not both
--log json --column a --separator ;|--separator, .* are for CSV
--ragged|need --column
-z --hex|neither --hex
--column 1 --no-header --header-line 1|not both
--column a --header-line 0|whole number from 1
--column a --no-header|a column is a number
--column a --separator ab|one character
--forwarded 0|first, last, or a number
END
}

test_oversized_input_is_refused_in_little_memory() {
    endless() { printf '%s' "$1" && tr '\0' a </dev/zero; }
    refuses 2 'line 1: it is longer than 1 MiB' peak_under 16000 hllguard count <(endless '')
    refuses 2 'line 2: the row is longer than 1 MiB' peak_under 16000 hllguard count --column a \
        <(printf 'a,b\n"' && yes)
    refuses 2 'byte 65541' peak_under 16000 hllguard merge <(printf 'HYLL\0' && endless '')
    prints 1 hllguard count <(endless '' | head -c 1048576 && printf '\r\n')
    expect 0 peak_under 16000 hllguard count <(seq 10000000)
    expect 0 peak_under 16000 hllguard count --column 1 --no-header <(seq 2000000)
}

run_tests
