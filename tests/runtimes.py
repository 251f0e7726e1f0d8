#!/usr/bin/env python3
"""The OpenCL runtimes that need no GPU, and the environment that selects each one.

`runtimes.py NAME COMMAND...` runs a command on that runtime.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# ci/test-slow installs conda-forge's runtimes here, each under a prefix of its own.
CONDA = Path(os.environ.get("CONDA_RUNTIMES", ROOT / "build-runtimes"))

# name: (its ICD library, what else it needs in the environment)
DEBIAN_RUNTIMES = {
    "pocl": ("libpocl.so.2", {}),
    "rusticl": ("libRusticlOpenCL.so.1", {"RUSTICL_ENABLE": "llvmpipe"}),
    "oclgrind": ("/usr/lib/oclgrind/liboclgrind-rt-icd.so", {}),
}
CONDA_RUNTIMES = {
    "pocl7": (f"{CONDA}/pocl7/lib/libpocl.so.2", {}),
    # It shows no platform if a C++ program has loaded the system's older libstdc++ first.
    "intel": (f"{CONDA}/intel/lib/intel-ocl-cpu/libintelocl.so",
              {"LD_PRELOAD": f"{CONDA}/intel/lib/libstdc++.so.6"}),
}
RUNTIMES = {**DEBIAN_RUNTIMES, **CONDA_RUNTIMES}
SYSTEM = "system"  # whichever device the environment already selects


def environment(runtime: str, scratch: Path) -> dict[str, str]:
    """The variables that make `runtime` the only one, with its .icd file under `scratch`."""
    if runtime == SYSTEM:
        return {}
    library, variables = RUNTIMES[runtime]
    vendors = scratch / f"vendors-{runtime}"
    vendors.mkdir(parents=True, exist_ok=True)
    (vendors / "only.icd").write_text(library + "\n")
    return {"OCL_ICD_VENDORS": f"{vendors}/", **variables}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        chosen = environment(sys.argv[1], Path(folder))
        sys.exit(subprocess.call(sys.argv[2:], env={**os.environ, **chosen}))
