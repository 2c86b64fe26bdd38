"""Times to_netcdf beside xarray's netcdf4 engine, and prints a table in Markdown.

    netcdf_cases.py FOLDER

h5slab waits for the disk, and the netcdf4 engine does not. That engine reads both files, and what
it finds is compared.
"""

import statistics
import sys
import time
from pathlib import Path

import dask.array
import distributed
import numpy as np
import xarray as xr
from python_cases import CUBE, generate_values

import h5slab.xarray

ROUNDS = 3
GZIP = {"zlib": True, "complevel": 4, "shuffle": True, "chunksizes": (16, 64, 64)}


def race(case: str, dataset: xr.Dataset, folder: Path) -> None:
    ours, theirs = folder / "netcdf-h5slab.nc", folder / "netcdf-netcdf4.nc"
    writers = {
        ours: lambda: h5slab.xarray.to_netcdf(dataset, ours),
        theirs: lambda: dataset.to_netcdf(theirs, engine="netcdf4"),
    }
    seconds: dict[Path, list[float]] = {ours: [], theirs: []}
    for _ in range(ROUNDS):
        for path, write in writers.items():
            path.unlink(missing_ok=True)
            start = time.perf_counter()
            write()
            seconds[path].append(time.perf_counter() - start)
    found, expected = (xr.load_dataset(it, engine="netcdf4") for it in writers)
    if not found.identical(expected):
        sys.exit("the results differ")
    growth = ours.stat().st_size / theirs.stat().st_size - 1
    own, peer = (statistics.median(seconds[it]) for it in writers)
    times = f"{own * 1e3:.0f} ms | {peer * 1e3:.0f} ms | {peer / own:.1f}"
    print(f"| {case} | {times} | {growth:+.1%} |", flush=True)
    for path in writers:
        path.unlink()


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    values = generate_values().reshape(*CUBE.values())
    coordinates = {name: np.arange(length) for name, length in CUBE.items()}
    cube = xr.Dataset({"v": (tuple(CUBE), values, {}, GZIP)}, coordinates)
    small = xr.Dataset({f"v{i}": cube.v[0, :16, :16].drop_encoding() for i in range(200)})
    print("| Case | h5slab | netcdf4 | Ratio | File size |\n|---|--:|--:|--:|--:|")
    race("cube_gzip", cube, folder)
    race("The same without chunks or filters", cube.drop_encoding(), folder)
    race("200 variables of 1 KiB", small, folder)
    race("cube_gzip in 16 blocks, on Dask's threads", cube.chunk(time=16), folder)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        blocks = [client.scatter(it) for it in np.split(values, 16)]
        shape = (len(values) // len(blocks), *values.shape[1:])
        held = [dask.array.from_delayed(it, shape, values.dtype) for it in blocks]
        on_workers = cube.copy(data={"v": dask.array.concatenate(held)})
        race("The same on a cluster, with a process for each core", on_workers, folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
