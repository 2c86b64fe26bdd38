"""The netCDF library that netCDF4 has loaded, for the modes and calls that the package lacks."""

import ctypes
import faulthandler
import multiprocessing
import resource
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

import netCDF4  # noqa: F401
import numpy as np

NETCDF4, CLASSIC_MODEL, NOATTCREORD, NODIMSCALE_ATTACH = 0x1000, 0x100, 0x20000, 0x40000
WRITE, GLOBAL, CHAR = 1, -1, 2
TYPES = {"i1": 1, "S1": CHAR, "i2": 3, "i4": 4, "f4": 5, "f8": 6}

_maps = Path("/proc/self/maps").read_text().split()
_library = ctypes.CDLL(next(it for it in _maps if "/libnetcdf" in it))
_library.nc_strerror.restype = ctypes.c_char_p


class NetcdfError(Exception):
    pass


def in_child(function, *arguments):
    """The library crashes on some renames, and on some files that others have edited."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _crash_quietly) as child:
        try:
            return child.submit(function, *arguments).result()
        except BrokenProcessPool:
            raise NetcdfError("it crashed") from None


def _crash_quietly():
    faulthandler.disable()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def call(name, *arguments):
    def converted(value):
        if isinstance(value, np.ndarray):
            return ctypes.c_void_p(value.ctypes.data)
        return str(value).encode() if isinstance(value, str | Path) else value

    if status := getattr(_library, f"nc_{name}")(*map(converted, arguments)):
        raise NetcdfError(f"nc_{name}: {_library.nc_strerror(status).decode()}")


def number_from(name, *arguments):
    """For a call whose last argument takes an int."""
    number = ctypes.c_int()
    call(name, *arguments, ctypes.byref(number))
    return number.value


def numbers_from(name, *arguments, after=()):
    """For a call that gives a count and a list."""
    count, numbers = ctypes.c_int(), np.zeros(1024, np.intc)
    call(name, *arguments, ctypes.byref(count), numbers, *after)
    return numbers[: count.value].tolist()


def name_from(name, *arguments):
    text = ctypes.create_string_buffer(257)
    call(name, *arguments, text)
    return text.value.decode()


def size(number):
    return ctypes.c_size_t(number)


def length_of(group, dimension):
    length = size(0)
    call("inq_dimlen", group, dimension, ctypes.byref(length))
    return length.value


def dimensions_of(group, variable):
    numbers = np.zeros(number_from("inq_varndims", group, variable), np.intc)
    call("inq_vardimid", group, variable, numbers)
    return numbers.tolist()


def groups_from(group, path="/"):
    yield path, group
    for child in numbers_from("inq_grps", group):
        yield from groups_from(child, f"{path.rstrip('/')}/{name_from('inq_grpname', child)}")


def describe(path):
    """For each group, each variable's name with the names and lengths of its dimensions."""
    root = number_from("open", path, 0)
    try:
        numbers = [numbers_from("inq_dimids", it, after=[0]) for _, it in groups_from(root)]
        if sum(len(set(it)) for it in numbers) > len(set().union(*numbers)):
            raise NetcdfError("two groups have a dimension of one number, and it mixes them up")
        return {
            name: [
                (
                    name_from("inq_varname", group, variable),
                    [
                        (name_from("inq_dimname", group, it), length_of(group, it))
                        for it in dimensions_of(group, variable)
                    ],
                )
                for variable in numbers_from("inq_varids", group)
            ]
            for name, group in groups_from(root)
        }
    finally:
        call("close", root)
