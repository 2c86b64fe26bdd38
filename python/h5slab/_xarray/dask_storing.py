"""Stores Dask arrays block by block. Only this process touches the file."""

import contextlib
import functools
import math
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import dask.array
import dask.base
import dask.config
import dask.core
import dask.local
import dask.threaded
import dask.utils
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.system import CPU_COUNT
from dask.task_spec import Task, TaskRef

from .. import _core
from .._typing import Array, Shape
from .chunk_encoder import ChunkEncoder, Region, store_chunks
from .netcdf_definition import Target
from .turns import lending_worker_thread

_MOST_BLOCKS_PER_THREAD = 64


class _Block(NamedTuple):
    key: Any
    target: int
    region: Region


def store_dask_arrays(targets: Sequence[Target]) -> None:
    """Computes on the current cluster, or else on this process's threads."""
    arrays = [_along_chunks(it.values, it.dataset.chunks) for it in targets]
    blocks = [block for index, array in enumerate(arrays) for block in _blocks_of(array, index)]
    merged = HighLevelGraph.merge(*(it.__dask_graph__() for it in arrays))
    graph = dict(dask.array.optimize(merged, [it.key for it in blocks]))
    with _scheduler(arrays) as get:
        if (client := _client_of(get)) is not None:
            _store_from_cluster(client, graph, blocks, targets, _blocks_per_thread(arrays))
        else:
            tasks = _add_tasks(graph, blocks, [it.dataset.__setitem__ for it in targets])
            (get if get is dask.local.get_sync else _compute_on_threads)(graph, list(tasks))


def _store_from_cluster(
    client: Any,
    graph: dict[Any, Any],
    blocks: list[_Block],
    targets: Sequence[Target],
    per_thread: int,
) -> None:
    from .paced_results import paced_results

    encoders = [_encoder_for(it) for it in targets]
    tasks = _add_tasks(graph, blocks, [it or _as_it_is for it in encoders])
    with contextlib.closing(paced_results(client, graph, tasks, per_thread)) as results:
        for key, result in results:
            block = tasks[key]
            dataset = targets[block.target].dataset
            if encoders[block.target] is None:
                dataset[block.region] = result
            else:
                store_chunks(dataset, result)


def _blocks_per_thread(arrays: list[Any]) -> int:
    """Small blocks go in greater numbers, since each exchange with the scheduler takes a while."""
    largest: int = max(math.prod(it.chunksize) * it.itemsize for it in arrays)
    return min(max(_usual_block_nbytes() // largest, 2), _MOST_BLOCKS_PER_THREAD)


def _usual_block_nbytes() -> int:
    return int(dask.utils.parse_bytes(dask.config.get("array.chunk-size")))


def _encoder_for(target: Target) -> ChunkEncoder | None:
    """An old dataset may have chunks that hold more than the array, or settings of any kind."""
    return ChunkEncoder(target.dataset) if target.is_new and target.dataset.filter_ids else None


def _as_it_is(_region: Region, values: Array) -> Array:
    return values


def _along_chunks(array: Any, chunks: Shape | None) -> Any:
    """Returns the array in blocks of whole chunks, so that no chunk is encoded twice."""
    if chunks is None:
        return array
    inner = zip(array.chunks, chunks, strict=True)
    if all(length % chunk == 0 for lengths, chunk in inner for length in lengths[:-1]):
        return array
    pairs = zip(array.chunksize, chunks, array.shape, strict=True)
    rounded = tuple(min(math.ceil(length / chunk) * chunk, end) for length, chunk, end in pairs)
    usual_size = _usual_block_nbytes() // array.itemsize
    block = _core.block_shape(rounded, chunks, max(math.prod(array.chunksize), usual_size))
    return array.rechunk(block, method="tasks")  # The other method needs the whole graph at once.


def _blocks_of(array: Any, target: int) -> Iterator[_Block]:
    regions = dask.array.core.slices_from_chunks(array.chunks)
    for key, region in zip(dask.core.flatten(array.__dask_keys__()), regions, strict=True):
        if all(it.start < it.stop for it in region):
            yield _Block(key, target, region)


def _add_tasks(
    graph: dict[Any, Any], blocks: list[_Block], actions: Sequence[Callable[[Region, Array], Any]]
) -> dict[Any, _Block]:
    """Adds a task that passes each block to its target's action, and returns them by their keys."""
    name = f"to_netcdf-{uuid.uuid4().hex}"
    tasks = {(name, index): block for index, block in enumerate(blocks)}
    for key, block in tasks.items():
        act = functools.partial(_act, actions[block.target], block.region)
        graph[key] = Task(key, act, TaskRef(block.key))
    return tasks


def _act(action: Callable[[Region, Array], Any], region: Region, block: Any) -> Any:
    values, shape = np.asarray(block), tuple(it.stop - it.start for it in region)
    if values.shape != shape:  # It would be broadcast.
        raise ValueError(f"a Dask array promised a block of {shape}, and gave {values.shape}")
    return action(region, values)


@contextlib.contextmanager
def _scheduler(arrays: list[Any]) -> Iterator[Any]:
    """Yields Dask's `get`. Within a task it frees the worker's thread, which others may need."""
    with lending_worker_thread() as client:
        yield client.get if client is not None else dask.base.get_scheduler(collections=arrays)


def _compute_on_threads(graph: dict[Any, Any], keys: list[Any]) -> None:
    """After a failure it waits for the running tasks, which could otherwise keep files open."""
    with ThreadPoolExecutor(dask.config.get("num_workers", None) or CPU_COUNT) as pool:
        dask.threaded.get(graph, keys, pool=pool)


def _client_of(get: Any) -> Any:
    distributed, owner = sys.modules.get("distributed"), getattr(get, "__self__", None)
    return owner if distributed is not None and isinstance(owner, distributed.Client) else None
