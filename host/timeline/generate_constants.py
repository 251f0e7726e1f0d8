"""Writes the names of OpenCL's constants as C: generate_constants.py OUTPUT COMPILER..."""

import sys
from pathlib import Path

import opencl_api


def main(output: str, *compiler: str) -> None:
    names = opencl_api.constants(list(compiler))
    Path(output).write_text("".join(f'{{{value}, "{names[value]}"}},\n' for value in sorted(names)))


if __name__ == "__main__":
    main(*sys.argv[1:])
