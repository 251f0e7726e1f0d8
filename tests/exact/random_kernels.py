"""Generates kernel files that are free of races and undefined behaviour, from a seed.

Run with a seed as its argument, it prints that file.

Signed arithmetic cannot overflow here: it is done on operands narrowed to 16 bits, or in the
unsigned type and cast back. Side effects occur only as whole statements, so no result depends on
the order of evaluation. Every condition involves a variable, so the compiler folds none away.
"""

import random
import sys
from collections.abc import Callable

BITS = {"char": 8, "uchar": 8, "short": 16, "ushort": 16,
        "int": 32, "uint": 32, "long": 64, "ulong": 64}
TYPES = list(BITS)
ITEMS = 32
CELLS = 8  # of `own` for each work-item
PARAMETERS = ("__global int *own, __global const int *words, __global const char *bytes, "
              "__constant ulong *wide, __global const float *reals")
ARGUMENTS = "own, words, bytes, wide, reals"
HEADER = f"""\
//! buffer own int {ITEMS * CELLS} bits
//! buffer words int 260 random -300 300
//! buffer bytes char 256 bits
//! buffer wide ulong 256 bits
//! buffer reals float 256 random -100 100
"""
BUILTINS = {1: ["abs", "clz", "popcount"],
            2: ["min", "max", "abs_diff", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi",
                "rotate"],
            3: ["bitselect", "select"]}
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def unsigned(name: str) -> str:
    return name if name.startswith("u") else "u" + name


