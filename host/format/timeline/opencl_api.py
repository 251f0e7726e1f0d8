"""Reads OpenCL's functions and constants from the installed headers, through the C preprocessor."""

import re
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Parameter:
    declaration: str
    name: str
    base: str  # the type without `const` and stars; "callback" for a function pointer
    stars: int
    const: bool


@dataclass(frozen=True)
class Function:
    name: str
    result: str
    parameters: tuple[Parameter, ...]
    dispatched: bool  # through the loader's table; otherwise apps ask for its address

    def first(self, *names: str) -> str | None:
        """The first of these names that is a parameter's."""
        own = {parameter.name for parameter in self.parameters}
        return next((name for name in names if name in own), None)


def preprocess(compiler: list[str], *flags: str) -> str:
    source = "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl_icd.h>\n"
    return subprocess.run([*compiler, "-E", "-P", *flags, "-x", "c", "-"], input=source,
                          stdout=subprocess.PIPE, text=True, check=True).stdout


def parse_parameter(declaration: str) -> Parameter:
    callback = re.search(r"\(\s*\*\s*(\w+)\s*\)", declaration)
    if callback:
        return Parameter(declaration, callback[1], "callback", 0, False)
    *words, name = re.findall(r"\w+", declaration)
    return Parameter(declaration, name, " ".join(word for word in words if word != "const"),
                     declaration.count("*") + declaration.count("["), "const" in words)


def functions(compiler: list[str]) -> list[Function]:
    text = " ".join(preprocess(compiler, "-D__attribute__(x)=", "-w").split())
    table = re.search(r"struct _cl_icd_dispatch \{(.*?)\}", text)
    assert table, "CL/cl_icd.h has no dispatch table"
    dispatched = set(re.findall(r"(\w+) ?;", table[1]))
    found = {}
    for result, name, inside in re.findall(r"extern (\w+ ?\*?) ?(cl[A-Z]\w*) ?\(([^;]*)\) ?;",
                                           text):
        declarations = re.findall(r"(?:[^,(]|\([^)]*\))+", inside)
        parameters = tuple(parse_parameter(declaration.strip()) for declaration in declarations
                           if declaration.strip() != "void")
        result = result.replace(" ", "").replace("*", " *")
        found[name] = Function(name, result, parameters, name in dispatched)
    return list(found.values())


def constants(compiler: list[str]) -> dict[int, str]:
    """Error codes, and the names of queries and properties. The first name of a value wins."""
    names = {0: "CL_SUCCESS"}
    for name, text in re.findall(r"^#define (CL_\w+) \(?(-\d+|0x[0-9A-Fa-f]{4})\)?\s*$",
                                 preprocess(compiler, "-dD"), re.MULTILINE):
        if not re.match(r"CL_(FLT|DBL|HALF)_", name):
            names.setdefault(int(text, 0), name)
    return names
