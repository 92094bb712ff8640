# Completion of tare for bash, with bash-completion. tare itself says what may come next.
# shellcheck shell=bash

_tare() {
    # shellcheck disable=SC2034 # _init_completion sets all four.
    local cur prev words cword tare=$1 answer
    _init_completion -n =: || return
    __expand_tilde_by_ref tare
    mapfile -t answer < <("$tare" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null | cut -f1)
    [[ ${answer[0]-} != command* && $cur == --*=* ]] && cur=${cur#*=}

    case ${answer[0]-} in
    words) mapfile -t COMPREPLY < <(compgen -W "${answer[*]:1}" -- "$cur") ;;
    files) _filedir ;;
    folders) _filedir -d ;;
    pids) _pids ;;
    programs)
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "${cur#[\"\']}")
        ;;
    profiles)
        # Other profilers' files have any name.
        _filedir tare
        [[ "${COMPREPLY[*]} " == *".tare "* ]] || _filedir
        ;;
    command*)
        # The shell's own words are also split at = and :, so there may be more of them.
        local before offset=0
        printf -v before %s "${words[@]:0:${answer[0]#* }}"
        while [[ $before ]]; do
            before=${before#"${COMP_WORDS[offset++]}"}
        done
        _command_offset "$offset"
        ;;
    esac
}

complete -F _tare tare
