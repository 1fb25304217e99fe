# shellcheck shell=bash
# Judges the test tools from outside, in plain Bash: a broken harness could not report on itself.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
export ROOT BUILD=${BUILD:-$ROOT/build}
folder=$(mktemp -d) && cd "$folder" || exit
trap 'rm -rf "$folder"' EXIT
unset ONLY SANITIZE TEST_WRAPPER

# judge NAME STATUS PATTERN COMMAND...: it ends with that status, and prints a line that matches.
judge() {
    "${@:4}" >output 2>&1 </dev/null
    if [[ $? == "$2" ]] && grep -qaE -- "$3" output; then
        echo "ok - $1"
    else
        echo "not ok - $1: wanted status $2 and /$3/"
        awk '{print "# " $0}' output
    fi
}

# script NAME LINE...
script() {
    printf '%s\n' '#!/usr/bin/env bash' "${@:2}" >"$1"
    chmod +x "$1"
}
