# shellcheck shell=bash
# Bash completion for hllguard. The words come from its own --help.

_hllguard_section() {
    "${COMP_WORDS[0]}" "${@:2}" --help 2>/dev/null | sed -n "/^$1:\$/,/^\$/p" | tail -n +2
}

# Options stand under several headings, so they are found by their indent.
_hllguard_options() {
    "${COMP_WORDS[0]}" "$1" --help 2>/dev/null | sed -nE 's/^  (-.,|   ) --/--/p'
}

# The choices in the help of an option, which reads as "text (default), json or html; csv for accuracy".
_hllguard_choices() {
    _hllguard_options "$1" | sed -n "s/^$2 [A-Z]*  *//p" |
        sed -E 's/^.*: |; --.*| \(default\)| for .*//g; s/[,;]| or / /g'
}

_hllguard() {
    local current=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} words=

    if ((COMP_CWORD == 1)); then
        words=$(_hllguard_section commands | awk '{print $1}')
    elif [[ $current == -* ]]; then
        words=$(_hllguard_options "$command" | awk '{print $1}')
    else
        case ${COMP_WORDS[COMP_CWORD - 1]} in
        attack | --attack) words=$(_hllguard_section attacks attack | awk '{print $1}') ;;
        --defence | --fail-on) words=$(_hllguard_section defences evaluate) ;;
        --estimator) words=$(_hllguard_section estimators count) ;;
        --product) words=$(_hllguard_section products count | awk '{print $1}') ;;
        --outsider) words=$(_hllguard_section 'capabilities,.*' evaluate | awk '{print $1}') ;;
        --sql) words=$(_hllguard_section dialects token) ;;
        --only) words=$(_hllguard_section checks conform) ;;
        --against) words=$(_hllguard_section sketches evaluate) ;;
        --sketch) words=$(_hllguard_section sketches "$command") ;;
        --format | --log | --marks | --method | --type)
            words=$(_hllguard_choices "$command" "${COMP_WORDS[COMP_CWORD - 1]}")
            ;;
        --canon) words='none ip ip64 ip64-nat uuid fold' ;;
        --prf) words='siphash24 hmac-sha256' ;;
        --to | --encoding) words='redis ascii' ;;
        reproduce) words='paper accuracy sketches detection products' ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _hllguard hllguard
