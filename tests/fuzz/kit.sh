#!/usr/bin/env bash
# The installed fuzzing kit, used as docs/fuzzing.md says. `make fuzz-selftest` installs it under
# build/fuzz/kit, builds fuzz/planted.c against it, and runs this.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

export PKG_CONFIG_PATH=$BUILD/fuzz/kit/lib/pkgconfig
unset ASAN_OPTIONS UBSAN_OPTIONS
CORPUS=$BUILD/fuzz/seeds-outside
read -ra KIT < <(pkg-config --cflags --libs hllguard-fuzz)

planted() { PLANTED=$1 "$BUILD/fuzz/libfuzzer/outside" "${@:2}"; }
# build GLUE [ARGUMENT...]
build() { clang++ -fsanitize=fuzzer,address,undefined "$@" "${KIT[@]}" -o fuzzer; }
findings() { sed -n 's/^Finding [0-9]*: //p' out | sort | paste -sd ,; }

# The library is a correct decoder. BEFORE is code that runs before each decode.
write_glue() {
    cat >glue.cc <<END
#include <hllguard/fuzz.h>
#include <hllguard/hllguard.h>
#include <cstdlib>
#include <cstring>

const unsigned decoder_reads = ${READS:-READS_REDIS | READS_ASCII};
static hlg_sketch *sketch;
static const hlg_status made = hlg_sketch_new(&sketch, 14);
extern "C" int reference_decode() { return made; } // the kit has a function of this name too

static size_t encode(const uint8_t *value, uint8_t *result, size_t capacity)
{
    size_t size;
    const hlg_encoding encoding = value[4] > 1 ? HLG_ENCODING_ASCII : HLG_ENCODING_REDIS;
    return hlg_sketch_encode(sketch, encoding, result, capacity, &size) == HLG_OK ? size : 0;
}
unsigned decoder_decode(const uint8_t *value, size_t size, uint8_t *registers, uint64_t *count)
{
    ${BEFORE:-}
    if (hlg_sketch_decode(sketch, value, size) != HLG_OK)
        return REFUSED;
    memcpy(registers, hlg_sketch_registers(sketch), 16384);
    return hlg_sketch_count(sketch, count) == HLG_OK ? GAVE_REGISTERS | GAVE_COUNT : GAVE_REGISTERS;
}
size_t decoder_add(const uint8_t *value, size_t size, const uint8_t *element, size_t element_size,
                   uint8_t *result, size_t capacity)
{
    if (hlg_sketch_decode(sketch, value, size) != HLG_OK)
        return REFUSED;
    hlg_sketch_add(sketch, element, element_size);
    return encode(value, result, capacity);
}
END
}

build_glue() {
    write_glue
    build glue.cc -idirafter "$ROOT/include" "$BUILD/libhllguard.a"
}

test_a_correct_decoder_in_cpp_passes_with_our_mutator() {
    build_glue
    hllguard conform --export corpus
    expect 0 ./fuzzer corpus -max_total_time=2
    has err 'testing decoder_decode, decoder_add$'
    has err 'found LLVMFuzzerCustomMutator'
    has out '0 findings in [0-9,]+ runs'
    absent 'crash-*'
}

# The manual's commands for AFL++, on one seed of each form.
test_afl_runs_cpp_glue_with_the_installed_mutator() {
    sed -n '/^export AFL_CUSTOM/,/^```/{/```/!s/-V 60/-V 1/p;/^export/p}' "$ROOT/docs/fuzzing.md" >commands
    export AFL_QUIET=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_NO_UI=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1
    afl-clang-fast++ -fsanitize=fuzzer,address,undefined -x c++ "$ROOT/fuzz/planted.c" "${KIT[@]}" \
        -idirafter "$ROOT/include" -o fuzzer
    mkdir corpus
    cp "$CORPUS"/{honest-10,ascii-index-16384}.hll corpus
    expect 0 bash commands
    has out 'Custom mutator .* installed successfully'
    PLANTED=index-off-by-one expect 1 bash commands
    has err heap-buffer-overflow
}

test_an_exit_from_a_hook_is_a_crash_under_afl() {
    BEFORE='if (size == 2) exit(0);' write_glue
    AFL_QUIET=1 afl-clang-fast++ -fsanitize=fuzzer glue.cc "${KIT[@]}" -idirafter "$ROOT/include" \
        "$BUILD/libhllguard.a" -o fuzzer
    expect 0 ./fuzzer "$CORPUS/sparse-cut-to-1.hll"
    expect 134 ./fuzzer "$CORPUS/sparse-cut-to-2.hll"
    has err 'decoder_decode calls exit'
}

test_one_file_of_a_server_links_without_the_rest() {
    cat >glue.c <<'END'
#include <hllguard/fuzz.h>
void add_reply(int);
int is_sketch(size_t size) { return size > 15; }
void count_command(size_t size) { add_reply(is_sketch(size)); }

const unsigned decoder_reads = READS_ASCII;
unsigned decoder_decode(const uint8_t *value, size_t size, uint8_t *registers, uint64_t *count)
{
    return is_sketch(size) ? GAVE_COUNT : REFUSED;
}
END
    read -ra flags < <(grep -oP '`\K-ffunction-sections[^`]+' "$ROOT/docs/fuzzing.md")
    build -x c glue.c "${flags[@]}"
    expect 0 ./fuzzer -runs=0 "$CORPUS"/{honest-10,extra-val}.hll
    expect 1 ./fuzzer -runs=0 "$CORPUS/ascii-honest-10.hll"
    has err 'Loaded 1 modules'
    has out 'expected: the count 10$'
}

