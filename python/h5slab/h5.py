"""`get_config`, for programs that take it from `h5py.h5`. The rest of that module is absent."""

from ._base.config import get_config

__all__ = ["get_config"]
