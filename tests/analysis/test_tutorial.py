"""docs/tutorial.md, followed as it is written."""

import os
import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()


def test_each_command_prints_what_the_tutorial_shows(harness):
    (harness.directory / "build").symlink_to(harness.build)
    (harness.directory / "examples").symlink_to(ROOT / "examples")
    env = {"PATH": f"{harness.executable.parent}:{os.environ['PATH']}"}
    sessions = "".join(re.findall(r"```console\n(.*?)```", TUTORIAL, re.DOTALL))
    steps = re.findall(r"^\$ (.*)\n((?:[^$\n].*\n)*)", sessions, re.MULTILINE)
    assert len(steps) == sessions.count("$ cltrail") > 0
    for command, shown in steps:
        output = harness.run("sh", "-c", f"exec 2>&1; {command}", env=env).stdout
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
        assert re.fullmatch(pattern, output, re.DOTALL), f"{command}\n{output}"


def test_the_kernels_are_quoted_as_they_are():
    quotes = re.findall(r"\]\(\.\./(\S+\.cl)\).*?```c\n(.*?)```", TUTORIAL, re.DOTALL)
    assert len(quotes) == 3
    for path, quote in quotes:
        assert textwrap.indent(quote, "    ") in (ROOT / path).read_text()