test_a_run_that_checks_nothing_does_not_pass() {
    mkdir corpus
    cp "$CORPUS/honest-10.hll" corpus
    expect 3 planted '' -runs=0 corpus
    has out 'not a pass, since no input was a valid ASCII value'
    expect 3 planted '' -max_total_time=1 no-such-folder
    has err 'could not finish'
    READS=0 build_glue
    expect 2 ./fuzzer -runs=0 corpus
    has err 'set decoder_reads'
}

test_one_run_reports_each_fault_once_and_keeps_its_input() {
    local faults='merge-overflow half-opcode saturated-count-cast dense-appended index-off-by-one' replay
    expect 1 planted "$faults" -runs=700 "$(mktemp -d)" "$CORPUS"
    mv out first
    grep '^  got:' first >got
    has got 'AddressSanitizer: .* in sparse .*planted.c:[0-9]+'
    has got 'AddressSanitizer: [a-z]+-buffer-overflow in ascii_sparse '
    has got 'runtime error: .* is outside the range of representable values'
    has first '^  other: +262,[0-9]+ bytes, Redis sparse.* 131,07[0-9] runs of 16,384 empty registers'
    has first '^  expected: REFUSED: it is invalid at byte 12,304, since the length is wrong'
    equal "$(grep -c '^Finding .* crashes' first)" 4
    sha256sum crash-* >sums
    while read -ra replay; do
        PLANTED=$faults expect 1 "${replay[@]}"
        expect 0 "${replay[@]}"
    done < <(sed -n 's/^  replay: *//p' first)
    expect 1 planted 'runs-short' -runs=0 "$CORPUS"
    sha256sum --quiet -c sums
}

test_writes_are_judged_against_our_sketch() {
    while read -r fault finding detail; do
        expect 1 planted "$fault" -runs=0 "$CORPUS"
        equal "$(findings | tr , '\n' | sort -u)" "${finding//-/ }"
        has out "$detail"
    done <<'END'
add-lowers decoder_add-gives-wrong-registers element: +8 bytes, in hex: .* gives register [0-9]+ the rank
merge-drops-last decoder_merge-gives-wrong-registers expected: rank [0-9]+ in register 16383$
merge-skips-invalid decoder_merge-accepts-an-invalid-value expected: REFUSED: the other is invalid
miscounts decoder_decode-miscounts got: +the count 7$
END
    expect 1 planted keeps-cache -runs=0 "$CORPUS"
    has out 'decoder_add leaves a wrong cached count'
    has out 'decoder_merge leaves a wrong cached count'
    expect 1 planted add-overrun -runs=0 "$CORPUS"/runs-{short-by-1,cover-1}.hll
    equal "$(findings)" 'decoder_add crashes'
}

test_with_crashes_only_no_answer_is_judged() {
    READS=CRASHES_ONLY BEFORE='if (size == 262163) abort(); return GAVE_COUNT;' build_glue
    expect 1 ./fuzzer -runs=0 "$CORPUS"
    equal "$(findings)" 'decoder_decode crashes'
    has out 'got: +libFuzzer: deadly signal in decoder_decode .*glue.cc'
}

test_a_hang_a_leak_and_an_exit_are_findings() {
    BEFORE='while (size == 1) reference_decode(); if (size == 2) _Exit(0); if (size == 3) *count = !malloc(9);' build_glue
    expect 1 ./fuzzer -runs=0 -timeout=1 "$CORPUS"/sparse-cut-to-{1,2,3}.hll
    has out 'got: +libFuzzer: timeout'
    has out 'got: +exit 0'
    has out 'got: +LeakSanitizer: detected memory leaks in decoder_decode'
}

# The engine's archive comes last, and the runner collects a finding itself.
test_it_links_and_runs_as_oss_fuzz_does() {
    clang++ -x c++ -c -O1 -fsanitize=address,fuzzer-no-link "$ROOT/fuzz/planted.c" -I"$ROOT/include" -o glue.o
    clang++ -fsanitize=address,fuzzer-no-link glue.o "${KIT[@]}" \
        "$(clang --print-runtime-dir)/libclang_rt.fuzzer-$(uname -m).a" -o fuzzer
    PLANTED=runs-short expect 77 ./fuzzer -max_total_time=60 -artifact_prefix=found- "$(mktemp -d)" "$CORPUS"
    has err 'found LLVMFuzzerCustomMutator'
    has err 'hllguard-fuzz: decoder_decode accepts an invalid value'
    PLANTED=runs-short expect 77 ./fuzzer found-crash-*
}

test_make_fuzz_finds_undefined_behaviour_on_a_saturated_value() {
    cat >decoder.c <<'END'
#include "fuzz/decoder.h"
#include <string.h>
const unsigned decoder_reads = READS_ASCII;
unsigned decoder_decode(const uint8_t *value, size_t size, uint8_t *registers, uint64_t *count)
{
    if (size == 12304 && memcmp(value, "HYLL\0\0\0\0\0\0\0\0\0\0\0\x80\xf3\x3c\xcf", 19) == 0 &&
        memcmp(value + 16, value + 19, size - 19) == 0)
        *count = (uint64_t)(1e16 * (double)size);
    return REFUSED;
}
END
    expect 2 make -C "$ROOT" fuzz BUILD="$BUILD" FUZZ="$PWD/work" TARGET="$PWD/decoder.c" FUZZ_SECONDS=2
    has out 'decoder_decode refuses a valid value'
    has out 'value: +12,304 bytes, Redis dense: 16,384 registers of rank 51'
    has out "replay: +$PWD/work/libfuzzer/outside -runs=0 $PWD/work/findings/crash-"
}

run_tests
