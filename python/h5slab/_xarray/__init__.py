"""Presents a file to xarray as netCDF-4."""
