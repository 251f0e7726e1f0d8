"""Generates kernel files whose barriers lie in conditions and loops, from a seed.

Run with a seed as its argument, it prints that file.

A CPU's compiler cuts a kernel into pieces at its barriers, and PoCL's gets some shapes of control
flow wrong. A shadow must not have such a shape where the app's kernel has none.
"""

import random
import sys
from collections.abc import Callable

GROUP = 8
MOST_BARRIERS = 8  # with more, PoCL takes long to compile
HEADER = f"""\
//! buffer out uint {8 * GROUP} bits
//! buffer words int 256 random 0 255
//! buffer reals float 256 random -100 100
//! launch generated global={8 * GROUP} local={GROUP} out words reals int:6
uint total(__local uint *shared, uint value)
{{
    uint lane = get_local_id(0);
    shared[lane] = value;
    for (uint step = get_local_size(0) / 2; step; step /= 2) {{
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step) shared[lane] += shared[lane + step];
    }}
    barrier(CLK_LOCAL_MEM_FENCE);
    value = shared[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return lane % 2 ? value : value / 3;
}}

__kernel void generated(__global uint *out, __global const int *words,
                        __global const float *reals, int rows)
{{
    __local uint shared[{GROUP}];
    uint lane = get_local_id(0), row = get_group_id(0), id = get_global_id(0), sum = id;
"""


class Kernel:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = 0

    def name(self) -> str:
        self.names += 1
        return f"k{self.names}"

    def for_group(self) -> str:
        return self.random.choice(["row < rows", "row % 3 != 1", "rows > 2", "words[row] > 60",
                                   "reals[row] > -50"])

    def for_item(self) -> str:
        return self.random.choice(["lane == 0", "lane < rows - 2", "reals[sum % 256] > 0",
                                   "sum % 4 && reals[id] < 40", "words[id] > 99"])

    def work(self) -> str:
        counter = self.name()
        change = f"sum = sum * {self.random.randrange(3, 99, 2)} + words[sum % 256];"
        return self.random.choice([
            change, "out[id] += sum;", f"if ({self.for_item()}) {change}",
            f"if ({self.for_item()}) out[id] ^= sum; else {change}",
            f"for (int {counter} = lane; {counter} < words[row] / 8; {counter} += {GROUP})\n"
            f"if (reals[{counter} + id] > 0) {change}"])

    def even_loop(self) -> str:
        """PoCL puts barriers of its own into a loop that all work-items run alike."""
        counter = self.name()
        limit = self.random.choice(["rows", "row + rows", "words[row] % 8"])
        step = self.random.choice(["", f"if (reals[{counter} + id] > 0) "])
        return (f"for (int {counter} = 0; {counter} < {limit}; {counter}++)\n"
                f"{step}sum = sum * 5 + words[{counter} + lane];")

    def exchange(self) -> str:
        return (f"shared[lane] = sum;\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
                f"if ({self.for_item()}) sum += shared[(lane + 3) % {GROUP}];\n"
                f"barrier(CLK_LOCAL_MEM_FENCE);")

    def reduction(self) -> str:
        step = self.name()
        extra = self.random.choice(["", f" && shared[lane + {step}] % 8"])
        return (f"shared[lane] = sum;\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
                f"for (uint {step} = get_local_size(0) / 2; {step}; {step} /= 2) {{\n"
                f"if (lane < {step}{extra}) shared[lane] += shared[lane + {step}];\n"
                f"barrier(CLK_LOCAL_MEM_FENCE);\n}}\n"
                f"if (lane == 0) out[id] += shared[0];")

    def block(self, depth: int) -> str:
        def branch() -> str:
            other = f" else {{\n{self.block(depth + 1)}\n}}" if self.random.random() < 0.3 else ""
            return f"if ({self.for_group()}) {{\n{self.block(depth + 1)}\n}}{other}"

        def loop() -> str:
            counter, limit = self.name(), self.random.choice(["rows / 2", "words[row] % 4"])
            return (f"for (int {counter} = 0; {counter} < {limit}; {counter}++) {{\n"
                    f"{self.block(depth + 1)}\n}}")

        nests = 3 if depth < 2 else 0
        weights: dict[Callable[[], str], int] = {
            self.work: 4, self.even_loop: 3, self.exchange: 2, self.reduction: 2,
            branch: nests, loop: nests // 2,
            lambda: f"if ({self.for_group()}) sum += total(shared, sum);": 1,
            lambda: f"if (!({self.for_group()})) return;": 1}
        count = self.random.randint(1, 3)
        writers = self.random.choices(list(weights), list(weights.values()), k=count)
        return "\n".join(write() for write in writers)


def generate(seed: int) -> str:
    kernel = Kernel(seed)
    body = ""
    while not 0 < body.count("barrier") + 3 * body.count("total") <= MOST_BARRIERS:
        body = kernel.block(0)
    ending = kernel.random.choice(["", "out[id] += sum;\n", "if (lane == 0) out[id] += sum;\n",
                                   f"if ({kernel.for_item()}) return;\n{kernel.work()}\n"])
    return f"{HEADER}{body}\n{ending}}}\n"


if __name__ == "__main__":
    print(generate(int(sys.argv[1])), end="")
