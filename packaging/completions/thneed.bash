# Completion for thneed and replay, from their own --help.

_thneed() {
    local word=${COMP_WORDS[COMP_CWORD]} command=("$1") words
    if [[ $1 == *thneed ]]; then
        ((COMP_CWORD > 1)) && command+=("${COMP_WORDS[1]}")
    fi
    if [[ $word == -* ]]; then
        words=$("${command[@]}" --help 2>/dev/null | sed -nE 's/^ {2,6}(-., )?(--[a-z-]+).*/\2/p')
    elif [[ $1 == *thneed ]] && ((COMP_CWORD == 1)); then
        words=$("$1" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _thneed thneed replay
