#!/usr/bin/env bash
# ACLs: who may do what, and who is locked out.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/module.bash"

# as USER COMMAND...
as() { redis main --user "$1" --pass secret --no-auth-warning "${@:2}"; }
user() { redis main ACL SETUSER "$1" on '>secret' "${@:2}"; }
forbids() {
    if as "$@" >err 2>&1; then complain "allowed: $*"; fi
    has err 'NOPERM|acl verification'
}

# day:1 is plain, and day:2 is keyed and has a bridge.
start_with_history() {
    write_policy plain
    start_module main "$@"
    redis main PFADD day:1 alice
    change_policy main key plain
    redis main PFADD day:2 alice bob
}

test_an_application_needs_no_access_to_bridges_or_companions() {
    start_with_history
    user app '~day:*' +pfadd +pfcount +pfmerge +hllguard.pfadd +hllguard.pfcount +hllguard.pfmerge
    equal "$(as app PFADD day:2 carol)" 1
    equal "$(as app PFCOUNT day:1 day:2)" 3
    equal "$(as app PFMERGE day:week day:1 day:2)" OK
    holds_plain main day:week alice bob carol
    holds_2 main witness:2 witnesses alice bob carol
    forbids app PFADD life:1 alice
    forbids app PFCOUNT day:1 archive:1
    forbids app HLLGUARD.RELOAD
    user blind '%W~day:*' +pfadd +hllguard.pfadd
    equal "$(as blind PFADD day:3 alice)" 1
    holds_2 main day:3 days alice
    user merger '%R~day:*' '~week' +pfmerge +hllguard.pfmerge
    equal "$(as merger PFMERGE week day:1 day:2)" OK
    forbids merger PFMERGE day:1 week
    forbids merger PFMERGE week archive:2
}

test_the_module_lets_nobody_do_more() {
    start_with_history --enable-debug-command local
    redis main PFADD day:2 {1..4000}
    redis main DEL archive:2
    digest=$(redis main DEBUG DIGEST)
    user reader '~*' +@all -@write
    user no-sketches '~*' +@all -pfadd -pfcount -pfmerge
    for name in reader no-sketches; do
        for key in day:{1,2,3} uncovered; do forbids $name PFADD "$key" alice; done
        forbids $name PFMERGE week day:2
        forbids $name PFMERGE day:2 day:1
    done
    forbids no-sketches PFCOUNT day:2 day:3
    forbids no-sketches PFCOUNT day:1 day:2
    says "$digest" main DEBUG DIGEST
}

test_a_locked_out_user_is_named_and_keeps_the_other_keys() {
    printf 'user %s\n' 'default on nopass ~* &* +@all' 'old on >secret ~* +pfadd +pfcount +pfmerge' \
        'gone off >secret ~* +pfadd' 'cache on >secret ~* +get' >users.acl
    start_with_history --aclfile "$PWD/users.acl"
    eventually info_is main hllguard_locked_out_users=1
    has main.data/log 'locked out.*Run: ACL SETUSER old \+hllguard.pfadd \+hllguard.pfcount \+hllguard.pfmerge$'
    lacks main.data/log 'SETUSER (default|gone|cache)'
    forbids old PFADD day:2 alice
    equal "$(as old PFADD mine a b)" 1
    equal "$(as old PFMERGE ours mine)" OK
    equal "$(as old PFCOUNT mine ours)" 2
    # Meanwhile, a value that moves by name is still guarded, even within one transaction.
    redis main PFMERGE merged day:2
    redis main COPY merged copied
    printf '%s\n' MULTI 'RENAME day:2 renamed' 'PFADD renamed alice' EXEC | redis-cli -s main.sock >out
    has out 'HLLGUARD .*does not cover'
    for key in merged copied; do denied 'does not cover' main PFADD $key alice; done
    denied 'do not share a scope' main PFCOUNT mine copied

    grep -m 1 -o 'ACL SETUSER.*' main.data/log | redis main
    eventually info_is main hllguard_locked_out_users=0
    equal "$(as old PFADD day:3 alice)" 1
    redis main GET day:3 | head -c -1 | redis main -x SET sent
    denied 'does not cover' main PFADD sent alice
}

test_a_user_who_comes_later_is_checked_too() {
    start_with_history
    user late '~*' +pfadd
    eventually info_is main hllguard_locked_out_users=1
    has main.data/log 'ACL SETUSER late \+hllguard.pfadd$'
    equal "$(as late PFADD mine a)" 1
    redis main ACL DELUSER late
    eventually info_is main hllguard_locked_out_users=0
    # A module's commands can join a category from 7.2 on.
    user category '~*' +@hyperloglog
    if server_before 7.2; then
        eventually has main.data/log 'ACL SETUSER category'
        forbids category PFADD day:3 alice
    else
        equal "$(as category PFADD day:3 alice)" 1
        equal "$(as category PFCOUNT day:1 day:2)" 2
        info_is main hllguard_locked_out_users=0
    fi
}

run_module_tests
