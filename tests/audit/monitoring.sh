#!/usr/bin/env bash
# Runs the commands and the alert rules of docs/monitoring.md, with the real promtool.
# shellcheck source=tests/support/harness.bash
. "$(dirname "$0")/../support/harness.bash"

# block LANGUAGE: that block of the page, with its paths and its server moved into this folder.
block() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/\`\`\`/!p}" "$ROOT/docs/monitoring.md" |
        sed -E "s# (>?)/(etc|var)/# \1$PWD/\2/#g; s#redis://auditor@localhost#unix://auditor@$PWD/main.sock#"
}

# As cron would: with only the file's variables, and without the schedule and the user.
run_cron() {
    local variables
    mapfile -t variables < <(block crontab | grep -E '^[A-Z_]+=' | sed "s#^PATH=#&$BUILD:#")
    env -i "${variables[@]}" sh -c "$(block crontab | grep '^[0-9]' | cut -d ' ' -f 7-)"
}

# alerts MINUTES [NAME...]: exactly these fire if the collector has served its file for that long.
alerts() {
    local series expected
    series=$(cat var/lib/prometheus/node-exporter/*.prom 2>/dev/null | grep -v '^#' |
        sed -E 's/^(.*end_time_seconds) .*/\1 0/' | jq -Rn '[inputs | split(" ") | {series: .[0], values: "\(.[1])+0x300"}]') || series='[]'
    expected=$(jq -n '$ARGS.positional | map({labels: "{alertname=\"\(.)\"}", value: 1})' --args "${@:2}")
    cat >unit.yml <<UNIT
{"rule_files": ["rules.yml"], "tests": [{"interval": "1m", "input_series": $series, "promql_expr_test": [
  {"expr": "max by (alertname) (ALERTS{alertstate=\"firing\"})", "eval_time": "$1m", "exp_samples": $expected}]}]}
UNIT
    expect 0 promtool test rules unit.yml
}

metric() { grep -F "hllguard_audit_$1 " var/lib/prometheus/node-exporter/hllguard.prom | grep -v '^#' | cut -d ' ' -f 2; }

test_the_documented_schedule_and_its_alerts() {
    mkdir -p etc/hllguard var/lib/hllguard var/lib/prometheus/node-exporter
    echo '{"hllguard_policy": 1, "counters": [{"keys": "day:<d>", "witness": {"key": "witness:<d>"}}]}' \
        >etc/hllguard/policy.json
    block yaml >rules.yml
    expect 0 promtool check rules --lint-fatal rules.yml
    alerts 15 HllguardSilent
    start_redis main
    local grants
    read -ra grants < <(sed -n 's/^ACL SETUSER //p' "$ROOT/docs/audit.md")
    if server_before 7.0; then grants=("${grants[@]#%R}"); fi
    redis main ACL SETUSER "${grants[@]}"
    redis main PFADD day:old a
    redis main PFADD day:1 a{1..100}
    redis main PFADD witness:1 b{1..100}
    REDISCLI_AUTH=PASSWORD expect 0 sh -c "$(block sh)"
    equal "$(metric 'new_findings{rule="missing-companion"}')" 1

    expect 0 run_cron
    expect 0 promtool check metrics <var/lib/hllguard/report.prom
    equal "$(metric 'findings{rule="missing-companion"}') $(metric 'companions{kind="witness"}')" '1 1'
    (($(date +%s) - $(metric end_time_seconds) < 600))
    alerts 140
    alerts 165 HllguardSilent

    redis main PFADD day:1 a{1..200}
    expect 1 run_cron
    has var/lib/hllguard/report.txt 'day:1'
    equal "$(metric 'new_findings{rule="witness"}')" 1
    alerts 1 HllguardFindings

    redis main SHUTDOWN NOSAVE
    expect 3 run_cron
    expect 0 promtool check metrics <var/lib/hllguard/report.prom
    alerts 60
    alerts 95 HllguardIncomplete
}

series() { grep -v '^#' "$1" | cut -d ' ' -f 1; }

test_the_series_do_not_depend_on_the_keys() {
    start_redis main
    expect 3 hllguard audit -u "unix://$PWD/main.sock" --format prometheus --label eu-1
    has out '^hllguard_audit_complete\{audit="eu-1"\} 0$'
    mv out empty.prom
    for name in $'a"}\n\\' b c; do redis main -x SET "$name" <"$VECTORS/edge/cache-forged.hll"; done
    expect 1 hllguard audit -u "unix://$PWD/main.sock" --format prometheus --label eu-1
    has out '^hllguard_audit_findings\{audit="eu-1",rule="forged-cache"\} 3$'
    identical <(series out) <(series empty.prom)
    mv out full.prom
    expect 0 promtool check metrics <full.prom
    refuses 2 'label takes' hllguard audit -u "unix://$PWD/main.sock" --label 'a"b'
}

run_tests
