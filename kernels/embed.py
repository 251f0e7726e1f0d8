"""Embeds text files in a C header: embed.py OUTPUT NAME FILE... joins them as the string NAME."""

import sys
from pathlib import Path


def main(output: str, name: str, *inputs: str) -> None:
    data = b"".join(Path(path).read_bytes() for path in inputs) + b"\0"
    rows = (",".join(str(byte) for byte in data[at:at + 32]) for at in range(0, len(data), 32))
    Path(output).write_text(f"static const char {name}[] = {{\n" + ",\n".join(rows) + "};\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
