#!/usr/bin/env bash
# ClusterFuzzLite sets CC, CXX, their flags, LIB_FUZZING_ENGINE, WORK and OUT.
set -euo pipefail

make -j"$(nproc)" fuzz-programs BUILD="$WORK/engine" CC="$CC" CFLAGS="$CFLAGS" \
    FUZZ_LINK="$CXX $CXXFLAGS -Wl,--as-needed,--disable-new-dtags,-rpath,'\$\$ORIGIN/lib'" \
    ENGINE="$LIB_FUZZING_ENGINE"
make -j"$(nproc)" "$WORK/plain/fuzz/seeds" BUILD="$WORK/plain" CC="$CC" CFLAGS=-O0

mkdir -p "$OUT/lib"
for source in fuzz/targets/*.c; do
    target=$(basename "$source" .c) dictionary=fuzz/dictionaries/$target.dict
    cp "$WORK/engine/$target" "$OUT/"
    # The runner's image has only the C and C++ runtimes, so other libraries go with the target.
    ldd "$WORK/engine/$target" |
        awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so/ {print $3}' |
        xargs -r cp -t "$OUT/lib"
    zip -qj "$OUT/${target}_seed_corpus.zip" "$WORK/plain/fuzz/seeds/$target"/*
    if grep -q LLVMFuzzerCustomMutator <(nm --defined-only "$OUT/$target" | grep ' [Tt] '); then
        dictionary=fuzz/dictionaries/value.dict
        printf '[libfuzzer]\nmax_len = 600000\n' >"$OUT/$target.options"
    fi
    if [[ -f $dictionary ]]; then cp "$dictionary" "$OUT/$target.dict"; fi
done
