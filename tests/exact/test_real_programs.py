"""Programs from Debian give their usual results, with every launch traced and verified."""

import pytest

from real_programs import PROGRAMS

QUICK = ("clblast-xaxpy", "clblast-xdot", "clblast-xomatcopy", "pyopencl", "ffmpeg")


@pytest.mark.parametrize("name", [
    name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in PROGRAMS])
def test_real_program_is_traced_and_unchanged(harness, name):
    program = PROGRAMS[name]
    program.prepare(harness.directory, harness.run)
    command = program.command(rounds=2)
    options = {"env": program.env, "timeout": 1200}
    usual = program.result(harness.run(*command, **options).stdout, harness.directory)
    trace = harness.record(*command, options=["--verify"], **options)
    assert usual
    assert program.result(trace.process.stdout, harness.directory) == usual
    trace.assert_complete()
