"""An unchanged h5py script, alone, under `h5slab run`, and with `h5slab.accelerate()`.

usage: unchanged_h5py.py COMMAND DATA_FOLDER

COMMAND is the h5slab command. The folder holds the files that `./dev bench` writes.
"""

import hashlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import h5py
import numpy as np

# One side of a case is not repeated once it has taken this long in all.
ENOUGH_SECONDS = 4
MOST_ROUNDS = 31


@dataclass
class Read:
    file: str
    label: str
    read: Callable[[h5py.Dataset], np.ndarray]

    def run(self, folder: Path) -> tuple[float, np.ndarray]:
        start = time.perf_counter()
        with h5py.File(folder / f"{self.file}.h5", "r") as file:
            values = self.read(file["x"])
        return time.perf_counter() - start, values


@dataclass
class Creation:
    file: str
    label: str = "created"

    def run(self, folder: Path) -> tuple[float, np.ndarray]:
        """Writes the dataset into a new file, and returns what libhdf5 itself finds there."""
        with h5py.File(folder / f"{self.file}.h5", "r") as file:
            values = file["x"][:]
            names = ("chunks", "shuffle", "compression", "compression_opts")
            storage = {name: getattr(file["x"], name) for name in names}
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            start = time.perf_counter()
            with h5py.File(Path(scratch, "new.h5"), "w") as file:
                file.create_dataset("x", data=values, **storage)
            seconds = time.perf_counter() - start
            # No read of a file that is open for writing is served.
            with h5py.File(Path(scratch, "new.h5"), "r+") as file:
                return seconds, file["x"][:]


def each(x: h5py.Dataset, count: int, index: Callable[[int], object]) -> np.ndarray:
    """On one core, the same for both sides: a virtual machine's can differ by more than 10%."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    values = np.array([x[index(i)] for i in range(count)])
    os.sched_setaffinity(0, cores)
    return values


CASES: list[Read | Creation] = [
    Read("line_gzip", "`[1::10]`", lambda x: x[1::10]),
    Read("line_raw", "`[1::2]`", lambda x: x[1::2]),
    Read("line_raw", "`[i]`, 50,000 times", lambda x: each(x, 50_000, int)),
    Read("line_gzip", "`[i]`, 50,000 times", lambda x: each(x, 50_000, int)),
    Read(
        "line_gzip",
        "100 at a time, 20,000 times",
        lambda x: each(x, 20_000, lambda i: slice(100 * i, 100 * i + 100)),
    ),
    Read("line_raw", "`[:]`", lambda x: x[:]),
    Read("cube_gzip", "`[:, 100, 100]`", lambda x: x[:, 100, 100]),
    Creation("line_gzip"),
]


def work(folder: Path) -> None:
    """The script under test. It runs each case whose number it is sent."""
    for number in sys.stdin:
        seconds, values = CASES[int(number)].run(folder)
        print(seconds, hashlib.sha256(values).hexdigest(), flush=True)
        del values


@dataclass
class Side:
    worker: subprocess.Popen[str]
    seconds: list[float] = field(default_factory=list)
    digests: set[str] = field(default_factory=set)

    def run(self, number: int) -> None:
        assert self.worker.stdout is not None
        print(number, file=self.worker.stdin, flush=True)
        seconds, digest = self.worker.stdout.readline().split()
        self.seconds.append(float(seconds))
        self.digests.add(digest)


def compare(number: int, sides: list[Side]) -> bool:
    """Prints a row. The sides take turns, so that a slow spell of the machine hits all."""
    for _ in range(MOST_ROUNDS):
        for side in sides:
            if sum(side.seconds) < ENOUGH_SECONDS:
                side.run(number)
    alone, *ours = (1000 * statistics.median(side.seconds) for side in sides)
    case = CASES[number]
    is_same = len({digest for side in sides for digest in side.digests}) == 1
    cells = [f"{case.file} {case.label}", f"{alone:.1f} ms"]
    cells += [f"{each:.1f} ms | {alone / each:.2f}" for each in ours]
    print(f"| {' | '.join(cells)} | {'same' if is_same else 'DIFFERENT'} |", flush=True)
    return is_same


def start(*command: str) -> subprocess.Popen[str]:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def main(command: str, folder: str) -> int:
    for case in CASES:
        if not (Path(folder) / f"{case.file}.h5").exists():
            sys.exit(f"there is no {case.file}.h5 in {folder!r}; `./dev bench` writes it")
    print(f"Medians with h5py {h5py.__version__} on libhdf5 {h5py.version.hdf5_version}.\n")
    print("| Case | Alone | Under h5slab run | Ratio | With accelerate() | Ratio | Values |")
    print("|---|--:|--:|--:|--:|--:|---|")
    script = [sys.executable, __file__]
    with (
        start(*script, "--work", folder) as alone,
        start(command, "run", "--", *script, "--work", folder) as under,
        start(*script, "--accelerate", folder) as accelerated,
    ):
        workers = (alone, under, accelerated)
        agreements = [compare(number, list(map(Side, workers))) for number in range(len(CASES))]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if sys.argv[1] == "--accelerate":
        import h5slab

        h5slab.accelerate()
    if sys.argv[1] in ("--work", "--accelerate"):
        work(Path(sys.argv[2]))
    else:
        sys.exit(main(*sys.argv[1:]))
