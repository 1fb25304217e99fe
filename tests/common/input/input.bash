# shellcheck shell=bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

TIME='[01/Dec/2026:10:00:00 +0000]'

# reads ELEMENTS ARGUMENT...: they give exactly these elements, in order. ELEMENTS is for printf's
# %b, with a | after each.
reads() {
    [[ -e key ]] || use_key
    printf '%b' "$1" | tr '|' '\0' | hllguard token -K key --scope s -z >wanted
    expect 0 hllguard token -K key --scope s "${@:2}"
    identical wanted out
}

# same_sketch COUNT_ARGUMENT...: they give exactly the registers of the file clean.
same_sketch() {
    hllguard count clean --verbatim -o clean.hll
    expect 0 hllguard count "$@" -o other.hll
    identical clean.hll other.hll
}

# Each line of stdin is TEXT|OPTIONS|COUNT|NOTE. With no NOTE, nothing may be warned of.
counts() {
    while IFS='|' read -r text options count message; do
        printf '%b' "$text" >file
        # shellcheck disable=SC2086
        prints "$count" hllguard count file $options
        if [[ $message ]]; then has err "$message"; else empty <(grep warning err || true); fi
    done
}

# Each line of stdin is TEXT|OPTIONS|ERROR|ADVICE|COUNT. The error names the advised option, and
# that option leads to the count.
stops() {
    while IFS='|' read -r text options message advice count; do
        printf '%b' "$text" >file
        # shellcheck disable=SC2086
        refuses 2 "$message" hllguard count file $options
        [[ $advice ]] || continue
        has err "${advice%% *}"
        # shellcheck disable=SC2086
        prints "$count" hllguard count file $options $advice
    done
}

# access_log FIRST END: one request from each of those users.
access_log() {
    elements "$1" "$2" | sed "s|.*|192.0.2.1 - & $TIME \"GET / HTTP/1.1\" 200 5 \"-\" \"A (b; c)\"|"
}
