"""Prints a digest for each of three large reads."""

import hashlib
import sys

import netCDF4

with netCDF4.Dataset(sys.argv[1]) as file:
    line, grid = file["line"], file["grid"]
    line.use_nc_get_vars(True)  # Or it reads a stride one element at a time.
    for values in (line[:], line[1::10], grid[20:280, 100:]):
        print(values.dtype, values.shape, hashlib.sha256(values.tobytes()).hexdigest())
