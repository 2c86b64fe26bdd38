"""Writes encoded groups to a file, in one commit."""

from typing import Any

import numpy as np

from .._objects.file import File
from .encoded_groups import EncodedGroup
from .encoded_variables import Model, naming_variable
from .netcdf_definition import Definition
from .output_file import write_file


def write_groups(
    groups: list[EncodedGroup], place: Any, mode: str, model: Model, **options: Any
) -> memoryview | None:
    """Returns the file's bytes if it has no place. `options` are those of `File`."""

    def fill(file: File, is_new: bool) -> memoryview | None:
        definition = Definition(file, model, is_new=is_new)
        targets = [it for group in groups for it in definition.add(group) if it.values.size > 0]
        for dataset, values, _ in targets:
            if isinstance(values, np.ndarray):
                with naming_variable(dataset.name):
                    dataset[tuple(map(slice, values.shape))] = values
        if lazy := [it for it in targets if not isinstance(it.values, np.ndarray)]:
            from .dask_storing import store_dask_arrays

            store_dask_arrays(lazy)
        return memoryview(file.id.get_file_image()) if place is None else None

    return write_file(place, mode, options, fill)
