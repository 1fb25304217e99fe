#!/usr/bin/env bash
# Files that have two readings, or that look like what they are not. Each piece of advice that an
# error gives is followed here, and must lead to the right count.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

# Each line of stdin is TEXT|OPTIONS|COUNT|NOTE. With no NOTE, nothing may be warned of.
counts() {
    while IFS='|' read -r text options count message; do
        printf '%b' "$text" >file
        # shellcheck disable=SC2086
        prints "$count" hllguard count file $options
        if [[ $message ]]; then has err "$message"; else empty <(grep warning err || true); fi
    done
}

# Each line of stdin is TEXT|OPTIONS|ERROR|ADVICE|COUNT. The error names the advised option.
stops() {
    while IFS='|' read -r text options message advice count; do
        printf '%b' "$text" >file
        # shellcheck disable=SC2086
        refuses 2 "$message" hllguard count file $options
        [[ $message == *footer* ]] || lacks err skip-invalid
        [[ $advice ]] || continue
        has err "${advice%% *}"
        # shellcheck disable=SC2086
        prints "$count" hllguard count file $options $advice
    done
}

test_tables_with_one_reading() {
    counts <<'END'
,user\n0,alice\n1,bob\n2,carol\n|--column 2|3
,user\n0,alice\n1,bob\n2,carol\n|--column 1|3
,Report\n\nday,user\n1,ann\n|--column 2|1|above line 3 is taken as a title
Visitors by day,\nday,user\n1,ann\n|--column 2|1|above line 2 is taken as a title
id\r\n"a\r\nb"\r\n"a\nb"\r\nc\r\n|--column id|3|runs on
id,n\r\r\na,1\r\r\nb,2\r\r\n|--column n|2
id,n\ra,1\rb,2\n|--column id|2|CR inside
user,page\nann,/a\nbo,/b\nuser,page\nann,/c\ncy,/a\n|--column user|3|line 4 repeats the header
user,page\nann,/a\n\xef\xbb\xbf"User",page\nbo,/c\n|--column 1|2|line 3 repeats the header
user,role\nann,user\nuser,admin\nuser,user\n|--column user|2
sep=;\r\nuser;page\r\nann;/a,1\r\nbo;/b,2\r\nann;/c,3\r\n|--column user|2
user,n\n----,--\nann,1\n|--column user|1|a rule under the header
user\n----\nann\n|--column user|1|a rule under the header
query\n--\nfoo\n|--column query|2
query\n++\nfoo\n|--column 1|2
user,n\ntotal,1\nann,2\n|--column user|2
query,n\nfoo,1\ntotal recall,2\nsum of all fears,1\nSum Yi,1\n|--column query|4
n,user\n1,ann\nTotal,\n|--column user|1
user,n\nann,1\nbo\n|--column user|2|line 3 has fewer cells
a;b,1\nc,2\n|--column 1 --no-header|2
ann,A (X11; Linux)\nbo,A (X11; Linux)\n|--column 2 --no-header|1
"a;b",1\n"c;d",2\n|--column 1 --no-header|2
END
}

test_the_rule_of_a_markdown_table_is_left_out() {
    printf '| user | n |\n|:---|--:|\n| ann | 1 |\n| bo | 2 |\n' >table
    prints 2 hllguard count table --separator '|' --column user
    has err 'line 2 is taken as a rule'
    prints 2 hllguard count <(printf 'ip\n::\n::1\n') --column ip
}

