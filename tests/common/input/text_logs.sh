#!/usr/bin/env bash
# Text logs, read by the server's own format string.
# shellcheck source=tests/common/input/input.bash
. "$(dirname "$0")/input.bash"

test_combined_fields_and_escapes() {
    cat >log <<END
192.0.2.1 - ann $TIME "GET /a?b=1 HTTP/1.1" 200 51 "http://r.example/" "Agent/1.0 (X11; Linux)"
2001:db8::5 - - $TIME "POST /a\" b HTTP/1.0" 400 - "-" "apache \"q\" \\\\ \t\xc3\xa9\\\\"
198.51.100.7 - b o [x] $TIME "GET /\x22 HTTP/2.0" 404 0 "-" "nginx \x22q\x22 \x5C" "10.0.0.1" 0.003
203.0.113.9 id "" $TIME "-" 408 0 "-" "-"
END
    local log=(log --log combined --column)
    reads '192.0.2.1|2001:db8::5|198.51.100.7|203.0.113.9|' "${log[@]}" ip
    empty err
    reads 'ann|b o [x]|' "${log[@]}" user
    has err 'user is missing in 2 of the rows'
    reads 'GET|POST|GET|' "${log[@]}" method
    reads '/a?b=1|/a" b|/"|' "${log[@]}" path
    reads '200|400|404|408|' "${log[@]}" status
    reads 'http://r.example/|' "${log[@]}" referer
    reads 'Agent/1.0 (X11; Linux)|apache "q" \\ \t\xc3\xa9\\|nginx "q" \\|' "${log[@]}" agent
    reads '01/Dec/2026:10:00:00 +0000|' <(head -n 1 log) --log combined --column time
    reads 'ann|' <(head -n 1 log | cut -d' ' -f1-10) --log combined --column remote_user
    refuses 2 'stops fitting' hllguard count <(head -n 1 log | cut -d' ' -f1-10) --log combined --column agent
    refuses 2 'unknown field "host"; choose from ip, user' hllguard count "${log[@]}" host
}

test_a_format_as_it_stands_in_the_configuration() {
    printf '192.0.2.250 - - %s "GET / HTTP/1.1" 200 5 "-" "ua/1.0" "%s"\n' \
        "$TIME" 192.0.2.1 "$TIME" - "$TIME" 198.51.100.7 >log
    local right='192.0.2.1|198.51.100.7|'
    cat >nginx.conf <<'END'
    # The site's own format
    log_format # it's long
                main  '$remote_addr - $remote_user [$time_local] "$request" ' # who's there
                      # '$request_time '
                      '$status $body_bytes_sent "$http_referer" '
                      '"$http_user_agent" "${http_x_forwarded_for}"';
END
    reads "$right" log --log-format "$(cat nginx.conf)" --column http_x_forwarded_for
    reads "$right" <(sed 's/$/\r/' log) --log-format "$(sed 's/$/\r/' nginx.conf)" --column http_x_forwarded_for
    local apache='%h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\" \"%{X-Forwarded-For}i\"'
    for format in "$apache" "\"$apache\"" "LogFormat \"$apache\" proxied" "${apache//\\/}" \
        $'LogFormat\t\\\r\n'"\"${apache/ %O/ $'\\\n'  %O}\" proxied"; do
        reads "$right" log --log-format "$format" --column http_x_forwarded_for
    done
    reads '192.0.2.250|' <(head -n 1 log) --log-format "$apache" --column remote_addr
    refuses 2 'unknown field "xff"; choose from remote_addr, .*http_x_forwarded_for' \
        hllguard count log --log-format "$apache" --column xff
    refuses 2 'single quotes' hllguard count log --log-format ' -  [] ""' --column ip
    refuses 2 'no variable that is known at "%J' hllguard count log --log-format '%h %J' --column ip
}

