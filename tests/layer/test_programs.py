"""Every way to a kernel, and source as people really write it."""

import time

import pytest

from scenarios import (ITEMS, KERNELS, assert_all_counted, assert_counted, command, reasons,
                       record, record_unchanged, skip_on, stores)

ADD = "__kernel void add(__global int *counts)\n{\n    counts[get_global_id(0)] += STEP;\n}\n"


@pytest.mark.parametrize("name, launches", [
    ("several_strings", 1), ("build_callback", 3), ("sub_device", 3), ("clone_kernel", 1),
    ("device_address", 3)])
def test_kernel_is_reached(each_runtime, name, launches):
    assert_all_counted(record(each_runtime, name), launches)


def test_build_error_is_the_usual_one(each_runtime):
    usual = each_runtime.run(*command(each_runtime, "build_error"))
    trace = record(each_runtime, "build_error", options=["--quiet"])
    assert (trace.process.stdout, trace.process.stderr) == (usual.stdout, usual.stderr)
    assert "oops" in usual.stdout


def test_compiled_and_linked_with_a_header(each_runtime):
    skip_on(each_runtime, rusticl="cannot link a call between objects")
    trace = record_unchanged(each_runtime, "compile_and_link")
    assert_all_counted(trace, 1)
    assert [(row["line"], row["object"]) for row in trace.events("--item", 0)
            if row["kind"] == "store"] == [(4, "c")]


def test_rebuild_counts_unless_it_is_refused(each_runtime):
    trace = record_unchanged(each_runtime, "rebuild")
    trace.assert_complete()
    assert stores(trace, "--item", 0) == [(0, 0, 0), (0, 0, 4 * 300), (1, 0, 0), (1, 0, 4 * 400)]


def test_second_context(each_runtime):
    assert_all_counted(record(each_runtime, "devices_and_contexts"), 6)


def test_two_devices_share_a_program(harness):
    trace = record(harness, "devices_and_contexts", env={"POCL_DEVICES": "pthread pthread"})
    assert_all_counted(trace, 9)
    assert len(trace.info()["processes"][0]["devices"]) == 2


def test_all_kernels_of_a_released_program_and_tasks(each_runtime):
    trace = record_unchanged(each_runtime, "all_kernels")
    trace.assert_complete()
    assert len(stores(trace)) == len(KERNELS) * (ITEMS + 1)


def test_binary_saved_under_the_layer_loads_with_and_without_it(each_runtime):
    record(each_runtime, "save_binary", "saved")
    assert_all_counted(record_unchanged(each_runtime, "load_binary", "saved"), 3)


def test_binary_of_unknown_source_runs_untraced(harness):
    harness.run(*command(harness, "save_binary", "saved"))
    trace = record(harness, "load_binary", "saved",
                   env={"CLTRAIL_CACHE_DIR": str(harness.directory / "cold")})
    assert list(reasons(trace)) == KERNELS
    assert "made from a binary" in trace.process.stderr
    assert "build from source" in trace.process.stderr


def test_spirv_runs_untraced(each_runtime):
    assert "SPIR-V" in reasons(record_unchanged(each_runtime, "spirv"))["add"]


def test_command_buffer_runs_untraced(each_runtime):
    trace = record_unchanged(each_runtime, "command_buffer")
    assert reasons(trace) == {"regular": "it was launched from a command buffer"}
    assert_counted(trace, [1])


@pytest.mark.parametrize("kind", ["svm", "usm"])
def test_pointers_loaded_from_shared_memory(each_runtime, kind):
    trace = record_unchanged(each_runtime, kind, options=["--verify"])
    trace.assert_complete()
    assert stores(trace, "--item", 5) == [(0, 5, 4 * (2 * ITEMS - 1 - 5)), (0, 5, 4 * 5)]


def assert_adds_on_line(harness, text, line, options="", *deleted):
    (harness.directory / "add.cl").write_bytes(text)
    trace = record(harness, "file", "add.cl", options, *deleted)
    assert_all_counted(trace, 1)
    assert {row["line"] for row in trace.events("--item", 0)} == {line}


