"""where and merge, beside h5py with NumPy and beside PyTables. It prints a table.

    query_cases.py FOLDER [WORD...]

The files are written to FOLDER on first use. Words pick the cases whose names hold them.
"""

import concurrent.futures
import multiprocessing
import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import tables

import h5slab

GZIP = {"shuffle": True, "compression": "gzip", "compression_opts": 4}
EVENT = np.dtype([("t", "i8"), ("energy", "f4"), ("x", "f4"), ("y", "f4"), ("channel", "i4")])
EVENT_CHUNK = 1 << 15
RUNS = 8


class Case(NamedTuple):
    name: str
    peer_name: str
    ours: Callable[[], Any]
    peer: Callable[[], Any]
    are_same: Callable[[Any, Any], bool] = np.array_equal


def data_file(name: str, write: Callable[[Path], None]) -> Path:
    path = Path(f"{name}.h5")
    if not path.exists():
        write(path.with_suffix(".partial"))
        path.with_suffix(".partial").rename(path)
    return path


def line_file(name: str, values: Callable[[np.ndarray, np.random.Generator], np.ndarray]) -> Path:
    def write(path: Path) -> None:
        data = values(np.arange(1 << 26), np.random.default_rng(1))
        with h5py.File(path, "w") as file:
            file.create_dataset("x", data=data, chunks=(1 << 18,), **GZIP)

    return data_file(name, write)


def events_file(rows: int, seed: int, library: Any = h5py) -> Path:
    def write(path: Path) -> None:
        rng = np.random.default_rng(seed)
        events = np.empty(rows, EVENT)
        events["t"] = np.cumsum(rng.exponential(1000, rows).astype("i8"))
        events["energy"] = np.round(rng.exponential(100, rows) * 16) / 16
        events["x"], events["y"] = np.round(rng.normal(0, 10, (2, rows)) * 64) / 64
        events["channel"] = rng.integers(4096, size=rows)
        with library.File(path, "w") as file:
            file.create_dataset("events", data=events, chunks=(EVENT_CHUNK,), **GZIP)

    return data_file(f"events_{rows}_{seed}", write)


def where_cases() -> Iterator[Case]:
    def ours(path: Path, name: str, condition: str, **options: Any) -> tuple[Any, Any]:
        with h5slab.File(path) as file:
            hits = file[name].where(condition, **options)
            return hits.indices, hits.values

    def with_numpy(path: Path, test: Callable[[np.ndarray], np.ndarray]) -> tuple[Any, Any]:
        with h5py.File(path) as file:
            x = file["x"][...]
        indices = np.flatnonzero(test(x))
        return indices, x[indices]

    def with_pytables(path: Path, condition: str) -> Any:
        with tables.open_file(path) as file:
            return file.root.events.read_where(condition)

    line = line_file(
        "query_line_gzip",
        lambda i, rng: (
            np.round((280 + 20 * np.sin(i / 5000) + rng.normal(0, 0.5, len(i))) * 64) / 64
        ).astype("f4"),
    )
    yield Case(
        "first where, line_gzip",
        "h5py + NumPy",
        lambda: ours(line, "x", "x > 300.97"),
        lambda: with_numpy(line, lambda x: x > 300.97),
    )
    events = events_file(16_000_000, 0)
    yield Case(
        "first where, table",
        "PyTables",
        lambda: ours(events, "events", "energy > 690")[1],
        lambda: with_pytables(events, "energy > 690"),
    )
    times = line_file(
        "query_line_sorted", lambda i, rng: np.cumsum(rng.integers(2000, size=len(i)))
    )
    low, high = 30_000_000_000, 30_010_000_000
    ours(times, "x", "x < 0", index=True)
    yield Case(
        "narrow where, with the index",
        "h5py + NumPy",
        lambda: ours(times, "x", f"{low} <= x < {high}", index=True),
        lambda: with_numpy(times, lambda x: (low <= x) & (x < high)),
    )


def merge_with_h5slab(inputs: list[Path]) -> Path:
    with h5slab.File(Path("merged_ours.h5"), "w") as file:
        file.create_merged("events", [h5slab.File(path)["events"] for path in inputs], key="t")
    return Path("merged_ours.h5")


def merge_with_numpy(inputs: list[Path]) -> Path:
    events = np.concatenate([read_events(path) for path in inputs])
    events = events.take(np.argsort(events["t"], kind="stable"))
    with h5py.File(Path("merged_peer.h5"), "w") as file:
        file.create_dataset("events", data=events, chunks=(EVENT_CHUNK,), **GZIP)
    return Path("merged_peer.h5")


def read_events(path: Path) -> np.ndarray:
    with h5py.File(path) as file:
        return file["events"][...]


def merge_cases() -> Iterator[Case]:
    inputs = [events_file(2_000_000, seed) for seed in range(RUNS)]
    yield Case(
        "merge into a file",
        "h5py + NumPy",
        lambda: merge_with_h5slab(inputs),
        lambda: merge_with_numpy(inputs),
        lambda ours, peer: np.array_equal(read_events(ours), read_events(peer)),
    )


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    """The median of 5 runs after one to warm up, or of fewer if they take long."""
    seconds: list[float] = []
    while len(seconds) < 6 and sum(seconds) < 10:
        start = time.perf_counter()
        result = action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:] or seconds), result


def status_mib(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure_merge(inputs: list[Path]) -> tuple[float, float]:
    """Its seconds, and how far it raises the resident memory of a fresh process."""
    before, start = status_mib("VmRSS"), time.perf_counter()
    merge_with_h5slab(inputs)
    return time.perf_counter() - start, status_mib("VmHWM") - before


def print_merge_memory() -> None:
    print("\n| Merge | Time | Peak MiB |\n|---|--:|--:|")
    for rows in (2_000_000, 20_000_000):
        inputs = [events_file(rows, seed, h5py if rows < 10**7 else h5slab) for seed in range(RUNS)]
        fresh = multiprocessing.get_context("spawn")
        with concurrent.futures.ProcessPoolExecutor(1, fresh) as process:
            seconds, mib = process.submit(measure_merge, inputs).result()
        print(f"| {RUNS} x {rows:,} rows | {seconds:.1f} s | {mib:.0f} |")


def main(words: list[str]) -> int:
    def is_wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    print(
        f"Beside h5py {h5py.__version__}, NumPy {np.__version__}, PyTables {tables.__version__}\n"
    )
    print("| Case | h5slab | Peer | Its time | Ratio | Values |")
    print("|---|--:|---|--:|--:|---|")
    have_differed = False
    for case in (*where_cases(), *merge_cases()):
        if is_wanted(case.name):
            (ours, found), (peer, expected) = timed(case.ours), timed(case.peer)
            are_same = case.are_same(found, expected)
            have_differed |= not are_same
            print(
                f"| {case.name} | {ours * 1e3:.1f} ms | {case.peer_name} | {peer * 1e3:.0f} ms "
                f"| {peer / ours:.1f} | {'same' if are_same else 'DIFFERENT'} |"
            )
    if is_wanted("merge memory"):
        print_merge_memory()
    for path in Path().glob("merged_*.h5"):
        path.unlink()
    return int(have_differed)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    os.makedirs(sys.argv[1], exist_ok=True)
    os.chdir(sys.argv[1])
    sys.exit(main(sys.argv[2:]))