# Each case is three lines: the format, a line of its log, and FIELD=VALUE for some fields.
test_the_layouts_of_real_servers() {
    while read -r format && IFS= read -r line && IFS=';' read -ra pairs; do
        printf '%b\n' "$line" >log
        for pair in "${pairs[@]}"; do
            reads "${pair#*=}|" log --log-format "$format" --column "${pair%%=*}" --verbatim
        done
    done <<'END'
%v:%p %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"
shop.example:443 192.0.2.1 - "" [25/Dec/2026:10:00:00 +0000] "GET / HTTP/1.1" 401 5 "-" "ua/1.0"
server_name=shop.example;server_port=443;remote_addr=192.0.2.1;status=401
%{X-Forwarded-For}i %l %u %t \"%r\" %>s %b %D
a b, 192.0.2.1 - ann lee [25/Dec/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 348
http_x_forwarded_for=a b, 192.0.2.1;remote_user=ann lee;request_time=348
%h %l %u %t
192.0.2.1, 192.0.2.2 - ann [25/Dec/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5
remote_addr=192.0.2.1, 192.0.2.2;remote_user=ann
%{%F %T}t\t%a\t%{User-Agent}i\t%{uid}C
2026-12-25 10:00:00\t2001:db8::1\tua (X; Y)\t7 8
time=2026-12-25 10:00:00;ip=2001:db8::1;cookie_uid=7 8
$month $day $clock $host haproxy[$pid]: $client:$port [$time]
Dec  5 10:00:00 lb1 haproxy[290]: 2001:db8::6:50498 [05/Dec/2026:10:00:00.207] web web/a 0/0/1 200
day=5;client=2001:db8::6;port=50498;time=05/Dec/2026:10:00:00.207
$type $time $elb $client:$port $target:$target_port $t1 $t2 $t3 $status
h2 2026-12-25T10:00:00.123456Z app/lb/0a 2001:db8::6:4000 - -1 -1 -1 503 - 30 90 "GET /a b HTTP/2.0"
client=2001:db8::6;port=4000;status=503
$remote_addr "$request" $status [$proxy_upstream_name] [$other] $upstream_addr $upstream_status $req_id
192.0.2.1 "GET / HTTP/1.1" 200 [web-80] [] 10.0.0.1:80 200 5f3a
proxy_upstream_name=web-80;req_id=5f3a
$time_iso8601 $host $remote_addr $request_time $status
2026-12-25T10:00:00+00:00  192.0.2.1 0.000 400 0
remote_addr=192.0.2.1;status=400
$remote_addr "$request_method $request_uri $server_protocol" $status
192.0.2.1 "GET /a b  HTTP/1.1" 400
path=/a b;server_protocol=HTTP/1.1;status=400
$time_iso8601   $host $remote_addr
2026-12-25T10:00:00+00:00   shop.example 192.0.2.1
host=shop.example;remote_addr=192.0.2.1
{"ip":"$remote_addr","ua":"$http_user_agent"}
{"ip":"192.0.2.1","ua":"say \\x22hi\\x22, caf\\xC3\\xA9"}
ip=192.0.2.1;agent=say "hi", café
END
}

test_a_time_that_apache_writes_in_pieces_is_read_whole() {
    local hour=(--column ip --time time --since 2026-12-24T17:00 --until 2026-12-24T18:00 --zone UTC)
    while IFS='|' read -r format time; do
        printf '%s 192.0.2.1\n' "$time" >log
        prints 1 hllguard count log --log-format "$format %a" "${hour[@]}"
    done <<'END'
[%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t]|[25/Dec/2026 01:30:00.123 +0800]
%{%F}t %{%T}t %{%z}t|2026-12-25 01:30:00 +0800
%{%F}tT%{%T}t%{%z}t|2026-12-25T01:30:00+0800
%{sec}t.%{usec_frac}t|1798133400.000001
%t %{sec}t|[25/Dec/2026:01:30:00 +0800] 5
END
}

test_a_line_that_does_not_fit_names_the_option_and_the_place() {
    access_log 0 2 | sed 's/^/shop.example:443 /' >log
    refuses 2 'line 1: it stops fitting --log combined at byte [0-9]+, .*--log-format' \
        hllguard count log --log combined --column ip
    lacks err 'cut|skip-invalid'
    prints 2 hllguard count log --log-format '%v:%p %h %l %u %t' --column user
    refuses 2 'line 1: it stops fitting --log-format at byte 18, "192.*has ".status ".*--skip-invalid' \
        hllguard count log --log-format '%v %s %h' --column ip
    refuses 2 'every element was invalid' hllguard count log --log combined --column ip --skip-invalid
    refuses 2 'has "<quote or tab>". Check the format' hllguard count log --log-format '"%h"' --column ip
    for format in '%ci:%cp [%tr]' '[%START_TIME%] %REQ(X-FORWARDED-FOR)%'; do
        refuses 2 'other than nginx or Apache, write a .name' hllguard count log --log-format "$format" --column ci
    done
}

test_what_stands_before_the_address_is_not_counted_for_it() {
    while IFS='|' read -r start message; do
        printf '%s %s "GET / HTTP/1.1" 200 5\n' "$start" "$TIME" "$start" "$TIME" >log
        if [[ $message ]]; then
            refuses 2 "line 1.*$message" hllguard count log --log combined --column ip
        else
            prints 1 hllguard count log --log combined --column ip
        fi
    done <<'END'
access.log:192.0.2.1 - -|grep -h
access.log.1:12:2001:db8::1 - -|grep -h
12:192.0.2.1 - -|grep -h
web-1 - 192.0.2.1 - ann|before the address.*--log-format
site.example 192.0.2.1 - -|--log-format
192.0.2.1,192.0.2.2 - -|--forwarded
192.0.2.1, 192.0.2.2 - -|--forwarded
192.0.2.1 - 192.0.2.9 - -|
192.0.2.1:80 192.0.2.2 -|
2001:db8:1:2:3:4:5:6:80 - -|
[2001:db8::1]:80 - -|
fe80::1%eth0 - -|
client.example - ann - marie|
client.example - 192.0.2.9|
unix: - 192.0.2.9 - -|
END
}

# shellcheck disable=SC2016
test_an_outsiders_text_is_not_taken_for_a_prefix() {
    reads 'https://a.example/|' <(echo 'ann 192.0.2.1 https://a.example/') \
        --log-format '$http_a $remote_addr $http_referer' --column referer
    reads '/|' <(echo 'x a.b:c 192.0.2.1 y "GET / HTTP/1.1"') \
        --log-format '$http_a $remote_addr $http_b "$request"' --column path
    local format=(--log-format '%h %l %u %t %{X-Forwarded-For}i %b' --column time)
    reads "${TIME:1:-1}|" <(echo "client.example - - $TIME 192.0.2.1, 192.0.2.2 5") "${format[@]}"
    refuses 2 'before the address' hllguard count <(echo "web-1 - 192.0.2.1 - - $TIME - 5") "${format[@]}"
}

test_a_line_with_two_readings_cannot_be_hidden() {
    # shellcheck disable=SC2016
    local format=(--log-format '$http_a - $http_b [$time_local]' --column)
    printf '%s %s\n' 'a - b' "$TIME" 'c - d - e' "$TIME" 'f - g' "$TIME" >log
    refuses 2 'line 2: it fits in two ways.*--skip-invalid' hllguard count log "${format[@]}" http_b
    reads 'b|g|' log "${format[@]}" http_b --skip-invalid
    reads "${TIME:1:-1}|" <(sed -n 2p log) "${format[@]}" time
    reads 'd - e|' <(echo "\"c\" - \"d - e\" $TIME") --log-format '"%{A}i" - "%{B}i" %t' --column http_b
    # The format's end leaves the user's text open, until it has what follows.
    access_log 0 2 >log
    refuses 2 'two ways.*the whole format' hllguard count log --log-format '%h %l %u' --column user
    prints 2 hllguard count log --log-format '%h %l %u %t' --column user
}

test_a_format_that_is_cut_short_after_an_address() {
    printf '200 192.0.2.1 0.00%s\n' 1 2 3 >log
    refuses 2 'more than an address.*the whole format' hllguard count log --log-format '%s %{A}i' --column http_a
    prints 1 hllguard count log --log-format '%s %{A}i %T' --column http_a
}

run_tests