test_tables_with_two_readings() {
    stops <<'END'
User,,\n,,\ncity,day,user\nParis,1,alice\nParis,1,bob\nParis,2,carol\n|--column user|line 1 and line 3|--header-line 3|3
User,admin\n\nday,user\n1,ann\n|--column user|line 1 and line 3|--header-line 3|1
Exported,today,\n,,\nday,user,page\n1,ann,/\n|--column 2|line 1 and line 3|--header-line 3|1
user,\nann,1\nbo,2\n|--column 1|may be line 1.*or line 2|--header-line 1|2
alice;1,50\nbob;2,75\nalice;3,10\nalice;4,00\n|--column 1 --no-header|two ways|--separator ;|2
a;1,x\nb;1,x\nb;2,x\n|--column 1 --no-header|two ways|--separator ,|3
agent\nA (X11; Linux)\nA (X11; BSD)\n|--column 1|text in a cell, give --separator ','|--separator ,|2
192.0.2.1, 10.0.0.6\n192.0.2.1\n198.51.100.7, 10.0.0.6, 10.0.0.7\n|--column 1 --no-header|line 3|--ragged|2
n,user\n1,ann\n2\n3,bo\n|--column user|line 3: the row ends before|--ragged|2
user\nann\nuser\nbo\n|--column user|line 3: it repeats the header|--missing user|2
user\nann\nuser\nbo\n|--column 1|line 3: it repeats the header|--no-header|3
user,n\nann,1\nbo,2\nTotal,3\n|--column user|line 4: "Total" .*footer|--skip-invalid|2
user,n\nann,1\nbo,2\nTotal,3\n|--column user|line 4: "Total" .*footer|--no-footer|3
user,n\nann,1\nbo,2\nTotal:,3\n|--column n|line 4: "3" .*footer|--skip-invalid|2
user,n\nann,1\nSum of visits,1\n|--column user|line 3: .*footer|--skip-invalid|1
user,n\nann,1\nTotal visits,1\n|--column user|line 3: .*footer|--skip-invalid|1
user,n\nann,1\ntotal visits:,1\n|--column user|line 3: .*footer|--skip-invalid|1
user\nann\n(1 row)\n|--column user|line 3: .*footer|--skip-invalid|1
user,n\nann,1\n,\nMade by a tool,\nPage 1,\n|--column user|line 4: .*footer|--skip-invalid|1
user,n\nann,1\nEnd of part\nuser,n\nbo,1\n|--column user|line 3: .*footer|--skip-invalid|2
user,page\nann,/a\npage,user\n/b,bo\n|--column user|line 3 is a header with other columns
x,id\n1,a\r9,f1\r9,f2\n|--column id --no-quotes|line 2: it has a bare CR
id\na\n|--column id --header-line 3|no header on line 3
\nid\na\n|--column id --header-line 1|line 1 is blank
END
    # There --ragged would count the wrong column.
    refuses 2 'may lack its quotes' hllguard count <(printf 'name,ip\na,1\nSmith, J,2\n') --column ip
    lacks err 'ragged|skip-invalid'
}

test_a_log_is_not_taken_for_a_table() {
    local line='192.0.2.1 - - [01/Dec/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 51'
    printf '%s\n' "$line" "${line/2.1/2.2}" >access
    prints 2 hllguard count access --column 1 --separator ' ' --no-header
    prints 2 hllguard count access
    has err 'each whole line is counted; --log combined'
    refuses 2 'use --log combined' hllguard count access --column 1 --no-header
    printf '%s\n' "${line/GET \//GET /a\\\" b}" >>access
    refuses 2 'use --log combined' hllguard count access --column 1 --separator ' ' --no-header --skip-invalid
    printf '#Software: S\n#Fields: s-ip c-ip n\n1 2 3\n' >iis
    refuses 2 'use --log w3c' hllguard count iis --column c-ip --separator ' '
    refuses 2 'use --log zeek' hllguard count <(printf '#separator \\x09\n#fields\ta\n') --column a --separator tab
    refuses 2 'use --log json' hllguard count <(echo '{"a":1,"b":2}') --column a
}

