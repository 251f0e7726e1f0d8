"""A replay that is plausible but false does not go unnoticed."""

import pytest

KERNEL = """//! buffer out int 256
//! buffer x float 256 random -1 1
//! launch k global=64 local=16 out x
__kernel void k(__global int *out, __global const float *x)
{
    int i = get_global_id(0);
    out[i * 3] = 1;
    if (i < 41)
        out[200] = 1;
    for (int j = 0; j < 5; j++)
        if (x[i + j] > 0)
            out[201] = 1;
}
"""

# Gives the device the true shadow, and the trace the replay program of a slightly different source.
LIAR = """#!/usr/bin/python3
import re, subprocess, sys
def ask(request):
    return subprocess.run([{real!r}, *sys.argv[1:]], input=request, stdout=subprocess.PIPE).stdout
request = sys.stdin.buffer.read()
reply = ask(request)
if sys.argv[1] == "kernel":
    other = ask(request.replace({true!r}, {false!r}))
    last_field = re.compile(rb"\\nprogram \\d+\\n")
    reply = reply[:last_field.search(reply).start()] + other[last_field.search(other).start():]
sys.stdout.buffer.write(reply)
"""


def record_with_lie(harness, true, false):
    liar = harness.directory / "liar"
    liar.write_text(LIAR.format(real=str(harness.build / "host/instrument/cltrail-instrument"),
                                true=true.encode(), false=false.encode()))
    liar.chmod(0o755)
    return harness.record(*harness.kernel(KERNEL), env={
        "CLTRAIL_INSTRUMENTER": str(liar), "CLTRAIL_CACHE_DIR": str(harness.directory / "cache")})


@pytest.mark.parametrize("true, false, groups", [
    ("i * 3", "i * 2", 4), ("i < 41", "i < 42", 1), ("j < 5", "j < 4", 4), ("j < 5", "j < 6", 4),
], ids=["address", "one-branch", "too-few-trips", "too-many-trips"])
def test_a_wrong_replay_is_caught_by_default(harness, true, false, groups):
    trace = record_with_lie(harness, true, false)
    assert trace.json("info", status=1)["verify_mismatches"] == groups
    assert "disagrees" in harness.cltrail("dump", trace.path, status=1).stderr


def test_a_right_replay_passes_the_same_way(harness):
    info = record_with_lie(harness, "i * 3", "3 * i").info()
    assert (info["groups_verified"], info["verify_mismatches"]) == (4, 0)
