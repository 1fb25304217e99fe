# shellcheck shell=bash
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "${BASH_SOURCE[0]}")/../module/module.bash"

# serve: a server with no module, at $URI, and the key file that a draft names.
serve() {
    start_redis main
    export URI=unix://$PWD/main.sock
    use_key
    cp -p key master.key
}

# record COMMAND...: leaves what the server got from it in the file commands.
record() {
    background redis-cli -s main.sock MONITOR >commands
    local monitor=$!
    eventually has commands '^OK'
    "$@"
    redis main ECHO end-of-record
    eventually has commands end-of-record
    kill "$monitor"
}

# play NAME: runs the commands on stdin, and leaves the replies in the file replies.
play() { redis-cli -s "$1.sock" >replies; }

# sketches KEY...
sketches() { printf 'PFADD %s a\n' "$@" | play main; }

# switch_on: restarts the server with its data and the module.
switch_on() {
    redis main SAVE
    redis main SHUTDOWN
    eventually test ! -e main.sock
    start_module main
}
