"""Launches whose records outgrow the device buffer."""

import pytest

from scenarios import reasons, record_over_faulty_driver

BUFFER = 64 << 10

# Each work-item follows a chain of indices that passes through floats, so each is recorded.
WALK = """
//! buffer next float 4096 random 0 4095
//! buffer ends uint 65536
//! launch walk {grid} next ends int:{steps} int:{heavy_steps}
__kernel void walk(__global const float *next, __global uint *ends, int steps, int heavy_steps)
{{
    uint id = 0, group = 0;
    for (int d = 2; d >= 0; d--) {{
        id = id * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        group = group * get_num_groups(d) + get_group_id(d);
    }}
    uint at = id % 4096;
    for (int step = group % 61 == 60 ? heavy_steps : steps; step > 0; step--)
        at = ((int)next[at] + step) % 4096;
    ends[id] += at + group + get_global_id(1);
}}
"""

LAUNCHES = {
    "even": WALK.format(grid="global=16384 local=16", steps=24, heavy_steps=24),
    "uneven": WALK.format(grid="global=32768 local=16", steps=1, heavy_steps=600),
    "three_dimensions": WALK.format(grid="global=40,20,22 local=4,2,2 offset=3,5,7", steps=24,
                                    heavy_steps=24),
    "no_stream": """
        //! buffer to float 400000 random 0 399999
        //! buffer hits int 400000
        //! launch scatter global=400000 local=64 to hits
        __kernel void scatter(__global const float *to, __global int *hits)
        {
            atomic_inc(hits + (int)to[get_global_id(0)]);
        }""",
}


def assert_whole(harness, trace, command):
    assert trace.process.stdout == harness.run(*command).stdout
    trace.assert_complete()
    (kernel,) = trace.info()["kernels"]
    assert kernel["coverage"] == 1
    assert kernel["recorded_bytes"] > 10 * BUFFER


def assert_recorded_whole(harness, name):
    command = harness.kernel(LAUNCHES[name])
    trace = harness.record(*command, options=["--buffer", BUFFER, "--verify"])
    assert_whole(harness, trace, command)


@pytest.mark.parametrize("name", LAUNCHES)
def test_ten_times_the_buffer_is_recorded_whole(harness, name):
    assert_recorded_whole(harness, name)


@pytest.mark.slow
@pytest.mark.parametrize("name", LAUNCHES)
def test_ten_times_the_buffer_on_each_runtime(each_runtime, name):
    assert_recorded_whole(each_runtime, name)


@pytest.mark.parametrize("name", LAUNCHES)
def test_ten_times_the_buffer_in_memory_that_the_host_cannot_see(harness, name):
    command = harness.kernel(LAUNCHES[name])
    trace = record_over_faulty_driver(harness, "gpu", *command, CLTRAIL_BUFFER=str(BUFFER),
                                      CLTRAIL_VERIFY="1")
    assert_whole(harness, trace, command)


def test_cutting_changes_no_event(harness):
    cut, whole = (harness.record_kernel(LAUNCHES["three_dimensions"], *options)
                  for options in (["--buffer", BUFFER], []))
    for group in (0, 9, 10, 555, 1099):
        assert cut.events("--group", group) == whole.events("--group", group) != []


def test_work_group_larger_than_the_buffer_is_truncated_and_harmless(harness):
    command = harness.kernel(WALK.format(grid="global=1024 local=16", steps=1, heavy_steps=5000))
    trace = harness.record(*command, options=["--buffer", BUFFER, "--verify"])
    assert trace.process.stdout == harness.run(*command).stdout
    assert "outgrew the device buffer" in reasons(trace, "truncated")["walk"]
    assert "--buffer" in trace.process.stderr
    assert trace.info()["verify_mismatches"] == 0
    assert len(trace.events("--item", 0)) == 10
