"""The tutorial's commands run, and print what it shows, but for the numbers and this machine's names."""

import re

import support

SETUP = ("make deps", "scripts/deps.sh", "make -j")
SEPARATOR = "---- next command"


def steps():
    blocks = re.findall(r"```console\n(.*?)```", (support.ROOT / "docs/tutorial.md").read_text(), re.S)
    found = re.findall(r"^\$ (.*(?:\n> .*)*)\n((?:[^$].*\n|\n)*)", "".join(blocks), re.M)
    return [(command.replace("\n> ", "\n"), shown) for command, shown in found]


def masked(text):
    text = re.sub(
        r"^On .*|(?<=machine code for )\w+|(?<=wrote )\S*/|^\d+ warnings? generated.\n", "", text, flags=re.M
    )
    # Whole numbers stay, since they are sizes and classes.
    return re.sub(r"-?\d+\.\d+", "N", text).split()


def test_commands_print_what_is_shown(tmp_path):
    for name in (".venv", "include", "samples"):
        (tmp_path / name).symlink_to(support.ROOT / name)
    (tmp_path / "build").symlink_to(support.BUILD)
    commands = [step for step in steps() if not step[0].startswith(SETUP)]
    assert len(commands) > 10
    script = f"\necho '{SEPARATOR}'\n".join(command for command, _ in commands)
    printed = support.run(["bash", "-ec", f"exec 2>&1\n{script}"], cwd=tmp_path, check=False)
    assert printed.returncode == 0, printed.stdout
    for (command, shown), output in zip(commands, printed.stdout.split(SEPARATOR + "\n"), strict=True):
        assert masked(output) == masked(shown), command
