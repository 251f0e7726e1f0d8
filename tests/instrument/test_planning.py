"""The device records no more than the replay needs, in the cheapest form."""

import re

import pytest

HEAD = """__kernel void k(__global float *out, __global const float *x, __global const int *index,
                          int n) { int i = get_global_id(0);
"""


def codings(program):
    return re.findall(r"^probe \d+: (\w+)", program, re.MULTILINE)


@pytest.mark.parametrize("body, expected", [
    ("if (i < n) out[i] = x[i] * x[mad24(i, 2, 1) % n];", []),
    ("int2 p = clamp((int2)(i, n) - 1, 0, 9); out[p.x + 10 * p.y] = x[i];", []),
    ("out[i] = x[i] + index[i];", []),
    ("int j = index[i]; out[j] = x[j] + x[j + 1] + x[2 * j];", ["column"]),
    ("if (x[i] > 0) out[i] = 1;", ["flag"]),
    ("out[(int)(x[i] * n)] = 1;", ["column"]),
    ("float v = x[i]; while (v < 100) v *= 2; out[i] = v;", ["count"]),
    ("for (int j = 0; j < n; j++) if (x[j] > 0) out[i]++;", ["bits"]),
    ("for (int j = 0; j < n; j++) out[i] += x[index[j]];", ["delta"]),
    ("if (index[i] > 0) out[i] = 1;", ["flag"]),
], ids=["arithmetic", "vectors", "data-only", "index-once", "condition", "float-index",
        "trip-count", "condition-in-loop", "index-in-loop", "bit-not-word"])
def test_what_is_recorded(show, body, expected):
    assert codings(show("program", HEAD + body + "}")) == expected


def test_a_stored_buffer_needs_no_probe(show):
    assert codings(show("program", HEAD + "out[i] = x[index[index[i]]];}", "--stored")) == []


def test_a_buffer_that_the_kernel_writes_is_never_stored(show):
    source = "__kernel void k(__global int *a) { a[a[get_global_id(0)]] = 0; }"
    assert codings(show("program", source, "--stored")) == ["column"]


@pytest.mark.parametrize("space", " \t\n\r\f\v")
def test_any_white_space_parts_build_options(show, space):
    source = "__kernel void k(__global int *a) { a[FIRST] = SECOND; }"
    assert "a[3] = 4;" in show("source", source, f"-DFIRST=3{space}-DSECOND=4")
