"""Times h5slab beside two other parallel readers, and prints a table in Markdown.

    readers_cases.py FOLDER

FOLDER holds the files that `./dev bench` writes. Every result is compared with the others'.
"""

import itertools
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import deflate
import h5py
import hidefix
import numpy as np
from python_cases import print_header, print_row, race

import h5slab

# A slice for each axis, or for each axis the coordinates of points.
Key = tuple[Any, ...]

CHUNKS_PER_TASK = 16


def with_h5slab(path: Path, key: Key) -> Any:
    with h5slab.File(path) as file:
        return file["x"][key]


def with_hidefix(path: Path, key: Key) -> Any:
    """It takes neither strides nor points, so NumPy picks those out of a box."""
    dataset = hidefix.Index(path).dataset("x")
    shape = dataset.shape().tolist()
    if not isinstance(key[0], slice):
        return dataset[tuple(slice(0, extent) for extent in shape)][key]
    axes = [range(extent)[part] for extent, part in zip(shape, key, strict=True)]
    box = dataset[tuple(slice(axis[0], axis[-1] + 1) for axis in axes)]
    box = box.reshape([axis[-1] + 1 - axis[0] for axis in axes])
    return np.ascontiguousarray(box[tuple(slice(None, None, axis.step) for axis in axes)])


def shares(axis: range, length: int) -> Iterator[tuple[int, slice, slice]]:
    """For each chunk that is touched: its start, and its share in itself and in the result."""
    for start in range(axis[0] // length * length, axis[-1] + 1, length):
        first = max(0, -((axis[0] - start) // axis.step))
        end = min(len(axis), -((axis[0] - start - length) // axis.step))
        if first < end:
            inside = slice(axis[first] - start, axis[end - 1] - start + 1, axis.step)
            yield start, inside, slice(first, end)


def with_chunk_pool(path: Path, key: Key) -> Any:
    """h5py fetches the stored chunks, and threads inflate them with libdeflate and gather."""
    if not isinstance(key[0], slice):
        return with_chunk_pool(path, (slice(None),) * len(key))[key]
    with h5py.File(path) as file:
        dataset = file["x"]
        chunk_shape, is_compressed, fetch = dataset.chunks, dataset.shuffle, dataset.id
        axes = [range(extent)[part] for extent, part in zip(dataset.shape, key, strict=True)]
        result = np.empty([len(axis) for axis in axes], "f4")
        result_bytes = result.view("u1").reshape(*result.shape, 4)
        chunk_nbytes = 4 * int(np.prod(chunk_shape))

        def read(pieces: list[Any]) -> None:
            for piece in pieces:
                start, inside, outside = zip(*piece, strict=True)
                stored = fetch.read_direct_chunk(start)[1]
                if not is_compressed:
                    result[outside] = np.frombuffer(stored, "f4").reshape(chunk_shape)[inside]
                    continue
                planes = np.frombuffer(deflate.zlib_decompress(stored, chunk_nbytes), "u1")
                for byte, plane in enumerate(planes.reshape(4, *chunk_shape)):
                    result_bytes[(*outside, byte)] = plane[inside]

        pieces = list(itertools.product(*map(shares, axes, chunk_shape)))
        threads = len(os.sched_getaffinity(0))
        length = min(CHUNKS_PER_TASK, -(-len(pieces) // threads))
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(read, [pieces[i : i + length] for i in range(0, len(pieces), length)]))
    return result


def cases() -> Iterator[tuple[str, str, Key]]:
    rng = np.random.default_rng(1)
    runs = np.sort(rng.choice(1 << 24, 20_000, replace=False))
    yield "whole", "line_raw", np.s_[:,]
    yield "stride 2", "line_raw", np.s_[1::2,]
    yield "stride 10", "line_raw", np.s_[1::10,]
    yield "stride 1000", "line_raw", np.s_[1::1000,]
    yield "gzip whole", "line_gzip", np.s_[:,]
    yield "gzip stride 10", "line_gzip", np.s_[1::10,]
    yield "tiny chunks", "line_tiny", np.s_[1::10,]
    yield "cube", "cube_gzip", np.s_[::2, ::4, ::4]
    yield "time series", "cube_gzip", np.s_[:, 100:101, 100:101]
    yield "grid", "grid_raw", np.s_[::3, ::3]
    yield "points", "grid_raw", tuple(rng.integers(0, 8192, (2, 1_000_000)))
    yield "union", "line_raw", ((16 * runs[:, None] + np.arange(16)).ravel(),)
    yield "small", "line_tiny", np.s_[1 << 25 : (1 << 25) + 100,]


def main(folder: Path) -> None:
    readers: list[Callable[[Path, Key], Any]] = [with_h5slab, with_hidefix, with_chunk_pool]
    print_header("hidefix", "h5py's chunks + a pool")
    for case, name, key in cases():
        path = folder / f"{name}.h5"
        runs = [lambda read=read, path=path, key=key: read(path, key) for read in readers]
        print_row(case, race(runs, 3))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
