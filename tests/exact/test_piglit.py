"""Piglit's OpenCL tests give the same verdicts with and without the layer."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PIGLIT = next(Path("/usr/lib").glob("*/piglit"), Path("/usr/lib/piglit"))
TESTER = PIGLIT / "bin/cl-program-tester"
GENERATED_STRIDE = 8  # they differ in little but a type, and each takes seconds to compile


def commands():
    for program in sorted(PIGLIT.glob("bin/cl-*")):
        if program != TESTER:
            yield [program]
    written, generated = (
        sorted(path for path in (PIGLIT / folder).rglob("*")
               if path.suffix in (".cl", ".program_test"))
        for folder in ("tests/cl/program", "generated_tests/cl"))
    for path in written + generated[::GENERATED_STRIDE]:
        yield [TESTER, path]


def verdicts(process):
    return re.findall(r"^PIGLIT: .*", process.stdout, re.MULTILINE)


@pytest.mark.parametrize("command", [
    pytest.param(command, id=str(command[-1].relative_to(PIGLIT))) for command in commands()])
def test_verdicts_are_unchanged(harness, command):
    usual = harness.run(*command, status=None)
    if usual.returncode < 0 or usual.returncode > 1:
        pytest.skip("it crashes without the layer")
    trace = harness.record(*command, options=["--verify"], status=usual.returncode)
    assert verdicts(trace.process) == verdicts(usual) != []
    if "Running the kernel" in usual.stdout and usual.returncode == 0:
        branches_on_garbage = command[-1].name == "clz-optimizations.cl"  # it overruns its input
        info = trace.json("info", status=None if branches_on_garbage else 0)
        assert info["untraced"] == []
        if branches_on_garbage:
            findings = trace.json("check", status=None)["findings"]
            undefined = {f["kernel"] for f in findings if f["kind"] == "undefined"}
            assert "v_firstbit_u16" in undefined
            assert set(re.findall(r"\((\w+)\), work-group", trace.process.stderr)) <= undefined
        else:
            assert info["verify_mismatches"] == 0
