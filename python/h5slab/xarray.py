"""The backend for `xarray.open_dataset(path, engine="h5slab")`, and a writer of netCDF-4."""

import contextlib
import functools
import operator
import os
import posixpath
import uuid
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
import xarray as xr
from xarray.backends import (
    AbstractDataStore,
    BackendEntrypoint,
    CachingFileManager,
    StoreBackendEntrypoint,
)
from xarray.core import indexing

from ._dtypes.special_dtypes import check_enum_dtype
from ._files.file_objects import is_file_object
from ._files.memory import Image
from ._files.storage_options import StorageOptions
from ._files.urls import Url, is_url, without_secrets
from ._io.dataset_state import DatasetState
from ._objects.dataset import Dataset
from ._typing import DType
from ._xarray.encoded_groups import encode_groups
from ._xarray.encoded_variables import Model
from ._xarray.filter_encoding import encoding_of
from ._xarray.lazy_array import HeldFile, LazyArray, Manager, SharedFile
from ._xarray.netcdf_attributes import attributes_of
from ._xarray.netcdf_layout import Layout, Scope, Variable
from ._xarray.netcdf_writing import write_groups
from ._xarray.phony_names import rename_as_h5netcdf

_FILE_OPTIONS = (
    "locking",
    "max_kept_nbytes",
    "missing_sources",
    "other_files",
    "rdcc_nbytes",
    "storage_options",
    "swmr",
    "threads",
)
_DECODING_OPTIONS = (
    "concat_characters",
    "decode_coords",
    "decode_timedelta",
    "decode_times",
    "drop_variables",
    "mask_and_scale",
    "use_cftime",
)
# The other engines take these. Each has the values that h5slab can honour, or None for all.
_OTHERS_OPTIONS: dict[str, tuple[Any, ...] | None] = {
    "auto_complex": (None, True),
    "decode_vlen_strings": (None, True),
    "format": None,
    "invalid_netcdf": None,
    "lock": None,
    "mode": ("r",),
    "phony_dims": (None, "sort", "access"),
}


class Backend(BackendEntrypoint):
    """The engine that `xarray.open_dataset(path, engine="h5slab")` uses.

    It reads netCDF-4 and plain HDF5 files lazily, by their path or their URL. Besides xarray's
    options for decoding it takes `group`, and `threads`, `rdcc_nbytes`, `locking`, `other_files`,
    `missing_sources`, `swmr`, `max_kept_nbytes` and `storage_options` as `h5slab.File` does. With
    `phony_dims` it names phony dimensions as h5netcdf does. `lock` has no effect, since no read
    needs one. It never volunteers for a file, so installing it changes no program's engine.

    ```python
    with xarray.open_dataset("run.h5", engine="h5slab", threads=4) as dataset:
        every_tenth = dataset["x"][::10].values
    ```
    """

    description = "Reads netCDF-4 and HDF5 files on every core, with h5slab"
    open_dataset_parameters = (
        "filename_or_obj",
        "group",
        *_DECODING_OPTIONS,
        *_FILE_OPTIONS,
        *_OTHERS_OPTIONS,
    )
    supports_groups = True

    def open_dataset(
        self, filename_or_obj: Any, *, group: str | None = None, **options: Any
    ) -> xr.Dataset:
        """Opens one group, by default the root, for `xarray.open_dataset`.

        Raises `OSError` if there is no such group, and `TypeError` for what is no file.
        """
        with _opened(filename_or_obj, group, options) as (scope, decode):
            return decode(scope)

    def open_groups_as_dict(
        self, filename_or_obj: Any, *, group: str | None = None, **options: Any
    ) -> dict[str, xr.Dataset]:
        """Opens a group and all below it as datasets by their paths, for `xarray.open_groups`."""
        with _opened(filename_or_obj, group, options) as (top, decode):
            return {
                posixpath.relpath(scope.path, top.path) if group else scope.path: decode(scope)
                for scope in top.subtree()
            }

    def open_datatree(self, filename_or_obj: Any, **options: Any) -> xr.DataTree:
        """Opens a group and all below it as a tree, for `xarray.open_datatree`."""
        groups = self.open_groups_as_dict(filename_or_obj, **options)
        close = next(iter(groups.values())).close  # They share one file.
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(close)
            tree = xr.DataTree.from_dict(groups)
            on_failure.pop_all()
        tree.set_close(close)
        return tree


