"""An unchanged h5py script, alone and under `h5slab run`.

usage: unchanged_h5py.py COMMAND DATA_FOLDER

COMMAND is the h5slab command. The folder holds the files that `./dev bench` writes.
"""

import hashlib
import os
import statistics
import subprocess
import sys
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
class Case:
    file: str
    selection: str
    read: Callable[[h5py.Dataset], np.ndarray]


def each(x: h5py.Dataset, count: int, index: Callable[[int], object]) -> np.ndarray:
    """On one core, the same for both sides: a virtual machine's can differ by more than 10%."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    values = np.array([x[index(i)] for i in range(count)])
    os.sched_setaffinity(0, cores)
    return values


CASES = [
    Case("line_gzip", "`[1::10]`", lambda x: x[1::10]),
    Case("line_raw", "`[1::2]`", lambda x: x[1::2]),
    Case("line_raw", "`[i]`, 50,000 times", lambda x: each(x, 50_000, int)),
    Case("line_gzip", "`[i]`, 50,000 times", lambda x: each(x, 50_000, int)),
    Case(
        "line_gzip",
        "100 at a time, 20,000 times",
        lambda x: each(x, 20_000, lambda i: slice(100 * i, 100 * i + 100)),
    ),
    Case("line_raw", "`[:]`", lambda x: x[:]),
    Case("cube_gzip", "`[:, 100, 100]`", lambda x: x[:, 100, 100]),
]


def work(folder: Path) -> None:
    """The script under test. It runs each case whose number it is sent."""
    for number in sys.stdin:
        case = CASES[int(number)]
        start = time.perf_counter()
        with h5py.File(folder / f"{case.file}.h5", "r") as file:
            values = case.read(file["x"])
        seconds = time.perf_counter() - start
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


def compare(number: int, ours: Side, theirs: Side) -> bool:
    """Prints a row. The sides take turns, so that a slow spell of the machine hits both."""
    for _ in range(MOST_ROUNDS):
        for side in (ours, theirs):
            if sum(side.seconds) < ENOUGH_SECONDS:
                side.run(number)
    under, alone = (1000 * statistics.median(side.seconds) for side in (ours, theirs))
    case = CASES[number]
    is_same = len(ours.digests | theirs.digests) == 1
    print(
        f"| {case.file} {case.selection} | {under:.1f} ms | {alone:.1f} ms | {alone / under:.2f} "
        f"| {'same' if is_same else 'DIFFERENT'} |",
        flush=True,
    )
    return is_same


def start(*command: str) -> subprocess.Popen[str]:
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def main(command: str, folder: str) -> int:
    for case in CASES:
        if not (Path(folder) / f"{case.file}.h5").exists():
            sys.exit(f"there is no {case.file}.h5 in {folder!r}; `./dev bench` writes it")
    print(f"Medians with h5py {h5py.__version__} on libhdf5 {h5py.version.hdf5_version}.\n")
    print("| Read | Under h5slab run | Alone | Ratio | Values |\n|---|--:|--:|--:|---|")
    script = [sys.executable, __file__, "--work", folder]
    with start(command, "run", "--", *script) as under, start(*script) as alone:
        agreements = [compare(number, Side(under), Side(alone)) for number in range(len(CASES))]
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if sys.argv[1] == "--work":
        work(Path(sys.argv[2]))
    else:
        sys.exit(main(*sys.argv[1:]))
