"""The settings of the whole process, as h5py has them."""

from typing import Any


class Config:
    """What `get_config` returns. Change a setting before you open the objects that it is for."""

    __slots__ = ("_bool_names", "_complex_names", "_track_order")

    def __init__(self) -> None:
        self._track_order = False
        self._complex_names = ("r", "i")
        self._bool_names = (b"FALSE", b"TRUE")

    @property
    def track_order(self) -> bool:
        """The default for that argument of `File`, `create_group` and `create_dataset`."""
        return self._track_order

    @track_order.setter
    def track_order(self, wanted: bool) -> None:
        self._track_order = bool(wanted)

    @property
    def complex_names(self) -> tuple[str, str]:
        """The fields of the records that are read as complex numbers, and written for them."""
        return self._complex_names

    @complex_names.setter
    def complex_names(self, names: Any) -> None:
        self._complex_names = _pair_of_names("complex_names", names)

    @property
    def bool_names(self) -> tuple[bytes, bytes]:
        """The names of False and True in the enum that is read as booleans, and written so."""
        return self._bool_names

    @bool_names.setter
    def bool_names(self, names: Any) -> None:
        false, true = _pair_of_names("bool_names", names)
        self._bool_names = false.encode(), true.encode()

    @property
    def mpi(self) -> bool:
        """False, since `File` has no driver "mpio"."""
        return False

    @property
    def ros3(self) -> bool:
        """False, since `File` takes no keys of that driver. A URL needs none."""
        return False

    @property
    def direct_vfd(self) -> bool:
        """False, since `File` has no driver "direct"."""
        return False

    @property
    def has_native_complex(self) -> bool:
        """True, since HDF5 2's own complex numbers are read with any libhdf5."""
        return True


config = Config()


def get_config() -> Config:
    """Returns the settings of this process. They are apart from h5py's own.

    ```python
    h5slab.get_config().complex_names = ("real", "imag")
    ```
    """
    return config


def tracks_order(track_order: bool | None) -> bool:
    return bool(config.track_order if track_order is None else track_order)


def _pair_of_names(setting: str, names: Any) -> tuple[str, str]:
    is_pair = isinstance(names, tuple | list) and len(names) == 2
    if not is_pair or not all(isinstance(name, str | bytes) for name in names):
        raise TypeError(f"expected a pair of names for {setting}, found {names!r}")
    first, second = (name.decode() if isinstance(name, bytes) else name for name in names)
    if first == second or not (first and second):
        raise ValueError(f"expected two different names for {setting}, found {names!r}")
    return first, second
