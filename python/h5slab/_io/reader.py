"""Reading a selection into host memory."""

import copy
from typing import Any

import numpy as np

from .. import _core
from .._base.errors import as_kind, refusing_with
from .._dtypes.read_forms import ReadForm, fields_form, split_field_names
from .._dtypes.special_dtypes import Empty
from .._dtypes.type_mapping import type_of
from .._dtypes.value_columns import array_of
from .._indexing.reordered_read import read_selection
from .._indexing.selection import Selection
from .._typing import Array, Shape
from .stored_dataset import StoredDataset


class Reader:
    """Reads a dataset's elements into NumPy arrays, in one form."""

    def __init__(self, stored: StoredDataset, form: ReadForm) -> None:
        self.stored = stored
        self.form = form
        self.threads = stored.session.options.threads
        self.memory_type = type_of(form.read_dtype, stored.type)
        self._is_direct = form.finish is None and not form.read_dtype.hasobject
        # A read leaves the gaps between fields as they are.
        self._allocate = np.zeros if form.read_dtype.kind == "V" else np.empty

    def in_form(self, form: ReadForm) -> "Reader":
        return Reader(self.stored, form)

    def with_fields(self, names: list[str]) -> "Reader":
        """Applies the names of fields that an index had, which may be none."""
        if not names:
            return self
        return self.in_form(fields_form(self.form.dtype, names[0] if len(names) == 1 else names))

    def get(self, key: Any) -> Any:
        """Returns what indexing gives: an array, one element, or Empty."""
        if self._is_direct:
            try:
                result = _core.read_slices(
                    self.stored.handle,
                    key,
                    self.memory_type,
                    self._allocate,
                    self.form.dtype,
                    self.threads,
                )
            except (ValueError, KeyError) as error:
                raise as_kind(error, OSError) from None
            if result is not None:
                return result

        return self.held()._get_by_selection(key)

    def held(self) -> "Reader":
        """Returns one that stays on the present commit, for work that takes several calls."""
        if self.stored.session.is_writable:
            return self
        held = copy.copy(self)
        held.stored = self.stored.held()
        return held

    def _get_by_selection(self, key: Any) -> Any:
        names, key = split_field_names(key)
        if names:
            return self.with_fields(names).get(key)
        has_ellipsis = any(item is ... for item in key)
        if len(key) == has_ellipsis and self.stored.shape is None:
            return Empty(self.form.dtype)
        selection = self.stored.select(key)
        array = self.read(selection)
        return array if array.ndim > 0 or (has_ellipsis and not selection.extent) else array[()]

    def read(self, selection: Selection) -> Array:
        return self.finish(read_selection(selection, self._read_space))

    def read_validity(self, selection: Selection) -> Array:
        """Returns whether each element is valid."""
        with refusing_with(OSError):
            bits = self.stored.handle.read_validity(
                self.memory_type, selection.space(), self.threads
            )
        valid = np.unpackbits(
            np.frombuffer(bits, np.uint8), count=selection.size, bitorder="little"
        )
        return valid.view(bool).reshape(selection.shape)

    def finish(self, array: Array) -> Array:
        """Turns what the library has read into the form's dtype."""
        return array if self.form.finish is None else self.form.finish(array)

    def _read_space(self, space: _core.Space, shape: Shape) -> Array:
        handle, dtype = self.stored.handle, self.form.read_dtype
        if dtype.hasobject:
            with refusing_with(OSError):
                values = handle.read_values(self.memory_type, space, None, self.threads)
            return array_of(values, dtype, shape)
        array: Array = self._allocate(shape, dtype)
        with refusing_with(OSError):
            handle.read(self.memory_type, space, array, None, self.threads)
        return array
