#!/usr/bin/env bash
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

exported_functions() { nm -D --defined-only "$1" | awk '{print $3}' | sort; }

# follow_the_readmes_fix PREFIX: on a server that has yesterday's key.
follow_the_readmes_fix() {
    local last
    sed -n '/^## Fix$/,/^```$/{/^hllguard \|^redis-server /p}' "$ROOT/README.md" |
        sed "s|redis://localhost|unix://$PWD/main.sock|; s|/usr/local|$1|" >commands
    equal "$(wc -l <commands)" 3
    rm -f master.key
    start_redis main
    redis main PFADD day:1 alice bob
    head -n 2 commands | PATH=$1/bin:$PATH bash -e
    redis main SHUTDOWN SAVE
    wait $!
    last=$(tail -n 1 commands)
    if server_before 7.0; then
        expect 1 eval "start_redis main ${last#redis-server redis.conf}"
        has main.data/log 'needs Redis 7.0 or later'
        return
    fi
    eval "start_redis main ${last#redis-server redis.conf}"
    redis main PFADD day:2 alice carol
    redis main INFO hllguard >info
    has info keyed_adds:1
    equal "$(redis main PFCOUNT day:1 day:2)" 3
    redis main FLUSHALL
    redis main SHUTDOWN SAVE
    wait $!
}

# use_installation PREFIX LIBDIR: as a user would, with nothing from the checkout but the docs.
use_installation() {
    local flags
    export PKG_CONFIG_PATH=$2/pkgconfig LD_LIBRARY_PATH=$2
    cp "$ROOT/docs/examples/c/visitors.c" example.c
    read -ra flags < <(pkg-config --cflags --libs hllguard)
    cc -std=c11 -Wall -Wextra -Werror example.c "${flags[@]}" -o example
    c++ -x c++ -Wall -Wextra -Wpedantic -Werror example.c "${flags[@]}" -o example++
    readelf -d example >dynamic
    has dynamic 'libhllguard.so.0'
    # Two addresses share a register once in 16,384 keys.
    for program in ./example ./example++; do { $program; $program; } >out; has out '^success: 2 visitors$'; done
    read -ra flags < <(pkg-config --cflags --libs --static hllguard)
    cc -static example.c "${flags[@]}" -o example
    # The fuzzing kit, with a driver in place of an engine. tests/fuzz/kit.sh uses the engines.
    read -ra flags < <(pkg-config --cflags --libs hllguard-fuzz)
    cc -I"$ROOT" "$ROOT"/fuzz/{planted,kit/replay}.c "${flags[@]}" -o replay
    "$1/bin/hllguard" conform --export corpus
    expect 0 ./replay corpus/extra-val.hll
    PLANTED=extra-val-ignored expect 134 ./replay corpus/extra-val.hll
    test -s "$1/lib/hllguard/hllguard-afl-mutator.so"
    expect 0 "$1/bin/hllguard" evaluate --honest 1000 --send 5000 --tries 100000 --probes 2000 \
        --spawn "$REDIS_SERVER"
    has out BROKEN
    follow_the_readmes_fix "$1"
    zcat -f "$1"/share/man/man1/hllguard.1* >manual
    has manual 'usage: hllguard evaluate'
    exported_functions "$2/libhllguard.so" >functions
    has functions '^hlg_scope_new$'
    while read -r name; do
        zcat -f "$1/share/man/man3/$name".3* >manual
        # The declaration, and then the indented text that describes it.
        sed -n "/\\\\fB$name(/,/^\\.PP/p" manual >entry
        has entry '^\.RS'
    done <functions
}

test_a_fresh_clone_installs_and_so_does_its_package() {
    git clone --quiet "$ROOT" clone
    make -C clone -j2 install PREFIX="$PWD/prefix" CFLAGS=-O1
    make -C clone deb CFLAGS=-O1
    dpkg-deb --extract clone/build/hllguard_*.deb root
    dpkg-deb --field clone/build/hllguard_*.deb Depends >depends
    has depends 'libhiredis.*libsodium'
    test -s root/usr/share/doc/hllguard/CHANGELOG.md.gz
    equal "$(dpkg-deb --field clone/build/hllguard-module_*.deb Depends | sed 's/ ([^)]*)//g')" \
        'libc6, libjansson4, libsodium23'
    dpkg-deb --extract clone/build/hllguard-module_*.deb alone
    identical {alone,root}/usr/lib/hllguard/hllguard-module.so
    mv clone moved
    use_installation "$PWD/prefix" "$PWD/prefix/lib"
    PKG_CONFIG_SYSROOT_DIR=$PWD/root use_installation "$PWD/root/usr" "$(echo "$PWD"/root/usr/lib/*-*)"
    make -C moved uninstall PREFIX="$PWD/prefix"
    empty <(find prefix ! -type d)
}

