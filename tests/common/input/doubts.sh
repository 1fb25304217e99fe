#!/usr/bin/env bash
# A doubt about a whole file is an error that names the deciding option. One odd row is not.
# shellcheck source=tests/common/input/input.bash
. "$(dirname "$0")/input.bash"

test_a_doubt_about_the_whole_file_is_an_error() {
    stops <<'END'
time,user\n1,ann\n2,ann\n3,bo\n||is a whole row|--column user|2
time,user\n1,ann\n2,ann\n3,bo\n||--column|--verbatim|4
\xef\xbb\xbf#Fields: cs-uri c-ip\r\n/a,b"c 192.0.2.1\r\n|--column c-ip|looks like a log|--log w3c|1
caf\xe9,1\nth\xe9,2\n||is a whole row|--verbatim|2
n\tuser\n1\tann\n2\tann\n||--column|--verbatim|3
{"a":1}\n{"a":1 }\n||--column; for a log, add --log json|--column a --log json|1
192.0.2.1\n192.0.2.1, 10.0.0.6\n192.0.2.2,10.0.0.6\n||list of addresses|--forwarded first|2
192.0.2.1\n192.0.2.1, 10.0.0.6\n192.0.2.2,10.0.0.6\n||--forwarded|--verbatim|3
 user\n-----\n ann\n bo\n(2 rows)\n||padded.*psql -At|--verbatim|5
 user\n-----\n ann\n|--column user|padded.*psql --csv|--verbatim|2
a\nb\nc\n|-z|leave out -z|--verbatim|1
id,n\n1.23457E+17,1\n1.23457E+17,2\n1.23458E+17,3\n|--column id|spreadsheet has rounded|--verbatim|2
id;n\n1,23457E+17;1\n1,23457E+17;2\n7;3\n|--column id --separator ;|spreadsheet has rounded|--verbatim|2
END
    refuses 2 'is a whole row' hllguard count <(printf '%s\n' +---+ '| u |' +---+ '| a |' '| b |' '| c |' +---+)
    printf '%s\n' 'n|user' '1|ann' '2|ann' >bars
    refuses 2 'is a whole row.*--column' hllguard count bars
    refuses 2 "try --separator '\\|'" hllguard count bars --column user
    refuses 2 "Give --separator '\\|'" hllguard count bars --column 1 --header-line 1
    prints 1 hllguard count bars --column user --separator '|'
    prints 3 hllguard count bars --verbatim
    access_log 0 5000 >log
    for threads in 1 3; do
        refuses 2 'whole row.*--column.*--log combined or --log-format' hllguard count log --threads $threads
    done
    use_key
    refuses 2 'whole row' hllguard token -K key --scope s < <(gzip <log)
    for form in 'base64' 'base64 -w0' 'basenc --base16'; do
        $form "$VECTORS/values/elem-1000.hll" >value
        refuses 2 'a sketch, not a list; hllguard merge' hllguard count value
        prints 1005 hllguard merge value
    done
}

test_whole_lines_in_a_cell_are_unwrapped_as_advised() {
    access_log 0 3 | jq -Rc '{log: (. + "\n"), time: "2026-12-25T10:00:00Z"}' >docker
    refuses 2 'whole line of a log.*jq -r \.log, and read it with --log combined' \
        hllguard count docker --log json --column log
    prints 3 hllguard count <(jq -r .log docker) --log combined --column user
    # The rows of the period may lie far from the file's start.
    { access_log 0 2000 | jq -Rc '{log: ., time: "2026-12-24"}' && cat docker; } >rotated
    refuses 2 'whole line' hllguard count rotated --log json --column log --time time --since 2026-12-25
    { echo n,message && jq -r '[1, .log] | @csv' docker; } >export.csv
    refuses 2 'whole line of a log.*from column message' hllguard count export.csv --column message
}

test_one_odd_identifier_never_stops_a_run() {
    while IFS= read -r odd; do
        { echo "$odd" && seq 4 && echo "$odd"; } >list
        prints 5 hllguard count list
        { echo id,n && jq -Rr '[., 1] | @csv' list && echo 1,1; } >table
        prints 5 hllguard count table --column id
        prints 5 hllguard count <(jq -Rc '{id: .}' list) --log json --column id
    done <<END
$(access_log 0 1)
{"a":1}
#Fields: a b
a,b;c
a|b
192.0.2.1, 192.0.2.2
1.23457E+17
Total
SFlMTAAAAAAAAAAAAAAAAAAAAAAA
BZh91AY&SY-and-more
END
}

