#!/usr/bin/env bash
# RDB files that the private server cannot load as it is.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

audit() { hllguard audit --spawn "$REDIS_SERVER" --rdb "$@"; }

# rdb BYTES: a file with those bytes, in printf's escapes, and a checksum that is switched off.
rdb() { printf 'REDIS0009%b\xff\0\0\0\0\0\0\0\0' "$1"; }

test_a_missing_module_is_named_and_can_be_loaded() {
    local file=$VECTORS/rdb/module-aux.rdb
    refuses 3 "needs the module that stores 'examplemd'.*--spawn-arg --loadmodule" audit "$file"
    rdb '\xfe\0\x07\x01k\x81\x7b\x16\xa6\xa6\x57\xa6\x74\0\0' >value.rdb
    refuses 3 "needs the module that stores 'examplemd'" audit value.rdb

    cc -shared -fPIC "$ROOT/tests/data/aux_module.c" -o 'my module.so'
    expect 0 audit "$file" --json --spawn-arg --loadmodule --spawn-arg 'my module.so'
    json out '[.keys[] | [.key, .count]] == [["v", 3]]'
    refuses 3 'Module .*missing.so failed to load' audit "$file" --spawn-arg --loadmodule --spawn-arg missing.so
    refuses 2 'one word of the server' audit "$file" --spawn-arg 'my module.so'
    refuses 2 'is for the server that loads --rdb' hllguard audit -u unix:///none --spawn-arg --hz
    absent 'tmp/*'
}

test_other_failures_give_the_reason_of_the_server() {
    refuses 2 "cannot be loaded.*RDB has duplicated key 'v' in DB 0" audit "$VECTORS/rdb/duplicate-key.rdb"
    rdb '\xfe\0\x0b\x01k\x01v' >set.rdb
    refuses 2 'cannot be loaded.*Intset integrity check failed' audit set.rdb
    printf 'REDIS0009\xff12345678' >sum.rdb
    refuses 2 'damaged or cut short.*Wrong RDB checksum' audit sum.rdb
    refuses 3 'did not start.*no-such-setting' audit sum.rdb --spawn-arg --no-such-setting --spawn-arg 1
    printf '#!/bin/sh\nkill -KILL $$\n' >killed
    chmod +x killed
    refuses 3 'signal 9, perhaps for want of memory' hllguard audit --rdb sum.rdb --spawn ./killed
    absent 'tmp/*'
}

test_arguments_reach_the_server_and_it_stays_private() {
    # One sketch, in database 2000.
    rdb '\xfe\x47\xd0\0\x01k\x12HYLL\x01\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff' >far.rdb
    refuses 3 'more databases.*--spawn-arg --databases' audit far.rdb
    expect 0 audit far.rdb --json --spawn-arg --databases --spawn-arg 2001 \
        --spawn-arg --dir --spawn-arg "$PWD" --spawn-arg --dbfilename --spawn-arg other.rdb \
        --spawn-arg --daemonize --spawn-arg yes --spawn-arg --requirepass --spawn-arg x
    json out '[.keys[].database] == [2000]'
    rdb '' >empty.rdb
    refuses 3 'did not answer.*DBSIZE was refused' audit empty.rdb --spawn-arg --rename-command \
        --spawn-arg DBSIZE --spawn-arg other
    absent 'tmp/*'
}

test_the_server_runs_in_the_c_locale() {
    # shellcheck disable=SC2016
    printf '#!/bin/sh\necho "$LC_ALL" >%s/locale\nexec %s "$@"\n' "$PWD" "$REDIS_SERVER" >server
    chmod +x server
    rdb '\xfe\0\0\x01k\x12HYLL\x01\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff' >one.rdb
    expect 0 env LC_ALL=xx_XX.UTF-8 hllguard audit --rdb one.rdb --spawn ./server
    equal "$(cat locale)" C
}

run_tests
