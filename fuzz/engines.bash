# shellcheck shell=bash
# How each engine is run on a target. FUZZ is the folder that make built.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
: "${FUZZ:?run this through make}"
export AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_NO_UI=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 \
    AFL_AUTORESUME=1 AFL_FAST_CAL=1 AFL_DISABLE_TRIM=1
# With a small quarantine, ASan reuses memory that is still in the cache. That is much faster.
export ASAN_OPTIONS=quarantine_size_mb=4:symbolize=0:malloc_context_size=0
unset UBSAN_OPTIONS
ulimit -c 0

reads_values() { [[ " $VALUE_TARGETS " == *" $1 "* ]]; }

# The seeds of someone else's decoder are all the values of conform.
seeds() {
    if [[ $1 == outside ]]; then echo "${SEEDS:-$FUZZ/seeds-outside}"; else echo "$FUZZ/seeds/$1"; fi
}

dictionary() {
    if reads_values "$1"; then set -- value; fi
    compgen -G "$PWD/fuzz/dictionaries/$1.dict"
}

# Each of the two takes TARGET FOLDER SECONDS, works in the folder, and fails if it could not run or
# found something. Then `findings FOLDER` lists the inputs.
libfuzzer() {
    local words=(-max_len=4096) file
    if reads_values "$1"; then words=(-max_len=600000); fi
    if file=$(dictionary "$1"); then words+=("-dict=$file"); fi
    mkdir -p "$2/corpus"
    "$FUZZ/libfuzzer/$1" "${words[@]}" -max_total_time="$3" -timeout=10 -entropic_scale_per_exec_time=1 \
        -print_final_stats=1 -artifact_prefix="$2/found-" "$2/corpus" \
        "$(seeds "$1")" >"$2/log" 2>&1
}

# Further arguments go to afl-fuzz.
afl() {
    local words=(-G 4096) file
    if reads_values "$1"; then
        words=()
        local -x AFL_CUSTOM_MUTATOR_LIBRARY=$AFL_MUTATOR
        # AFL++'s own mutations of the first seed would take up all of a short run.
        if (($3 <= 60)); then local -x AFL_CUSTOM_MUTATOR_ONLY=1; fi
    fi
    if file=$(dictionary "$1"); then words+=(-x "$file"); fi
    mkdir -p "$2"
    ASAN_OPTIONS=$ASAN_OPTIONS:abort_on_error=1:detect_leaks=0 afl-fuzz "${words[@]}" -V "$3" \
        -t 10000 -i "$(seeds "$1")" -o "$2" "${@:4}" \
        -- "$FUZZ/afl/$1" >"$2/log${5:+-$5}" 2>&1 && [[ -z $(findings "$2") ]]
}

findings() { find "$1" -name 'found-*' -o -path '*/crashes*/id:*' -o -path '*/hangs*/id:*'; }

# Runs a check that prints its own ok or FAIL. One that dies first would be missing from the totals.
to_the_end() {
    ("$@") || echo "FAIL  $*: ended with status $?"
}

# Starts a check once a core is free. `wait` follows.
when_free() {
    (($(jobs -rp | wc -l) < $(nproc))) || wait -n || true
    to_the_end "$@" &
}

# Ends with the totals of the lines that start with ok or FAIL.
totalled() {
    awk '{print; fflush()} /^ok / {good++} /^FAIL / {bad++}
        END {printf "%d passed, %d failed\n", good, bad; exit bad > 0 || good == 0}'
}
