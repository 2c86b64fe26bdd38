"""Makes the calls of to_netcdf on one path take turns, since a process's opens share a commit."""

import contextlib
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from typing import Any

from .._io.dask_array import is_in_cluster_task


class _Turns:
    def __init__(self) -> None:
        self.forget_all()

    def forget_all(self) -> None:
        self._lock = threading.Lock()
        self._by_path: weakref.WeakValueDictionary[str, threading.Lock] = (
            weakref.WeakValueDictionary()
        )

    def of(self, path: str) -> "threading.Lock":
        with self._lock:
            return self._by_path.setdefault(os.path.realpath(path), threading.Lock())


_turns = _Turns()
os.register_at_fork(after_in_child=_turns.forget_all)


def turn_to_write(place: Any) -> contextlib.AbstractContextManager[Any]:
    """Only a path needs a turn. Where Ctrl-C may come, it is a bare lock, which is sure to end."""
    lock = _turns.of(place) if isinstance(place, str) else threading.Lock()
    return _held_within_task(lock) if is_in_cluster_task() else lock


@contextlib.contextmanager
def _held_within_task(lock: "threading.Lock") -> Iterator[None]:
    with contextlib.ExitStack() as held:
        # The call whose turn it is may need this worker's thread for its blocks.
        with lending_worker_thread():
            held.enter_context(lock)
        yield


def lending_worker_thread() -> contextlib.AbstractContextManager[Any]:
    """Within a task on a cluster, frees the worker's thread and gives a client; otherwise None."""
    if not is_in_cluster_task():
        return contextlib.nullcontext()
    lending: contextlib.AbstractContextManager[Any] = sys.modules["distributed"].worker_client()
    return lending
