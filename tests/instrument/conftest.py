import resource

import pytest

MEMORY_CAP = 3 << 30  # of address space, most of it clang's libraries and the stack


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


@pytest.fixture
def show(harness):
    """What `cltrail-instrument show` prints of kernel `k`, in capped memory and time."""
    def run(form, source, *options, status=0):
        path = harness.directory / "kernel.cl"
        path.write_text(source)
        return harness.run(harness.build / "host/instrument/cltrail-instrument", "show", form, path,
                           "k", *options, status=status, preexec_fn=cap_memory, timeout=120).stdout
    return run
