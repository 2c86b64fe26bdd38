"""Computes a Dask graph on a cluster, no faster than its results are taken.

A scheduler that had the whole graph would finish it at its own pace, and the results would pile up
in the workers. So it gets a few results' tasks at a time. A task that later ones need too is kept
as a future, so that it runs only once.
"""

import itertools
from collections.abc import Generator, Iterable, Mapping
from typing import Any, TypeAlias

import dask.core
import dask.order
import distributed

Key: TypeAlias = Any


def paced_results(
    client: distributed.Client, graph: Mapping[Key, Any], keys: Iterable[Key], per_thread: int
) -> Generator[tuple[Key, Any], None, None]:
    """Yields each key with its value.

    At most `per_thread` are under way for each of the cluster's threads, and as many are in this
    process at a time. REQUIRES: no task depends on one of the keys.
    """
    feeder = _Feeder(client, graph)
    unsent = iter(feeder.in_order(keys))
    arrivals = distributed.as_completed(loop=client.loop)
    under_way: set[Any] = set()
    limit = 0
    try:
        while True:
            if len(under_way) <= limit // 2:
                limit = per_thread * max(sum(client.nthreads().values()), 1)  # A cluster may grow.
                added = feeder.submit(itertools.islice(unsent, max(limit - len(under_way), 0)))
                under_way.update(added)
                arrivals.update(added)
            if not under_way:
                return
            done = [next(arrivals)]
            while len(done) < per_thread and arrivals.has_ready():
                done.append(next(arrivals))
            yield from zip((it.key for it in done), client.gather(done), strict=True)
            for future in done:
                under_way.remove(future)
                future.release()
    finally:  # A traceback would keep the futures, and with them their tasks.
        arrivals.clear()
        for future in (*under_way, *feeder.shared.values()):
            future.release()


class _Feeder:
    """Gives each task of a graph to the scheduler once."""

    def __init__(self, client: distributed.Client, graph: Mapping[Key, Any]) -> None:
        self._client = client
        self._graph = graph
        # A persisted block is on the cluster already. The graph lacks it, or has its future.
        needs = {key: dask.core.get_dependencies(graph, key) - {key} for key in graph}
        self._needs = {key: {it for it in needs[key] if it in graph} for key in graph}
        self._unsent_users = dask.core.reverse_dict(self._needs)
        self.shared: dict[Key, Any] = {}  # The futures that unsent tasks need.

    def in_order(self, keys: Iterable[Key]) -> list[Key]:
        """Sorts the keys so that those which share tasks come close together."""
        outline = {key: (tuple, list(needs)) for key, needs in self._needs.items()}
        return sorted(keys, key=dask.order.order(outline).__getitem__)

    def submit(self, keys: Iterable[Key]) -> list[Any]:
        """Returns a future for each key."""
        wanted = list(keys)
        if not wanted:
            return []
        tasks = self._tasks_for(wanted)
        sent = tasks.keys() - self.shared.keys()
        for key in sent:
            for need in self._needs[key]:
                self._unsent_users[need].discard(key)
        kept = [key for key in sent if self._unsent_users[key]]
        futures = self._client.get(tasks, wanted + kept, sync=False)
        self.shared.update(zip(kept, futures[len(wanted) :], strict=True))
        for key in tasks.keys() - sent:
            if not self._unsent_users[key]:
                self.shared.pop(key).release()
        return list(futures[: len(wanted)])

    def _tasks_for(self, keys: list[Key]) -> dict[Key, Any]:
        """Returns all that the keys need, with a future for what the scheduler has already."""
        tasks, unvisited = {}, list(keys)
        while unvisited:
            if (key := unvisited.pop()) in self.shared:
                tasks[key] = self.shared[key]
            elif key not in tasks:
                tasks[key] = self._graph[key]
                unvisited += self._needs[key]
        return tasks