def to_netcdf(
    dataset_or_tree: xr.Dataset | xr.DataTree,
    path: Any = None,
    mode: Literal["w", "a"] = "w",
    *,
    format: Literal["NETCDF4", "NETCDF4_CLASSIC"] | None = None,
    group: str | None = None,
    engine: Literal["h5slab"] | None = None,
    encoding: Mapping[Any, Any] | None = None,
    unlimited_dims: Any = None,
    compute: bool = True,
    invalid_netcdf: bool = False,
    auto_complex: bool | None = None,
    write_inherited_coords: bool = False,
    threads: int | None = None,
    durability: Literal["disk", "process"] = "disk",
) -> Any:
    """Writes a Dataset or a DataTree as netCDF-4, on every core and in one commit.

    If it fails or is interrupted, the file stays as it was. Dask arrays are stored block by block.
    On a `distributed` cluster the workers encode the chunks, and only this process opens the file.

    ```python
    h5slab.xarray.to_netcdf(dataset, "out.nc", encoding={"t": {"compression": "zstd"}})
    ```

    Args:
        dataset_or_tree: What to write.
        path: A path, or a binary file object that can be read too. With None, the file's bytes are
            returned.
        mode: "w" replaces any file. "a" adds to it, and overwrites the variables that exist.
        format: "NETCDF4", which is the default, or "NETCDF4_CLASSIC".
        group: The group that gets the dataset, or the tree's root. The default is the file's root.
        engine: "h5slab" or None.
        encoding: A mapping from a variable's name to the encoding that replaces its own. For a
            tree, a mapping from a group's path to such a mapping.
        unlimited_dims: The dimensions that can grow. For a tree, a mapping from a group's path to
            them. The default is each dataset's `encoding["unlimited_dims"]`.
        compute: With False, nothing is written until the returned `Delayed` is computed.
        invalid_netcdf: It does only what `auto_complex` does. The file is always valid.
        auto_complex: Whether to allow complex numbers, which are stored as netCDF4-python's are.
        write_inherited_coords: Whether each group of a tree repeats the coordinates from above it.
        threads: The most threads that encode, as in `File`. On a worker the default is one.
        durability: What the commit outlasts, as in `File`.

    Returns:
        A `memoryview` without a `path`, a `Delayed` without `compute`, and otherwise None.

    Raises:
        ValueError: netCDF does not allow a name or an encoding, or a variable does not fit the one
            that it is to overwrite.
        TypeError: netCDF has no type for a variable or an attribute.
        BlockingIOError: The file is open, perhaps for the dataset that is being written.
    """
    _require_choice("mode", mode, ("w", "a"))
    model = _model_of(format, allows_complex=bool(auto_complex or invalid_netcdf))
    _require_choice("engine", engine, (None, "h5slab"))
    if path is not None and not is_file_object(path):
        path = os.fsdecode(path)
        if is_url(path):
            raise ValueError(f"{without_secrets(path)!r} is a URL, which can only be read")
        path = os.path.abspath(os.path.expanduser(path))
    elif not compute:
        raise ValueError("compute=False needs a path")
    groups = encode_groups(
        dataset_or_tree,
        group or "",
        encoding or {},
        unlimited_dims,
        model,
        inherits=write_inherited_coords,
    )
    if not compute:
        groups = [it.snapshot() for it in groups]
    options = {"threads": threads, "durability": durability}
    write = functools.partial(write_groups, groups, path, mode, model, **options)
    if compute:
        return write()
    from dask.delayed import delayed

    return delayed(write, name=f"to_netcdf-{uuid.uuid4().hex}", traverse=False)(pure=False)


def _model_of(format: str | None, *, allows_complex: bool) -> Model:
    name = (format or "NETCDF4").upper()
    _require_choice("format", name, ("NETCDF4", "NETCDF4_CLASSIC"))
    if name == "NETCDF4_CLASSIC":
        return Model.CLASSIC
    return Model.WITH_COMPLEX if allows_complex else Model.ENHANCED


@contextlib.contextmanager
def _opened(
    name: Any, group: str | None, options: dict[str, Any]
) -> Iterator[tuple[Scope, Callable[[Scope], xr.Dataset]]]:
    """Yields the group, and a function that decodes any. A failure closes the file."""
    file_options = {key: options.pop(key) for key in _FILE_OPTIONS if key in options}
    file_options["storage_options"] = StorageOptions.of(file_options.get("storage_options"))
    phony_dims = _take_others_options(options).get("phony_dims")
    if unknown := sorted(options.keys() - set(_DECODING_OPTIONS)):
        raise TypeError(f"the engine h5slab has no option {unknown[0]!r}")
    manager, path = _manager_of(name, file_options)

    def decode(scope: Scope) -> xr.Dataset:
        store = _Store(manager, path, layout, scope)
        dataset = StoreBackendEntrypoint().open_dataset(store, **options)
        for key, variable in dataset.variables.items():
            if type(variable) is xr.Variable and (
                isinstance(manager, HeldFile) or _needs_own_name(name, store.states.get(key))
            ):
                variable.__class__ = _UniquelyNamedVariable
        return dataset

    with manager.acquire_context() as shared, contextlib.ExitStack() as on_failure:
        on_failure.callback(shared.file.close)  # A traceback would keep it open.
        wanted = posixpath.normpath("/" + (group or "").lstrip("/"))
        layout = Layout(shared.file)
        scopes = (scope for scope in layout.root.subtree() if scope.path == wanted)
        if (found := next(scopes, None)) is None:
            raise OSError(f"{path!r} has no group {group!r}")
        if phony_dims is not None:
            rename_as_h5netcdf(layout.root, found, phony_dims)
        yield found, decode
        on_failure.pop_all()


