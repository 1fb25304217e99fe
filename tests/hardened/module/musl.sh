#!/usr/bin/env bash
# The module builds as it must on Alpine: against musl, with no library but libsodium and Jansson.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../../support/harness.bash"

test_the_module_needs_only_musl_libsodium_and_jansson() {
    mkdir include lib
    ln -s /usr/include/{sodium,sodium.h,jansson.h,jansson_config.h} include
    ln -s "$(gcc -print-file-name=libsodium.so)" "$(gcc -print-file-name=libjansson.so)" lib
    expect 0 make -C "$ROOT" module BUILD="$PWD/build" CC=musl-gcc WERROR=1 CFLAGS=-O0 \
        CPPFLAGS="-isystem $PWD/include" LDFLAGS="-L$PWD/lib -Wl,-z,defs"
    equal "$(readelf -d build/hllguard-module.so | grep -oP 'NEEDED.*\[\K\w+' | sort | xargs)" \
        'libc libjansson libsodium'
}

run_tests
