#!/usr/bin/env bash
# Runs the commands and the alert rules of docs/audit.md, with the real promtool.
# shellcheck source=tests/hardened/module/module.bash
. "$(dirname "$0")/../hardened/module/module.bash"

# block LANGUAGE: that block of the page, with its paths and its server moved into this folder.
block() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/\`\`\`/!p}" "$ROOT/docs/audit.md" |
        sed -E "s# (>?)/(etc|var)/# \1$PWD/\2/#g; s#redis://auditor@localhost#unix://auditor@$PWD/main.sock#"
}

# As cron would: with only the file's variables, and without the schedule and the user.
run_cron() {
    local variables
    mapfile -t variables < <(block crontab | grep -E '^[A-Z_]+=' | sed "s#^PATH=#&$BUILD:#")
    env -i "${variables[@]}" sh -c "$(block crontab | grep '^[0-9]' | cut -d ' ' -f 7-)"
}

# alerts MINUTES [NAME...]: exactly these fire if the collector served the file earlier.prom, if there
# is one, for a minute, and its present file since.
alerts() {
    local series expected
    as_series() { { grep -sv '^#' "$1" || true; } | sed -E 's/^(.*end_time_seconds) .*/\1 0/' | jq -Rn '[inputs | split(" ") | {(.[0]): .[1]}] | add // {}'; }
    series=$(jq -n --argjson earlier "$(as_series earlier.prom)" --argjson now "$(as_series var/lib/prometheus/node-exporter/hllguard.prom)" \
        '$now | to_entries | map({series: .key, values: "\($earlier[.key] // .value) \(.value)+0x300"})')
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
    use_key
    echo '{"hllguard_policy": 2, "key_file": "'"$PWD"'/key", "counters": [{"keys": "day:<d>", "witness": {"key": "witness:<d>"}}]}' |
        tee policy.json >etc/hllguard/policy.json
    block yaml >rules.yml
    expect 0 promtool check rules --lint-fatal rules.yml
    alerts 15 HllguardSilent
    start_module main
    local grants
    read -ra grants < <(sed -n 's/^ACL SETUSER //p' "$ROOT/docs/audit.md")
    redis main ACL SETUSER "${grants[@]}"
    redis main -x SET day:old <"$VECTORS/values/elem-10.hll"
    redis main PFADD day:1 a{1..100}
    REDISCLI_AUTH=PASSWORD expect 0 sh -c "$(block bash)"
    equal "$(metric 'new_findings{rule="unmarked"}')" 1

    expect 0 run_cron
    expect 0 promtool check metrics <var/lib/hllguard/report.prom
    equal "$(metric 'findings{rule="unmarked"}') $(metric 'companions{kind="witness"}')" '1 1'
    (($(date +%s) - $(metric end_time_seconds) < 600))
    alerts 140
    alerts 165 HllguardSilent

    equal "$(stat -c %a var/lib/hllguard/report.{txt,prom} | xargs)" '600 644'

    # changes CODE ALERT: after one more run, that alert alone fires.
    changes() {
        cp var/lib/hllguard/report.prom earlier.prom
        expect "$1" run_cron
        alerts 5 "$2"
    }
    redis main PFADD day:old b
    changes 0 HllguardPlainAdds
    alerts 130
    denied HLLGUARD main PFCOUNT day:old day:1
    changes 0 HllguardRefusedUnions
    redis main COPY day:1 uncovered
    denied HLLGUARD main PFADD uncovered a
    changes 0 HllguardRefusedAdds
    redis main -x SET day:new <"$VECTORS/values/elem-10.hll"
    changes 1 HllguardNotProtected
    redis main DEL day:new
    redis main -x SET forged <"$VECTORS/edge/cache-forged.hll"
    changes 1 HllguardTampering
    has var/lib/hllguard/report.txt '"forged"'

    stop main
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
    printf %s '{"hllguard_policy": 1, "counters": [{"keys": "a\"\\:<d>"}]}' >policy.json
    expect 3 hllguard audit -u "unix://$PWD/main.sock" --format prometheus --policy policy.json
    mv out odd.prom
    grep -F 'keys{counter="a\"\\:<d>",outcome="tampering"} 0' odd.prom
    expect 0 promtool check metrics <odd.prom
    refuses 2 'label takes' hllguard audit -u "unix://$PWD/main.sock" --label 'a"b'
}

run_module_tests
