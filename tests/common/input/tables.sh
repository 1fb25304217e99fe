#!/usr/bin/env bash
# CSV and TSV. Each piece of advice that an error gives is followed, and must lead to the count.
# shellcheck source=tests/common/input/input.bash
. "$(dirname "$0")/input.bash"

test_tables_as_people_save_them() {
    printf 'ann\nb,"c"\n d\n' >clean
    printf 'day,User\n1,ann\n2,"b,""c"""\n3, d\n' >plain.csv
    same_sketch plain.csv --column user
    same_sketch plain.csv --column 2 --header-line 1
    same_sketch <(tail -n +2 plain.csv) --column 2 --no-header
    { printf '\xef\xbb\xbfExport of "visitors"\r\n,\r\n' && sed 's/$/\r/' plain.csv && printf ',\r\n4,\r\n'; } >titled.csv
    same_sketch titled.csv --column USER
    has err 'line 1: taken as a title'
    has err 'missing in 1 of the rows'
    same_sketch titled.csv --column 2 --header-line 3
    printf 'day;user\n1;ann\n2;"b,""c"""\n3; d' >semicolons.csv
    same_sketch semicolons.csv --column user --separator ';'
    same_sketch <(printf 'sep=;\r\n' && cat semicolons.csv) --column user
    tr ';' '\t' <semicolons.csv >tabs.tsv
    same_sketch tabs.tsv plain.csv --column user
    printf 'user\tday\nann\t"\nb,"c"\t2\n d\t3\n' >log
    same_sketch log --column user --separator tab --no-quotes
}

test_an_outsiders_text_is_never_structure() {
    counts <<'END'
time,user,tag\n1,ann,rain\n2,bo,rain\n3,tag,user\n|--column user|3
user,page\nann,/a\npage,user\nUser,page\n|--column user|3
user,role\nann,user\nuser,admin\nuser,user\n|--column user|2
title,user\nUp,ann\nJaws,bo\nTotal Recall,cy\n|--column user|3
user,n\ntotal,1\n(3 rows),2\nann,2\n|--column user|3
user,n\nann,1\nSum of visits,1\n|--column user|2
user,n\nann,1\nsep=;,2\n#Fields: x,3\n|--column user|3
user,n\n====,==\nann,1\n|--column user|2
query\n++\nfoo\n|--column query|2
user,page\nann,/a\nbo,/b\nuser,page\nann,/c\ncy,/a\n|--column user|3|line 4: left out, as a repeat
user,page\nann,/a\n\xef\xbb\xbf"user",page\nbo,/c\n|--column user|2|line 3: left out, as a repeat
END
}

test_tables_with_one_reading() {
    counts <<'END'
,user\n0,alice\n1,bob\n2,carol\n|--column user|3
Visitors by day,\n\nday,user\n1,ann\n|--column user|1|line 1: taken as a title
id\r\n"a\r\nb"\r\n"a\nb"\r\nc\r\n|--column id|3|runs on
id,n\r\r\na,1\r\r\nb,2\r\r\n|--column n|2
n,user\n1,ann\nTotal,\n|--column user|1
n,user\n1,ann\n(1 row)\n|--column user|1
n,user\n1,ann\n  \n2,bo\n|--column user|2
user,n,\nann,1,\nbo,2,\n|--column user|2
a;b,1\nc,2\n|--column 1 --no-header|2
ann,A (X11; Linux)\nbo,A (X11; Linux)\n|--column 2 --no-header|1
END
}

test_tables_with_two_readings() {
    stops <<'END'
192.0.2.1,200\n192.0.2.2,200\n192.0.2.3,200\n|--column 1|--no-header.*--header-line|--no-header|3
ip,status\n192.0.2.2,200\n192.0.2.3,200\n|--column 1|--no-header.*--header-line|--header-line 1|2
User,,\n,,\ncity,day,user\nParis,1,alice\nParis,1,bob\n|--column user|line 3: the row has 3 cells|--header-line 3|2
day;user\n1;a\n|--column user|likely cause is the separator|--separator ;|1
day;user\n1;Lee, B\n|--column user|line 1 has "day;user".*separator|--separator ;|1
"day";"user"\n1;"a"\n|--column user|likely cause is the separator|--separator ;|1
day\tuser\n1\ta\n|--column user|try --separator tab|--separator tab|1
alice;1,50\nbob;2,75\nalice;3,10\n|--column 1 --no-header|two ways|--separator ;|2
a;1,x\nb;1,x\nb;2,x\n|--column 1 --no-header|two ways|--separator ,|3
a,b\nc\nd,e,f\n|--column 1 --no-header|line 2: the row has 1 cells|--ragged|3
n,user\n1,ann\n2\n3,bo\n|--column user|line 3: the row has 1 cells and line 1 has 2|--ragged|2
user,n\nann,1\nMade by a tool\n|--column user|line 3: the row has 1 cells|--skip-invalid|1
user,n\nann,1\nbo,2\nTotal,3\n|--column user|line 4: "Total" .*footer|--skip-invalid|2
user,n\nann,1\nbo,2\nTotal,3\n,\n|--column user|line 4: "Total" .*footer|--no-footer|3
ann,1\nbo,2\nGrand total:,3\n|--column 2 --no-header|line 3: "3" .*footer|--skip-invalid|2
user\nann\n(12 rows affected)\n|--column user|line 3: .*footer|--no-footer|2
user\nann\n(1 row)\n|--column user|line 3: .*footer|--skip-invalid|1
day,user\n1,"a\n2,b\n|--column user|line 2: a quote is unclosed|--no-quotes|2
day,user\n1,a\n|--column name|no column name; line 1 has "day", "user"
day,user\n1,a\n|--column 3 --header-line 1|no column 3
user,User\n1,a\n|--column user|two columns are called user; give its number
id\na\n|--column id --header-line 3|no header on line 3
\nid\na\n|--column id --header-line 1|line 1: it is blank
END
    refuses 2 'line 3: the row has 3 cells.*Quote a cell' \
        hllguard count <(printf 'name,ip\na,1\nSmith, J,2\n') --column ip
    prints 2 hllguard count <(printf 'name,ip\na,1\n"Smith, J",2\n') --column ip
}

test_a_log_is_not_taken_for_a_table() {
    access_log 0 2 >access
    refuses 2 'use --log combined' hllguard count access --column 1 --no-header
    refuses 2 'use --log combined' hllguard count access --column 3 --no-header --separator ' '
    prints 2 hllguard count access --column 3 --no-header --separator ' ' --verbatim
    printf '#Software: S\n#Fields: s-ip c-ip n\n1 2 3\n' >iis
    refuses 2 'use --log w3c' hllguard count iis --column c-ip --separator ' '
    refuses 2 'use --log zeek' hllguard count <(printf '#separator \\x09\n#fields\ta\n1\n') --column a --separator tab
    refuses 2 'use --log json' hllguard count <(echo '{"a":1,"b":2}') --column a
}

run_tests
