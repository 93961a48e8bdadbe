#!/bin/sh
# Prints a manual page: the template, with the command's own --help in place of @HELP@.
set -eu

if [ $# -lt 2 ]; then
    echo "usage: $0 TEMPLATE COMMAND..." >&2
    exit 2
fi
template=$1
shift

as_roff() {
    awk '
        function escaped(text) {
            gsub(/\\/, "\\e", text)
            gsub(/-/, "\\-", text)
            sub(/^ +/, "", text)
            return "\\&" text
        }
        /^Usage: / { print ".B " escaped(substr($0, 8)); next }
        /^Example: / { print ".EX"; is_example = 1; $0 = substr($0, 10) }
        /^$/ { print ".PP"; is_option = 0; next }
        /^(  |      )-/ {
            sub(/^ +/, "")
            gap = index($0, "  ")
            print ".TP\n.B " escaped(substr($0, 1, gap - 1)) "\n" escaped(substr($0, gap))
            is_option = 1
            next
        }
        /^ / && !is_option && !is_example { print ".IP \\(bu 2" }
        { print escaped($0) }
        END { print ".EE" }'
}

help=$("$@" --help)
sed '/^@HELP@$/,$d' "$template"
case $help in
*SUBCOMMAND*)
    for name in $(echo "$help" | awk '/^  [a-z]/ { print $1 }'); do
        echo ".SS thneed $name"
        "$@" "$name" --help | as_roff
    done
    ;;
*) echo "$help" | as_roff ;;
esac
sed '1,/^@HELP@$/d' "$template"