def _take_others_options(options: dict[str, Any]) -> dict[str, Any]:
    taken = {key: options.pop(key) for key in _OTHERS_OPTIONS if key in options}
    for key, value in taken.items():
        if (choices := _OTHERS_OPTIONS[key]) is not None:
            _require_choice(key, value, choices)
    return taken


def _require_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise ValueError(f"expected {name} to be one of {list(choices)}, found {value!r}")


def _manager_of(name: Any, options: dict[str, Any]) -> tuple[Manager, str]:
    """Returns what gives the variables their file, and the name to show for that."""
    if isinstance(name, bytes | bytearray | memoryview):
        name = Image(name, may_borrow=True)
    if isinstance(name, Image) or is_file_object(name):
        shared = SharedFile(name, "r", **options)
        return HeldFile(shared), shared.file.filename
    if not isinstance(name, str | os.PathLike):
        raise TypeError(
            f"expected a path, a URL, a file object or bytes, found {type(name).__name__}"
        )
    given = os.fsdecode(name)
    # xarray hashes what opens a file, and may print it.
    place = Url(given) if is_url(given) else os.path.abspath(os.path.expanduser(given))
    manager = CachingFileManager(SharedFile, place, mode="r", kwargs=options)
    return manager, without_secrets(os.fspath(place))


class _UniquelyNamedVariable(xr.Variable):
    """xarray names a Dask array after the path and its time of modification, and asks no backend.

    Dask takes arrays of one name for the same values, so this one adds to the name.
    """

    __slots__ = ()

    def chunk(self, *arguments: Any, **options: Any) -> Any:
        given = options.get("from_array_kwargs") or {}
        if given.get("name"):
            options["from_array_kwargs"] = given | {"name": f"{given['name']}-{uuid.uuid4().hex}"}
        plain = xr.Variable(self.dims, self._data, self._attrs, self._encoding, fastpath=True)
        return plain.chunk(*arguments, **options)


# For each path and time of modification, the state in which this process first met the file.
_first_states: dict[tuple[str, float], object] = {}


def _needs_own_name(name: Any, state: DatasetState | None) -> bool:
    """Returns whether other values may have the name that xarray would give to these."""
    if state is None:
        return False
    if state.file.is_remote:  # xarray knows no time for a URL.
        return True
    try:
        status = os.stat(os.path.expanduser(name))
    except OSError:
        return True
    file = state.file
    is_changing = file.is_live or file.stamp.commit
    if state.sources or is_changing or file.file_id != (status.st_dev, status.st_ino):
        return True
    return _first_states.setdefault((os.fsdecode(name), status.st_mtime), file.stamp) != file.stamp


class _Store(AbstractDataStore):
    """Offers one group's variables and attributes, not yet decoded, to xarray's decoder."""

    def __init__(self, manager: Manager, path: str, layout: Layout, scope: Scope) -> None:
        if scope.left_out:
            message = f"{scope.left_out} are left out, since xarray has no such type or shape"
            warnings.warn(message, stacklevel=1)
        self._manager = manager
        self._path = path
        self._variables: dict[str, xr.Variable] = {}
        self.states: dict[Hashable, DatasetState] = {}
        for variable in scope.variables:
            if any(map(operator.lt, variable.shape, variable.dataset.shape)):
                message = f"{variable.path!r} is cut to {variable.shape}, as its dimensions say"
                warnings.warn(message, stacklevel=1)
            array = LazyArray(manager, variable)
            self._variables[variable.name] = _to_xarray(variable, array, path, layout)
            self.states[variable.name] = array.state
        self._attributes = attributes_of(scope.group)
        self._unlimited = scope.unlimited_names

    def get_variables(self) -> dict[str, xr.Variable]:
        return self._variables

    def get_attrs(self) -> dict[str, Any]:
        return self._attributes

    def get_encoding(self) -> dict[str, Any]:
        return {"unlimited_dims": self._unlimited, "source": self._path}

    def close(self) -> None:
        self._manager.close()


def _to_xarray(variable: Variable, array: LazyArray, path: str, layout: Layout) -> xr.Variable:
    dataset = variable.dataset
    names = [dimension.name for dimension in variable.dimensions]
    attributes = attributes_of(dataset)
    encoding = {
        "dtype": str if array.is_text else _with_enum_name(dataset, layout),
        **encoding_of(dataset._stored.handle.filters()),
        "contiguous": dataset.chunks is None,
        "chunksizes": dataset.chunks,
        "source": path,
        "original_shape": array.shape,
    }
    if dataset.chunks is not None:
        encoding["preferred_chunks"] = dict(zip(names, dataset.chunks, strict=True))
    if "least_significant_digit" in attributes:
        encoding["least_significant_digit"] = attributes.pop("least_significant_digit")
    return xr.Variable(names, indexing.LazilyIndexedArray(array), attributes, encoding)


def _with_enum_name(dataset: Dataset, layout: Layout) -> DType:
    """Returns the dtype, with the name that xarray's writers need to store an enum."""
    members = check_enum_dtype(dataset.dtype)
    if members is None or (name := layout.name_of_enum(dataset)) is None:
        return dataset.dtype
    return np.dtype(dataset.dtype.str, metadata={"enum": members, "enum_name": name})
