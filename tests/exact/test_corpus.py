"""Each kernel of corpus/ is traced exactly."""

from pathlib import Path

import pytest

import oclgrind_oracle
from exactness import ROUNDS, assert_exact

CORPUS = Path(__file__).parent / "corpus"
each_kernel = pytest.mark.parametrize("kernel", sorted(CORPUS.glob("*.cl")),
                                      ids=lambda path: path.stem)


@each_kernel
def test_replay_equals_recording_everything(each_runtime, kernel):
    if (each_runtime.runtime, kernel.stem) == ("rusticl", "duff"):
        pytest.skip("Rusticl miscompiles a jump into a loop at random, also without the layer")
    assert_exact(each_runtime, kernel, cwd=CORPUS)


@each_kernel
def test_trace_agrees_with_oclgrind(new_harness, kernel):
    oclgrind_oracle.assert_agrees(new_harness("oclgrind"), kernel, ROUNDS, cwd=CORPUS)


def test_kernels_that_share_a_global_variable_run_untraced(each_runtime):
    command = each_runtime.kernel(CORPUS / "untraced/program_scope_variables.cl")
    usual_output = each_runtime.run(*command).stdout
    trace = each_runtime.record(*command)
    assert trace.process.stdout == usual_output
    reasons = {row["kernel"]: row["reason"] for row in trace.info()["untraced"]}
    assert reasons.keys() == {"remember", "recall"}
    assert all("memory" in reason for reason in reasons.values())
