"""Times reads over HTTP beside other readers, and prints tables in Markdown.

    remote_cases.py FOLDER

The files are written to FOLDER on first use, and object_store.py serves them. A time includes the
open and the close. Every result is compared with what h5py reads from the disk.
"""

import contextlib
import functools
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fsspec
import h5coro.webdriver
import h5py
import kerchunk.hdf
import numpy as np
import remfile
import zarr
from remote_files import write_missing_files

import h5slab

MB = 1e6
MOST_RUNS = 7
ENOUGH_SECONDS = 3


@dataclass(frozen=True)
class Case:
    name: str
    file: str
    target: float  # So many times as fast as the fastest peer.
    key: tuple[slice, ...] | None  # None stands for a walk.
    dataset: str = "x"


CASES = [
    Case("small", "line_tiny.h5", 0.9, np.s_[1 << 25 : (1 << 25) + 100,]),
    Case("column", "granule.h5", 8, np.s_[:,], "group2/column1"),
    Case("time series", "cube_gzip.h5", 6, np.s_[:, 100:101, 100:101]),
    Case("gzip stride 10", "line_gzip.h5", 5, np.s_[1::10,]),
    Case("grid", "grid_raw.h5", 6, np.s_[:, :]),
    Case("walk", "tree.h5", 5, None),
]

Reader = Callable[[str, Case], Any]


def read_case(file: Any, case: Case) -> Any:
    """A walk gives the shape and the attributes of each dataset, by its name."""
    if case.key:
        return file[case.dataset][case.key]
    found = {}

    def note(name: str, node: Any) -> None:
        attributes = dict(node.attrs)
        if hasattr(node, "shape"):
            found[name] = node.shape, attributes

    file.visititems(note)
    return found


def with_h5slab(url: str, case: Case) -> Any:
    with h5slab.File(url) as file:
        return read_case(file, case)


def with_fsspec(url: str, case: Case, block_nbytes: int) -> Any:
    with (
        fsspec.filesystem("http").open(url, block_size=block_nbytes, cache_type="blockcache") as it,
        h5py.File(it) as file,
    ):
        return read_case(file, case)


def with_remfile(url: str, case: Case) -> Any:
    with contextlib.closing(remfile.File(url)) as source, h5py.File(source) as file:
        return read_case(file, case)


def with_h5coro(url: str, case: Case) -> Any:
    """It takes no strides, so NumPy picks those out of a box."""
    with contextlib.closing(h5coro.H5Coro(url, h5coro.webdriver.HTTPDriver)) as file:
        if case.key:
            box = [[axis.start, axis.stop] for axis in case.key]
            found = file.readDatasets([{"dataset": case.dataset, "hyperslice": box}])[case.dataset]
            return np.ascontiguousarray(found[tuple(np.s_[:: axis.step] for axis in case.key)])
        found = {}  # Its list() loses members at random, in a race between its threads.
        for group in file.inspectPath("/")[0]:
            for name in file.inspectPath(group)[0]:
                _, attributes, header = file.inspectPath(f"{group}/{name}")
                found[f"{group}/{name}"] = tuple(header.dimensions), attributes
        return found


def build_references(path: Path) -> dict[str, Any]:
    if not (stored := path.with_suffix(".json")).exists():
        text = json.dumps(kerchunk.hdf.SingleHdf5ToZarr(str(path)).translate()["refs"])
        stored.write_text(text)
    return json.loads(stored.read_text())


def kerchunk_reader(url: str, references: dict[str, Any]) -> Reader:
    """The references are in memory and point to the URL before the clock starts."""
    pointed = {
        key: [url, *it[1:]] if isinstance(it, list) else it for key, it in references.items()
    }
    source = fsspec.filesystem(
        "reference",
        fo=pointed,
        remote_protocol="http",
        remote_options={"asynchronous": True},
        asynchronous=True,
        skip_instance_cache=True,
    )

    def read(_url: str, case: Case) -> Any:
        root = zarr.open_group(
            zarr.storage.FsspecStore(source, read_only=True), mode="r", zarr_format=2
        )
        if case.key:
            return root[case.dataset][case.key]
        names = [key.removesuffix("/.zarray") for key in pointed if key.endswith("/.zarray")]
        return {
            name: (it.shape, {key: it.attrs[key] for key in it.attrs if key != "_ARRAY_DIMENSIONS"})
            for name, it in zip(names, map(root.__getitem__, names), strict=True)
        }

    return read


