"""Keeps the process's calls to libhdf5 redirected for as long as anyone wants that."""

import ctypes
import os
import sys
import threading
import warnings
from collections.abc import Iterator

from .. import _core
from .import_watch import ImportWatch

# These are known to use libhdf5, so it is worth a warning if no call of theirs can be seen.
_USERS_OF_LIBHDF5 = ("h5py.defs", "netCDF4._netCDF4", "tables.hdf5extension")

# For the path of each library that calls libhdf5, what keeps h5slab out, or None if nothing does.
Outcomes = dict[str, str | None]


class Redirection:
    """The calls are redirected from the first `hold` to the last `release`."""

    def __init__(self) -> None:
        self._holders: list[Outcomes] = []
        self._outcomes: Outcomes = {}
        self._imports = ImportWatch(self._extend)
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def hold(self) -> Outcomes:
        """Returns outcomes that are kept up to date until they are released."""
        with self._lock:
            outcomes = dict(self._outcomes)
            self._holders.append(outcomes)
            try:
                self._imports.start()
                self._extend()
            except BaseException:  # A warning may have been turned into an error.
                self.release(outcomes)
                raise
            return outcomes

    def release(self, outcomes: Outcomes) -> None:
        with self._lock:
            self._holders = [held for held in self._holders if held is not outcomes]
            if not self._holders:
                self._imports.stop()
                self._outcomes.clear()
                _core.undo_redirection()

    def _renew_lock(self) -> None:
        self._lock = threading.RLock()

    def _extend(self) -> None:
        with self._lock:
            if not self._holders:
                return
            news: Outcomes = {}
            for library, obstacle in _core.redirect_new_libraries():
                path = os.fsdecode(library) or sys.executable
                news[path] = news.get(path) or os.fsdecode(obstacle) or None
            for path in self._new_with_hidden_libhdf5():
                news[path] = "it is linked with a static libhdf5"
            for outcomes in (self._outcomes, *self._holders):
                outcomes.update(news)
        for path, reason in news.items():
            # Under `h5slab run`, the calls are served already.
            if reason is not None and not reason.endswith("/h5slab-preload.so"):
                message = f"h5slab cannot accelerate {path}: {reason}"
                warnings.warn(message, RuntimeWarning, stacklevel=5)

    def _new_with_hidden_libhdf5(self) -> Iterator[str]:
        for name in _USERS_OF_LIBHDF5:
            path = getattr(sys.modules.get(name), "__file__", None)
            if path is not None and path not in self._outcomes and _hides_h5dread(path):
                yield path


def _hides_h5dread(library: str) -> bool:
    """Returns whether neither the library nor one that it links shows the loader that function."""
    try:
        return not hasattr(ctypes.CDLL(library, os.RTLD_NOLOAD), "H5Dread")
    except OSError:  # Something that is no compiled module has taken its place.
        return False


REDIRECTION = Redirection()
