# shellcheck shell=bash
# What the audit's tests share. Source it after harness.bash.

uri() { echo "unix://$PWD/${1:-main}.sock"; }

# The keys are random, so at the default rate an honest server would fail one run in 1,000.
audit_of() { hllguard audit -u "$(uri "$1")" --policy policy.json --false-alarm-rate 1e-9 "${@:2}"; }

# outcomes CODE JSON [OPTION...]: an audit of $SERVER, or of main, has that exit code and exactly
# these findings, as {KEY: "RULE:OUTCOME RULE:OUTCOME"}. Its text report is left in the file text,
# and speaks of signs of tampering only if there are some.
outcomes() {
    expect "$1" audit_of "${SERVER:-main}" -o report "${@:3}"
    tr -s ' \n' ' ' <out >text
    json report/report.json "([.keys[] | select(.findings != []) |
        {(.key): ([.findings[] | .rule + \":\" + .outcome] | join(\" \"))}] | add // {}) == $2"
    if [[ $2 != *:tampering* ]]; then lacks text 'signs of tampering|[Dd]elete'; fi
}

load_the_packages_script() { sed 's/^ *//; /^--/d' "$ROOT/hardened/scripts/add.lua" | redis "$1" -x SCRIPT LOAD; }

# fill SERVER KEY FIRST LAST: adds those people, by PFADD.
fill() { elements "$3" "$4" | xargs -n 5000 redis-cli -e -s "$1.sock" PFADD "$2" >/dev/null; }

# store SERVER KEY: sets the key to the value on stdin, and keeps the mark that the key had.
store() {
    redis "$1" -x EVAL 'local old = redis.call("GET", KEYS[1])
        return redis.call("SET", KEYS[1], ARGV[1]:sub(1, 5) .. old:sub(6, 8) .. ARGV[1]:sub(9))' 1 "$2"
}

# inflate SERVER KEY COUNT: as a perfect inflation leaves it, the honest sketch of a larger crowd.
inflate() {
    seq "$3" | hllguard count -o crowd.hll >/dev/null
    store "$1" "$2" <crowd.hll
}