test_doubtful_elements_are_noted() {
    counts <<'END'
user,page\nann,/a\n\\N,/b\nbo,/c\n|--column user|3|line 3: .N is counted.*--missing '.N'
user,page\nann,/a\n\\N,/b\nNULL,/c\nbo,/c\n|--column user --missing \N --missing NULL|2|missing in 2 of
a\n  \nb\n||3|line 2: spaces alone.*--missing '  '
user,n\nann,1\n  \nbo,2\n|--column user|2
n,user\n1,ann\n  \n2,bo\n|--column user|2
{"a":1}\n  \r\n{"a":2}\n|--log json --column a|2
a\nNULL\n||2|--missing 'NULL'
a\nNULL\n|--missing NULL|1
id,page\n1.23457E+17,/a\n1.23457E+17,/b\n1.23458E+17,/c\n|--column id|2|spreadsheet has rounded
\xef\xbb\xbfalice\nbob\n\xef\xbb\xbfalice\nbob\n||2|line 3 starts with another byte-order mark
a\0b\0c\0d\0e\0|-z|5
\xff\xfe\x01\x02\x03\0b\0|-z|2
END
    prints 1 hllguard count <(printf 'a\n  \n') --missing '  '
    prints 1005 hllguard count <(elements 0 1000 && elements 0 1000 && printf '\xef\xbb\xbfelem:1\n')
    has err 'line 2001 starts with another'
    for encoding in UTF-16 UTF-16LE UTF-16BE; do
        printf 'alice\nbob\n' | iconv -t $encoding >wide
        refuses 2 'UTF-16' hllguard count -z wide
        refuses 2 'UTF-16' hllguard count wide --log json --column a --skip-invalid
    done
    refuses 2 'packed by zip' hllguard count -z <(printf 'PK\3\4\0')
}

test_near_misses_of_a_canonical_form_say_why() {
    use_key
    while IFS='|' read -r canon text message; do
        refuses 2 "line 1: .* does not parse under --canon $canon: .*$message" \
            hllguard count -K key --scope s --canon "$canon" <(printf '%b\n' "$text")
        lacks err skip-invalid
    done <<'END'
ip|192.0.2.1:50001|--strip-port
ip64|[2001:db8::5]|--strip-port
ip|fe80::1%eth0|zone
ip|192.0.2.0/24|network
ip|192.0.2.1, 10.0.0.6|--ragged
ip|192.0.2.1 GET|--column
ip|192.000.002.001|leading zero
ip|192.0.2.1\xc2\xa0|unseen characters
ip|123e4567-e89b-42d3-a456-426614174000|--canon uuid
uuid|"123e4567-e89b-42d3-a456-426614174000"|quotes
uuid|123e4567-e89b-42d3-a456-42661417400|32 hex digits
uuid|123e4567e89b-42d3-a456-426614174000|8-4-4-4-12
END
    printf '%s\n' 192.0.2.1:50001 192.0.2.1:50002 '[2001:db8::5]:443' '[2001:db8::5]' 198.51.100.7 >ports
    prints 3 hllguard count -K key --scope s --canon ip --strip-port ports
    # Only an address loses its port, and a bare IPv6 address has none.
    printf '%s\n' 2001:db8::5:80 2001:db8::5:81 a:1 a:2 192.0.2.1:65536 192.0.2.1: '[a]:1' '[' '[]' >others
    identical <(hllguard token -K key --scope s others) <(hllguard token -K key --scope s others --strip-port)
}

test_a_printed_value_is_never_a_finding() {
    local value=$VECTORS/values/elem-10.hll
    spell() { od -An -v -t"$1" -w1 "$value" | tr -d ' ' | sed "s/.*/$2/" | tr -d '\n'; }
    escaped() { spell x1 "$1" | sed -E "s/^.{$2}/HYLL/"; }
    echo "b'$(escaped '\\x&' 16)'" >printed.python
    echo "\"$(escaped '\\u00&' 24)\"" >printed.json
    echo "{\"value\": \"$(spell x1 '\\u00&')\"}" >printed.object
    escaped '\\x&' 16 >printed.gui
    escaped '%&' 12 >printed.url
    spell o1 '\\&' >printed.octal
    echo "{\"type\":\"Buffer\",\"data\":[$(spell u1 '&,')]}" >printed.node
    spell x1 '0x&, ' >printed.c
    echo "\\x$(spell x1 '&')" >printed.postgresql
    od -c "$value" >printed.od
    iconv -f LATIN1 -t UTF-8 "$value" >printed.decoded
    for prefix in '\0' '\0\x2f' '\0\x40\x2f'; do
        { printf '%b' "$prefix" && cat "$value"; } | base64 >"printed.dump${#prefix}"
    done
    for file in printed.*; do
        refuses 2 'printed form of a value.*redis-cli GET' hllguard inspect "$file"
    done
    # Nor does the rule excuse a value that is really malformed.
    for file in "$VECTORS"/edge/*.hll; do
        hllguard inspect "$file" >out || equal "$file $?" "$file 1"
    done
}

run_tests
