"""Writes the files that remote_cases.py reads, with libhdf5."""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
from python_cases import GZIP, generate_values

values = functools.cache(generate_values)


def write_array(file: h5py.File, shape: tuple[int, ...], **storage: Any) -> None:
    dataset = file.create_dataset("x", shape, "f4", **storage)
    rows = shape[0] // 16  # libhdf5 needs several KiB of memory for each chunk of a write.
    for start in range(0, shape[0], rows):
        dataset[start : start + rows] = values().reshape(shape)[start : start + rows]


def write_granule(file: h5py.File) -> None:
    """The columns grow by turns, so their chunks and the nodes of their indexes interleave."""
    storage = {**GZIP, "compression_opts": 1, "chunks": (10_000,), "maxshape": (None,)}
    names = [f"group{i // 4}/column{i % 4}" for i in range(24)]
    columns = [file.create_dataset(name, (0,), "f4", **storage) for name in names]
    step = 500_000
    for start in range(0, 20_000_000, step):
        for i, column in enumerate(columns):
            column.resize((start + step,))
            column[start:] = values()[i * 1_000_000 + start :][:step]


def write_tree(file: h5py.File) -> None:
    """The headers lie between the data."""
    for i, part in enumerate(values().reshape(-1, 1 << 17)[:500]):
        dataset = file.create_dataset(f"group{i // 10:02}/dataset{i % 10}", data=part)
        dataset.attrs.update(units="K", title=f"Sensor {i}", number=i, scale=0.5, offset=i / 4)


WRITERS: dict[str, Callable[[h5py.File], None]] = {
    "line_tiny": lambda file: write_array(file, (1 << 26,), chunks=(256,), maxshape=(None,)),
    "line_gzip": lambda file: write_array(file, (1 << 26,), chunks=(1 << 18,), **GZIP),
    "cube_gzip": lambda file: write_array(file, (256, 512, 512), chunks=(16, 64, 64), **GZIP),
    "grid_raw": lambda file: write_array(file, (8192, 8192), chunks=(256, 256)),
    "granule": write_granule,
    "tree": write_tree,
}


def write_missing_files(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, write in WRITERS.items():
        if not (path := folder / f"{name}.h5").exists():
            print(f"Writing {path}", file=sys.stderr)
            with h5py.File(path.with_suffix(".partial"), "w") as file:
                write(file)
            path.with_suffix(".partial").rename(path)
    values.cache_clear()