@pytest.mark.parametrize("text, line", [
    (("#define STEP \\\n 1\n" + ADD).replace("\n", "\r\n").encode(), 5),
    (b"\xef\xbb\xbf#define STEP 1\n" + ADD.encode(), 4),
    ("#define STEP 1 /* größer */\n// naïve\n".encode("latin-1") + ADD.encode(), 5),
], ids=["crlf", "bom", "latin1"])
def test_text_encodings(harness, text, line):
    assert_adds_on_line(harness, text, line)


def test_kernel_that_builds_only_with_its_standard(each_runtime):
    text = "#if __OPENCL_C_VERSION__ == 110\n#define STEP 1\n#endif\n" + ADD
    assert_adds_on_line(each_runtime, text.encode(), 6, "-cl-std=CL1.1")


def assert_includes_from(harness, folder, options):
    """The header is gone by the time of the launch."""
    header = harness.directory / folder / "step.h"
    header.parent.mkdir()
    header.write_text("#define STEP 1\n")
    assert_adds_on_line(harness, b'#include "step.h"\n' + ADD.encode(), 4, options, header)


@pytest.mark.parametrize("folder, options", [("-o", "-I-o"), ("-Dx", "-I -Dx")])
def test_include_path_that_looks_like_an_option(harness, folder, options):
    assert_includes_from(harness, folder, options)


def test_include_path_with_a_space(each_runtime):
    skip_on(each_runtime, **dict.fromkeys(["pocl", "rusticl"], "splits options at every space"))
    assert_includes_from(each_runtime, "my headers", '-I "my headers"')


def test_changed_header_is_read_again(harness):
    text = b'#include "spare.h"\n' + ADD.replace("STEP;", "1; counts[SPARE] = 0;").encode()
    (harness.directory / "add.cl").write_bytes(text)
    for spare in (300, 400):
        (harness.directory / "spare.h").write_text(f"#define SPARE {spare}\n")
        trace = record(harness, "file", "add.cl", "-I.")
        assert stores(trace, "--item", 0) == [(0, 0, 0), (0, 0, 4 * spare)]


def test_cached_source_follows_its_headers(harness):
    """Each case has a folder of its own, so that their headers grow old enough together."""
    text = '#include "sub/spare.h"\n' + ADD.replace("STEP;", "1; counts[SPARE] = 0;")
    optional = '#if __has_include("extra.h")\n#include "extra.h"\n#endif\n'

    def write(path, spare):
        path = harness.directory / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#ifndef SPARE\n#define SPARE {spare}\n#endif\n")

    def run(case):
        trace = record(harness, "file", f"{case}/add.cl", f"-I{case}/near -I{case}/far")
        steps = {row["what"] for row in trace.json("report")["timeline"]["disturbances"]}
        return stores(trace, "--item", 0)[1][2] // 4, "instrumenting" in steps

    changes = {"same": None, "edited": "far/sub/spare.h", "hidden": "near/sub/spare.h",
               "optional": "far/extra.h"}
    for case in changes:
        write(f"{case}/far/sub/spare.h", 300)
        (harness.directory / case / "add.cl").write_text(optional * (case == "optional") + text)
    harness.env["CLTRAIL_CACHE_DIR"] = str(harness.directory / "cache")
    time.sleep(4)
    for case, path in changes.items():
        assert run(case) == (300, True)
        if path:
            write(f"{case}/{path}", 400)
        assert run(case) == ((400, True) if path else (300, False)), case


def test_options_from_the_drivers_environment(harness):
    text = "#ifdef FAR\n#define STEP 1; counts[400] = 0\n#else\n#define STEP 1\n#endif\n" + ADD
    (harness.directory / "add.cl").write_text(text)
    for flags, expected in (("-DNEAR", [(0, 0, 0)]), ("-DFAR", [(0, 0, 0), (0, 0, 4 * 400)])):
        trace = record(harness, "file", "add.cl", "", env={"POCL_EXTRA_BUILD_FLAGS": flags})
        assert stores(trace, "--item", 0) == expected
