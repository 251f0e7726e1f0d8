"""Shadow kernels compile for NVIDIA's and AMD's GPUs."""

import pytest

from gpu_registers import AMDGPU, NVPTX, amd_usage, assemble, portable_kernels


@pytest.mark.parametrize("kernel", portable_kernels(),
                         ids=lambda kernel: f"{kernel.file.stem}-{kernel.name}")
def test_shadow_compiles_for_gpus_without_spilling(build, tmp_path, kernel):
    shadow, options = kernel.shadow(build), (*kernel.options, "-DCT_CHECKED")
    assert f".entry {kernel.name}(" in assemble(NVPTX, shadow, options, tmp_path).read_text()
    assert amd_usage(assemble(AMDGPU, shadow, options, tmp_path), kernel.name).spilled == 0
