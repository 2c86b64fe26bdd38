"""What the tests of device arrays read, and how other libraries take such an array."""

import os

import h5py
import numpy as np
import pytest

import h5slab

NUMBERS = ["?", "u1", ">i2", "i4", "i8", "f2", ">f4", "f8", "c8"]
KEYS = [
    np.s_[1::10],
    np.s_[::-3, 2],
    np.s_[[7, 3, 3]],
    np.s_[[5, 1], [0, 2]],
    np.s_[4, 1],
    np.s_[:0],
]
VALUES = np.arange(600).reshape(200, 3) % 251
RECORDS = np.array([(i, (i, -i)) for i in range(50)], [("n", "i2"), ("pair", ">f4", (2,))])
EVENTS = np.array(
    [(2 * i, i % 3 == 0, 1j * i, f"e{i}".encode(), (i, 7)) for i in range(30)],
    [("n", ">i2"), ("good", "?"), ("z", "c8"), ("name", h5py.string_dtype()), ("at", "u1,f4")],
)

needs_gpu = pytest.mark.skipif(h5slab.device_count() == 0, reason="there is no GPU")
needs_two_gpus = pytest.mark.skipif(h5slab.device_count() < 2, reason="it needs two GPUs")


def expected(dtype, key):
    return np.asarray(VALUES.astype(np.dtype(dtype).newbyteorder("="))[key])


def take_with_torch(array):
    tensor = pytest.importorskip("torch").from_dlpack(array)
    return tensor.cpu().numpy(), tensor.data_ptr()


def take_with_torch_by_interface(array):
    tensor = pytest.importorskip("torch").as_tensor(array, device="cuda")
    return tensor.cpu().numpy(), tensor.data_ptr()


def take_with_cupy(array):
    taken = pytest.importorskip("cupy").from_dlpack(array)
    return taken.get(), taken.data.ptr


def take_with_cupy_by_interface(array):
    taken = pytest.importorskip("cupy").asarray(array)
    return taken.get(), taken.data.ptr


def take_with_jax(array):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    taken = jax.numpy.from_dlpack(array)
    return np.asarray(taken), taken.unsafe_buffer_pointer()
