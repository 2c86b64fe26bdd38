"""Tells when an import has loaded a compiled module, which may have brought a libhdf5 along."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from types import ModuleType


class ImportWatch:
    """A finder that finds what Python's own does, and calls back once a module's library is in."""

    def __init__(self, on_load: Callable[[], None]) -> None:
        self._on_load = on_load

    def start(self) -> None:
        finders: Sequence[object] = sys.meta_path
        if self not in finders:
            place = finders.index(PathFinder) if PathFinder in finders else len(finders)
            sys.meta_path.insert(place, self)

    def stop(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec is not None and type(spec.loader) is ExtensionFileLoader:
            spec.loader = _WatchedLoader(spec.loader, self._on_load)
        return spec


class _WatchedLoader(ExtensionFileLoader):
    def __init__(self, loader: ExtensionFileLoader, on_load: Callable[[], None]) -> None:
        super().__init__(loader.name, loader.path)
        self._on_load = on_load

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self._on_load()
