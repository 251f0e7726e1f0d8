"""Invents runs whose structure is known, as input for write-run."""

import random
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Launch:
    name: str
    items: int
    ns: float
    scalar: int = 0
    idle: float = 0.1  # as a share of the run's unit of time
    disturbed: bool = False


@dataclass(frozen=True)
class Loop:
    first: int
    last: int
    shortest: int
    longest: int
    iterations: int
    inner: int | None


class Run:
    """`style` is what tells launches apart: their name, their size, or only their time."""

    def __init__(self, seed: int, style: str = "name", noise: float | None = None) -> None:
        self.random = random.Random(seed)
        self.style = style
        self.noise = self.random.choice([0.05, 0.1, 0.2, 0.2]) if noise is None else noise
        self.unit = 10 ** self.random.uniform(3.5, 8.5)  # from microseconds to a third of a second
        self.lines: list[str] = []
        self.loops: list[Loop] = []
        self.count = self.names = 0

    def kernels(self, count: int) -> list[Launch]:
        """So many new kernels, each at least 1.8 times as long or short as any other."""
        made = []
        for level in self.random.sample(range(max(count, 6)), count):
            self.names += 1
            length = self.random.uniform(1.8, 1.85) ** level
            made.append(Launch(f"k{self.names}" if self.style == "name" else "k",
                               1024 if self.style == "time" else int(1024 * length), length))
        return made

    def launch(self, launch: Launch) -> None:
        def noisy(value: float) -> int:
            return int(value * self.unit * max(0.1, self.random.gauss(1, self.noise)))

        scalar = self.random.getrandbits(31) if self.style == "time" else launch.scalar
        self.lines.append(f"k {launch.name} {launch.items} {noisy(launch.idle)} {noisy(launch.ns)} "
                          f"{scalar} {int(launch.disturbed)}")
        self.count += 1

    def irregular(self, count: int, kernels: list[Launch] | None = None) -> None:
        """Launches in no order, or with no kernels given, each of its own kind."""
        for _ in range(count):
            length = 10 ** self.random.uniform(-1, 2)
            launch = self.random.choice(kernels) if kernels else self.kernels(1)[0]
            items = launch.items if kernels or self.style == "time" else int(1024 * length)
            self.launch(replace(launch, items=items, ns=launch.ns if kernels else length))

    def loop(self, bodies: list[list[Launch]], inner: int | None = None,
             slowing: float = 1) -> None:
        """Runs each of the bodies in turn; by the last, launches take `slowing` times as long."""
        first = self.count
        for index, body in enumerate(bodies):
            for launch in body:
                self.launch(replace(launch, ns=launch.ns * slowing ** (index / len(bodies))))
        lengths = [len(body) for body in bodies]
        self.loops.append(
            Loop(first, self.count - 1, min(lengths), max(lengths), len(bodies), inner))

    def text(self) -> str:
        return "".join(line + "\n" for line in self.lines)


def plain(run: Run) -> None:
    run.loop([run.kernels(run.random.randint(1, 9))] * run.random.randint(30, 500))


def framed(run: Run) -> None:
    run.irregular(run.random.randint(5, 60))
    plain(run)
    run.irregular(run.random.randint(5, 40))


def several(run: Run) -> None:
    run.irregular(run.random.randint(5, 30))
    for period in run.random.sample(range(2, 9), 3):
        run.loop([run.kernels(period)] * run.random.randint(30, 300))
    run.irregular(run.random.randint(0, 20))


def nested(run: Run) -> None:
    inner = run.random.randint(1, 3)
    head, tail, *body = run.kernels(inner + 2)
    run.irregular(run.random.randint(0, 30))
    run.loop([[head, *body * run.random.randint(5, 20), tail]] * run.random.randint(15, 80), inner)
    run.irregular(run.random.randint(0, 30))


def slowing(run: Run) -> None:
    run.irregular(run.random.randint(0, 30))
    run.loop([run.kernels(run.random.randint(2, 7))] * run.random.randint(100, 400),
             slowing=run.random.choice([0.5, 2, 3]))


def lengthening(run: Run) -> None:
    """Time steps whose inner loop needs more and more rounds."""
    body, head = sorted(run.kernels(4), key=lambda launch: launch.ns)[::3]
    steps, least = run.random.randint(40, 150), run.random.randint(6, 15)
    run.irregular(run.random.randint(0, 20))
    run.loop([[head] + [body] * (least + step * least // steps) for step in range(steps)], 1)


def solving(run: Run) -> None:
    """Time steps whose inner loop needs now more and now fewer rounds."""
    head, *body = sorted(run.kernels(3), key=lambda launch: -launch.ns)
    least = run.random.randint(3, 20)
    run.irregular(run.random.randint(0, 20))
    run.loop([[head, *body * run.random.randint(least, 2 * least)]
              for _ in range(run.random.randint(40, 150))], 2)


def shuffled(run: Run) -> None:
    run.irregular(run.random.randint(200, 3000), run.kernels(run.random.randint(2, 8)))


def noise(run: Run) -> None:
    if run.style == "name":
        run.style = "size"
    run.irregular(run.random.randint(200, 3000))


SHAPES = [plain, framed, several, nested, slowing, lengthening, solving, shuffled, noise]
STYLES = ["name", "size", "time"]


def invent(seed: int) -> Run:
    run = Run(seed, STYLES[seed // len(SHAPES) % len(STYLES)])
    SHAPES[seed % len(SHAPES)](run)
    return run


def is_found(loop: Loop, phases: list[dict[str, Any]]) -> bool:
    """The right period, with its bounds and its count within two iterations."""
    return any(
        phase["period_launches"] is not None
        and loop.shortest <= phase["period_launches"] <= loop.longest
        and abs(phase["first_launch"] - loop.first) <= 2 * loop.longest
        and abs(phase["last_launch"] - loop.last) <= 2 * loop.longest
        and abs(phase["iterations"] - loop.iterations) <= 2
        for phase in phases)
