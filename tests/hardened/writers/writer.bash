# shellcheck shell=bash
# Drives any writer with the same commands. Set WRITER to module, add, python or node.
#
# Commands come one on a line, with spaces between their words. "POLICY FILE" is not sent: it makes
# the writer change to that policy. The server main has the writer. The server twin is plain and
# gets the same commands, so its counts are what ours must be near.

# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "${BASH_SOURCE[0]}")/../module/module.bash"

: "${WRITER:?}"
WRITERS=$ROOT/tests/hardened/writers

# Starts both servers, with no writer yet. The master keys k1, k2 and k3 differ in colour.
begin() {
    local fixtures=$ROOT/tests/data/fixtures
    install -m 600 "$fixtures/v1-siphash24.key" k1
    install -m 600 "$fixtures/v2-previous.key" k2
    install -m 600 "$fixtures/v2-next.key" k3
    cp -p k1 key
    URI=unix://$PWD/main.sock
    start_redis twin
    start_redis main
    keep main
}

# policy FILE MASTERS: writes a policy for $COUNTERS. MASTERS is KEY_FILE[,PREVIOUS...][+NEXT].
policy() {
    local listed=${2%+*} previous='' next=''
    [[ $listed != *,* ]] || previous=\"${listed#*,}\"
    [[ $2 != *+* ]] || next="\"next\": \"${2#*+}\","
    echo "{\"hllguard_policy\": 2, \"key_file\": \"${listed%%,*}\", $next
           \"previous\": [${previous//,/\",\"}], \"counters\": [$COUNTERS]}" >"$1"
}

# change_to MASTERS: prints the command that changes to such a policy.
change_to() {
    policy "policy-$1" "$1"
    echo "POLICY policy-$1"
}

# Puts the writer in front of main, with the file policy.json.
switch_on() {
    [[ $WRITER == module ]] || return 0
    redis main SAVE
    stop main
    start_module main
}

# Each relay prints a line for each command, which holds ERROR if it was refused.
relay_plain() { redis-cli --csv -s "${1:-main}.sock"; }

relay_module() { relay_plain main; }

# hllguard add and merge stand in for PFADD and PFCOUNT.
relay_add() {
    local words
    while read -ra words; do
        if [[ ${words[0]} == PFADD && ${#words[@]} -gt 2 ]]; then
            printf '%s\n' "${words[@]:2}" |
                hllguard add -u "$URI" "${words[1]}" --policy policy.json --verbatim 2>said >&2 && echo 1
        elif [[ ${words[0]} == PFCOUNT ]]; then
            hllguard merge -u "$URI" --policy policy.json --skip-missing "${words[@]:1}" 2>said
        else
            redis-cli --csv -s main.sock "${words[@]}" 2>said
        fi || echo "ERROR $(tr '\n' ' ' <said)"
        cat said >&2
    done
}

relay_python() {
    PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$ROOT/bindings/python /usr/bin/python3 "$WRITERS/relay.py"
}

relay_node() { NODE_PATH=$ROOT/bindings/node/node_modules node "$WRITERS/relay.js"; }

# Only the packages' relays can change policy by themselves.
relay() {
    local part
    if [[ $WRITER == python || $WRITER == node ]]; then
        "relay_$WRITER"
        return
    fi
    rm -f part-*
    csplit -sz -n 4 -f part- - '/^POLICY /' '{*}'
    for part in part-*; do
        if [[ $(head -c 7 "$part") == 'POLICY ' ]]; then
            cp "$(sed -n '1s/POLICY //p' "$part")" policy.json
            if [[ $WRITER == module ]]; then redis main HLLGUARD.RELOAD; else echo OK; fi
        fi
        sed '/^POLICY /d' "$part" | "relay_$WRITER"
    done
}

# Sends stdin to both servers. The file replies gets a line for each count and each refusal: the
# command's first two words, our reply and the twin's, between tabs. The file warnings grows.
send() {
    cat >commands
    relay <commands >ours 2>>warnings || complain "the writer failed: $(tail -n 5 warnings)"
    sed 's/^POLICY /ECHO /' commands | relay_plain twin >theirs
    equal "$(wc -l <ours)" "$(wc -l <commands)"
    cut -d ' ' -f 1,2 commands | paste - ours theirs | awk '/^PFCOUNT|\t.*ERROR/' >replies
}

# What happened before there was a writer.
history() { WRITER=plain send; }

# Prints the replies that are not near the twin's. 5% is seven standard errors at these counts.
wrong_counts() { awk -F '\t' '$2 !~ /ERROR/ && ($2 - $3) ^ 2 > (3 + $3 / 20) ^ 2' replies; }

refusals() { awk '/ERROR/' replies; }

# Sends stdin: no command is refused, and every count is right.
right() {
    send
    has replies '^PFCOUNT'
    refusals | empty -
    wrong_counts | empty -
}

# refused PATTERN: sends stdin, and the writer refuses every command with such a cure.
refused() {
    send
    equal "$(grep -cE "ERROR.*($1)" replies)" "$(grep -vc ^POLICY commands)"
}

# counts KEY NUMBER: for where the twin is not the truth.
counts() {
    send <<<"PFCOUNT $1"
    cut -f 2 replies >count
    json count "(. / $2 - 1 | fabs) < 0.05"
}

# pfadd KEY: prints commands that add the lines of stdin.
pfadd() { awk -v key="$1" '{ printf "%s %s", NR % 1000 == 1 ? (NR > 1 ? "\n" : "") "PFADD " key : "", $0 } END { print "" }'; }

# people KEY [FIRST [COUNT]]: 10,000 by default.
people() { elements "${2:-0}" $((${2:-0} + ${3:-10000})) | pfadd "$1"; }

# warned PATTERN: in the module's log, or on stderr.
warned() {
    cat warnings main.data/log >all-warnings
    has all-warnings "$1"
}

run_writer_tests() { if [[ $WRITER == module ]]; then run_module_tests; else run_tests; fi; }
