"""Times reductions and ragged rows, and prints tables in Markdown.

    reductions_cases.py FOLDER

The files are written to FOLDER on first use. Every result is compared with NumPy's. Each time
includes the open.
"""

import functools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from python_cases import CUBE, GZIP, generate_values, print_header, print_row, race

import h5slab

AXES = [None, 0, 1, 2, (0, 1), (0, 2), (1, 2)]
NAMES = ["sum", "mean", "min", "max", "argmin", "argmax", "var", "std", "histogram"]
BINS = (100, (250, 310))
STRIDED = np.s_[::2, ::4, ::4]

# It runs in a fresh process, and prints by how many MiB the peak exceeds the start and the result.
MEASURE_MEMORY = """
import sys, h5slab
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) << 10
path, name, axis = sys.argv[1:]
before = peak()
print((-getattr(h5slab.File(path)["x"], name)(eval(axis)).nbytes + peak() - before) >> 20)
"""


def written(path: Path, write: Callable[[Path], None]) -> Path:
    if not path.exists():
        write(path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return path


def write_cube(values: Any, path: Path) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(16, 64, 64), **GZIP)


def write_repeated(values: Any, times: int, chunks: tuple[int, ...], path: Path) -> None:
    with h5slab.File(path, "w") as file:
        shape = (times * len(values), *values.shape[1:])
        dataset = file.create_dataset("x", shape, values.dtype, chunks=chunks, **GZIP)
        for i in range(times):
            dataset[i * len(values) : (i + 1) * len(values)] = values


def write_tiny(values: Any, path: Path) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=(256,), maxshape=(None,))


def median_times(runs: Sequence[Callable[[], Any]], rounds: int = 5) -> list[float]:
    """They take turns, after a round that warms the page cache."""
    seconds: list[list[float]] = [[] for _ in runs]
    for _ in range(rounds + 1):
        for run, its_seconds in zip(runs, seconds, strict=True):
            start = time.perf_counter()
            run()
            its_seconds.append(time.perf_counter() - start)
    return [statistics.median(it[1:]) for it in seconds]


def reduce(array: Any, name: str, axis: Any) -> Any:
    if name != "histogram":
        return getattr(array, name)(axis)
    return array.histogram(*BINS, axis=axis)[0]


def require_close(found: Any, values: Any, name: str, axis: Any) -> None:
    if name == "histogram":
        found, expected = found.reshape(-1, BINS[0]).sum(0), np.histogram(values, *BINS)[0]
    else:
        expected = getattr(values, name)(
            axis, **({} if name[-3:] in ("min", "max") else {"dtype": "f8"})
        )
    if not np.allclose(found, expected, rtol=1e-6, atol=0):
        sys.exit(f"the results of {name} over {axis} differ")


def compare_with_a_read(path: Path, values: Any) -> None:
    """Each cell is a reduction's time as a multiple of that of a read of the same chunks."""

    def ratio(name: str, axis: Any) -> str:
        if name.startswith("arg") and isinstance(axis, tuple):
            return ""
        if name == "histogram" and isinstance(axis, int):  # Those bins outweigh the file.
            return ""
        runs = [
            lambda: h5slab.File(path)["x"][STRIDED],
            lambda: reduce(h5slab.File(path)["x"], name, axis),
        ]
        require_close(runs[1](), values, name, axis)
        read, reduced = median_times(runs)
        reads.append(read)
        return f"{reduced / read:.2f}"

    reads: list[float] = []
    print(f"\n| Axes | {' | '.join(NAMES)} |\n|---|" + "--:|" * len(NAMES))
    for axis in AXES:
        cells = " | ".join(ratio(name, axis) for name in NAMES)
        print(f"| {'all' if axis is None else axis} | {cells} |", flush=True)
    print(f"\nThe read takes {statistics.median(reads) * 1e3:.1f} ms.")


def compare_with_peers(path: Path) -> None:
    import dask.array

    def with_dask(name: str, axis: Any) -> Any:
        with h5py.File(path) as file:
            array = dask.array.from_array(file["x"])
            if name == "histogram":
                return dask.array.histogram(array, *BINS)[0].compute()
            return reduce(array, name, axis).compute()

    def with_numpy(name: str, axis: Any) -> Any:
        with h5py.File(path) as file:
            array = file["x"][:]
        return np.histogram(array, *BINS)[0] if name == "histogram" else reduce(array, name, axis)

    def with_h5slab(name: str, axis: Any) -> Any:
        return reduce(h5slab.File(path)["x"], name, axis)

    print_header("h5py + NumPy", "Dask over h5py")
    for name, axis in [("mean", 0), ("max", None), ("argmax", 0), ("std", 0), ("histogram", None)]:
        runs = [functools.partial(it, name, axis) for it in (with_h5slab, with_numpy, with_dask)]
        print_row(f"`{name}`" + ("" if axis is None else f", axis {axis}"), median_times(runs, 3))


def compare_memory(paths: dict[str, Path]) -> None:
    print("\n| File | Most MiB beyond the result |\n|---|--:|")
    for label, path in paths.items():
        cases = [(name, str(axis)) for name in ("sum", "var") for axis in AXES[:4]]
        peaks = [
            int(subprocess.check_output([sys.executable, "-c", MEASURE_MEMORY, path, *case]))
            for case in [*cases, ("argmax", "0"), ("var", "(0, 2)")]
        ]
        print(f"| {label} | {max(peaks)} |", flush=True)


def compare_maximum(path: Path, values: Any) -> None:
    sides: dict[str, Callable[[], Any]] = {"The host": lambda: h5slab.File(path)["x"]}
    if h5slab.device_count() > 0:
        sides["The GPU"] = lambda: h5slab.File(path)["x"].device
    print("\n| Side | `[1::10]` | `max()` | Ratio |\n|---|--:|--:|--:|")
    for label, side in sides.items():
        found = side().max()
        require_close(found if label == "The host" else found.to_numpy(), values, "max", None)
        read, reduced = median_times([lambda it=side: it()[1::10], lambda it=side: it().max()], 9)
        print(f"| {label} | {read * 1e3:.1f} ms | {reduced * 1e3:.1f} ms | {reduced / read:.2f} |")


def compare_ranges(path: Path, size: int) -> None:
    rng = np.random.default_rng(0)
    starts = rng.integers(size - 3000, size=4096)
    stops = starts + rng.integers(3001, size=len(starts))

    def in_a_loop() -> Any:
        with h5py.File(path) as file:
            return np.concatenate(list(map(file["x"].__getitem__, map(slice, starts, stops))))

    print_header("A loop in h5py")
    runs = [lambda: h5slab.File(path)["x"].ranges(starts, stops)[0], in_a_loop]
    print_row("4,096 ranges of line_tiny", race(runs, 7))


def main() -> None:
    folder = Path(sys.argv[1]) / "reductions"
    folder.mkdir(parents=True, exist_ok=True)
    line = generate_values()
    values = line.reshape(*CUBE.values())
    cube = written(folder / "cube.h5", functools.partial(write_cube, values))
    tall = written(folder / "tall.h5", functools.partial(write_repeated, values, 10, (16, 64, 64)))
    long = written(folder / "long.h5", functools.partial(write_repeated, line, 4, (1 << 18,)))
    compare_with_a_read(cube, values)
    compare_memory({"cube_gzip": cube, "Ten times as long on axis 0": tall})
    compare_maximum(long, line)
    compare_ranges(written(folder / "tiny.h5", functools.partial(write_tiny, line)), len(line))
    compare_with_peers(cube)


if __name__ == "__main__":
    main()
