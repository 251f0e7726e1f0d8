"""Generated kernels are traced exactly. A generator prints the kernel of a seed that failed."""

import pytest

import barrier_kernels
import oclgrind_oracle
from exactness import assert_exact
from random_kernels import generate


def seeds(usual, slow):
    further = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(usual, slow)]
    return pytest.mark.parametrize("seed", [*range(usual), *further])


def write_kernel(harness, seed, directives=""):
    path = harness.directory / "generated.cl"
    path.write_text(directives + generate(seed))
    return path


@seeds(usual=8, slow=100)
def test_replay_of_a_random_kernel_equals_recording_everything(harness, seed):
    assert_exact(harness, write_kernel(harness, seed))


@seeds(usual=40, slow=500)
def test_trace_of_a_random_kernel_agrees_with_oclgrind(new_harness, seed):
    harness = new_harness("oclgrind")
    # Once they are optimised, Oclgrind 21.10 miscomputes about one in twenty, with no layer loaded.
    kernel = write_kernel(harness, seed, "//! options -cl-opt-disable\n")
    oclgrind_oracle.assert_agrees(harness, kernel, rounds=1)


@seeds(usual=16, slow=200)
def test_a_shadow_computes_what_oclgrind_does_wherever_its_barriers_lie(harness, new_harness, seed):
    """PoCL miscompiles some of these untraced, so Oclgrind gives the output."""
    source, oracle = barrier_kernels.generate(seed), new_harness("oclgrind")
    expected = oracle.run(*oracle.kernel("//! options -cl-opt-disable\n" + source)).stdout
    trace = harness.record(*harness.kernel(source), options=["--verify"])
    assert trace.process.stdout == expected
    trace.assert_complete()
