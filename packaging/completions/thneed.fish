# Completion for thneed and replay, from their own --help.

function __thneed_options --argument-names count
    set -l words (commandline -opc)
    string match -q -- '-*' (commandline -ct)
    and $words[1..$count] --help 2>/dev/null | string replace -rf '^ {2,6}(?:-., )?(--[a-z-]+)(?: \S+)?  +(.*)' '$1\t$2'
end

complete -c thneed -e
complete -c replay -e
complete -c thneed -n __fish_use_subcommand -f -a "(thneed --help | string replace -rf '^  ([a-z]+) +(.*)' '\$1\t\$2')"
complete -c thneed -n 'not __fish_use_subcommand' -a '(__thneed_options 2)'
complete -c replay -a '(__thneed_options 1)'
