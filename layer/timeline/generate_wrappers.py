"""Writes the wrappers that log every OpenCL function: generate_wrappers.py OUTPUT COMPILER..."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path

import opencl_api
from opencl_api import Function, Parameter

PLATFORMS = 4  # an extension function has an address on each platform, and a wrapper for each
VALUE_BYTES = 128  # kept of a kernel argument or a fill pattern

HANDLES = {
    "cl_platform_id": "platform", "cl_device_id": "device", "cl_context": "context",
    "cl_command_queue": "queue", "cl_mem": "memory", "cl_sampler": "sampler",
    "cl_program": "program", "cl_kernel": "kernel", "cl_event": "event",
    "cl_command_buffer_khr": "object", "cl_semaphore_khr": "object",
    "cl_accelerator_intel": "object",
}

# Arrays, and the parameters that may hold their lengths.
LENGTHS = {
    "event_wait_list": ["num_events_in_wait_list"], "event_list": ["num_events"],
    "device_list": ["num_devices"], "devices": ["num_devices"], "queues": ["num_queues"],
    "mem_objects": ["num_mem_objects", "num_objects"], "mem_list": ["num_mem_objects"],
    "input_programs": ["num_input_programs"], "input_headers": ["num_input_headers"],
    "lengths": ["count", "num_devices"], "svm_pointers": ["num_svm_pointers"],
    "sizes": ["num_svm_pointers"], "sema_objects": ["num_sema_objects"],
    "global_work_offset": ["work_dim"], "global_work_size": ["work_dim"],
    "local_work_size": ["work_dim"], "arg_value": ["arg_size"], "pattern": ["pattern_size"],
    "spec_value": ["spec_size"],
}

# Functions that fill an array of handles: the array, its room, and where its length goes.
FILLED = {
    "clGetPlatformIDs": ("platforms", "num_entries", "num_platforms"),
    "clGetDeviceIDs": ("devices", "num_entries", "num_devices"),
    "clCreateSubDevices": ("out_devices", "num_devices", "num_devices_ret"),
    "clCreateKernelsInProgram": ("kernels", "num_kernels", "num_kernels_ret"),
}

COMMAND_KINDS = [
    ("NDRangeKernel|Task", "KERNEL"), ("Write", "WRITE"), ("Read", "READ"),
    ("Copy|Memcpy", "COPY"), ("Fill|Memset", "FILL"), ("Unmap", "UNMAP"), ("Map", "MAP"),
    ("Migrate", "MIGRATE"), ("Marker|Barrier|Semaphores", "SYNC"), ("", "OTHER"),
]

# Members of struct enqueue, and the parameters that may give them.
ENQUEUE_MEMBERS = {
    "queue": ["command_queue"], "kernel": ["kernel"], "dimensions": ["work_dim"],
    "global_size": ["global_work_size"], "local_size": ["local_work_size"], "bytes": ["size"],
    "region": ["region"], "image": ["image", "src_image", "dst_image"],
    "blocking": ["blocking", "blocking_read", "blocking_write", "blocking_copy", "blocking_map"],
    "mapped": ["mapped_ptr", "svm_ptr"], "wait_count": ["num_events_in_wait_list"],
    "wait_list": ["event_wait_list"],
}


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    code: str  # the statement that encodes it


def number(name: str, kind: str, value: str) -> Field:
    return Field(name, kind, f"encode_number(log, (uint64_t)({value}));")


def array(name: str, kind: str, items: str, count: str, kept: str = "SIZE_MAX") -> Field:
    return Field(name, kind + "[]", f"encode_list(log, {items}, sizeof *({items}), {count}, "
                                    f"status_allows_reading(status) ? {kept} : 0);")


def is_command(function: Function) -> bool:
    return function.name.startswith("clEnqueue") and function.first("event") is not None


def role(function: Function) -> str:
    if is_command(function):
        return "enqueue"
    if re.fullmatch("cl(Build|Compile|Link)Program", function.name):
        return "build"
    return "wait" if function.name in ("clFinish", "clWaitForEvents") else "call"


def scalar_kind(parameter: Parameter) -> str:
    if parameter.base in HANDLES:
        return HANDLES[parameter.base]
    if parameter.base.endswith(("_info", "_mode", "create_type", "object_type")):
        return "constant"
    if re.search("flags|properties|device_type|callback", parameter.base):
        return "hex"
    return "signed" if parameter.base == "cl_int" else "number"


def pointer_field(function: Function, parameter: Parameter) -> Field:
    name, base = parameter.name, parameter.base
    length = function.first(*LENGTHS.get(name, []))
    if function.name in FILLED and name == FILLED[function.name][0]:
        _, room, filled = FILLED[function.name]
        effect = "+" if function.name.startswith("clCreate") else ""
        return array(name, effect + HANDLES[base], name,
                     f"{name} && !status ? *{filled} : 0", room)
    if name == "event" and is_command(function):
        return number(name, "+event", "event ? made : nullptr")
    if re.search("(SVM|Mem|Blocking)Free", function.name) and re.fullmatch("ptr|svm_.*", name):
        return (array(name, "-allocation", name, length) if length
                else number(name, "-allocation", name))
    if base == "char" and parameter.stars == 1:
        return Field(name, "text", f"encode_bytes(log, {name}, "
                                   f"text_length({name}, status), SIZE_MAX);")
    if base == "void" and parameter.stars == 1 and length:
        return Field(name, "bytes", f"encode_bytes(log, {name}, {length}, "
                                    f"status ? 0 : {VALUE_BYTES});")
    if length:
        return array(name, "hex" if base == "void" else scalar_kind(parameter), name, length,
                     "3" if length == "work_dim" else "SIZE_MAX")
    if re.fullmatch("(.*_)?origin|region", name):
        return array(name, "number", name, "3")
    if re.fullmatch("cl_(context|queue|mem|sampler|pipe)_properties.*", base):
        return array(name, "hex", name, f"status ? 0 : property_words({name}, sizeof *{name})")
    if base == "cl_image_format" and parameter.const:
        return array(name, "constant", f"(const cl_uint *){name}", "2")
    if base == "cl_image_desc":
        return Field(name, "number[]", f"encode_image_extent(log, status ? nullptr : {name});")
    if name == "buffer_create_info":
        return array(name, "number", f"(const size_t *){name}", "2")
    if not parameter.const and base in ("cl_uint", "cl_ulong", "size_t"):
        return array(name, "number", name, "status ? 0 : 1")
    return number(name, "hex", f"(uintptr_t){name}")


def fields(function: Function) -> list[Field]:
    found = [number("status", "status", "status")]
    effect = {"Retain": "^", "Release": "-"}.get(re.findall("[A-Z][a-z]*", function.name)[0], "")
    for parameter in function.parameters:
        if parameter.name == "errcode_ret":
            continue
        if parameter.stars:
            found.append(pointer_field(function, parameter))
        else:
            kind = scalar_kind(parameter)
            found.append(number(parameter.name, effect + kind, parameter.name))
    if function.result in HANDLES:
        found.append(number("result", "+" + HANDLES[function.result], "result"))
    elif function.result == "void *":
        found.append(number("result", "+allocation" if "Alloc" in function.name else "hex",
                            "result"))
    if function.result == "cl_mem" and not function.first("size", "buffer"):
        found.append(number("size", "number", "size_made"))
    if is_command(function):
        found.append(number("command", "number", "command"))
    return found


def signature(function: Function, name: str, *leading: str) -> str:
    declarations = [*leading, *(parameter.declaration for parameter in function.parameters)]
    return f"static {function.result} CL_API_CALL {name}({', '.join(declarations) or 'void'})"


def forward(function: Function, target: str, *leading: str) -> str:
    call = f"{target}({', '.join([*leading, *(p.name for p in function.parameters)])});"
    return f"{{ {call} return; }}" if function.result == "void" else f"return {call}"


def add_command(function: Function) -> str:
    kind = next(kind for pattern, kind in COMMAND_KINDS if re.search(pattern, function.name))
    members = {member: function.first(*names) for member, names in ENQUEUE_MEMBERS.items()}
    if function.result == "void *":
        members["mapped"] = "result"
    given = "".join(f", .{member} = {value}" for member, value in members.items() if value)
    return (f"uint64_t command = status ? 0 : command_add(&(struct enqueue){{.kind = KIND_{kind}, "
            f'.function = "{function.name}", .begin = begin, .end = end, .event = made, '
            f".app_holds_event = event != nullptr{given}}});")


def invoke(function: Function, target: str) -> list[str]:
    """Statements that call the function, and set `begin`, `end`, `status` and `result`."""
    lines = []
    arguments = {parameter.name: parameter.name for parameter in function.parameters}
    if function.first("errcode_ret"):
        lines += ["cl_int error = 0;", "if (!errcode_ret) errcode_ret = &error;"]
    if function.name in FILLED:
        items, _, filled = FILLED[function.name]
        lines += ["cl_uint length = 0;", f"if ({items} && !{filled}) {filled} = &length;"]
    if is_command(function):
        lines.append("cl_event made = nullptr;")
        # Only here is it an error to ask for no event.
        needs_event = function.name == "clEnqueueMarker"
        arguments["event"] = "event ? &made : nullptr" if needs_event else "&made"
    if function.name == "clCreateCommandQueueWithPropertiesKHR":
        target, arguments = "create_profiled_queue", {"create": target, **arguments}
    store = "" if function.result == "void" else f"{function.result} result = "
    status = ("result" if function.result == "cl_int"
              else "result ? 0 : *errcode_ret" if function.first("errcode_ret") else "0")
    if function.name == "clLinkProgram":  # may return a program that failed to link
        status = "*errcode_ret"
    return lines + ["uint64_t begin = process_now();",
                    f"{store}{target}({', '.join(arguments.values())});",
                    "uint64_t end = process_now();", f"cl_int status = {status};"]


def wrapper(function: Function, index: int) -> str:
    logged = fields(function)
    schema = " ".join([function.name, role(function), *(f"{f.name}:{f.kind}" for f in logged)])
    target = f"watched.{function.name}" if function.dispatched else "target"
    lines = [f'static const struct record_type type = {{ROLE_CALL + {index}, "{schema}"}};',
             f'static_assert({len(logged)} <= RECORD_MAX_FIELDS, "too many fields");',
             f'static_assert(ROLE_CALL + {index} < ENCODER_TYPE_LIMIT, "too many functions");']
    if is_command(function):
        lines.append("process_note_enqueue();")
    # Lifetimes are followed through a pause, or leaks would be wrong.
    if is_command(function) or not re.search(":[-+^]", schema):
        lines.append(f"if (timeline_is_paused()) {forward(function, target)}")
    lines += invoke(function, target)
    if is_command(function):
        lines.append(add_command(function))
    if any("size_made" in field.code for field in logged):
        lines.append("size_t size_made = memory_size(result);")
    lines += ["struct encoder *log = log_call(&type, begin, end);", "if (log) {",
              *("    " + field.code for field in logged), "    log_end(log);", "}"]
    if is_command(function):
        lines.append("if (event && made) *event = made;")
    if function.result != "void":
        lines.append("return result;")
    leading = [] if function.dispatched else [f"__typeof__({function.name}) *target"]
    return "\n    ".join([signature(function, f"log_{function.name}", *leading) + "\n{", *lines,
                          ]) + "\n}\n"


def extension_slots(function: Function) -> str:
    name = function.name
    text = f"static _Atomic(void *) targets_{name}[EXTENSION_PLATFORMS];\n"
    for slot in range(PLATFORMS):
        text += (signature(function, f"slot{slot}_{name}") + "\n{\n    "
                 + forward(function, f"log_{name}", f"targets_{name}[{slot}]") + "\n}\n")
    return text


def main(output: str, *compiler: str) -> None:
    functions = opencl_api.functions(list(compiler))
    extensions = [function for function in functions if not function.dispatched]
    parts = ['#pragma GCC diagnostic ignored "-Wdeprecated-declarations"',
             '#include "layer/timeline/wrappers.h"',
             f'static_assert(EXTENSION_PLATFORMS == {PLATFORMS}, "slots are missing");',
             *(wrapper(function, index) for index, function in enumerate(functions)),
             *map(extension_slots, extensions),
             "const struct extension extensions[] = {"]
    for function in extensions:
        slots = ", ".join(f"slot{slot}_{function.name}" for slot in range(PLATFORMS))
        parts.append(f'    {{"{function.name}", targets_{function.name}, {{{slots}}}}},')
    parts += ["    {0},\n};\n", "void wrappers_install(cl_icd_dispatch *table)\n{"]
    parts += [f"    if (table->{function.name}) table->{function.name} = log_{function.name};"
              for function in functions if function.dispatched]
    Path(output).write_text("\n".join([*parts, "}\n"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
