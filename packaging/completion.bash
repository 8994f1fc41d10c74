# Completion for graphtap. Verbs, options and profiles come from the program itself.
# shellcheck shell=bash

_graphtap() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
    local program=${COMP_WORDS[0]} verb=${COMP_WORDS[1]}
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        [[ $before == -- ]] && choices=$(compgen -c -- "$word")
    elif ((COMP_CWORD == 1)); then
        choices=$("$program" --help | sed -nE '/^example/q; s/^  ([a-z]+) .*/\1/p')
    elif [[ $before == -p || $before == --profile ]]; then
        choices=$("$program" check --list | cut -d' ' -f1)
    elif [[ $word == -* ]]; then
        choices=$("$program" "$verb" --help 2>/dev/null | sed '/^example/q' | grep -oE -- '--[a-z-]+' | sort -u)
    elif [[ $verb =~ ^(start|stop|snapshot|get|top)$ && $before != -* ]]; then
        choices=$("$program" status 2>/dev/null | grep -oE '^[0-9]+')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _graphtap graphtap