PEERS: dict[str, Reader] = {
    "fsspec, 1 MiB": functools.partial(with_fsspec, block_nbytes=1 << 20),
    "fsspec, 4 MiB": functools.partial(with_fsspec, block_nbytes=4 << 20),
    "remfile": with_remfile,
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    requests: int
    nbytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.requests:,}, {self.nbytes / MB:.1f} MB"


def run_once(prepare: Callable[[str], Reader], folder: Path, case: Case, expected: Any) -> Cost:
    """Each run has a new server on a new port, so it inherits neither a cache nor a connection."""
    command = [sys.executable, Path(__file__).with_name("object_store.py"), folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout is not None
        url = f"http://127.0.0.1:{int(server.stdout.readline())}/{case.file}"
        read = prepare(url)
        start = time.perf_counter()
        found = read(url, case)
        seconds = time.perf_counter() - start
        requests, nbytes = map(int, server.communicate()[0].split())
    if not (np.array_equal(found, expected) if case.key else found == expected):
        sys.exit(f"{case.name}: the result of {read} differs")
    return Cost(seconds, requests, nbytes)


def measure(prepare: Callable[[str], Reader], folder: Path, case: Case, expected: Any) -> Cost:
    """Returns the run with the median time. Of two in the middle, that is the faster."""
    runs: list[Cost] = []
    while len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < ENOUGH_SECONDS:
        runs.append(run_once(prepare, folder, case, expected))
    median = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == median)


def allowed_nbytes(path: Path, case: Case) -> float:
    """That is twice the chunks that a read touches and 16 MB, or for a walk a quarter of all."""
    if not case.key:
        return path.stat().st_size / 4
    with h5py.File(path) as file:
        dataset, chunks = file[case.dataset], []
        dataset.id.chunk_iter(chunks.append)
        starts = [
            set((np.arange(*axis.indices(extent)) // length * length).tolist())
            for axis, extent, length in zip(case.key, dataset.shape, dataset.chunks, strict=True)
        ]
    touched = (it for it in chunks if all(map(set.__contains__, starts, it.chunk_offset)))
    return 2 * sum(chunk.size for chunk in touched) + 16 * MB


def measure_all(folder: Path, case: Case) -> dict[str, Cost]:
    path = folder / case.file
    with path.open("rb") as source:  # This fills the page cache.
        while source.read(1 << 24):
            pass
    with h5py.File(path) as file:
        expected = read_case(file, case)
    costs = {
        name: measure(lambda _url, read=read: read, folder, case, expected)
        for name, read in {"h5slab": with_h5slab, **PEERS, "h5coro": with_h5coro}.items()
    }
    prepare = functools.partial(kerchunk_reader, references=build_references(path))
    return {**costs, "kerchunk": measure(prepare, folder, case, expected)}


def verdict(path: Path, case: Case, costs: dict[str, Cost]) -> str:
    """kerchunk has had its preparation, so it must be beaten only where it is slow."""
    ours, prepared = costs["h5slab"], costs["kerchunk"]
    peer = min((costs[name] for name in PEERS), key=lambda cost: cost.seconds)
    ratio, allowed = peer.seconds / ours.seconds, allowed_nbytes(path, case)
    misses = {
        "time": ratio < case.target,
        "bytes": ours.nbytes > allowed,
        "kerchunk": 0.5 < prepared.seconds < ours.seconds,
    }
    missed = ", ".join(name for name in misses if misses[name]) or "nothing"
    return (
        f"| {case.name} | {ours.seconds:.3f} s | {peer.seconds:.3f} s | {ratio:.1f} "
        f"| {case.target} | {ours.nbytes / MB:.1f} MB | {allowed / MB:.1f} MB | {missed} |"
    )


def main(folder: Path) -> None:
    os.environ["no_proxy"] = "*"
    write_missing_files(folder)
    print("\nEach cell has the time, the requests and the bytes.\n")
    print(f"| Case | h5slab | {' | '.join(PEERS)} | h5coro | kerchunk |")
    print("|---|" + "--:|" * (len(PEERS) + 3))
    verdicts = []
    for case in CASES:
        costs = measure_all(folder, case)
        print(f"| {case.name} | {' | '.join(map(str, costs.values()))} |", flush=True)
        verdicts.append(verdict(folder / case.file, case, costs))
    print("\n| Case | h5slab | Fastest peer | Ratio | Target | Fetched | Allowed | Misses |")
    print("|---|" + "--:|" * 6 + "---|", *verdicts, sep="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]) / "remote")
