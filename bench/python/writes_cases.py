"""Times small writes beside h5py, and prints a table in Markdown.

    writes_cases.py FOLDER

Neither library syncs. h5py reads both files, and what it finds is compared.
"""

import functools
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import h5slab

ROUNDS = 3
ROW = np.arange(16, dtype="f4")


def datasets(file: Any, count: int) -> None:
    for i in range(count):
        file.create_dataset(f"d{i}", data=ROW)


def groups(file: Any, count: int) -> None:
    for _ in range(count):
        file.create_group(str(len(file)))


def attributes(file: Any, count: int) -> None:
    for i in range(count // 5):
        group = file.create_group(f"g{i}")
        group.attrs.update(a=i, b=0.5, c="text", d=ROW, e=True)


def scales(file: Any, count: int) -> None:
    scale = file.create_dataset("scale", data=ROW)
    scale.make_scale("x")
    for i in range(count):
        file.create_dataset(f"d{i}", data=ROW).dims[0].attach_scale(scale)


def copies(file: Any, count: int) -> None:
    for i in range(count):
        file.copy(f"old/d{i}", f"d{i}")


def copy_of_group(file: Any, _count: int) -> None:
    file.copy("old", "new")


def deletions(file: Any, count: int) -> None:
    for i in range(count):
        del file[f"old/d{i}"]


@functools.cache
def words(count: int) -> Any:
    return np.array([f"gène {i}" for i in range(count)], "T")


def numpy_strings(file: Any, count: int) -> None:
    # If it gets so many strings as its `data`, h5py 3.16 loses the dataset in this format.
    file.create_dataset("x", (count,), h5py.string_dtype())[...] = words(count)


def python_strings(file: Any, count: int) -> None:
    file.create_dataset("x", (count,), h5py.string_dtype())[...] = words(count).tolist()


def strings_one_by_one(file: Any, count: int) -> None:
    x = file.create_dataset("x", (count,), h5py.string_dtype(), chunks=True, compression="gzip")
    for i in range(count):
        x[i] = f"gène {i}"


def wide_tables(file: Any, count: int) -> None:
    rows = np.ones(10, [(f"field {i}", "f4") for i in range(200)])
    for i in range(count):
        file[f"t{i}"] = rows


def appends(file: Any, count: int, *, targets: int = 1, flushes: bool = False) -> None:
    growing = [
        file.create_dataset(f"d{i}", (0,), "f4", maxshape=(None,), compression="gzip")
        for i in range(targets)
    ]
    for step in range(count // targets):
        for x in growing:
            x.resize((len(ROW) * (step + 1),))
            x[-len(ROW) :] = ROW
        if flushes:
            file.flush()


# The last three find a group "old" with that many datasets.
CASES: list[tuple[str, Callable[[Any, int], None], tuple[int, ...]]] = [
    ("datasets", datasets, (10, 1000, 10_000)),
    ("groups, named by their count", groups, (1000, 10_000)),
    ("attributes", attributes, (5000,)),
    ("datasets get a scale", scales, (100, 1000)),
    ("strings of NumPy", numpy_strings, (500_000,)),
    ("strings of Python", python_strings, (500_000,)),
    ("strings, one by one", strings_one_by_one, (2000,)),
    ("tables of 200 fields", wide_tables, (100,)),
    ("appends to one dataset", appends, (5000,)),
    ("appends to 2,000 datasets", functools.partial(appends, targets=2000), (10_000,)),
    ("appends, each with a flush", functools.partial(appends, flushes=True), (1000,)),
    ("datasets are copied one by one", copies, (1000,)),
    ("datasets are copied as a group", copy_of_group, (1000,)),
    ("datasets are deleted", deletions, (1000,)),
]


def contents(path: Path) -> list[Any]:
    found: list[Any] = []

    def note(name: str, item: Any) -> None:
        found.append((name, sorted(item.attrs)))
        if isinstance(item, h5py.Dataset):
            found.append(item[...].tolist())

    with h5py.File(path) as file:
        file.visititems(note)
    return found


def race(folder: Path, job: Callable[[Any, int], None], count: int) -> tuple[float, float, float]:
    """Returns the median seconds of h5slab and of h5py, and the ratio of their files' sizes."""
    model, ours, theirs = (folder / f"writes-{it}.h5" for it in ("model", "h5slab", "h5py"))
    has_model = job in (copies, copy_of_group, deletions)
    with h5py.File(model, "w", libver="v108") as file:
        if has_model:
            datasets(file.create_group("old"), count)
    openers = {ours: functools.partial(h5slab.File, durability="process"), theirs: h5py.File}
    seconds: dict[Path, list[float]] = {ours: [], theirs: []}
    for _ in range(ROUNDS + 1):
        for path, open_file in openers.items():
            path.unlink(missing_ok=True)
            if has_model:
                shutil.copy(model, path)
            start = time.perf_counter()
            with open_file(path, "r+" if has_model else "x", libver="v108") as file:
                job(file, count)
            seconds[path].append(time.perf_counter() - start)
    if contents(ours) != contents(theirs):
        sys.exit("the results differ")
    growth = ours.stat().st_size / theirs.stat().st_size
    for path in (model, ours, theirs):
        path.unlink()
    return statistics.median(seconds[ours][1:]), statistics.median(seconds[theirs][1:]), growth


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    print("| Case | h5slab | h5py | Ratio | File size |\n|---|--:|--:|--:|--:|")
    for name, job, counts in CASES:
        for count in counts:
            ours, theirs, growth = race(folder, job, count)
            times = f"{ours * 1e3:.1f} ms | {theirs * 1e3:.1f} ms | {theirs / ours:.2f}"
            print(f"| {count:,} {name} | {times} | {growth - 1:+.1%} |", flush=True)


if __name__ == "__main__":
    main()
