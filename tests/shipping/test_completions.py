"""Each shell completes subcommands and options as --help has them."""

import pytest
import support

FOLDER = support.ROOT / "packaging/completions"
# zsh's completion runs only in its line editor, so stand-ins print what it would be given.
SCRIPTS = {
    "bash": """. $0/thneed.bash; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _thneed ${COMP_WORDS[0]}; printf '%s\n' "${COMPREPLY[@]}\"""",
    "zsh": """words=(${=1}); CURRENT=$#words; PREFIX=$words[-1]; service=$words[1]
        _describe() { print -l -- ${(M)${${(P)2}%%:*}:#$PREFIX*} }
        complete() { . $1/_thneed }; complete $0""",
    "fish": "source $argv[1]/thneed.fish; complete -C $argv[2] | cut -f1",
}


@pytest.mark.parametrize("shell", SCRIPTS)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("thneed co", {"compile", "convert"}),
        ("thneed compile --t", {"--target", "--tolerance"}),
        ("replay --d", {"--device"}),
    ],
)
def test_completes(shell, line, expected, tmp_path):
    env = {"PATH": f"{support.BUILD}:/usr/bin:/bin", "HOME": tmp_path}
    assert set(support.run([shell, "-c", SCRIPTS[shell], FOLDER, line], env).stdout.split()) == expected