class Function:
    """Writes the body of one kernel or helper."""

    def __init__(self, source: random.Random, helpers: list[str], variables: dict[str, str],
                 returns_value: bool) -> None:
        self.random, self.helpers, self.returns_value = source, helpers, returns_value
        self.variables = variables  # name: type
        self.counters: list[str] = []  # of the enclosing loops; never assigned
        self.lines: list[str] = []
        self.depth = 1
        self.names = 0

    def pick(self, *choices: tuple[int, Callable[[], str]]) -> str:
        weights, makers = zip(*choices)
        text: str = self.random.choices(makers, weights)[0]()
        return text

    def new_name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def variable(self) -> str:
        return self.random.choice([*self.variables, *self.counters, "id", "get_local_id(0)"])

    def constant(self, kind: str) -> str:
        bits = BITS[kind]
        value = self.random.choice([self.random.randrange(10), self.random.getrandbits(bits),
                                    2**bits - 1, 2**(bits - 1), 2**(bits - 1) - 1])
        return f"({kind}){value}UL"

    def operand(self, kind: str, depth: int) -> str:
        return self.constant(kind) if self.random.random() < 0.3 else self.value(kind, depth)

    def index(self, depth: int) -> str:
        shift = self.random.choice([0, 0, 3, 8, 24, 30, 56])
        return f"({self.value(self.random.choice(TYPES), depth)} >> {shift}) & 255"

    def load(self, depth: int) -> str:
        if self.random.random() < 0.2:
            return f"own[({self.index(depth)}) % {CELLS}]"
        return f"{self.random.choice(['words', 'bytes', 'wide'])}[{self.index(depth)}]"

    def arithmetic(self, kind: str, depth: int) -> str:
        operator = self.random.choice("+-*")
        if self.random.random() < 0.5:
            return f"{self.value('short', depth)} {operator} {self.operand('char', depth)}"
        wide = "ulong" if BITS[kind] == 64 else "uint"
        return f"{self.value(wide, depth)} {operator} {self.operand(unsigned(kind), depth)}"

    def division(self, kind: str, depth: int) -> str:
        # The divisor is neither 0 nor -1.
        return (f"{self.value(kind, depth)} {self.random.choice('/%')} "
                f"(({self.operand(kind, depth)} | 2) & ~1)")

    def shift(self, kind: str, depth: int) -> str:
        count = self.operand(self.random.choice(TYPES), depth)
        if self.random.random() < 0.5:
            return f"{self.value(kind, depth)} >> {count}"
        return f"{self.value('ulong' if BITS[kind] == 64 else 'uint', depth)} << {count}"

    def builtin(self, kind: str, depth: int) -> str:
        arity = self.random.choice([1, 2, 2, 2, 3])
        operands = [self.value(kind, depth), *(self.operand(kind, depth) for _ in range(arity - 1))]
        return f"{self.random.choice(BUILTINS[arity])}({', '.join(operands)})"

    def vector(self, depth: int) -> str:
        kind = self.random.choice(["uchar", "ushort", "uint", "ulong"])
        left = f"({kind}4)({self.value(kind, depth)}, {self.constant(kind)}, ({kind}2)(id))"
        right = self.random.choice([f"({kind}4)({self.value(kind, depth)})",
                                    f"convert_{kind}4(vload4(0, words + ({self.index(0)})))"])
        operator = self.random.choice(["+", "-", "*", "^", "&", ">>", "<", "=="])
        order = "".join(self.random.choices("xyzw", k=4))
        return f"(({left}).{order} {operator} {right}).{self.random.choice('xyzw')}"

    def value(self, kind: str, depth: int) -> str:
        """An expression of that type, which is not constant."""
        if depth <= 0:
            return f"({kind}){self.variable()}"
        depth -= self.random.choice([1, 1, 2])
        other = self.random.choice(TYPES)
        choice = self.random.choice
        text = self.pick(
            (3, self.variable),
            (4, lambda: self.load(depth)),
            (5, lambda: self.arithmetic(other, depth)),
            (2, lambda: self.division(other, depth)),
            (3, lambda: self.shift(other, depth)),
            (3, lambda: self.builtin(other, depth)),
            (1, lambda: self.vector(depth)),
            (3, lambda: f"{self.value(kind, depth)} {choice('&|^')} {self.operand(other, depth)}"),
            (1, lambda: choice(["~", "!"]) + self.value(other, depth)),
            (1, lambda: f"convert_{kind}_sat({self.value(other, depth)})"),
            (1, lambda: f"mad24((int){self.value('short', depth)}, 77, (int)id)"),
            (1, lambda: f"clamp({self.value('int', depth)}, -50, 900)"),
            (1, lambda: f"(int)reals[{self.index(depth)}]"),
            (1, lambda: self.condition(depth)),
            (2, lambda: f"{self.condition(depth)} ? {self.value(kind, depth)} : "
                        f"{self.operand(other, depth)}"))
        return f"({kind})({text})"

    def condition(self, depth: int) -> str:
        choice = self.random.choice

        def any_value() -> str:
            return self.value(choice(TYPES), depth)

        def joined() -> str:
            return f"{self.condition(depth - 1)} {choice(['&&', '||'])} {self.condition(depth - 1)}"

        return "(" + self.pick(
            (4, lambda: f"{any_value()} {choice(COMPARISONS)} {any_value()}"),
            (3, lambda: f"{any_value()} & {choice([1, 2, 6, 64])}"),
            (1, lambda: f"reals[{self.index(depth)}] > {self.random.randint(-50, 50)}"),
            (3 if depth > 0 else 0, joined)) + ")"

    def emit(self, text: str) -> None:
        self.lines.append("    " * self.depth + text)

    def block(self, opening: str, closing: str = "}", counter: str = "") -> None:
        self.emit(opening)
        outer = dict(self.variables), list(self.counters)
        self.counters += [counter] if counter else []
        self.depth += 1
        self.statements(self.random.randint(1, 3))
        self.depth -= 1
        self.variables, self.counters = outer
        self.emit(closing)

    def declare(self) -> None:
        kind, name = self.random.choice(TYPES), self.new_name("v")
        self.emit(f"{kind} {name} = {self.value(self.random.choice(TYPES), 3)};")
        self.variables[name] = kind

    def assign(self) -> None:
        name, kind = self.random.choice(list(self.variables.items()))
        wraps = kind in ("uint", "ulong") or BITS[kind] == 8
        operator = self.random.choice(["=", "^=", "|=", ">>="] + ["+=", "-=", "*="] * wraps)
        if wraps and self.random.random() < 0.2:
            self.emit(self.random.choice([f"{name}++;", f"--{name};"]))
        else:
            self.emit(f"{name} {operator} {self.value(kind, 3)};")

    def store(self) -> None:
        self.emit(f"own[({self.index(2)}) % {CELLS}] ^= {self.load(2)};")

    def call(self) -> None:
        self.emit(f"{self.random.choice(list(self.variables))} = {self.random.choice(self.helpers)}"
                  f"({ARGUMENTS}, id, {self.value('int', 2)}, {self.value('ushort', 1)});")

    def branch(self) -> None:
        self.block(f"if {self.condition(2)} {{")
        if self.random.random() < 0.5:
            self.lines.pop()
            self.block("} else {")

    def loop(self) -> None:
        counter = self.new_name("k")
        limit = self.random.choice(["3", f"({self.value('uint', 2)} & 3)"])
        form = self.random.choice(["for", "for", "while", "do"])
        if form == "for":
            self.block(f"for (int {counter} = 0; {counter} < {limit}; {counter}++) {{", "}",
                       counter)
            return
        self.emit(f"int {counter} = 0;")
        test = f"while ({counter}++ < 3 && {self.condition(1)})"
        if form == "while":
            self.block(test + " {", "}", counter)
        else:
            self.block("do {", f"}} {test};", counter)

    def switch(self) -> None:
        self.emit(f"switch ({self.value('int', 2)} % 4) {{")
        labels = ["default", *(f"case {value}" for value in range(-2, 4))]
        for label in self.random.sample(labels, self.random.randint(1, 3)):
            self.block(label + ": {", self.random.choice(["} break;", "} break;", "}"]))
        self.emit("}")

    def leave(self) -> None:
        exits = [f"return {self.value('long', 1)}" if self.returns_value else "return", "goto end"]
        exits += ["break", "continue"] * 3 * bool(self.counters)
        self.emit(f"if ({self.condition(1)} && {self.condition(0)}) {self.random.choice(exits)};")

    def statements(self, count: int) -> None:
        nests = 2 if self.depth < 4 else 0
        weights = {self.declare: 3, self.assign: 4, self.store: 3, self.leave: 1,
                   self.call: 2 * bool(self.helpers), self.branch: nests, self.loop: nests,
                   self.switch: nests // 2}
        for write in self.random.choices(list(weights), list(weights.values()), k=count):
            write()

    def body(self, count: int) -> str:
        for _ in range(count):
            self.block("{")
        self.lines.append("end:")
        for name in self.variables:
            self.emit(f"own[0] ^= words[({name} ^ {name} >> 7 ^ {name} >> 23) & 255];")
        if self.returns_value:
            self.emit(f"return {self.value('long', 2)};")
        return "\n".join(self.lines)


def generate(seed: int) -> str:
    source = random.Random(seed)
    parts = [HEADER + f"//! launch generated global={ITEMS} local={source.choice([4, 16, 32])} "
             f"{ARGUMENTS.replace(',', '')} int:{source.randint(-99, 99)} "
             f"ulong:{source.getrandbits(64)}"]
    helpers: list[str] = []
    for number in range(source.randint(0, 2)):
        body = Function(source, helpers, {"a": "int", "b": "ushort"}, True).body(2)
        parts.append(f"long helper{number}({PARAMETERS}, uint id, int a, ushort b)\n{{\n{body}\n}}")
        helpers = [*helpers, f"helper{number}"]
    body = Function(source, helpers, {"a": "int", "b": "ulong", "c": "short"}, False).body(5)
    parts.append(f"__kernel void generated({PARAMETERS}, int a, ulong b)\n{{\n"
                 f"    uint id = get_global_id(0);\n    short c = id * 2477;\n"
                 f"    own += id * {CELLS};\n{body}\n}}\n")
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(generate(int(sys.argv[1])), end="")
