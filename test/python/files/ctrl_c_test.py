"""Whenever Ctrl-C comes, a call has done all of its work or none."""

import contextlib
import functools
import gc
import itertools
import signal

import h5py
import numpy as np
import pytest
from comparing import names_in

import h5slab


@contextlib.contextmanager
def ctrl_c_after(seconds):
    """Expects the interrupt in its block, which must call what it yields to start the timer."""
    before = signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    gc.disable()  # A finalizer of earlier garbage would swallow the interrupt.
    try:
        with pytest.raises(KeyboardInterrupt):
            yield lambda: signal.setitimer(signal.ITIMER_REAL, seconds)
    finally:
        gc.enable()
        signal.signal(signal.SIGALRM, before)


def test_one_at_the_start_of_a_transaction_leaves_none_open(path):
    with h5slab.File(path, "w") as file:
        file.create_dataset("slow", data=np.arange(2_000_000), compression="gzip")
        with ctrl_c_after(0.005) as start:
            start()
            with file.transaction():
                signal.pause()
        file["later"] = 1
    assert names_in(path) == ["later", "slow"]


def test_one_at_any_moment_leaves_no_transaction_open(path, rng):
    with h5slab.File(path, "w", durability="process") as file:
        for trial in range(200):
            with ctrl_c_after(rng.uniform(1e-5, 3e-4)) as start:
                start()
                for _ in range(100_000):
                    with file.transaction():
                        pass
            file[str(trial)] = 1
            file.flush()
    assert len(names_in(path)) == 200


def test_one_at_any_moment_leaves_no_dataset_without_its_values(path, rng):
    numbers = itertools.count()
    with h5slab.File(path, "w", durability="process") as file:
        for _ in range(100):
            with ctrl_c_after(rng.uniform(1e-5, 3e-4)) as start:
                start()
                for _ in range(100_000):
                    file.create_dataset(str(next(numbers)), data=[1, 2])
    with h5py.File(path) as file:
        assert {tuple(it) for it in file.values()} == {(1, 2)}


def test_one_at_any_moment_leaves_a_scale_attached_on_both_sides_or_neither(path, rng):
    with h5slab.File(path, "w", durability="process") as file:
        user, scale = (file.create_dataset(name, data=[1, 2]) for name in "ab")
        for _ in range(100):
            with ctrl_c_after(rng.uniform(1e-5, 5e-4)) as start:
                start()
                for _ in range(100_000):
                    user.dims[0].attach_scale(scale)
                    user.dims[0].detach_scale(scale)
            assert ("DIMENSION_LIST" in user.attrs) == ("REFERENCE_LIST" in scale.attrs)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_one_at_any_moment_leaves_a_whole_netcdf_file(path, rng):
    """A finalizer may swallow the interrupt, so the loop may end by itself."""
    dataset = pytest.importorskip("xarray").Dataset({"a": 1})
    write = functools.partial(pytest.importorskip("h5slab.xarray").to_netcdf, durability="process")
    write(dataset, path)
    for _ in range(100):
        with ctrl_c_after(rng.uniform(1e-5, 3e-3)) as start:
            start()
            for _ in range(20):
                write(dataset, path)
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt
        assert names_in(path) == ["a"]