test_doubtful_identifiers_are_counted_with_a_warning() {
    counts <<'END'
user,page\nann,/a\n\\N,/b\nbo,/c\n|--column user|3|line 3: ".N" is counted.*--missing '.N'
user,page\nann,/a\n\\N,/b\nNULL,/c\nbo,/c\n|--column user --missing \N --missing NULL|2|missing in 2 of
user,n\n----,--\nann,1\n|--column user|2|--missing '----'
a\n  \nb\n||3|line 2: .*--missing '  '
a\nNULL\n|--missing NULL|1
a\nNULL\n|--verbatim|2
\x01,\xff\n\x02,\xfe\n\x03\t\x80\n||3
a\n1.23457E+17\n||2|line 2: .*spreadsheet has rounded
a\n192.0.2.1, 10.0.0.6\n||2|line 2: .*--forwarded
\xef\xbb\xbfalice\nbob\n\xef\xbb\xbfalice\nbob\n||2
a\0b\0c\0d\0e\0|-z|5
\xff\xfe\x01\x02\x03\0b\0|-z|2
END
    prints 1 hllguard count <(printf 'a\n  \n') --missing '  '
    prints 1005 hllguard count <(elements 0 1000 && elements 0 1000 && printf '\xef\xbb\xbfelem:1\n')
}

test_forwarded_picks_from_a_list_in_any_kind_of_input() {
    printf '%s\n' 'x y, 192.0.2.1,[2001:db8::2]:80, 192.0.2.3' 192.0.2.4 'Smith, J' >list
    reads 'x y|192.0.2.4|Smith, J|' list --forwarded first
    reads '192.0.2.3|192.0.2.4|Smith, J|' list --forwarded last
    local right='2001:db8::2|192.0.2.4|Smith, J|' second=(--forwarded 2 --strip-port)
    reads "$right" list "${second[@]}"
    reads "$right" <(sed 's/.*/"&"/' list) --column 1 --no-header "${second[@]}"
    reads "$right" <(jq -Rc '{a: .}' list) --log json --column a "${second[@]}"
    reads "$right" <(echo '#Fields: a' && sed 's/.*/"&"/' list) --log w3c --column a "${second[@]}"
    reads "$right" <(jq -Rc '{a: split(",")}' list) --log json --column a "${second[@]}"
    for space in + %20; do # as IIS and CloudFront write it
        printf '#Fields: a\n192.0.2.1,%s192.0.2.3\n192.0.2.2,%s192.0.2.3\n' $space $space >w3c
        refuses 2 --forwarded hllguard count w3c --log w3c --column a
        reads '192.0.2.3|192.0.2.3|' w3c --log w3c --column a --forwarded last
    done
    reads "$right" <(printf '#fields\ta\n' && cat list) --log zeek --column a "${second[@]}"
    reads "$right" <(sed 's/.*/200 "&"/' list) --log-format '%s "%{A}i"' --column http_a "${second[@]}"
}

test_identifiers_that_do_not_fit_the_canonical_form() {
    use_key
    count() { hllguard count -K key --scope s "$@"; }
    printf '%s\n' 192.0.2.1:50001 192.0.2.1:50002 '[2001:db8::5]:443' '[2001:db8::5]' 198.51.100.7 >ports
    prints 3 count ports --strip-port
    refuses 2 'canonical form uuid.*Check --canon' count <(seq 9) --canon uuid
    printf '%s\n' 192.0.2.1 192.0.2.2 unknown >mixed
    prints 3 count mixed --canon ip
    has err 'warning: .*line 3: "unknown" does not parse.*--skip-invalid'
    prints 2 count mixed --canon ip --skip-invalid
    # Only an address loses its port, and a bare IPv6 address has none.
    printf '%s\n' 2001:db8::5:80 a:1 192.0.2.1:65536 192.0.2.1:-0 192.0.2.1: '[a]:1' '[' '[]' >others
    identical <(hllguard token -K key --scope s others) <(hllguard token -K key --scope s others --strip-port)
}

run_tests
