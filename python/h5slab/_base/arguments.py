"""The arguments that mean the same in every method, such as `sel`, `device` and `max_bytes`."""

from typing import Any, TypeAlias

import numpy as np

from .. import _core

# False or None is the host, True the current GPU, and a number that GPU.
Device: TypeAlias = bool | int | None


def index_of(sel: Any) -> Any:
    """Returns the index that `sel` means. As in h5py's arguments, None is everything."""
    return () if sel is None else sel


def is_gpu(device: Device) -> bool:
    """Returns whether `device` asks for a GPU, and raises if it is no valid value."""
    if device is None or isinstance(device, bool | np.bool_):
        return bool(device)
    if not isinstance(device, int | np.integer):
        raise TypeError(f"expected device to be True, False or a GPU's number, found {device!r}")
    if not 0 <= device < 1 << 31:
        raise ValueError(f"a GPU cannot have the number {device}")
    return True


def gpu_number(device: Device) -> int:
    """Returns the number of the GPU that `device` asks for, and raises if it asks for none."""
    if device is None or not is_gpu(device):
        raise ValueError(f"expected device to be True or a GPU's number, found {device}")
    return _core.current_device() if isinstance(device, bool | np.bool_) else int(device)


def gpu_or_host(device: Device) -> int | None:
    return gpu_number(device) if is_gpu(device) else None


def require_positive(max_bytes: int) -> None:
    if max_bytes < 1:
        raise ValueError(f"expected a positive max_bytes, found {max_bytes}")


def tracks_times(track_times: Any) -> bool:
    if track_times not in (None, False, True):
        raise TypeError(f"expected track_times to be True or False, found {track_times!r}")
    return bool(track_times)
