"""Times reads of the same values in many arrangements, and prints tables in Markdown.

    arrangements_cases.py FOLDER

The files are written to FOLDER on first use. Every result is compared with the values that were
written. Each time includes the opens and allocating the result.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import h5slab

SIZE = 1 << 28
MIB = 1 << 18  # So many float32 take a MiB.
GZIP = {"shuffle": True, "compression": "gzip", "compression_opts": 4}
BITSHUFFLE_LZ4 = {"compression": 32008, "compression_opts": (0, 2)}
FRAMES = (2000, 1024, 1024)
HAS_GPU = h5slab.device_count() > 0

Open = Callable[[], Any]


def generate_values() -> Any:
    values = np.empty(SIZE, "f4")
    rng = np.random.default_rng(0)
    for start in range(0, SIZE, 16 * MIB):
        signal = 280 + 20 * np.sin(np.arange(start, start + 16 * MIB) / 5000)
        values[start : start + 16 * MIB] = np.round(rng.normal(signal, 0.5) * 64) / 64
    return values


def stored(path: Path, values: Any, **storage: Any) -> Path:
    if not path.exists():
        with h5slab.File(path.with_suffix(".partial"), "w") as file:
            file.create_dataset("x", data=values, **storage)
        path.with_suffix(".partial").rename(path)
    return path


def stored_in_parts(stem: Path, values: Any, count: int, **storage: Any) -> list[Path]:
    parts = enumerate(np.split(values, count))
    return [stored(Path(f"{stem}-{i}.h5"), part, **storage) for i, part in parts]


def virtual_over(paths: list[Path], values: Any) -> Path:
    layout = h5py.VirtualLayout(values.shape, values.dtype)
    rows = len(values) // len(paths)
    for i, path in enumerate(paths):
        source = h5py.VirtualSource(path.name, "x", (rows, *values.shape[1:]))
        layout[i * rows : (i + 1) * rows] = source
    with h5py.File(virtual := paths[0].with_suffix(".virtual"), "w") as file:
        file.create_virtual_dataset("x", layout)
    return virtual


def opener(path: Path) -> Open:
    return lambda: h5slab.File(path)["x"]


def median_seconds(read: Callable[[], Any], expected: Any) -> float:
    found = read()
    if not np.array_equal(found if isinstance(found, np.ndarray) else found.to_numpy(), expected):
        sys.exit("the results differ")
    del found
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        result = read()
        seconds.append(time.perf_counter() - start)
        del result
    return statistics.median(seconds)


def print_table(cases: dict[str, Open], key: slice, expected: Any) -> None:
    """Each ratio is to the first row."""

    def measure(open_dataset: Open) -> list[float]:
        reads = [lambda: open_dataset()[key], lambda: open_dataset().device[key]]
        return [median_seconds(read, expected) for read in reads[: 1 + HAS_GPU]]

    print("\n| Arrangement | To the host | Ratio |" + " To the GPU | Ratio |" * HAS_GPU)
    print("|---|" + "--:|--:|" * (1 + HAS_GPU))
    base: list[float] = []
    for name, open_dataset in cases.items():
        seconds = measure(open_dataset)
        base = base or seconds
        cells = (f"{it * 1e3:.1f} ms | {it / to:.2f}" for it, to in zip(seconds, base, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def compare_lines(folder: Path, values: Any) -> None:
    cases = {
        f"Chunks of {mib} MiB": opener(
            stored(folder / f"{mib}.h5", values, chunks=(mib * MIB,), **GZIP)
        )
        for mib in (1, 4, 16, 64)
    }
    few = stored_in_parts(folder / "few", values, 16, chunks=(MIB,), **GZIP)
    many = stored_in_parts(folder / "many", values, 256, chunks=(MIB,), **GZIP)
    cases["A virtual dataset over 16 files"] = opener(virtual_over(few, values))
    cases["256 files as one array"] = lambda: h5slab.concatenate(many, "x")
    print_table(cases, np.s_[1::10], values[1::10])


def compare_conversions(folder: Path, values: Any) -> None:
    """Both files have the same number of bytes."""
    half = values[: SIZE // 2]
    plain = opener(stored(folder / "plain.h5", values))
    swapped = opener(stored(folder / "swapped.h5", half.astype(">f8")))
    print("\n| Stride | float32 | Big-endian float64, as float32 | Rate by stored bytes |")
    print("|--:|--:|--:|--:|")

    def print_row(stride: int) -> None:
        base = median_seconds(lambda: plain()[::stride], values[::stride])
        own = median_seconds(lambda: swapped().astype("f4")[::stride], half[::stride])
        print(f"| {stride} | {base * 1e3:.1f} ms | {own * 1e3:.1f} ms | {base / own:.2f} |")

    for stride in (2, 3, 10):
        print_row(stride)


def compare_frames(folder: Path) -> None:
    """A hundred frames of Poisson noise, as a detector counts it, come twenty times."""
    counts = np.random.default_rng(0).poisson(2, (FRAMES[0] // 20, *FRAMES[1:])).astype("u2")
    frames = np.tile(counts, (20, 1, 1))
    storage = {"chunks": (1, *FRAMES[1:]), **BITSHUFFLE_LZ4}
    parts = stored_in_parts(folder / "frames", frames, 20, **storage)
    cases = {
        "2,000 frames in one file": opener(stored(folder / "frames.h5", frames, **storage)),
        "In 20 files, behind a virtual dataset": opener(virtual_over(parts, frames)),
    }
    print_table(cases, np.s_[:], frames)


def main() -> None:
    folder = Path(sys.argv[1]) / "arrangements"
    folder.mkdir(parents=True, exist_ok=True)
    values = generate_values()
    compare_lines(folder, values)
    compare_conversions(folder, values)
    if HAS_GPU:
        compare_frames(folder)


if __name__ == "__main__":
    main()
