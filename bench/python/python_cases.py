"""Times the Python package beside h5py and xarray's engines, and prints tables in Markdown.

    python_cases.py FOLDER

The files are written to FOLDER on first use. Every result is compared with the peer's.
"""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr

import h5slab

SIZE = 1 << 26
GZIP = {"shuffle": True, "compression": "gzip", "compression_opts": 4}
DATASETS: dict[str, dict[str, Any]] = {
    "contiguous": {"shape": (SIZE,)},
    "chunked": {"shape": (SIZE,), "chunks": (1 << 18,)},
    "gzip": {"shape": (SIZE,), "chunks": (1 << 18,), **GZIP},
    "rows of 1": {"shape": (SIZE >> 14, 1 << 14), "chunks": (1, 1 << 14), **GZIP},
    "rows of 64": {"shape": (SIZE >> 10, 1 << 10), "chunks": (64, 1 << 10), **GZIP},
}
CUBE = {"time": 256, "y": 512, "x": 512}
SMALL_READS = 5000


def generate_values() -> Any:
    noise = np.random.default_rng(0).normal(0, 0.5, SIZE)
    return (np.round((280 + 20 * np.sin(np.arange(SIZE) / 5000) + noise) * 64) / 64).astype("f4")


def write_files(datasets: Path, cube: Path) -> None:
    values = generate_values()
    partial = datasets.with_suffix(".partial")
    with h5py.File(partial, "w") as file:
        for name, storage in DATASETS.items():
            file.create_dataset(name, data=values, **storage)
    partial.rename(datasets)
    encoding = {"v": {"zlib": True, "complevel": 4, "shuffle": True, "chunksizes": (16, 64, 64)}}
    variable = (tuple(CUBE), values.reshape(*CUBE.values()))
    xr.Dataset({"v": variable}).to_netcdf(partial, engine="netcdf4", encoding=encoding)
    partial.rename(cube)


def race(runs: Sequence[Callable[[], Any]], rounds: int) -> list[float]:
    """The median seconds of each. They take turns, after a round that warms the page cache."""
    ours, *others = (np.asarray(run()) for run in runs)
    if not all(np.array_equal(ours, theirs) for theirs in others):
        sys.exit("the results differ")
    seconds: list[list[float]] = [[] for _ in runs]
    for _ in range(rounds):
        for run, its_seconds in zip(runs, seconds, strict=True):
            start = time.perf_counter()
            run()
            its_seconds.append(time.perf_counter() - start)
    return [statistics.median(it) for it in seconds]


def print_header(*peers: str) -> None:
    print(f"\n| Case | h5slab | {' | '.join(peers)} | Ratio |")
    print("|---|" + "--:|" * (len(peers) + 2))


def print_row(case: str, seconds: Sequence[float]) -> None:
    times = [f"{it * 1e6:.1f} µs" if it < 1e-3 else f"{it * 1e3:.1f} ms" for it in seconds]
    ratio = min(seconds[1:]) / seconds[0]
    print(f"| {case} | {' | '.join(times)} | {ratio:.1f} |", flush=True)


def beside_h5py(path: Path, name: str, use: Callable[[Any], Any], rounds: int) -> list[float]:
    def run(module: Any) -> Any:
        with module.File(path) as file:
            return use(file[name])

    return race([lambda: run(h5slab), lambda: run(h5py)], rounds)


def small_reads(path: Path, rng: np.random.Generator) -> None:
    in_order = range(SIZE // 2, SIZE // 2 + 100 * SMALL_READS, 100)
    at_random = rng.integers(0, SIZE - 100, SMALL_READS).tolist()
    for name in ("contiguous", "chunked", "gzip"):
        for order, starts in (("in order", in_order), ("at random", at_random)):
            if (name, order) == ("gzip", "at random"):
                continue  # That is a chunk's worth of inflating, and no small read.
            slices = [slice(start, start + 100) for start in starts]
            for index, keys in (("d[i]", starts), ("d[i:i + 100]", slices)):
                seconds = beside_h5py(path, name, lambda d, keys=keys: [d[k] for k in keys], 9)
                print_row(f"{name}, `{index}` {order}", [it / len(keys) for it in seconds])


def shuffled_rows(path: Path, rng: np.random.Generator) -> None:
    def read(dataset: Any, rows: Any) -> Any:
        if isinstance(dataset, h5slab.Dataset):
            return dataset[rows]
        return dataset[np.sort(rows)][np.argsort(np.argsort(rows))]

    for name in ("rows of 1", "rows of 64"):
        rows = rng.choice(DATASETS[name]["shape"][0], 256, replace=False)
        seconds = beside_h5py(path, name, lambda d, rows=rows: read(d, rows), 9)
        print_row(f"256 shuffled rows, gzip chunks of {DATASETS[name]['chunks']}", seconds)


def time_series(path: Path, rng: np.random.Generator) -> None:
    y, x = (rng.integers(0, CUBE[name], 30) for name in "yx")

    def at_once(cube: xr.DataArray) -> Any:
        return cube.isel(y=xr.DataArray(y, dims="point"), x=xr.DataArray(x, dims="point")).values

    def one_by_one(cube: xr.DataArray) -> Any:
        return [cube.isel(y=j, x=i).values for j, i in zip(y, x, strict=True)]

    def run(engine: str, read: Callable[[xr.DataArray], Any]) -> Any:
        with xr.open_dataset(path, engine=engine) as dataset:
            return read(dataset.v)

    engines = ("h5slab", "netcdf4", "h5netcdf")
    print_header(*engines[1:])
    for case, read in (("in one `isel`", at_once), ("in a loop", one_by_one)):
        runs = [lambda engine=engine, read=read: run(engine, read) for engine in engines]
        print_row(f"Time series at 30 points, {case}", race(runs, 3))


def main(folder: Path) -> None:
    datasets, cube = folder / "python.h5", folder / "python_cube.nc"
    if not cube.exists():
        print(f"Writing the files to {folder}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        write_files(datasets, cube)
    print(
        f"h5py {h5py.__version__} on libhdf5 {h5py.version.hdf5_version}, xarray {xr.__version__}"
    )
    rng = np.random.default_rng(1)
    print_header("h5py")
    small_reads(datasets, rng)
    shuffled_rows(datasets, rng)
    print_row("gzip, `d[1::10]`", beside_h5py(datasets, "gzip", lambda d: d[1::10], 3))
    time_series(cube, rng)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