test_the_library_exports_its_api_and_needs_only_sodium() {
    equal "$(exported_functions "$BUILD/libhllguard.so")" \
        "$(cat "$ROOT"/include/hllguard/*.h | grep '^HLG_API' | grep -oE 'hlg_[a-z0-9_]+\(' | tr -d '(' | sort)"
    equal "$(nm -g --defined-only "$BUILD/libhllguard.a" | awk 'NF == 3 {print substr($3, 1, 4)}' | sort -u)" hlg_
    equal "$(readelf -d "$BUILD/libhllguard.so" | grep -oP 'NEEDED.*\[\Klib[a-z]+' | sort | xargs)" 'libc libm libsodium'
    nm -D --undefined-only "$BUILD/libhllguard.so" >imports
    has imports ' sodium_init'
    lacks imports ' (exit|abort|f?puts|_*f?printf|f?open|write)'
    for header in "$ROOT"/include/hllguard/*.h; do c++ -fsyntax-only -I"$ROOT/include" -x c++ "$header"; done
}

test_the_abi_matches_its_baseline_and_a_break_would_show() {
    make -C "$ROOT" abi BUILD="$BUILD"
    sed "s/name='HLG_ERR_MEMORY' value='2'/name='HLG_ERR_MEMORY' value='99'/" "$ROOT/packaging/libhllguard.abi" >other.abi
    expect 2 make -C "$ROOT" abi BUILD="$BUILD" ABI_BASELINE="$PWD/other.abi"
    has out HLG_ERR_MEMORY
}

test_keys_and_tokens_do_not_branch_on_the_key_but_an_add_does() {
    expect 0 valgrind -q --error-exitcode=7 "$BUILD/tests/support/programs/secret_flow"
    expect 7 valgrind -q --error-exitcode=7 "$BUILD/tests/support/programs/secret_flow" add
    has err 'uninitialised'
}

test_the_manual_names_each_variable_that_is_read() {
    "$ROOT/packaging/manual" "$BUILD/hllguard" >manual
    git -C "$ROOT" grep -hoP 'getenv\("\KHLLGUARD_\w+' -- attack cli common | sort -u >variables
    has variables HLLGUARD_SENTINEL_AUTH
    while read -r name; do has manual "$name"; done <variables
}

# The lines of a package's postinst that enable and start its service, in a root of our own.
test_setup_starts_and_enables_no_service() {
    export DPKG_MAINTSCRIPT_PACKAGE=example DPKG_ROOT=$PWD/root PATH=$PATH:/usr/sbin
    mkdir -p root/lib/systemd/system root/etc/systemd/system
    printf '[Install]\nWantedBy=multi-user.target\n' >root/lib/systemd/system/example.service
    cat >postinst <<'END'
if deb-systemd-helper --quiet was-enabled example.service; then action=enable; else action=update-state; fi
deb-systemd-helper $action example.service
END
    "$ROOT/packaging/no-services" stand-ins
    PATH=$PWD/stand-ins:$PATH sh -e postinst
    PATH=$PWD/stand-ins:$PATH sh -ec 'invoke-rc.d example start; deb-systemd-invoke start example.service'
    sh -e postinst # a later upgrade
    empty <(find root/etc -type l)
    rm -r root/var
    sh -e postinst
    test -L root/etc/systemd/system/multi-user.target.wants/example.service
}

test_every_part_has_one_version() {
    local version
    version=$(hllguard --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+')
    has "$ROOT/bindings/python/pyproject.toml" "^version = \"$version\""
    equal "$(jq -r .version "$ROOT/bindings/node/package.json")" "$version"
    equal "$(grep -m 1 '^## ' "$ROOT/CHANGELOG.md")" "## $version"
}

test_completion() {
    # shellcheck source=packaging/completion.bash
    . "$ROOT/packaging/completion.bash"
    completes() {
        COMP_WORDS=(hllguard "${@:2}") COMP_CWORD=$(($# - 1))
        _hllguard
        equal "${COMPREPLY[*]}" "$1"
    }
    completes evaluate ev
    completes '--honest --honest-file --honest-shape' evaluate --hon
    completes '--log --log-format' count --log
    completes twin-screen attack twin-sc
    completes secret-salt evaluate --fail-on secret-sa
    completes 'text json sarif prometheus html' audit --format ''
    completes 'text json junit html' conform --format ''
    completes 'text json html csv' reproduce --format ''
    completes "$(hllguard reproduce --help | sed -nE '1s/.* reproduce ([^ ]*).*/\1/p' | tr '|' ' ')" reproduce ''
    completes 'auto require ignore' audit --marks ''
    completes 'combined w3c zeek json' count --log ''
    completes 'text int64' count --type ''
    completes 'ml inclusion-exclusion' intersect --method ''
    completes 'trino trino-set' count --product tr
    completes 'respell reply registers' evaluate --outsider re
    completes duckdb token --sql d
    completes dump-restore conform --only d
    completes 'kmv knw' attack inflate --against k
    completes 'kmv knw' evaluate --sketch k
}

run_tests
