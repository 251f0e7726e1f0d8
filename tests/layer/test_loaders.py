"""The layer's side of its contract with ICD loaders."""

import ctypes
import sys

from scenarios import ITEMS, assert_all_counted

CL_INVALID_VALUE = -30

# Twice over: opens the loader, runs a kernel, and closes the loader.
PLUGIN_HOST = f"""
import _ctypes
from ctypes import CDLL, byref, c_char_p, c_size_t, c_uint64, c_void_p

def make(function, *arguments):
    function.restype = c_void_p
    return c_void_p(function(*arguments, None))

for _ in range(2):
    cl = CDLL("libOpenCL.so.1")
    platform, device = c_void_p(), c_void_p()
    assert cl.clGetPlatformIDs(1, byref(platform), None) == 0
    assert cl.clGetDeviceIDs(platform, c_uint64(0xffffffff), 1, byref(device), None) == 0
    context = make(cl.clCreateContext, None, 1, byref(device), None, None)
    queue = make(cl.clCreateCommandQueue, context, device, c_uint64(0))
    source = c_char_p(b"__kernel void set(__global int *c) {{ c[get_global_id(0)] = 1; }}")
    program = make(cl.clCreateProgramWithSource, context, 1, byref(source), None)
    assert cl.clBuildProgram(program, 0, None, None, None, None) == 0
    kernel = make(cl.clCreateKernel, program, b"set")
    counts = make(cl.clCreateBuffer, context, c_uint64(0), c_size_t({4 * ITEMS}), None)
    assert cl.clSetKernelArg(kernel, 0, c_size_t(8), byref(counts)) == 0
    assert cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, byref(c_size_t({ITEMS})),
                                     byref(c_size_t(32)), 0, None, None) == 0
    assert cl.clFinish(queue) == 0
    _ctypes.dlclose(cl._handle)
"""


def test_app_closes_the_loader_and_opens_it_again(harness):
    assert_all_counted(harness.record(sys.executable, "-c", PLUGIN_HOST), 2)


def test_layer_exports_only_its_entry_points_and_links_no_compiler(harness):
    symbols = harness.run("nm", "-D", "--defined-only", "-j", harness.layer).stdout.split()
    assert symbols == ["clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties"]
    libraries = harness.run("ldd", harness.layer).stdout
    assert not any(name in libraries for name in ("LLVM", "clang", "stdc++", "OpenCL"))


def test_layer_refuses_a_short_table_and_a_short_buffer(harness):
    layer = ctypes.CDLL(str(harness.layer))
    table, count, out = (ctypes.c_void_p * 200)(), ctypes.c_uint(), ctypes.c_void_p()
    assert layer.clInitLayer(10, table, ctypes.byref(count), ctypes.byref(out)) == CL_INVALID_VALUE
    name = ctypes.create_string_buffer(64)
    assert layer.clGetLayerInfo(0x4241, ctypes.c_size_t(3), name, None) == CL_INVALID_VALUE
    assert layer.clGetLayerInfo(0x4241, ctypes.c_size_t(64), name, None) == 0
    assert name.value.startswith(b"cltrail ")


def test_khronos_entry_point_takes_a_longer_table_than_the_layer_knows(harness):
    """Khronos's loader has 150 entries, one more than Debian's headers."""
    loader = """
import sys
from ctypes import CDLL, byref, c_uint, c_void_p
table, count, out = (c_void_p * 150)(), c_uint(), c_void_p()
status = CDLL(sys.argv[1]).clInitLayerWithProperties(150, table, byref(count), byref(out), None)
print(status, count.value, bool(out))
"""
    assert harness.run(sys.executable, "-c", loader, harness.layer).stdout == "0 149 True\n"
